// Takes the places from `start` to `end`, or the values of an interval unless its ends are NaN.
template <class T>
__global__ void choose(const Real<T>* all, Real<T>* values, unsigned* firsts, unsigned* counts, int* info,
        size_t members, size_t size, size_t room, size_t start, size_t end, double above, double up_to) {
    struct Run { unsigned first, count; };
    for (size_t b = blockIdx.x; b < members; b += gridDim.x) {
        Run run = {unsigned(size), 0};
        for (unsigned i = threadIdx.x; i < size; i += blockDim.x) {
            double value = all[b * size + i];
            if ((start <= i && i < end) || (above < value && value <= up_to)) run = {min(run.first, i), run.count + 1};
        }
        run = reduce_block(run, [](Run x, Run y) { return Run{min(x.first, y.first), x.count + y.count}; });
        for (size_t i = threadIdx.x; i < room; i += blockDim.x) {
            values[b * room + i] = i < run.count ? all[b * size + run.first + i] : __builtin_nan("");
        }
        if (threadIdx.x != 0) continue;
        firsts[b] = run.first, counts[b] = run.count;
        if (run.count > room && info[b] == 0) info[b] = -int(run.count);
    }
}

template <class T> __global__ void take_columns(View<T> from, View<T> to, const unsigned* firsts, const unsigned* counts) {
    to.for_each([&](size_t b, unsigned i, unsigned j) {
        size_t column = size_t(firsts[b]) + j;
        to(b, i, j) = j < counts[b] && column < from.columns ? from(b, i, column) : T(0);
    });
}
