// The part of CUDA's runtime that launchers use, on the drop-in for cudarc. That defines the
// `rocm_cuda_` functions in its `launchers.rs`.
#pragma once

#include <cxxabi.h>
#include <typeinfo>

#include "cuda_types.h"

// The numbers are the driver's, which the runtime shares for these.
enum cudaError : int {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorNotSupported = 801,
    cudaErrorUnknown = 999,
};
using cudaError_t = cudaError;
using cudaStream_t = struct CUstream_st*;
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

enum cudaMemcpyKind { cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout };
enum cudaDeviceAttr {
    cudaDevAttrMaxThreadsPerBlock = 1,
    cudaDevAttrMaxSharedMemoryPerBlock = 8,
    cudaDevAttrWarpSize = 10,
    cudaDevAttrMultiProcessorCount = 16,
    cudaDevAttrMaxThreadsPerMultiProcessor = 39,
    cudaDevAttrComputeCapabilityMajor = 75,
    cudaDevAttrComputeCapabilityMinor = 76,
    cudaDevAttrMaxSharedMemoryPerMultiprocessor = 81,
    cudaDevAttrMaxSharedMemoryPerBlockOptin = 97,
};

namespace rocm_cuda {
struct Launch {
    const char *source, *site;
    dim3 blocks, threads;
    size_t shared_bytes;
    cudaStream_t stream;
    size_t count;
    const void* const* arguments;
    const size_t* sizes;

    template <class... Arguments> void with(const Arguments&... values);
};
}

extern "C" {
cudaError_t rocm_cuda_launch(const rocm_cuda::Launch*);
cudaError_t rocm_cuda_last_error(bool is_taken);
void rocm_cuda_error_text(int status, char (*text)[1024]);
cudaError_t rocm_cuda_device(int* ordinal);
cudaError_t rocm_cuda_attribute(int* value, int attribute, int device);
cudaError_t rocm_cuda_allocate(void** address, size_t bytes, cudaStream_t);
cudaError_t rocm_cuda_free(void* address, cudaStream_t);
cudaError_t rocm_cuda_fill(void* to, unsigned char value, size_t bytes, cudaStream_t);
cudaError_t rocm_cuda_copy(void* to, const void* from, size_t bytes, cudaStream_t);
cudaError_t rocm_cuda_synchronize(cudaStream_t, bool is_whole_device);
}

namespace rocm_cuda {
inline thread_local Launch configured;

inline void configure(dim3 blocks, dim3 threads, size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
    configured = {nullptr, nullptr, blocks, threads, shared_bytes, stream, 0, nullptr, nullptr};
}

// `Site` is a type inside the kernel, so its name holds the kernel's, with the template's arguments.
template <class Site> Launch launch(const char* source) {
    static const char* const demangled = abi::__cxa_demangle(typeid(Site).name(), nullptr, nullptr, nullptr);
    Launch launch = configured;
    launch.source = source;
    launch.site = demangled ? demangled : typeid(Site).name();
    return launch;
}

template <class... Arguments> void Launch::with(const Arguments&... values) {
    const void* addresses[] = {(const void*)__builtin_addressof(values)..., nullptr};
    const size_t bytes[] = {sizeof(values)..., 0};
    count = sizeof...(values), arguments = addresses, sizes = bytes;
    rocm_cuda_launch(this);
}
}

inline cudaError_t cudaGetLastError() { return rocm_cuda_last_error(true); }
inline cudaError_t cudaPeekAtLastError() { return rocm_cuda_last_error(false); }
inline const char* cudaGetErrorString(cudaError_t status) {
    static thread_local char text[1024];
    rocm_cuda_error_text(status, &text);
    return text;
}

inline cudaError_t cudaGetDevice(int* ordinal) { return rocm_cuda_device(ordinal); }
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) { return rocm_cuda_attribute(value, which, device); }
inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return rocm_cuda_synchronize(stream, false); }
inline cudaError_t cudaDeviceSynchronize() { return rocm_cuda_synchronize(nullptr, true); }

// A kernel needs no leave to use all of the shared memory, and a launch that asks for more fails.
template <class Kernel> cudaError_t cudaFuncSetAttribute(Kernel*, cudaFuncAttribute, int) { return cudaSuccess; }

template <class T> cudaError_t cudaMallocAsync(T** address, size_t bytes, cudaStream_t stream) { return rocm_cuda_allocate((void**)address, bytes, stream); }
inline cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) { return rocm_cuda_free(address, stream); }
inline cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream = nullptr) { return rocm_cuda_fill(to, value, bytes, stream); }
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind, cudaStream_t stream = nullptr) {
    return rocm_cuda_copy(to, from, bytes, stream);
}

namespace rocm_cuda {
inline cudaError_t finished(cudaError_t status) { return status ? status : cudaStreamSynchronize(nullptr); }
}
template <class T> cudaError_t cudaMalloc(T** address, size_t bytes) { return rocm_cuda::finished(cudaMallocAsync(address, bytes, nullptr)); }
inline cudaError_t cudaMemset(void* to, int value, size_t bytes) { return rocm_cuda::finished(cudaMemsetAsync(to, value, bytes)); }
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
    return rocm_cuda::finished(cudaMemcpyAsync(to, from, bytes, kind));
}
inline cudaError_t cudaFree(void* address) {
    cudaError_t status = cudaDeviceSynchronize();
    return status ? status : cudaFreeAsync(address, nullptr);
}
