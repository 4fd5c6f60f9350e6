// Comparisons, since the GPU's minimum and maximum skip a NaN.
struct Clamp {
    template <class R> __device__ static R of(R x, R least, R most) {
        x = x < least ? least : x;
        return x > most ? most : x;
    }
};

struct Sigmoid {
    // With the GPU's own approximations, as in hipBLASLt's kernels.
    __device__ static float of(float x, float, float) {
        return __builtin_amdgcn_rcpf(1 + __builtin_amdgcn_exp2f(-1.4426950408889634f * x));
    }
    __device__ static double of(double x, double, double) { return 1 / (1 + exp(-x)); }
};

// (1 + tanh(u)) / 2 is the sigmoid of 2u, which is at most one.
struct Gelu {
    template <class R> __device__ static R of(R x, R, R) {
        return x * Sigmoid::of(R(1.5957691216057308) * x * (1 + R(0.044715) * x * x), R(0), R(0));
    }
};

struct Swish {
    __device__ static float of(float x, float, float) { return x * Sigmoid::of(x, 0.0f, 0.0f); }
};

template <class T> struct Columns {
    T* at;
    size_t leading, stride;
    __device__ T* operator()(unsigned member, unsigned j) const { return at + member * stride + j * leading; }
};

struct Shape {
    unsigned rows, columns, count;
};

// A thread takes this many rows at a time, so that one instruction moves them.
constexpr unsigned RUN = 8;

template <class T, unsigned N> struct Run {
    T at[N];
    __device__ static Run from(const T* first) {
        Run run;
        __builtin_memcpy(&run, first, sizeof run);
        return run;
    }
    __device__ void to(T* first) const { __builtin_memcpy(first, this, sizeof *this); }
};

template <unsigned N> struct Rows { unsigned first; };

// The first axis of the grid runs down the columns, and the others over columns and members.
template <class Visit> __device__ void for_each_run(Shape shape, Visit visit) {
    unsigned i = RUN * first_index();
    for (unsigned member = blockIdx.z; member < shape.count; member += gridDim.z)
        for (unsigned j = blockIdx.y * blockDim.y + threadIdx.y; j < shape.columns; j += gridDim.y * blockDim.y)
            if (i + RUN <= shape.rows) visit(member, Rows<RUN>{i}, j);
            else for (unsigned last = i; last < shape.rows; last++) visit(member, Rows<1>{last}, j);
}

template <class T, unsigned N> __device__ Run<T, N> load(const T* column, Rows<N> rows) {
    return Run<T, N>::from(column + rows.first);
}

template <class Function, class T>
__global__ void activate(Shape shape, Columns<T> d, Columns<T> saved, float least, float most) {
    for_each_run(shape, [&](unsigned member, auto rows, unsigned j) {
        auto run = load(d(member, j), rows);
        if (saved.at) run.to(saved(member, j) + rows.first);
        for (T& x : run.at) x = T(Function::of(widen(x), Wide<T>(least), Wide<T>(most)));
        run.to(d(member, j) + rows.first);
    });
}

// Multiplies by the slope of GELU at `input`. Far out the sigmoid is 0 or 1, and x cubed may overflow.
template <class T> __global__ void differentiate(Shape shape, Columns<T> d, Columns<T> input, float, float) {
    using R = Wide<T>;
    for_each_run(shape, [&](unsigned member, auto rows, unsigned j) {
        auto run = load(d(member, j), rows), inputs = load(input(member, j), rows);
        for (unsigned i = 0; i < sizeof run / sizeof(T); i++) {
            R given = widen(inputs.at[i]), x = Clamp::of(given, R(-100), R(100));
            R u = R(1.5957691216057308) * x, cubic = R(0.044715) * x * x;
            R share = Sigmoid::of(u * (1 + cubic), R(0), R(0));
            // At an infinity it is NaN, as in PyTorch.
            R slope = share * (1 + u * (1 + 3 * cubic) * (1 - share)) + 0 * given;
            run.at[i] = T(widen(run.at[i]) * slope);
        }
        run.to(d(member, j) + rows.first);
    });
}

__global__ void clear_amax(float* amax) { *amax = 0; }

// All that follows the product, in hipBLASLt's order. The bits of magnitudes compare as the magnitudes do.
template <class Function, class T, class Bias>
__global__ void finish(Shape shape, Columns<T> d, Columns<T> saved, float least, float most, Columns<float> sums,
                       float beta, Columns<T> c, const Bias* bias, const float* scale, unsigned* amax,
                       const float* of_rows, const float* of_columns) {
    float factor = scale ? *scale : 1, greatest = 0;
    for_each_run(shape, [&](unsigned member, auto rows, unsigned j) {
        auto run = load(sums(member, j), rows);
        constexpr unsigned N = sizeof run / sizeof(float);
        float (&x)[N] = run.at;
        if (of_rows) for (unsigned i = 0; i < N; i++) x[i] = x[i] * of_rows[rows.first + i] * of_columns[j];
        if (beta != 0) for (unsigned i = 0; i < N; i++) x[i] += beta * widen(c(member, j)[rows.first + i]);
        if (bias) for (unsigned i = 0; i < N; i++) x[i] += widen(bias[rows.first + i]);
        if (saved.at) for (unsigned i = 0; i < N; i++) saved(member, j)[rows.first + i] = T(x[i]);
        Run<T, N> results;
        for (unsigned i = 0; i < N; i++) {
            float y = Function::of(x[i], least, most);
            greatest = __builtin_fmaxf(greatest, __builtin_fabsf(y));
            results.at[i] = T(y * factor);
        }
        results.to(d(member, j) + rows.first);
    });
    unsigned bits = __builtin_bit_cast(unsigned, greatest);
    if (amax && bits > __atomic_load_n(amax, __ATOMIC_RELAXED)) atomicMax(amax, bits);
}
