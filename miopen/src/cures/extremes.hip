struct Candidate {
    float value;
    unsigned index;
};

// NaN beats every number, and of equals the first wins.
__device__ Candidate better(Candidate a, Candidate b) {
    bool a_is_nan = a.value != a.value, b_is_nan = b.value != b.value;
    if (a.value == b.value || (a_is_nan && b_is_nan)) return a.index < b.index ? a : b;
    return a_is_nan || a.value > b.value ? a : b;
}

// Each team takes a piece of a line. `sign` is -1 for a minimum. `known` and `indices` may be null.
template <class T>
__global__ void extreme(Teams teams, unsigned size, unsigned piece, unsigned after, float sign, const T* x,
                        const unsigned* known, T* y, unsigned* indices) {
    Member me(teams);
    unsigned pieces = (size + piece - 1) / piece, row = me.group / after, first = row % pieces * piece;
    unsigned start = (row / pieces * size + first) * after + me.group % after;
    Candidate best{-__builtin_inff(), ~0u};
    me.each(size - first < piece ? size - first : piece, [&](unsigned i) {
        unsigned at = start + i * after;
        best = better(best, {sign * widen(x[at]), known ? known[at] : first + i});
    });
    best = me.reduce(best, [](Candidate a, Candidate b) { return better(a, b); });
    if (!me.leads()) return;
    y[me.group] = T(sign * best.value);
    if (indices) indices[me.group] = best.index;
}
