template <class T> __global__ void make_diagonal_real(View<T> a) {
    for (size_t index = first_index(); index < a.count * a.rows; index += index_step()) {
        T& x = a(index / a.rows, index % a.rows, index % a.rows);
        x = real_part(x);
    }
}

template <class T> __global__ void find_bad_pivot(View<T> factor, int* info) {
    find_on_diagonal(factor, info, [](T x) { return !(real_part(x) > 0 && isfinite(real_part(x))); });
}
