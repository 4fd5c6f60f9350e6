// The kernels that most tests share, so that they are compiled once.

#define KERNEL extern "C" __global__ void

static __device__ size_t thread_index() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }

// y = a * x + bias, where the bias may be absent.
KERNEL affine(unsigned* y, const unsigned* x, const unsigned* bias, unsigned a, size_t n) {
    size_t i = thread_index();
    if (i < n) y[i] = a * x[i] + (bias ? bias[i] : 0);
}

struct Large { unsigned words[300]; };

KERNEL echo(double* out, char a, double b, short c, bool d, float e, Large f, long g) {
    double all[] = {double(a), b, double(c), double(d), e, double(f.words[299]), double(g)};
    for (int i = 0; i < 7; i++) out[i] = all[i];
}

struct Span { unsigned* start; size_t len; };

KERNEL number(Span span) {
    if (thread_index() < span.len) span.start[thread_index()] = thread_index();
}

KERNEL shape(unsigned* out) {
    unsigned all[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
    for (int i = 0; i < 6; i++) out[i] = all[i];
}

KERNEL __launch_bounds__(128) reverse(unsigned* x) {
    __shared__ unsigned offsets[128];
    extern __shared__ unsigned values[];
    offsets[threadIdx.x] = 1000;
    values[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    unsigned other = blockDim.x - 1 - threadIdx.x;
    x[threadIdx.x] = values[other] + offsets[other];
}

__constant__ unsigned weights[3] = {1, 2, 3};
__device__ unsigned total = 100;

KERNEL weigh() { total += weights[0] + weights[1] + weights[2]; }

KERNEL poke(unsigned* x, size_t i) { x[i] = 1; }

KERNEL trap() { __builtin_trap(); }
