template <class T> __device__ bool is_finite(T x) { return x - x == T(0); }

// Nothing is squared that could overflow.
template <class T> __device__ double magnitude(T x) {
    const double re = __builtin_fabs(real_part(x)), im = __builtin_fabs(imaginary_part(x));
    const double most = re < im ? im : re, least = re < im ? re : im;
    return least == 0 ? most : most * __builtin_sqrt(1 + least / most * (least / most));
}

// The value at a place, or null. Each row has its diagonal entry, so it is not empty.
template <class T> __device__ const T* entry_at(const int* offsets, const int* columns, const T* values, int i, int j) {
    const size_t at = first_at_least(columns, offsets[i], offsets[i + 1] - 1, j);
    return columns[at] == j ? values + at : nullptr;
}

// `unfit` gets the least row and column, in its two halves, of a value that is not finite.
template <class T>
__global__ void guess_factors(size_t rows, const int* offsets, const int* columns, const T* a, T* factors,
                              unsigned long long* unfit) {
    constexpr int LANES = 8;
    for (size_t thread = first_index(); thread < rows * LANES; thread += index_step()) {
        const int i = thread / LANES;
        for (unsigned at = offsets[i] + thread % LANES; at < offsets[i + 1]; at += LANES) {
            const int j = columns[at];
            if (!is_finite(a[at])) __atomic_fetch_min(unfit, 1ull * i << 32 | j, __ATOMIC_RELAXED);
            const T guess = j < i ? a[at] / *entry_at(offsets, columns, a, j, j) : a[at];
            factors[at] = is_finite(guess) ? guess : T(0);
        }
    }
}

// `found` gets the bits of the greatest residual, each over the greatest magnitude in its row of A, and then whether
// a pivot is zero.
template <class T>
__global__ void measure_factors(size_t rows, const int* offsets, const int* columns, const T* a, const T* factors,
                                unsigned long long* found) {
    constexpr int LANES = 8;
    for (size_t thread = first_index(); thread < rows * LANES; thread += index_step()) {
        const int i = thread / LANES;
        const unsigned start = offsets[i], end = offsets[i + 1];
        double worst = 0, scale = 0;
        for (unsigned at = start + thread % LANES; at < end; at += LANES) {
            const int j = columns[at];
            T rest = j < i ? a[at] : a[at] - factors[at];
            for (unsigned left = start; columns[left] < i && columns[left] <= j; left++)
                if (const T* right = entry_at(offsets, columns, factors, columns[left], j)) rest = rest - factors[left] * *right;
            worst = __builtin_fmax(worst, is_finite(rest) ? magnitude(rest) : __builtin_inf());
            if (j == i && factors[at] == T(0)) __atomic_fetch_or(found + 1, 1, __ATOMIC_RELAXED);
        }
        if (worst == 0) continue;
        for (unsigned at = start; at < end; at++) scale = __builtin_fmax(scale, magnitude(a[at]));
        __atomic_fetch_max(found, __builtin_bit_cast(unsigned long long, worst / scale), __ATOMIC_RELAXED);
    }
}
