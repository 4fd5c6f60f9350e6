//! A device's attributes, and HIP's for each.

use hip::sys::hipDeviceAttribute_t;

macro_rules! attributes {
    ($($name:ident = $number:literal => $hip:ident,)*) => {
        c_enums!(CUdevice_attribute_enum { $($name = $number),* });

        impl CUdevice_attribute_enum {
            pub(crate) const ALL: &[Self] = &[$(Self::$name),*];

            pub(crate) fn for_hip(self) -> hipDeviceAttribute_t {
                match self {
                    $(Self::$name => hipDeviceAttribute_t::$hip,)*
                }
            }
        }
    };
}

pub use CUdevice_attribute_enum as CUdevice_attribute;

// A block may have all of its shared memory without opting in.
attributes! {
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1 => hipDeviceAttributeMaxThreadsPerBlock,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2 => hipDeviceAttributeMaxBlockDimX,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y = 3 => hipDeviceAttributeMaxBlockDimY,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z = 4 => hipDeviceAttributeMaxBlockDimZ,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5 => hipDeviceAttributeMaxGridDimX,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6 => hipDeviceAttributeMaxGridDimY,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7 => hipDeviceAttributeMaxGridDimZ,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8 => hipDeviceAttributeMaxSharedMemoryPerBlock,
    CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY = 9 => hipDeviceAttributeTotalConstantMemory,
    CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10 => hipDeviceAttributeWarpSize,
    CU_DEVICE_ATTRIBUTE_MAX_PITCH = 11 => hipDeviceAttributeMaxPitch,
    CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK = 12 => hipDeviceAttributeMaxRegistersPerBlock,
    CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13 => hipDeviceAttributeClockRate,
    CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT = 14 => hipDeviceAttributeTextureAlignment,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16 => hipDeviceAttributeMultiprocessorCount,
    CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT = 17 => hipDeviceAttributeKernelExecTimeout,
    CU_DEVICE_ATTRIBUTE_INTEGRATED = 18 => hipDeviceAttributeIntegrated,
    CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY = 19 => hipDeviceAttributeCanMapHostMemory,
    CU_DEVICE_ATTRIBUTE_COMPUTE_MODE = 20 => hipDeviceAttributeComputeMode,
    CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS = 31 => hipDeviceAttributeConcurrentKernels,
    CU_DEVICE_ATTRIBUTE_ECC_ENABLED = 32 => hipDeviceAttributeEccEnabled,
    CU_DEVICE_ATTRIBUTE_PCI_BUS_ID = 33 => hipDeviceAttributePciBusId,
    CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID = 34 => hipDeviceAttributePciDeviceId,
    CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE = 36 => hipDeviceAttributeMemoryClockRate,
    CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH = 37 => hipDeviceAttributeMemoryBusWidth,
    CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38 => hipDeviceAttributeL2CacheSize,
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39 => hipDeviceAttributeMaxThreadsPerMultiProcessor,
    CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT = 40 => hipDeviceAttributeAsyncEngineCount,
    CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING = 41 => hipDeviceAttributeUnifiedAddressing,
    CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID = 50 => hipDeviceAttributePciDomainId,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75 => hipDeviceAttributeComputeCapabilityMajor,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76 => hipDeviceAttributeComputeCapabilityMinor,
    CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED = 78 => hipDeviceAttributeStreamPrioritiesSupported,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81 => hipDeviceAttributeMaxSharedMemoryPerMultiprocessor,
    CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR = 82 => hipDeviceAttributeMaxRegistersPerMultiprocessor,
    CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY = 83 => hipDeviceAttributeManagedMemory,
    CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD = 84 => hipDeviceAttributeIsMultiGpuBoard,
    CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS = 88 => hipDeviceAttributePageableMemoryAccess,
    CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS = 89 => hipDeviceAttributeConcurrentManagedAccess,
    CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH = 95 => hipDeviceAttributeCooperativeLaunch,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97 => hipDeviceAttributeMaxSharedMemoryPerBlock,
    CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED = 99 => hipDeviceAttributeHostRegisterSupported,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR = 106 => hipDeviceAttributeMaxBlocksPerMultiProcessor,
    CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115 => hipDeviceAttributeMemoryPoolsSupported,
}
