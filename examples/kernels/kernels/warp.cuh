#pragma once

template <class Combine> __device__ float warp_reduce(float x, Combine combine) {
    for (int step = 16; step > 0; step /= 2) x = combine(x, __shfl_xor_sync(0xffffffff, x, step));
    return x;
}
