// Without their signs, the bits of floats compare as their sizes do, and NaN is the greatest.
template <class B, unsigned GREATEST> struct Float {
    B bits;
    __device__ unsigned size() const { return bits & (B(-1) >> 1); }
    __device__ bool is_finite() const { return size() <= GREATEST; }
};

struct Integer {
    signed char bits;
    __device__ unsigned size() const { return bits < 0 ? -bits : bits; }
    __device__ bool is_finite() const { return true; }
};

struct Shape {
    size_t rows, columns, down, across;

    // Visits the first element of every four in a row. Neighbouring threads are near in memory.
    template <class Visit> __device__ void each_four(Visit visit) const {
        size_t fours = columns / 4;
        for (size_t at = first_index(); at < rows * fours; at += index_step())
            visit(across == 1 ? at / fours * down + at % fours * 4 : at % rows + at / rows * 4 * across);
    }
};

template <class T> __global__ void prune_rows(T* x, Shape shape) {
    shape.each_four([&](size_t first) {
        unsigned sizes[4];
        for (int i = 0; i < 4; i++) sizes[i] = x[first + i * shape.across].size();
        for (int i = 0; i < 4; i++) {
            int ahead = 0;
            for (int j = 0; j < 4; j++) ahead += sizes[j] > sizes[i] || (sizes[j] == sizes[i] && j < i);
            if (ahead >= 2) x[first + i * shape.across].bits = 0;
        }
    });
}

template <class T> __global__ void find_not_finite(const T* x, Shape shape, int* found) {
    shape.each_four([&](size_t first) {
        for (int i = 0; i < 4; i++)
            if (!x[first + i * shape.across].is_finite()) *found = 1;
    });
}
