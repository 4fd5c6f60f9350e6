// Keeps the first row that is reported, counted from one.
__device__ inline void report(int* info, int row) {
    for (int seen = 0, before; (before = atomicCAS(info, seen, row + 1)) != seen && before > row + 1;) seen = before;
}

template <class T>
__global__ void find_bad_lu_pivot(const int*, const T* lu, const T*, const int* diagonal, int* info, size_t n) {
    for (size_t i = first_index(); i < n; i += index_step()) {
        if (lu[diagonal[i]] == 0) report(info, i);
    }
}

// rocSPARSE takes the root of a pivot's magnitude, so the sign is worked out again. `diagonal` is that of A.
template <class T>
__global__ void find_bad_cholesky_pivot(const int* offsets, const T* l, const T* a, const int* diagonal, int* info, size_t n) {
    for (size_t i = first_index(); i < n; i += index_step()) {
        const int last = offsets[i + 1] - 1;
        T squares = 0;
        for (int at = offsets[i]; at < last; at++) squares += l[at] * l[at];
        if (!(diagonal[i] >= 0 && a[diagonal[i]] > squares && l[last] > 0 && isfinite(l[last]))) report(info, i);
    }
}
