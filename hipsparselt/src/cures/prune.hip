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

template <class T> struct Batch {
    T* at;
    size_t stride, down, across;
    __device__ T& operator()(size_t member, size_t i, size_t j) const { return at[member * stride + i * down + j * across]; }
};

struct Shape {
    size_t count, rows, columns;

    // Visits the first element of every four in a row. Neighbouring threads are near in `x`.
    template <class T, class Visit> __device__ void each_four(Batch<T> x, Visit visit) const {
        size_t fours = columns / 4;
        for (size_t at = first_index(); at < count * rows * fours; at += index_step()) {
            size_t member = at / (rows * fours), rest = at % (rows * fours);
            if (x.across == 1) visit(member, rest / fours, rest % fours * 4);
            else visit(member, rest % rows, rest / rows * 4);
        }
    }
};

template <class T> __global__ void prune_rows(Shape shape, Batch<const T> x, Batch<T> y) {
    shape.each_four(x, [&](size_t member, size_t row, size_t first) {
        T four[4];
        for (int i = 0; i < 4; i++) four[i] = x(member, row, first + i);
        for (int i = 0; i < 4; i++) {
            int ahead = 0;
            for (int j = 0; j < 4; j++) ahead += four[j].size() > four[i].size() || (four[j].size() == four[i].size() && j < i);
            y(member, row, first + i) = ahead < 2 ? four[i] : T{};
        }
    });
}

template <class T> __global__ void find_not_finite(Shape shape, Batch<const T> x, int* found) {
    shape.each_four(x, [&](size_t member, size_t row, size_t first) {
        for (int i = 0; i < 4; i++)
            if (!x(member, row, first + i).is_finite()) *found = 1;
    });
}
