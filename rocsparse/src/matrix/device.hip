__device__ long long load(const unsigned char* from, size_t i, size_t size, bool is_signed) {
    if (size == 8) return ((const long long*)from)[i];
    if (size == 4) return is_signed ? (long long)((const int*)from)[i] : ((const unsigned*)from)[i];
    return is_signed ? (long long)((const short*)from)[i] : ((const unsigned short*)from)[i];
}

// Those at even and at odd places have an end each. Padding is -1, or one below the base.
// `stray` gets the first place of an index that is out of range.
template <class S>
__global__ void copy_in_range(const unsigned char* from, size_t size, bool is_signed, size_t len, long long base,
                              size_t even_end, size_t odd_end, bool may_pad, S* to, unsigned long long* stray) {
    for (size_t i = first_index(); i < len; i += index_step()) {
        long long index = load(from, i, size, is_signed);
        if (index >= base && size_t(index - base) < (i % 2 ? odd_end : even_end)) to[i] = index - base;
        else if (may_pad && (index == -1 || index == base - 1)) to[i] = -1;
        else __atomic_fetch_min(stray, i, __ATOMIC_RELAXED);
    }
}

// The two faults are offsets that are wrong, and indices that do not rise.
template <class S>
__global__ void check_compressed(const S* offsets, size_t lines, const S* indices, size_t count, int* faults) {
    for (size_t i = first_index(); i <= lines; i += index_step()) {
        bool is_right = (i > 0 || offsets[0] == 0) && (i < lines ? offsets[i] <= offsets[i + 1] : size_t(offsets[i]) == count);
        if (!is_right) __atomic_fetch_or(faults, 1, __ATOMIC_RELAXED);
    }
    for (size_t i = first_index() + 1; i < count; i += index_step()) {
        if (indices[i - 1] >= indices[i] && size_t(offsets[first_at_least(offsets, 0, lines, i)]) != i)
            __atomic_fetch_or(faults + 1, 1, __ATOMIC_RELAXED);
    }
}

template <class S> __global__ void check_coordinates(const S* rows, const S* columns, size_t step, size_t count, int* faults) {
    for (size_t i = first_index() + 1; i < count; i += index_step()) {
        size_t at = i * step, before = at - step;
        if (rows[before] > rows[at] || (rows[before] == rows[at] && columns[before] >= columns[at]))
            __atomic_fetch_or(faults + 1, 1, __ATOMIC_RELAXED);
    }
}
