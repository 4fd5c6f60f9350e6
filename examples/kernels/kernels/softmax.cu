// Written for NVIDIA's GPUs: each warp of 32 threads takes one row.
#include <cuda_fp16.h>

#include "warp.cuh"

template <class T> __global__ void softmax(const float* in, T* out, int rows, int columns) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x, row = thread / 32, lane = thread % 32;
    if (row >= rows) return;
    in += row * columns;
    out += row * columns;

    float most = -INFINITY, sum = 0;
    for (int i = lane; i < columns; i += 32) most = fmaxf(most, in[i]);
    most = warp_reduce(most, [](float a, float b) { return fmaxf(a, b); });
    for (int i = lane; i < columns; i += 32) sum += expf(in[i] - most);
    sum = warp_reduce(sum, [](float a, float b) { return a + b; });
    for (int i = lane; i < columns; i += 32) out[i] = expf(in[i] - most) / sum;
}
