// Sets `flag` to 1 if an element is NaN, or with `or_infinite` if one is not finite.
template <class T> __global__ void find_nan(const T* x, size_t len, bool or_infinite, unsigned* flag) {
    bool is_found = false;
    for (size_t i = first_index(); i < len; i += index_step()) {
        float value = widen(x[i]);
        is_found |= or_infinite ? !__builtin_isfinite(value) : value != value;
    }
    if (is_found) atomicOr(flag, 1u);
}
