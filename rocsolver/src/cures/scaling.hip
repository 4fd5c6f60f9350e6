// An exponent's slot holds 0 while all is zero, and otherwise the largest exponent plus BIAS.
constexpr int BIAS = 1 << 14, NOT_FINITE = 1 << 20;

// As `Treatment` in scaling.rs.
enum { LIFT = 1, DITHER = 2, SPECTRUM = 4, UPWARDS = 8 };

// Which slot an element has, and the power of two that comes of it. A whole one is even.
struct Rule {
    int down, across, stride, target, least, halves;

    __device__ size_t slot(size_t b, unsigned i, unsigned j) const { return b * stride + i * down + j * across; }
    __device__ int shift(int exponent) const {
        return exponent == 0 || exponent == NOT_FINITE ? 0 : halves * (max(target - (exponent - BIAS), least) >> 1);
    }
    // Of another scaling, if there is one and it reaches this row.
    __device__ int shift(const int* exponents, size_t b, unsigned i, unsigned j) const {
        return exponents && i * down < stride ? shift(exponents[slot(b, i, j)]) : 0;
    }
};

template <class T> __device__ bool is_finite(T x) { return isfinite(real_part(x)) && isfinite(imaginary_part(x)); }

// Finds the exponents that `a` would have after the other scaling.
template <class T>
__global__ void measure(View<T> a, int* exponents, const int* others, Rule rule, Rule other, int part) {
    a.for_each([&](size_t b, unsigned i, unsigned j) {
        if (part != ALL && i > j) return;
        T x = a(b, i, j);
        if (part == HERMITIAN && i == j) x = real_part(x);
        if (x == T(0)) return;
        int exponent = NOT_FINITE;
        if (is_finite(x)) {
            exponent = ilogb(fmax(fabs(real_part(x)), fabs(imaginary_part(x)))) + other.shift(others, b, i, j) + BIAS;
        }
        int* slot = exponents + rule.slot(b, i, j);
        if (exponent > __atomic_load_n(slot, __ATOMIC_RELAXED)) atomicMax(slot, exponent);
    });
}

// Gives an exponent only to a member whose whole diagonal is far from one, on the same side.
template <class T> __global__ void measure_diagonal(View<T> a, int* exponents, int part) {
    struct Range { int least, most; };
    for (size_t b = blockIdx.x; b < a.count; b += gridDim.x) {
        Range range = {BIAS, -BIAS};
        for (size_t i = threadIdx.x; i < a.rows; i += blockDim.x) {
            Real<T> size = fmax(fabs(real_part(a(b, i, i))), part == HERMITIAN ? 0 : fabs(imaginary_part(a(b, i, i))));
            int exponent = size != 0 && isfinite(size) ? ilogb(size) : 0;
            range = {min(range.least, exponent), max(range.most, exponent)};
        }
        range = reduce_block(range, [](Range x, Range y) { return Range{min(x.least, y.least), max(x.most, y.most)}; });
        if (threadIdx.x == 0) exponents[b] = BIAS + (range.most < -30 ? range.most : range.least > 30 ? range.least : 0);
    }
}

__device__ inline unsigned noise(unsigned i, unsigned j) {
    unsigned mixed = (i * 0x9e3779b1u ^ j) * 0x85ebca6bu;
    mixed = (mixed ^ mixed >> 15) * 0xc2b2ae35u;
    return (mixed ^ mixed >> 13) * 0x9e3779b1u;
}
__device__ inline float flip(float x, unsigned bit) { return __builtin_bit_cast(float, __builtin_bit_cast(unsigned, x) ^ bit); }
__device__ inline double flip(double x, unsigned bit) { return __builtin_bit_cast(double, __builtin_bit_cast(size_t, x) ^ bit); }

template <class T>
__global__ void scale(View<T> a, const int* exponents, const int* others, Rule rule, Rule other, int part, int treatment) {
    using R = Real<T>;
    // The last digit of this still has a normal square.
    const R least = is_double<R> ? 0x1p-458 : 0x1p-39;
    a.for_each([&](size_t b, unsigned i, unsigned j) {
        if (part == TRAILING ? i + a.columns < j + a.rows : part != ALL && i > j) return;
        int exponent = exponents[rule.slot(b, i, j)];
        int shift = rule.shift(exponent) + other.shift(others, b, i, j);
        if (shift == 0 && !treatment) return;
        T x = a(b, i, j);
        if (part == HERMITIAN && i == j) x = real_part(x);
        // A reflection is made from what lies beside the diagonal, or to turn that real.
        bool is_beside = treatment & UPWARDS ? i + a.columns != j + a.rows : i != j;
        bool is_lifted = treatment & LIFT && (is_beside || imaginary_part(x) != 0);
        x = map_parts(x, [&](R given) {
            R y = ldexp(given, shift);
            if (!is_lifted || given == 0) return y;
            if (fabs(y) < least) return copysign(least * (1 + noise(i, j) * R(0x1p-32)), given);
            return treatment & DITHER && is_beside ? flip(y, noise(i, j) >> 31) : y;
        });
        if (treatment && (exponent == 0 || exponent == NOT_FINITE)) {
            x = treatment & SPECTRUM && rule.halves > 0 ? R(i == j) : exponent == 0 ? R(0) : R(__builtin_nan(""));
        }
        a(b, i, j) = x;
    });
}

// Turns the spectrum of what `scale` made into that of what it found.
template <class T>
__global__ void restore_spectrum(Real<T>* values, int* info, const int* exponents, const int* others,
        Rule rule, Rule other, size_t each, size_t len) {
    using R = Real<T>;
    for (size_t index = first_index(); index < len; index += index_step()) {
        size_t b = index / each;
        R value = exponents[b] == NOT_FINITE ? R(__builtin_nan("")) : values[index];
        if (!isfinite(value)) atomicMax(info + b, 1);
        values[index] = exponents[b] == 0 ? R(0) : ldexp(value, rule.shift(exponents[b]) + other.shift(others, b, 0, 0));
    }
}
