// C = A * B on the matrix cores, all row-major. Each block is one wave, and makes a 16x16 tile of C.

template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
using f16 = _Float16;
using bf16 = short;
using i8 = signed char;

template <class To, class From> __device__ To bits(From from) { return __builtin_bit_cast(To, from); }

// A lane holds a run of K for one row of A and one column of B, and SUMS elements of a column of C.
// The lanes come in groups of 16, and RUNS of those groups hold different runs.
#if defined(__GFX11__) || defined(__GFX12__)
constexpr int SUMS = 8;
#else
constexpr int SUMS = 4;
#endif
using Floats = Vector<float, SUMS>;
using Ints = Vector<int, SUMS>;

#if defined(__GFX11__)
constexpr int RUNS = 1;
template <class T> constexpr int RUN = 16;
__device__ int row_of(int group, int sum) { return 2 * sum + group; }

__device__ Floats mma(Vector<f16, 16> a, Vector<f16, 16> b, Floats c) {
    return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c);
}
__device__ Floats mma(Vector<bf16, 16> a, Vector<bf16, 16> b, Floats c) {
    return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(a, b, c);
}
__device__ Ints mma(Vector<i8, 16> a, Vector<i8, 16> b, Ints c) {
    using Packed = Vector<int, 4>;
    return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, bits<Packed>(a), true, bits<Packed>(b), c, false);
}

#elif defined(__GFX12__)
constexpr int RUNS = 2;
template <class T> constexpr int RUN = 8;
__device__ int row_of(int group, int sum) { return SUMS * group + sum; }

__device__ Floats mma(Vector<f16, 8> a, Vector<f16, 8> b, Floats c) {
    return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c);
}
__device__ Floats mma(Vector<bf16, 8> a, Vector<bf16, 8> b, Floats c) {
    return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(a, b, c);
}
__device__ Ints mma(Vector<i8, 8> a, Vector<i8, 8> b, Ints c) {
    using Packed = Vector<int, 2>;
    return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, bits<Packed>(a), true, bits<Packed>(b), c, false);
}

#else  // CDNA
constexpr int RUNS = 4;
template <class T> constexpr int RUN = 4;
__device__ int row_of(int group, int sum) { return SUMS * group + sum; }

__device__ Floats mma(Vector<f16, 4> a, Vector<f16, 4> b, Floats c) {
    return __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0);
}
__device__ Floats mma(Vector<bf16, 4> a, Vector<bf16, 4> b, Floats c) {
#if defined(__gfx908__)
    c = __builtin_amdgcn_mfma_f32_16x16x8bf16(a.lo, b.lo, c, 0, 0, 0);
    return __builtin_amdgcn_mfma_f32_16x16x8bf16(a.hi, b.hi, c, 0, 0, 0);
#else
    return __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a, b, c, 0, 0, 0);
#endif
}
#if defined(__gfx908__) || defined(__gfx90a__)
__device__ Ints mma(Vector<i8, 4> a, Vector<i8, 4> b, Ints c) {
    return __builtin_amdgcn_mfma_i32_16x16x16i8(bits<int>(a), bits<int>(b), c, 0, 0, 0);
}
#else
template <> constexpr int RUN<i8> = 8;
__device__ Ints mma(Vector<i8, 8> a, Vector<i8, 8> b, Ints c) {
    return __builtin_amdgcn_mfma_i32_16x16x32_i8(bits<long>(a), bits<long>(b), c, 0, 0, 0);
}
#endif
#endif

template <class In, class Out>
__global__ void multiply(const In* a, const In* b, Out* c, size_t m, size_t n, size_t k) {
    int group = threadIdx.x / 16, place = threadIdx.x % 16;
    size_t top = 16 * size_t(blockIdx.y), row = top + place, column = 16 * size_t(blockIdx.x) + place;
    Vector<Out, SUMS> sums = 0;
    for (size_t start = 0; start < k; start += RUNS * RUN<In>) {
        Vector<In, RUN<In>> from_a, from_b;
        for (int i = 0; i < RUN<In>; i++) {
            size_t depth = start + group % RUNS * RUN<In> + i;
            from_a[i] = row < m && depth < k ? a[row * k + depth] : In(0);
            from_b[i] = column < n && depth < k ? b[depth * n + column] : In(0);
        }
        sums = mma(from_a, from_b, sums);
    }
    for (int i = 0; i < SUMS; i++) {
        size_t out = top + row_of(group, i);
        if (out < m && column < n) c[out * n + column] = sums[i];
    }
}
