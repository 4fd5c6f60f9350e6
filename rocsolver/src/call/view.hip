// A batch of matrices of any layout. `describe` in kernel.rs fills it in.
template <class T> struct View {
    char* at;
    size_t count, stride, rows, columns, down, across, flags;

    __device__ bool is_table() const { return flags & 1; }
    __device__ bool is_conjugated() const { return flags & 2; }
    __device__ T* member(size_t b) const { return is_table() ? ((T**)at)[b] : (T*)at + b * stride; }
    __device__ T& operator()(size_t b, size_t i, size_t j) const { return member(b)[i * down + j * across]; }
    __device__ T get(size_t b, size_t i, size_t j) const {
        return is_conjugated() ? conjugate((*this)(b, i, j)) : (*this)(b, i, j);
    }

    // Shares the elements out over the grid, with neighbours in memory on neighbouring threads.
    // A member has fewer than 2^31 of them.
    template <class Visit> __device__ void for_each(Visit visit) const {
        bool by_rows = across < down;
        unsigned line = by_rows ? columns : rows, each = rows * columns;
        for (size_t index = first_index(); index < count * each; index += index_step()) {
            size_t b = count == 1 ? 0 : index / each;
            unsigned place = index - b * each, outer = place / line, inner = place - outer * line;
            visit(b, by_rows ? outer : inner, by_rows ? inner : outer);
        }
    }
};

// As `Part` in kernel.rs.
enum { ALL, UPPER, HERMITIAN, TRAILING };

template <class R> constexpr bool is_double = sizeof(R) == 8;
template <class R, class Map> __device__ R map_parts(R x, Map map) { return map(x); }
template <class R, class Map> __device__ Complex<R> map_parts(Complex<R> x, Map map) {
    return {map(x.re), map(x.im)};
}
template <class T> __device__ Real<T> squared(T x) { return real_part(x * conjugate(x)); }
template <class R> __device__ R modulus(R x) { return fabs(x); }
template <class R> __device__ R modulus(Complex<R> x) { return hypot(x.re, x.im); }

// Gives each member the first place on its diagonal that is bad, counted from one, or else zero.
template <class T, class IsBad> __device__ void find_on_diagonal(const View<T>& a, int* info, IsBad is_bad) {
    const unsigned steps = min(a.rows, a.columns);
    for (size_t b = blockIdx.x; b < a.count; b += gridDim.x) {
        unsigned first = steps;
        for (unsigned i = threadIdx.x; i < steps; i += blockDim.x) {
            if (is_bad(a(b, i, i))) first = min(first, i);
        }
        first = reduce_block(first, [](unsigned x, unsigned y) { return min(x, y); });
        if (threadIdx.x == 0) info[b] = first < steps ? first + 1 : 0;
    }
}
