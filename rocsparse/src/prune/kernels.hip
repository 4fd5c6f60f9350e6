// Bits that sort as magnitudes do, with NaN above infinity.
template <class T> __device__ unsigned long long key_of(T x) {
    double re = real_part(x), im = imaginary_part(x);
    if (re != re || im != im) return ~0ull;
    return __builtin_bit_cast(unsigned long long, im == 0 ? fabs(re) : hypot(re, im));
}

// There are fewer than 2^31 elements.
template <class T> __device__ unsigned long long key_at(const T* values, unsigned i, unsigned line_len, size_t leading) {
    return key_of(values[i / line_len * leading + i % line_len]);
}

// Looks for an element that is to stay, but that rocSPARSE would drop.
template <class T>
__global__ void find_lost(const T* values, size_t len, size_t line_len, size_t leading, unsigned long long least, int* is_found) {
    for (size_t i = first_index(); i < len; i += index_step()) {
        unsigned long long key = key_at(values, i, line_len, leading);
        if (key >= least && (key == ~0ull || key <= key_of(0x1p-126))) __atomic_fetch_or(is_found, 1, __ATOMIC_RELAXED);
    }
}

// Among the keys that agree with `prefix` above the byte at `shift`, counts each value of that byte.
// A block has 256 threads.
template <class T>
__global__ void count_digits(const T* values, size_t len, size_t line_len, size_t leading, unsigned long long prefix,
                             int shift, unsigned* counts) {
    __shared__ unsigned own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (size_t i = first_index(); i < len; i += index_step()) {
        unsigned long long digit = (key_at(values, i, line_len, leading) ^ prefix) >> shift;
        if (digit < 256) __atomic_fetch_add(&own[digit], 1, __ATOMIC_RELAXED);
    }
    __syncthreads();
    if (own[threadIdx.x]) __atomic_fetch_add(&counts[threadIdx.x], own[threadIdx.x], __ATOMIC_RELAXED);
}

// The mark of an entry that stays is its place plus one, and that of any other is zero.
template <class T> __global__ void mark_large(const T* values, size_t len, unsigned long long least, double* marks) {
    for (size_t i = first_index(); i < len; i += index_step()) marks[i] = key_of(values[i]) >= least ? i + 1 : 0;
}

__global__ void mark_band(const int* offsets, const int* columns, size_t rows, long long lowest, long long highest,
                          double* marks) {
    constexpr int LANES = 8;
    for (size_t thread = first_index(); thread < rows * LANES; thread += index_step()) {
        long long row = thread / LANES;
        for (unsigned i = offsets[row] + thread % LANES; i < offsets[row + 1]; i += LANES)
            marks[i] = lowest <= columns[i] - row && columns[i] - row <= highest ? i + 1 : 0;
    }
}

template <class T> __global__ void take_marked(const T* values, const double* marks, size_t len, T* taken) {
    for (size_t i = first_index(); i < len; i += index_step())
        if (marks[i] > 0) taken[i] = values[unsigned(marks[i]) - 1];
}
