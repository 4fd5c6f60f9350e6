// A block of 256 threads moves a tile of 32 x 32 at a time, so that it reads and writes along rows.
template <class T> __global__ void transpose(const T* x, T* y, unsigned tiles, unsigned rows, unsigned columns) {
    __shared__ T tile[32][33];
    unsigned across = (columns + 31) / 32, down = (rows + 31) / 32, lane = threadIdx.x % 32, line = threadIdx.x / 32;
    for (unsigned at = blockIdx.x; at < tiles; at += gridDim.x) {
        unsigned left = at % across * 32, top = at / across % down * 32, start = at / across / down * rows * columns;
        for (unsigned i = line; i < line + 32; i += 8)
            if (top + i < rows && left + lane < columns) tile[i][lane] = x[start + (top + i) * columns + left + lane];
        __syncthreads();
        for (unsigned i = line; i < line + 32; i += 8)
            if (left + i < columns && top + lane < rows) y[start + (left + i) * rows + top + lane] = tile[lane][i];
        __syncthreads();
    }
}

template <class T> __global__ void transpose_narrow(const T* x, T* y, unsigned len, unsigned rows, unsigned columns) {
    unsigned at = blockIdx.x * 256 + threadIdx.x, inner = at % (rows * columns);
    if (at < len) y[at] = x[at - inner + inner % rows * columns + inner / rows];
}
