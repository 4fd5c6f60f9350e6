#include "common.cuh"

#define SUMS(name, T) \
    extern "C" __global__ void name(float* out, const T* in) { out[threadIdx.x] = warp_sum(in[threadIdx.x]) + OFFSET; }
SUMS(sums_f32, float)

extern "C" __global__ void lane(unsigned* out) { asm("mov.u32 %0, %%laneid;" : "=r"(*out)); }
