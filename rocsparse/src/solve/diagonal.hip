// The offsets of COO's rows, which never fall.
template <class I> __global__ void offsets_of_rows(const I* rows, size_t entries, size_t lines, I* offsets) {
    for (size_t i = first_index(); i <= lines; i += index_step()) offsets[i] = first_at_least(rows, 0, entries, i);
}

// `missing` gets the first row that has no diagonal entry.
template <class I>
__global__ void find_diagonal(size_t rows, size_t block, const I* offsets, const I* columns, I* positions,
                              unsigned long long* missing) {
    for (size_t i = first_index(); i < rows; i += index_step()) {
        const size_t line = i / block, end = offsets[line + 1], entry = first_at_least(columns, offsets[line], end, line);
        if (entry == end || columns[entry] != line) __atomic_fetch_min(missing, i, __ATOMIC_RELAXED);
        positions[i] = entry * block * block + i % block * (block + 1);
    }
}

template <class T, class I>
__global__ void find_zero(size_t rows, const I* positions, const T* values, unsigned long long* first) {
    for (size_t i = first_index(); i < rows; i += index_step())
        if (values[positions[i]] == T(0)) __atomic_fetch_min(first, i, __ATOMIC_RELAXED);
}
