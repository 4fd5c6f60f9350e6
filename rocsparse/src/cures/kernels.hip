// `beta` is null if it is known to be zero.
template <class T> __global__ void clear_if_zero(const T* beta, T* output, size_t len) {
    if (beta && !(*beta == T(0))) return;
    for (size_t i = first_index(); i < len; i += index_step()) output[i] = T(0);
}

template <class T> __global__ void scale(const T* on_device, T on_host, T* y, size_t len) {
    T beta = on_device ? *on_device : on_host;
    if (beta == T(1)) return;
    for (size_t i = first_index(); i < len; i += index_step()) y[i] = beta == T(0) ? T(0) : beta * y[i];
}

// The power of two that brings a complex pivot near one. Otherwise the square of its size might not
// fit, or its product with the right-hand side.
template <class R> __device__ int shift_for(R) { return 0; }
template <class R> __device__ int shift_for(Complex<R> pivot) {
    int exponent;
    __builtin_frexp(__builtin_fmax(__builtin_fabs(pivot.re), __builtin_fabs(pivot.im)), &exponent);
    return -exponent;
}

// Scales each equation's coefficients: a row of the matrix, or a column if it is transposed.
template <class T, class I>
__global__ void scale_equations(size_t rows, int block, const I* offsets, const I* columns, const I* diagonal,
                                int is_transposed, const T* values, T* scaled) {
    constexpr int LANES = 8;
    using Place = decltype(I() + 0u);
    for (size_t thread = first_index(); thread < rows * LANES; thread += index_step()) {
        unsigned row = thread / LANES, line = row / block, within = row - line * block;
        for (Place entry = offsets[line] + thread % LANES; entry < offsets[line + 1]; entry += LANES) {
            for (Place j = 0, at = (entry * block + within) * block; j < block; j++, at++)
                scaled[at] = times_two_to(values[at], shift_for(values[diagonal[is_transposed ? columns[entry] * block + j : row]]));
        }
    }
}

// Scales the right-hand sides to match, and makes them NaN where the pivot is zero.
template <class T, class I>
__global__ void prepare_sides(size_t rows, size_t columns, size_t down, size_t across, const I* diagonal,
                              const T* values, const T* from, T* to) {
    for (size_t i = first_index(); i < rows; i += index_step()) {
        T pivot = values[diagonal[i]];
        int shift = shift_for(pivot);
        if (from == to && shift == 0 && !(pivot == T(0))) continue;
        for (size_t j = 0, at = i * down; j < columns; j++, at += across)
            to[at] = pivot == T(0) ? T(__builtin_nanf("")) : times_two_to(from[at], shift);
    }
}

// Whether a row has 64 entries up to its diagonal.
template <class I>
__global__ void find_crowded_row(const I* offsets, const I* columns, size_t rows, bool is_transposed, int* counts, int* is_crowded) {
    for (size_t i = first_index(); i < rows; i += index_step()) {
        for (I entry = offsets[i]; entry < offsets[i + 1]; entry++) {
            const size_t j = columns[entry], row = is_transposed ? j : i, column = is_transposed ? i : j;
            if (column <= row && __atomic_fetch_add(counts + row, 1, __ATOMIC_RELAXED) == 63)
                __atomic_fetch_or(is_crowded, 1, __ATOMIC_RELAXED);
        }
    }
}

// Looks at the first `block` rows of each member.
template <class T>
__global__ void find_spoiled(size_t count, size_t block, size_t n, const T* b, size_t stride, size_t down, size_t across,
                             int* is_spoiled) {
    for (size_t at = first_index(); at < count * block * n; at += index_step()) {
        T top = b[at / n / block * stride + at / n % block * down + at % n * across];
        if (!(top - top == T(0))) __atomic_fetch_or(is_spoiled, 1, __ATOMIC_RELAXED);
    }
}

