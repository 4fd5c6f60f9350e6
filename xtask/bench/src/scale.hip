extern "C" __global__ void scale(float* y, const float* x, float a, unsigned n) {
    if (threadIdx.x < n) y[threadIdx.x] = a * x[threadIdx.x];
}
