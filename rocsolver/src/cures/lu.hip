struct Range { int first, end; };

// Solves with the unit triangle of these rows, in column j of a column-major matrix.
template <class T> __device__ void substitute(T* a, size_t across, Range rows, unsigned j) {
    T* column = a + j * across;
    for (int i = rows.first + 1; i < rows.end; i++) {
        T x = column[i];
        for (int c = rows.first; c < i; c++) x = x - a[i + c * across] * column[c];
        column[i] = x;
    }
}

// Eliminates a panel of column-major matrices. In the columns of `reach`, it exchanges rows and
// finishes those of U.
template <class T> __global__ void eliminate(View<T> view, int* pivots, int* info, Range panel, Range reach) {
    struct Candidate { Real<T> size; int row; };
    const int m = view.rows, n = view.columns, thread = threadIdx.x, threads = blockDim.x;
    const auto [first, end] = panel;
    for (size_t b = blockIdx.x; b < view.count; b += gridDim.x) {
        T* start = view.member(b);
        auto a = [&](int i, int j) -> T& { return start[i + j * view.across]; };
        for (int c = first; c < end; c++) {
            Candidate best = {-1, c};
            for (unsigned i = c + thread; i < m; i += threads) {
                Real<T> size = fabs(real_part(a(i, c))) + fabs(imaginary_part(a(i, c)));
                if (size > best.size) best = {size, int(i)};
            }
            best = reduce_block(best, [](Candidate x, Candidate y) {
                return y.size > x.size || (y.size == x.size && y.row < x.row) ? y : x;
            });
            for (unsigned j = reach.first + thread; j < reach.end && best.row != c; j += threads) {
                T upper = a(c, j);
                a(c, j) = a(best.row, j);
                a(best.row, j) = upper;
            }
            __syncthreads();
            T pivot = a(c, c);
            if (thread == 0) {
                pivots[b * min(m, n) + c] = best.row + 1;
                if (pivot == T(0) && info[b] == 0) info[b] = c + 1;
            }
            for (unsigned i = c + 1 + thread; i < m; i += threads) {
                T factor = pivot == T(0) ? a(i, c) : a(i, c) / pivot;
                a(i, c) = factor;
                for (int j = c + 1; j < end; j++) a(i, j) = a(i, j) - factor * a(c, j);
            }
            __syncthreads();
        }
        for (unsigned j = end + thread; j < reach.end; j += threads) substitute(start, view.across, panel, j);
    }
}

template <class T> __global__ void exchange_beside(View<T> a, const int* pivots, Range panel) {
    for (size_t index = first_index(); index < a.count * a.columns; index += index_step()) {
        const size_t b = index / a.columns;
        const int j = index - b * a.columns, *rows = pivots + b * min(a.rows, a.columns);
        if (panel.first <= j && j < panel.end) continue;
        T* column = &a(b, 0, j);
        for (int c = panel.first; c < panel.end; c++) {
            const int other = rows[c] - 1;
            const T upper = column[c];
            column[c] = column[other];
            column[other] = upper;
        }
    }
}

template <class T> __global__ void finish_rows(View<T> a, Range rows, Range columns) {
    const size_t width = columns.end - columns.first;
    for (size_t index = first_index(); index < a.count * width; index += index_step())
        substitute(a.member(index / width), a.across, rows, columns.first + index % width);
}

template <class T> __global__ void find_zero_pivot(View<T> lu, int* info) {
    find_on_diagonal(lu, info, [](T x) { return x == T(0); });
}

template <class> __global__ void narrow(const long long* from, int* to, size_t len) {
    for (size_t index = first_index(); index < len; index += index_step()) to[index] = from[index];
}
