#include <cstring>
#include <cuda_runtime.h>
#include <thrust/scan.h>

#include "common.cuh"

namespace ops {
enum Reach { ELEMENT, WHOLE_WARP };
static __device__ float square(float x) { return x * x; }

template <class T, Reach reach, float (*f)(float)>
__global__ void __launch_bounds__(64) apply(float* __restrict__ out, const float* in, T factor, int /* unused */) {
    float x = f(in[threadIdx.x]) * float(factor);
    out[threadIdx.x] = reach == WHOLE_WARP ? warp_sum(x) : x;
}
}

extern "C" void launch_squares(float* out, const float* in, float factor, void* stream) {
    ops::apply<half, ops::WHOLE_WARP, ops::square><<<1, 64, 0, (cudaStream_t)stream>>>(out, in, __float2half(factor), 0);
}

namespace {
template <class T> __global__ void count_up(T* out) { out[threadIdx.x] = threadIdx.x; }
}

extern "C" void launch_running_sums(int32_t* out, int count, cudaStream_t stream) {
    int32_t* numbers;
    cudaMallocAsync(&numbers, count * sizeof(int32_t), stream);
    count_up<<<1, count, 0, stream>>>(numbers);
    thrust::device_ptr<const int32_t> first(numbers);
    thrust::inclusive_scan(thrust::cuda::par.on(stream), first, first + count, thrust::device_pointer_cast(out));
    cudaFreeAsync(numbers, stream);
}

extern "C" int launch_too_many_threads(int32_t* out, cudaStream_t stream) {
    count_up<<<1, 2048, 0, stream>>>(out);
    return cudaGetLastError();
}

static __global__ void assembly(unsigned* out) { asm("mov.u32 %0, %%laneid;" : "=r"(*out)); }

extern "C" void launch_assembly(unsigned* out, cudaStream_t stream) { assembly<<<1, 1, 0, stream>>>(out); }

template <class T> static uint16_t bits_of(T x, float* back) {
    uint16_t bits;
    *back = x;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

extern "C" uint16_t narrowed(double x, bool is_brain, float* back) {
    return is_brain ? bits_of(nv_bfloat16(x), back) : bits_of(half(x), back);
}