// `in_batch` is what `find_spoiled` found, if B is a batch. `a_stride` is the entries of a member, if A is one.
// A factor is on the host if its pointer is null. `rest` gets the two that rocSPARSE is to use.
template <class T, class I>
__global__ void multiply_if_spoiled(const int* in_batch, size_t count, size_t b_stride, size_t c_stride, size_t a_stride,
                                    size_t m, size_t n, size_t block, const I* offsets, const I* columns, const T* values,
                                    bool conjugates_a, const T* b, size_t b_down, size_t b_across, bool conjugates_b,
                                    T* c, size_t c_down, size_t c_across, const T* alpha_on_device, T alpha,
                                    const T* beta_on_device, T beta, T* rest) {
    __shared__ int is_spoiled;
    if (threadIdx.x == 0) is_spoiled = in_batch ? *in_batch : 0;
    __syncthreads();
    for (size_t k = 0; k < block; k++) {
        for (size_t j = threadIdx.x; j < n; j += blockDim.x) {
            T top = b[k * b_down + j * b_across];
            if (!(top - top == T(0))) __atomic_fetch_or(&is_spoiled, 1, __ATOMIC_RELAXED);
        }
    }
    __syncthreads();
    if (alpha_on_device) alpha = *alpha_on_device;
    if (beta_on_device) beta = *beta_on_device;
    if (first_index() == 0) rest[0] = is_spoiled ? T(0) : alpha, rest[1] = is_spoiled ? T(1) : beta;
    if (!is_spoiled) return;
    for (size_t at = first_index(); at < count * m * n; at += index_step()) {
        size_t member = at / n / m, i = at / n % m, j = at % n, line = i / block;
        T sum = T(0);
        const I* own = offsets + (a_stride ? member * (m + 1) : 0);
        for (size_t entry = member * a_stride + own[line]; entry < member * a_stride + own[line + 1]; entry++) {
            for (size_t k = 0; k < block; k++) {
                T left = values[(entry * block + i % block) * block + k];
                T right = b[member * b_stride + (columns[entry] * block + k) * b_down + j * b_across];
                sum = sum + (conjugates_a ? conjugate(left) : left) * (conjugates_b ? conjugate(right) : right);
            }
        }
        T& result = c[member * c_stride + i * c_down + j * c_across];
        result = (alpha == T(0) ? T(0) : alpha * sum) + (beta == T(0) ? T(0) : beta * result);
    }
}

// A block of threads takes a row of C. It adds one row of B at a time, whose columns are distinct.
template <class T>
__global__ void multiply_rows(const int* rows, size_t count, const T* alpha_on_device, T alpha,
                              const int* a_offsets, const int* a_columns, const T* a,
                              const int* b_offsets, const int* b_columns, const T* b,
                              const int* c_offsets, const int* c_columns, T* c) {
    if (alpha_on_device) alpha = *alpha_on_device;
    for (size_t index = blockIdx.x; index < count; index += gridDim.x) {
        const unsigned row = rows[index], start = c_offsets[row], end = c_offsets[row + 1];
        for (unsigned at = start + threadIdx.x; at < end; at += blockDim.x) c[at] = T(0);
        for (int left = a_offsets[row]; left < a_offsets[row + 1]; left++) {
            __syncthreads();
            const int k = a_columns[left];
            for (unsigned right = b_offsets[k] + threadIdx.x; right < b_offsets[k + 1]; right += blockDim.x) {
                T& sum = c[first_at_least(c_columns, start, end - 1, b_columns[right])];
                sum = sum + alpha * a[left] * b[right];
            }
        }
    }
}

// As `scale`, for the rows of these blocks alone.
template <class T> __global__ void scale_masked(const T* on_device, T on_host, const int* lines, size_t count, size_t block, T* y) {
    T beta = on_device ? *on_device : on_host;
    for (size_t i = first_index(); i < count * block; i += index_step()) {
        T& element = y[lines[i / block] * block + i % block];
        element = beta == T(0) ? T(0) : beta * element;
    }
}

// C = P + beta C, where P is packed by columns and C is row-major.
template <class T>
__global__ void add_by_rows(const T* on_device, T on_host, const T* p, size_t m, size_t n, T* c, size_t leading) {
    T beta = on_device ? *on_device : on_host;
    for (size_t at = first_index(); at < m * n; at += index_step()) {
        T& element = c[at / n * leading + at % n];
        element = p[at % n * m + at / n] + (beta == T(0) ? T(0) : beta * element);
    }
}
