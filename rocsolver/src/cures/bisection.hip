// The singular values of a bidiagonal matrix are the positive eigenvalues of a tridiagonal one of twice
// the size, with zeros on its diagonal and both bands in turn beside that.
template <class T>
__global__ void bisect(const Real<T>* diagonals, const Real<T>* off_diagonals, Real<T>* values, size_t n, size_t len,
        int is_bidiagonal) {
    using R = Real<T>;
    const R tiny = is_double<R> ? 0x1p-1000 : 0x1p-120;
    for (size_t index = first_index(); index < len; index += index_step()) {
        const size_t b = index / n, size = is_bidiagonal ? 2 * n : n;
        const size_t place = is_bidiagonal ? size - 1 - index % n : index % n;
        const R *d = diagonals + b * n, *e = off_diagonals + b * (n - 1);
        auto on = [&](size_t i) { return is_bidiagonal ? R(0) : d[i]; };
        auto before = [&](size_t i) { return i == 0 || i == size ? R(0) : !is_bidiagonal ? e[i - 1] : i % 2 ? d[i / 2] : e[i / 2 - 1]; };
        R high = 0;
        for (size_t i = 0; i < size; i++) high = fmax(high, fabs(on(i)) + fabs(before(i)) + fabs(before(i + 1)));
        R low = is_bidiagonal ? 0 : -high;
        // All threads of a member halve the same intervals until they part, so the values come out sorted.
        for (int step = 0; step < (is_double<R> ? 57 : 28); step++) {
            R middle = (low + high) / 2, pivot = 1;
            size_t below = 0;
            for (size_t i = 0; i < size; i++) {
                pivot = on(i) - middle - before(i) / pivot * before(i);
                if (fabs(pivot) < tiny) pivot = -tiny;
                below += pivot < 0;
            }
            (below > place ? high : low) = middle;
        }
        values[index] = high;
    }
}
