template <class T> __global__ void multiply(const int* scale, T* x, size_t len) {
    for (size_t i = first_index(); i < len; i += index_step()) x[i] = T(widen(x[i]) * float(*scale));
}

// `state` is the scale, and the steps since it changed or overflowed.
extern "C" __global__ void update(unsigned* has_overflowed, int* state, int interval, int greatest) {
    int scale = state[0], steps = state[1] + 1;
    if (*has_overflowed) scale = scale > 1 ? scale / 2 : 1, steps = 0;
    else if (steps >= interval) scale = scale < greatest ? scale * 2 : greatest, steps = 0;
    state[0] = scale, state[1] = steps, *has_overflowed = 0;
}
