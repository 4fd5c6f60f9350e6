// Eliminates the columns from `first` to `end` of column-major matrices, exchanges whole rows, and
// finishes the rows of U beside those columns.
template <class T> __global__ void eliminate(View<T> view, int* pivots, int* info, int first, int end) {
    struct Candidate { Real<T> size; int row; };
    const int m = view.rows, n = view.columns, thread = threadIdx.x, threads = blockDim.x;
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
            for (unsigned j = thread; j < n && best.row != c; j += threads) {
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
        for (unsigned j = end + thread; j < n; j += threads) {
            for (int i = first + 1; i < end; i++) {
                T x = a(i, j);
                for (int c = first; c < i; c++) x = x - a(i, c) * a(c, j);
                a(i, j) = x;
            }
        }
    }
}

template <class T> __global__ void find_zero_pivot(View<T> lu, int* info) {
    const unsigned steps = min(lu.rows, lu.columns);
    for (size_t b = blockIdx.x; b < lu.count; b += gridDim.x) {
        unsigned first = steps;
        for (unsigned i = threadIdx.x; i < steps; i += blockDim.x) {
            if (lu(b, i, i) == T(0)) first = min(first, i);
        }
        first = reduce_block(first, [](unsigned x, unsigned y) { return min(x, y); });
        if (threadIdx.x == 0) info[b] = first < steps ? first + 1 : 0;
    }
}

template <class> __global__ void narrow(const long long* from, int* to, size_t len) {
    for (size_t index = first_index(); index < len; index += index_step()) to[index] = from[index];
}
