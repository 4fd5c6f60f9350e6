// The first place from `low` up to `high` whose index is at least `wanted`, or else `high`.
template <class I> __device__ size_t first_at_least(const I* indices, size_t low, size_t high, long long wanted) {
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (indices[middle] < wanted) low = middle + 1;
        else high = middle;
    }
    return low;
}

