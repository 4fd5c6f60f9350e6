// The exponent of the larger part, unless the number is zero or not finite.
constexpr int NONE = -(1 << 20);
template <class T> __device__ int exponent_of(T x) {
    if (x == T(0) || !(x - x == T(0))) return NONE;
    int exponent;
    frexp(fmax(fabs(real_part(x)), fabs(imaginary_part(x))), &exponent);
    return exponent;
}
__device__ inline int or_zero(int exponent) { return exponent < NONE / 2 ? 0 : exponent; }

// A matrix of `blocks` by `blocks` blocks. Those of each diagonal are stacked, or side by side.
template <class T> struct Tridiagonal {
    View<T> lower, diagonal, upper;
    unsigned side, blocks, is_stacked;

    __device__ T in(const View<T>& view, size_t b, unsigned k, unsigned i, unsigned j) const {
        return is_stacked ? view.get(b, k * side + i, j) : view.get(b, i, k * side + j);
    }
    // Of the block at (row, column), which is on one of the three diagonals.
    __device__ T get(size_t b, unsigned row, unsigned column, unsigned i, unsigned j) const {
        return row > column ? in(lower, b, column, i, j) : row < column ? in(upper, b, row, i, j) : in(diagonal, b, row, i, j);
    }
};

// The largest exponent of each row, or else that of each column once the rows are scaled. A member has
// those of its rows, and then those of its columns.
template <class T>
__global__ void measure(View<T> lower, View<T> diagonal, View<T> upper, int* exponents, unsigned side, unsigned blocks,
                        unsigned is_stacked, unsigned of_columns) {
    const Tridiagonal<T> a = {lower, diagonal, upper, side, blocks, is_stacked};
    const unsigned n = side * blocks;
    for (size_t index = first_index(); index < diagonal.count * n; index += index_step()) {
        const size_t b = index / n;
        const unsigned line = index - b * n, own = line / side, i = line - own * side;
        int *of_rows = exponents + 2 * b * n, largest = NONE;
        for (unsigned other = max(own, 1u) - 1; other < min(own + 2, blocks); other++) {
            for (unsigned j = 0; j < side; j++) {
                largest = max(largest, of_columns ? exponent_of(a.get(b, other, own, j, i)) - of_rows[other * side + j]
                                                  : exponent_of(a.get(b, own, other, i, j)));
            }
        }
        of_rows[of_columns * n + line] = or_zero(largest);
    }
}

// Puts the scaled blocks side by side: the diagonal's, the lower ones, and the upper ones.
template <class T>
__global__ void pack(View<T> lower, View<T> diagonal, View<T> upper, View<T> packed, const int* exponents, unsigned side,
                     unsigned blocks, unsigned is_stacked) {
    const Tridiagonal<T> a = {lower, diagonal, upper, side, blocks, is_stacked};
    const unsigned n = side * blocks;
    packed.for_each([&](size_t b, unsigned i, unsigned place) {
        const unsigned k = place / side, j = place - k * side;
        unsigned row = k, column = k;
        if (k >= 2 * blocks - 1) row = k - (2 * blocks - 1), column = row + 1;
        else if (k >= blocks) column = k - blocks, row = column + 1;
        const int* own = exponents + 2 * b * n;
        packed(b, i, place) = times_two_to(a.get(b, row, column, i, j), -own[row * side + i] - own[n + column * side + j]);
    });
}

// rocSOLVER has the blocks of X side by side too.
template <class T> __device__ T& packed_at(const View<T>& packed, unsigned columns, size_t b, unsigned i, unsigned j) {
    const unsigned side = packed.rows, k = i / side;
    return packed(b, i - k * side, k * columns + j);
}

// A block of threads scales a column as its equations were, and then brings it near one.
template <class T>
__global__ void pack_sides(View<T> sides, View<T> packed, const int* exponents, int* of_sides, size_t stride) {
    for (size_t index = blockIdx.x; index < sides.count * sides.columns; index += gridDim.x) {
        const size_t b = index / sides.columns, j = index - b * sides.columns;
        const int* of_rows = exponents + b * stride;
        int largest = NONE;
        for (unsigned i = threadIdx.x; i < sides.rows; i += blockDim.x)
            largest = max(largest, exponent_of(sides(b, i, j)) - of_rows[i]);
        largest = or_zero(reduce_block(largest, [](int x, int y) { return max(x, y); }));
        if (threadIdx.x == 0) of_sides[index] = largest;
        for (unsigned i = threadIdx.x; i < sides.rows; i += blockDim.x)
            packed_at(packed, sides.columns, b, i, j) = times_two_to(sides(b, i, j), -of_rows[i] - largest);
    }
}

template <class T>
__global__ void unpack_sides(View<T> sides, View<T> packed, const int* exponents, const int* of_sides, size_t stride) {
    sides.for_each([&](size_t b, unsigned i, unsigned j) {
        int by = of_sides[b * sides.columns + j] - exponents[b * stride + sides.rows + i];
        sides(b, i, j) = times_two_to(packed_at(packed, sides.columns, b, i, j), by);
    });
}
