template <class T> __global__ void clear_above(View<T> a, int offset, int is_unit) {
    a.for_each([&](size_t b, unsigned i, unsigned j) {
        if (i < j + offset + is_unit) a(b, i, j) = T(i == j + offset);
    });
}

template <class T> __global__ void take_diagonal(View<T> a, Real<T>* diagonal) {
    for (size_t index = first_index(); index < a.count * a.rows; index += index_step())
        diagonal[index] = real_part(a(index / a.rows, index % a.rows, index % a.rows));
}
