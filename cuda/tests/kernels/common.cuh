#pragma once

#include "cuda_fp16.h"
#include <cuda_bf16.h>
#include <stdint.h>

#define WARP 32

static __device__ __forceinline__ float warp_sum(float x) {
#pragma unroll WARP / 8
    for (int distance = WARP / 2; distance > 0; distance /= 2) x += __shfl_xor_sync(0xffffffff, x, distance);
    return x;
}
