//! Tests the declared functions against the real libraries.

/// Declared by HIP 7.2, but not exported by it.
const ABSENT: &[&str] = &["hipExternalMemoryGetMappedMipmappedArray"];

/// What HIP 6.4 lacks besides.
const ABSENT_IN_6: &[&str] = &[
    "hipDeviceGetTexture1DLinearMaxWidth",
    "hipDrvLaunchKernelEx",
    "hipGetDriverEntryPoint",
    "hipGetDriverEntryPoint_spt",
    "hipGraphAddExternalSemaphoresSignalNode",
    "hipGraphAddExternalSemaphoresWaitNode",
    "hipGraphExecExternalSemaphoresSignalNodeSetParams",
    "hipGraphExecExternalSemaphoresWaitNodeSetParams",
    "hipGraphExternalSemaphoresSignalNodeGetParams",
    "hipGraphExternalSemaphoresSignalNodeSetParams",
    "hipGraphExternalSemaphoresWaitNodeGetParams",
    "hipGraphExternalSemaphoresWaitNodeSetParams",
    "hipKernelGetLibrary",
    "hipKernelGetName",
    "hipLaunchKernelExC",
    "hipLibraryEnumerateKernels",
    "hipLibraryGetKernel",
    "hipLibraryGetKernelCount",
    "hipLibraryLoadData",
    "hipLibraryLoadFromFile",
    "hipLibraryUnload",
    "hipMemAdvise_v2",
    "hipMemGetHandleForAddressRange",
    "hipMemPrefetchAsync_v2",
    "hipMemcpy3DBatchAsync",
    "hipMemcpy3DPeer",
    "hipMemcpy3DPeerAsync",
    "hipMemcpyBatchAsync",
    "hipMemsetD2D16",
    "hipMemsetD2D16Async",
    "hipMemsetD2D32",
    "hipMemsetD2D32Async",
    "hipMemsetD2D8",
    "hipMemsetD2D8Async",
    "hipModuleGetFunctionCount",
    "hipModuleLoadFatBinary",
    "hipOccupancyAvailableDynamicSMemPerBlock",
    "hipStreamCopyAttributes",
    "hipStreamGetAttribute",
    "hipStreamGetId",
    "hipStreamSetAttribute",
];

rocm_loader::test_exports!(ABSENT, ABSENT_IN_6);
