// Solves `lower upper x = b` by substitution, for each column of `b` that comes near the subnormal
// numbers on the way. Marks those in `is_solved`. A block takes whole columns.
template <class T>
__global__ void substitute(View<T> lower, View<T> upper, View<T> b, View<T> x, const int* pivots, int* is_solved,
        size_t pivot_stride, int is_lower_unit, int is_upper_unit) {
    using R = Real<T>;
    const int n = b.rows, thread = threadIdx.x, threads = blockDim.x;
    auto size = [](T y) { return fmax(fabs(real_part(y)), fabs(imaginary_part(y))); };
    auto larger = [](R y, R z) { return fmax(y, z); };
    for (size_t index = blockIdx.x; index < b.count * b.columns; index += gridDim.x) {
        size_t member = index / b.columns, column = index % b.columns;
        R given = 0, scale = 0;
        for (int i = thread; i < n; i += threads) {
            R pivot = (is_lower_unit ? 1 : size(lower(member, i, i))) * (is_upper_unit ? 1 : size(upper(member, i, i)));
            given = fmax(given, size(b(member, i, column))), scale = fmax(scale, pivot);
        }
        given = reduce_block(given, larger), scale = reduce_block(scale, larger);
        bool is_tiny = given != 0 && fmin(fmin(given, scale), given / scale) < R(0x1p-90);
        if (thread == 0) is_solved[index] = is_tiny;
        if (!is_tiny) continue;

        T* y = &x(member, 0, column);
        auto exchange = [&](int i) {
            int other = pivots[member * pivot_stride + i] - 1;
            T kept = y[i];
            y[i] = y[other], y[other] = kept;
        };
        auto eliminate = [&](View<T> a, bool is_unit, int k, int first, int end) {
            __syncthreads();
            T known = is_unit ? y[k] : y[k] / a.get(member, k, k);
            __syncthreads();
            if (thread == 0) y[k] = known;
            for (int i = first + thread; i < end; i += threads) y[i] = y[i] - a.get(member, i, k) * known;
        };
        for (int i = thread; i < n; i += threads) y[i] = b(member, i, column);
        __syncthreads();
        for (int i = 0; i < n && is_lower_unit && thread == 0; i++) exchange(i);
        for (int k = 0; k < n; k++) eliminate(lower, is_lower_unit, k, k + 1, n);
        for (int k = n - 1; k >= 0; k--) eliminate(upper, is_upper_unit, k, 0, k);
        __syncthreads();
        for (int i = n - 1; i >= 0 && is_upper_unit && thread == 0; i--) exchange(i);
    }
}

template <class T> __global__ void take_solved(View<T> x, View<T> b, const int* is_solved) {
    for (size_t index = blockIdx.x; index < b.count * b.columns; index += gridDim.x) {
        if (!is_solved[index]) continue;
        size_t member = index / b.columns, column = index % b.columns;
        for (size_t i = threadIdx.x; i < b.rows; i += blockDim.x) b(member, i, column) = x(member, i, column);
    }
}
