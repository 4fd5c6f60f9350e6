// The bits of magnitudes compare as the magnitudes do; NaN is never greater.
template <class T> __global__ void raise_amax(const T* x, size_t len, float* amax) {
    auto greater = [](float a, float b) { return __builtin_fmaxf(a, b); };
    float greatest = 0;
    for (size_t i = first_index(); i < len; i += index_step()) {
        float size = __builtin_fabsf(widen(x[i]));
        greatest = size > greatest ? size : greatest;
    }
    greatest = reduce_block(greatest, greater);
    if (threadIdx.x == 0) atomicMax(reinterpret_cast<unsigned*>(amax), __builtin_bit_cast(unsigned, greatest));
}
