// An upper triangle is a lower one whose rows and columns are counted from the other end.
struct Places {
    int n, is_upper;
    __device__ int operator()(int i) const { return is_upper ? n - 1 - i : i; }
};

template <class T> __device__ void exchange(T& x, T& y) {
    T kept = x;
    x = y, y = kept;
}

// What is not finite has an infinite size.
template <class T> __device__ Real<T> size_of(T x) {
    bool is_number = x == x;
    return is_number ? fmax(fabs(real_part(x)), fabs(imaginary_part(x))) : __builtin_inf();
}

// Overwrites (x, y) with its product by the inverse of the block [first, between; between, second].
template <class T> __device__ void divide_by_block(T& x, T& y, T first, T between, T second) {
    T p = first / between, q = second / between, determinant = p * q - T(1);
    T u = x / between, v = y / between;
    x = (q * u - v) / determinant, y = (p * v - u) / determinant;
}

template <class T> __global__ void factor(View<T> matrix, int* all_pivots, int* info, int is_upper) {
    using R = Real<T>;
    struct Largest { R size; int at; };
    const int n = matrix.rows, thread = threadIdx.x, threads = blockDim.x;
    const Places place = {n, is_upper};
    // The threshold that bounds the elements' growth best: (1 + sqrt(17)) / 8.
    const R alpha = 0.6403882032022076;
    for (size_t b = blockIdx.x; b < matrix.count; b += gridDim.x) {
        auto a = [&](int i, int j) -> T& { return matrix(b, place(max(i, j)), place(min(i, j))); };
        // Of those in `line` that are off the diagonal, from `k` on.
        auto largest = [&](int line, int k) {
            Largest found = {0, line};
            for (int i = k + thread; i < n; i += threads) {
                R size = size_of(a(i, line));
                if (i != line && size > found.size) found = {size, i};
            }
            return reduce_block(found, [](Largest x, Largest y) { return y.size > x.size ? y : x; });
        };
        int first_zero = 0;
        for (int k = 0, step; k < n; k += step) {
            Largest column = largest(k, k);
            R diagonal = size_of(a(k, k));
            int other = k;
            step = 1;
            if (diagonal < alpha * column.size && isfinite(column.size)) {
                R row = largest(column.at, k).size;
                if (diagonal == 0 || diagonal < alpha * column.size * (column.size / row)) {
                    other = column.at;
                    step = size_of(a(other, other)) >= alpha * row ? 1 : 2;
                }
            }
            // All have made the same choice before anything changes.
            __syncthreads();
            const int last = k + step - 1;
            if (thread < step) all_pivots[b * n + place(k + thread)] = (place(other) + 1) * (step == 1 ? 1 : -1);
            if (diagonal == 0 && column.size == 0) {
                if (first_zero == 0 || is_upper) first_zero = place(k) + 1;
                continue;
            }
            for (int i = k + thread; i < n && other != last; i += threads) {
                if (i != other) exchange(a(i, last), i == last ? a(other, other) : a(i, other));
            }
            __syncthreads();

            struct Multipliers { T first, second; };
            auto multipliers = [&](int i) -> Multipliers {
                if (step == 1) return {a(i, k) / a(k, k), T(0)};
                Multipliers both = {a(i, k), a(i, last)};
                divide_by_block(both.first, both.second, a(k, k), a(last, k), a(last, last));
                return both;
            };
            // A thread takes a row or a column, whichever puts neighbours in memory on neighbours.
            const bool takes_rows = matrix.down < matrix.across;
            for (int i = last + 1 + thread; i < n; i += threads) {
                Multipliers l = multipliers(i);
                for (int j = takes_rows ? last + 1 : n - 1; takes_rows ? j <= i : j >= i; j += takes_rows ? 1 : -1) {
                    T rest = a(i, j) - l.first * a(j, k);
                    a(i, j) = step == 1 ? rest : rest - l.second * a(j, last);
                }
            }
            __syncthreads();
            for (int i = last + 1 + thread; i < n; i += threads) {
                Multipliers l = multipliers(i);
                a(i, k) = l.first;
                if (step == 2) a(i, last) = l.second;
            }
        }
        if (thread == 0) info[b] = first_zero;
    }
}

// A block takes whole columns of `sides`.
template <class T> __global__ void solve(View<T> factors, View<T> sides, const int* all_pivots, int is_upper) {
    const int n = sides.rows, thread = threadIdx.x, threads = blockDim.x;
    const Places place = {n, is_upper};
    for (size_t index = blockIdx.x; index < sides.count * sides.columns; index += gridDim.x) {
        const size_t b = index / sides.columns, member = factors.count == 1 ? 0 : b;
        auto a = [&](int i, int j) { return factors.get(member, place(i), place(j)); };
        auto x = [&](int i) -> T& { return sides(b, place(i), index % sides.columns); };
        auto pivot = [&](int k) { return all_pivots[member * n + place(k)]; };
        // Pivots from a graph that has not run hold anything.
        auto other = [&](int k) {
            unsigned row = (pivot(k) < 0 ? 0u - pivot(k) : pivot(k)) - 1u;
            return row < n ? place(row) : k;
        };
        for (int k = 0, last; k < n; k = last + 1) {
            last = pivot(k) < 0 && k + 1 < n ? k + 1 : k;
            if (thread == 0) exchange(x(last), x(other(k)));
            __syncthreads();
            for (int i = last + 1 + thread; i < n; i += threads) {
                for (int j = k; j <= last; j++) x(i) = x(i) - a(i, j) * x(j);
            }
            __syncthreads();
            if (thread == 0 && last == k) x(k) = x(k) / a(k, k);
            if (thread == 0 && last != k) divide_by_block(x(k), x(last), a(k, k), a(last, k), a(last, last));
        }
        for (int last = n - 1, k; last >= 0; last = k - 1) {
            k = pivot(last) < 0 && last > 0 ? last - 1 : last;
            __syncthreads();
            for (int j = k; j <= last; j++) {
                T sum = T(0);
                for (int i = last + 1 + thread; i < n; i += threads) sum = sum + a(i, j) * x(i);
                sum = reduce_block(sum, [](T y, T z) { return y + z; });
                if (thread == 0) x(j) = x(j) - sum;
            }
            if (thread == 0) exchange(x(last), x(other(last)));
        }
    }
}
