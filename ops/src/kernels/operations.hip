// What a reduction or a scan does with values V, for a result that is computed in the type R.
//
// Each has a State, `none` for no values, `of` for one value at an index, `combine`, and `finish`,
// which is also given the divisor of a mean. The order of `combine`'s operands does not matter.

template <class R> struct Plain {
    using State = R;
    template <class V> static INLINE State of(V x, u64) { return convert<R>(x); }
    static INLINE R finish(State state, double) { return state; }
};

template <class V, class R> struct Sum : Plain<R> {
    static INLINE R none() { return R(0); }
    static INLINE R combine(R a, R b) { return add(a, b); }
};

template <class V, class R> struct Product : Plain<R> {
    static INLINE R none() { return R(1); }
    static INLINE R combine(R a, R b) { return multiply(a, b); }
};

template <class V, class R> struct Min : Plain<R> {
    static INLINE R none() { return highest<R>(); }
    static INLINE R combine(R a, R b) { return minimum(a, b); }
};

template <class V, class R> struct Max : Plain<R> {
    static INLINE R none() { return lowest<R>(); }
    static INLINE R combine(R a, R b) { return maximum(a, b); }
};

template <class V, class R> struct Any : Plain<bool> {
    static INLINE bool none() { return false; }
    static INLINE bool combine(bool a, bool b) { return a | b; }
};

template <class V, class R> struct All : Plain<bool> {
    static INLINE bool none() { return true; }
    static INLINE bool combine(bool a, bool b) { return a & b; }
};

template <class V, class R> struct Mean : Sum<V, R> {
    static INLINE R finish(R sum, double count) { return sum / Real<R>(count); }
};

// The first NaN, or else the first of the least or greatest values.
template <class V, bool IS_MAX> struct Extreme {
    struct State {
        V value;
        u64 index;
    };
    static INLINE State none() { return {IS_MAX ? lowest<V>() : highest<V>(), ~0ull}; }
    static INLINE State of(V x, u64 index) { return {x, index}; }
    static INLINE State combine(State a, State b) {
        bool wins = is_nan(b.value) || (IS_MAX ? b.value > a.value : b.value < a.value);
        return (is_distinct(a.value, b.value) ? wins : b.index < a.index) ? b : a;
    }
    static INLINE i64 finish(State state, double) { return state.index; }
};
template <class V, class R> using ArgMin = Extreme<V, false>;
template <class V, class R> using ArgMax = Extreme<V, true>;

// Chan's update, which loses nothing to a mean that is large beside the spread.
template <class V, class R> struct Variance {
    using Centre = Either<is_integer<V>, double, V>;
    struct State {
        R count, squares;
        Centre mean;
    };
    static INLINE State none() { return {0, 0, Centre(0)}; }
    static INLINE State of(V x, u64) { return {1, is_finite(Centre(x)) ? R(0) : R(__builtin_nan("")), Centre(x)}; }
    static INLINE State combine(State a, State b) {
        if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
        R count = a.count + b.count, share = b.count / count;
        Centre gap = b.mean - a.mean;
        R between = (square(re(gap)) + square(im(gap))) * (a.count * share);
        return {count, a.squares + b.squares + between, a.mean + gap * share};
    }
    static INLINE R finish(State state, double divisor) { return state.squares / R(divisor); }
};

template <class V, class R> struct Deviation : Variance<V, R> {
    using typename Variance<V, R>::State;
    static INLINE R finish(State state, double divisor) { return sqrt(state.squares / R(divisor)); }
};

// Blue's method: tiny and huge values are scaled, and summed apart from the rest.
template <class V, class R> struct Norm {
    static constexpr bool IS_SINGLE = sizeof(R) == 4;
    static constexpr R TINY = IS_SINGLE ? 0x1p-60 : 0x1p-500, HUGE = IS_SINGLE ? 0x1p40 : 0x1p480;
    static constexpr R SCALE = IS_SINGLE ? 0x1p90 : 0x1p600;
    struct State {
        R tiny, usual, huge;
    };
    static INLINE State none() { return {0, 0, 0}; }
    static INLINE State of_part(R x) {
        bool is_tiny = abs(x) < TINY, is_huge = abs(x) > HUGE;
        R squared = square(x * (is_tiny ? SCALE : is_huge ? 1 / SCALE : 1));
        return {is_tiny ? squared : 0, is_tiny || is_huge ? 0 : squared, is_huge ? squared : 0};
    }
    static INLINE State of(V x, u64) {
        if constexpr (is_complex<V>) return combine(of_part(x.re), of_part(x.im));
        else return of_part(x);
    }
    static INLINE State combine(State a, State b) { return {a.tiny + b.tiny, a.usual + b.usual, a.huge + b.huge}; }
    static INLINE R finish(State state, double) {
        if (is_nan(state.usual)) return state.usual;
        return hypot(hypot(sqrt(state.tiny) / SCALE, sqrt(state.usual)), sqrt(state.huge) * SCALE);
    }
};
