struct f16 {
    _Float16 value;
    f16() = default;
    __device__ explicit f16(float x) : value(x) {}
};

struct bf16 {
    unsigned short bits;
    bf16() = default;
    // Rounds to the nearest even, and keeps a NaN from rounding into an infinity.
    __device__ explicit bf16(float x) {
        unsigned all = __builtin_bit_cast(unsigned, x);
        bits = x != x ? all >> 16 | 0x40 : (all + 0x7fff + (all >> 16 & 1)) >> 16;
    }
};

template <class R> struct Complex {
    using C = Complex;
    R re, im;
    Complex() = default;
    __device__ Complex(R re, R im = 0) : re(re), im(im) {}
    __device__ friend C operator-(C a) { return {-a.re, -a.im}; }
    __device__ friend C operator+(C a, C b) { return {a.re + b.re, a.im + b.im}; }
    __device__ friend C operator-(C a, C b) { return {a.re - b.re, a.im - b.im}; }
    __device__ friend C operator*(C a, R b) { return {a.re * b, a.im * b}; }
    __device__ friend C operator/(C a, R b) { return {a.re / b, a.im / b}; }
    __device__ friend C operator*(C a, C b) {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
    // Smith's way, in which nothing is squared.
    __device__ friend C operator/(C a, C b) {
        if (b == C(0)) return a / R(0);
        R undo = b.inward() / a.inward();
        a = a * a.inward(), b = b * b.inward();
        if (size(b.re) < size(b.im)) a = {a.im, -a.re}, b = {b.im, -b.re};
        R ratio = b.im / b.re;
        return a * C(1, -ratio) / (b.re + b.im * ratio) * undo;
    }
    __device__ friend bool operator==(C a, C b) { return a.re == b.re && a.im == b.im; }

private:
    __device__ static R size(R x) { return x < 0 ? -x : x; }
    // A factor away from the ends of the range, where a sum overflows or a product loses digits.
    __device__ R inward() const {
        R most = size(re) < size(im) ? size(im) : size(re);
        return most < 0x1p-100f ? 0x1p60f : most > 0x1p100f ? 0.25f : 1;
    }
};

// The value in the type that it is computed in. `T(wide)` goes back.
template <class T> __device__ T widen(T x) { return x; }
__device__ inline float widen(f16 x) { return x.value; }
__device__ inline float widen(bf16 x) { return __builtin_bit_cast(float, unsigned(x.bits) << 16); }
template <class T> using Wide = decltype(widen(T()));

template <class R> __device__ R real_part(R x) { return x; }
template <class R> __device__ R real_part(Complex<R> x) { return x.re; }
template <class R> __device__ R imaginary_part(R) { return 0; }
template <class R> __device__ R imaginary_part(Complex<R> x) { return x.im; }
template <class R> __device__ R conjugate(R x) { return x; }
template <class R> __device__ Complex<R> conjugate(Complex<R> x) { return {x.re, -x.im}; }
template <class T> using Real = decltype(real_part(widen(T())));

// Exact, unless the result leaves the range of normal numbers.
__device__ inline float times_two_to(float x, int power) { return __builtin_ldexpf(x, power); }
__device__ inline double times_two_to(double x, int power) { return __builtin_ldexp(x, power); }
template <class R> __device__ Complex<R> times_two_to(Complex<R> x, int power) {
    return {times_two_to(x.re, power), times_two_to(x.im, power)};
}

// A loop over any number of elements: for (i = first_index(); i < n; i += index_step()).
__device__ inline size_t first_index() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ inline size_t index_step() { return size_t(gridDim.x) * blockDim.x; }

// Combines one value from each thread, in a fixed order, and gives every thread the result. All
// threads of the block call it. The block is one-dimensional, and a power of two up to 256.
template <class T, class Combine> __device__ T reduce_block(T value, Combine combine) {
    __shared__ T values[256];
    values[threadIdx.x] = value;
    __syncthreads();
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) values[threadIdx.x] = combine(values[threadIdx.x], values[threadIdx.x + half]);
        __syncthreads();
    }
    value = values[0];
    __syncthreads();
    return value;
}
