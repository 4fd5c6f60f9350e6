// A kernel behind a launcher of its own, as libraries for CUDA have them.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>

static __global__ void count(const uint8_t* bytes, size_t n, unsigned* counts) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(&counts[bytes[i]], 1);
    }
}

extern "C" cudaError_t histogram(const uint8_t* bytes, size_t n, unsigned* counts, cudaStream_t stream) {
    cudaError_t status = cudaMemsetAsync(counts, 0, 256 * sizeof *counts, stream);
    if (status != cudaSuccess) return status;
    count<<<std::min<size_t>(n / 256 + 1, 64), 256, 0, stream>>>(bytes, n, counts);
    return cudaGetLastError();
}
