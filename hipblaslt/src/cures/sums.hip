// A block of 256 threads takes 2^bits rows, which neighbouring threads have if those are neighbours in memory.
template <class T, class Sum>
__global__ void sum_rows(const T* x, unsigned rows, unsigned columns, size_t down, size_t across, unsigned bits, Sum* sums) {
    __shared__ float parts[256];
    unsigned thread = threadIdx.x, width = 1u << bits, row = blockIdx.x * width + (thread & (width - 1));
    float sum = 0;
    if (row < rows)
        for (unsigned j = thread >> bits; j < columns; j += 256 >> bits) sum += widen(x[row * down + j * across]);
    parts[thread] = sum;
    for (unsigned half = 128; half >= width; half /= 2) {
        __syncthreads();
        if (thread < half) parts[thread] = sum += parts[thread + half];
    }
    if (thread < width && row < rows) sums[row] = Sum(sum);
}
