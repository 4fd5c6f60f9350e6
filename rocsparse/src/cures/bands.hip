// The most diagonals on one side of the main one.
constexpr int REACH = 2, BANDS = 2 * REACH + 1;

// What is not finite has an infinite size.
template <class T> __device__ Real<T> size_of(T x) {
    bool is_number = x == x;
    return is_number ? fmax(fabs(real_part(x)), fabs(imaginary_part(x))) : __builtin_inf();
}

template <class T> struct Equation { T coefficients[BANDS], side; };

// The caller's operands. `describe` in bands.rs fills it in.
template <class T> struct Given {
    T* b;
    size_t n, columns, down, across, stride, reach;
    struct { const T* first; long increment; size_t stride; } diagonals[BANDS];

    __device__ T& side(size_t system, size_t row) const {
        return b[system / columns * stride + row * down + system % columns * across];
    }
    // From the lowest diagonal on, and scaled so that the largest coefficient is near one.
    __device__ Equation<T> equation(size_t system, size_t row) const {
        Equation<T> it;
        Real<T> largest = 0;
        for (int band = 0; band < BANDS; band++) {
            size_t column = row + band - reach;
            it.coefficients[band] = T(row >= n && band == reach);
            if (band > 2 * reach || row >= n || column >= n) continue;
            auto diagonal = diagonals[band];
            it.coefficients[band] = diagonal.first[system / columns * diagonal.stride + long(min(row, column)) * diagonal.increment];
            largest = fmax(largest, size_of(it.coefficients[band]));
        }
        int power = largest == 0 || !isfinite(largest) ? 0 : -1 - ilogb(largest);
        // Not a loop over a range: Clang 21 writes half of its pointer, and then reads it whole.
        for (int band = 0; band < BANDS; band++) it.coefficients[band] = times_two_to(it.coefficients[band], power);
        it.side = row < n ? times_two_to(side(system, row), power) : T(0);
        return it;
    }
};

// Where the copies have an element.
struct Packing {
    size_t rows, count, down, across, matrices;

    __device__ size_t at(size_t system, size_t row, int band = 0) const { return band * rows * count + row * down + system * across; }
    template <class Visit> __device__ void for_each(Visit visit) const {
        for (size_t index = first_index(); index < rows * count; index += index_step()) {
            down == 1 ? visit(index / rows, index % rows) : visit(index % count, index / count);
        }
    }
};

// The bits of two sizes, which sort as those do.
struct Norms { unsigned long long residual, solution; };

template <class T> __global__ void pack(Given<T> given, Packing packing, T* copies, T* x, Norms*) {
    packing.for_each([&](size_t system, size_t row) {
        Equation<T> it = given.equation(system, row);
        x[packing.at(system, row)] = it.side;
        for (int band = 0; band < BANDS; band++) {
            if (band <= 2 * given.reach && system < packing.matrices) copies[packing.at(system, row, band)] = it.coefficients[band];
        }
    });
}

template <class T> __global__ void measure(Given<T> given, Packing packing, T*, T* x, Norms* norms) {
    auto raise = [](unsigned long long* largest, double size) {
        auto bits = __builtin_bit_cast(unsigned long long, size);
        if (bits > __atomic_load_n(largest, __ATOMIC_RELAXED)) atomicMax(largest, bits);
    };
    packing.for_each([&](size_t system, size_t row) {
        if (row >= given.n) return;
        Equation<T> it = given.equation(system, row);
        for (int band = 0; band < BANDS; band++) {
            size_t column = row + band - given.reach;
            if (band <= 2 * given.reach && column < given.n) it.side = it.side - it.coefficients[band] * x[packing.at(system, column)];
        }
        raise(&norms[system].residual, size_of(it.side));
        raise(&norms[system].solution, size_of(x[packing.at(system, row)]));
    });
}

// Gaussian elimination with exchanges of rows, for each system whose residual is more than roundings.
template <class T> __global__ void repair(Given<T> given, Packing packing, T* upper, T* x, Norms* norms) {
    const double tolerance = sizeof(Real<T>) == 4 ? 0x1p-18 : 0x1p-47;
    const int reach = given.reach;
    for (size_t system = first_index(); system < packing.count; system += index_step()) {
        double residual = __builtin_bit_cast(double, norms[system].residual), size = __builtin_bit_cast(double, norms[system].solution);
        if (isfinite(size) && residual <= tolerance * size) continue;
        auto shift = [](Equation<T>& it) {
            for (int band = 0; band < BANDS; band++) it.coefficients[band] = band + 1 < BANDS ? it.coefficients[band + 1] : T(0);
        };
        // The equations that have the next unknown, each starting at its coefficient.
        Equation<T> open[REACH + 1];
        for (int row = 0; row < reach; row++) {
            open[row] = given.equation(system, row);
            for (int missing = row; missing < reach; missing++) shift(open[row]);
        }
        for (size_t row = 0; row < given.n; row++) {
            open[reach] = given.equation(system, row + reach);
            int best = 0;
            for (int i = 1; i <= reach; i++) {
                if (size_of(open[i].coefficients[0]) > size_of(open[best].coefficients[0])) best = i;
            }
            const Equation<T> pivot = open[best];
            open[best] = open[0];
            for (int band = 0; band <= 2 * reach; band++) upper[packing.at(system, row, band)] = pivot.coefficients[band];
            x[packing.at(system, row)] = pivot.side;
            for (int i = 1; i <= reach; i++) {
                Equation<T> it = open[i];
                if (!(it.coefficients[0] == T(0))) {
                    T ratio = it.coefficients[0] / pivot.coefficients[0];
                    for (int band = 1; band < BANDS; band++) it.coefficients[band] = it.coefficients[band] - ratio * pivot.coefficients[band];
                    it.side = it.side - ratio * pivot.side;
                }
                shift(it);
                open[i - 1] = it;
            }
        }
        for (size_t row = given.n; row-- > 0;) {
            T rest = x[packing.at(system, row)];
            for (int band = 1; band <= 2 * reach && row + band < given.n; band++) {
                rest = rest - upper[packing.at(system, row, band)] * x[packing.at(system, row + band)];
            }
            x[packing.at(system, row)] = rest / upper[packing.at(system, row)];
        }
    }
}

template <class T> __global__ void unpack(Given<T> given, Packing packing, T*, T* x, Norms*) {
    packing.for_each([&](size_t system, size_t row) {
        if (row < given.n) given.side(system, row) = x[packing.at(system, row)];
    });
}
