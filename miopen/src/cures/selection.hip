// A team finds the key of each line's k-th value bit by bit, and then its first place.
template <class T>
__global__ void kth_value(Teams teams, unsigned size, unsigned after, unsigned k, const T* x, T* y, unsigned* indices) {
    // No type of 16 bits has the last 13 of a float.
    constexpr unsigned UNUSED = sizeof(T) == 2 ? 13 : 0;
    Member me(teams);
    const T* line = x + me.group / after * size * after + me.group % after;
    // Keys compare as the numbers do, and NaN is the greatest.
    auto key = [&](unsigned i) {
        float value = widen(line[i * after]);
        unsigned bits = __builtin_bit_cast(unsigned, value);
        return (value != value ? ~0u : bits >> 31 ? ~bits : bits | 1u << 31) >> UNUSED;
    };
    unsigned found = 0, first = size;
    for (unsigned bit = 1u << (31 - UNUSED); bit; bit /= 2) {
        unsigned below = 0;
        me.each(size, [&](unsigned i) { below += key(i) < (found | bit); });
        if (me.sum(below) < k) found |= bit;
    }
    me.each(size, [&](unsigned i) { first = key(i) == found && i < first ? i : first; });
    first = me.reduce(first, [](unsigned a, unsigned b) { return a < b ? a : b; });
    if (me.leads()) y[me.group] = line[first * after], indices[me.group] = first;
}

__global__ void narrow_indices(const size_t* wide, unsigned* indices, unsigned len) {
    if (first_index() < len) indices[first_index()] = wide[first_index()];
}
