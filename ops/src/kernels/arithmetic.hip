// Conversions, operators and comparisons, on the types that are computed in. None has undefined results.

// Rounding to odd keeps a second rounding from going wrong.
INLINE float round_to_odd(double x) {
    float near = x;
    u32 bits = __builtin_bit_cast(u32, near);
    if (near != x && x == x) bits = (bits - (__builtin_fabs(near) > __builtin_fabs(x))) | 1;
    return __builtin_bit_cast(float, bits);
}

template <class To, class From> INLINE Wide<To> convert(From x) {
    if constexpr (__is_same(To, From)) return x;
    else if constexpr (__is_same(To, Bool) || __is_same(To, bool)) return !(x == From(0));
    else if constexpr (is_complex<To>) return {Real<To>(real_part(x)), Real<To>(imaginary_part(x))};
    else if constexpr (is_complex<From>) return convert<To>(x.re);
    else if constexpr (!__is_same(To, Wide<To>)) return widen(To(__is_same(From, float) ? float(x) : round_to_odd(x)));
    else if constexpr (is_integer<To> && !is_integer<From>)
        return x != x ? To(0) : x >= From(highest<To>()) ? highest<To>() : x <= From(lowest<To>()) ? lowest<To>() : To(x);
    else return To(x);
}

// The type in which an integer wraps.
template <class T> using Ring = Either<is_integer<T>, Either<sizeof(T) <= 4, u32, u64>, T>;

template <class T> INLINE T add(T a, T b) { return T(Ring<T>(a) + Ring<T>(b)); }
template <class T> INLINE T subtract(T a, T b) { return T(Ring<T>(a) - Ring<T>(b)); }
template <class T> INLINE T multiply(T a, T b) { return T(Ring<T>(a) * Ring<T>(b)); }
template <class T> INLINE T negate(T a) { return T(-Ring<T>(a)); }
template <class T> INLINE T square(T a) { return multiply(a, a); }

template <class T> INLINE T divide(T a, T b) {
    if constexpr (!is_integer<T>) return a / b;
    else return b == 0 ? T(0) : __is_signed(T) && b == T(-1) ? negate(a) : T(a / b);
}

template <class T> INLINE T remainder(T a, T b) {
    if constexpr (__is_same(T, float)) return ::fmodf(a, b);
    else if constexpr (__is_same(T, double)) return ::fmod(a, b);
    else return b == 0 || (__is_signed(T) && b == T(-1)) ? T(0) : T(a % b);
}

template <class T> INLINE T bit_and(T a, T b) { return a & b; }
template <class T> INLINE T bit_or(T a, T b) { return a | b; }
template <class T> INLINE T bit_xor(T a, T b) { return a ^ b; }
template <class T> INLINE T bit_not(T a) { return ~a; }
INLINE bool bit_not(bool a) { return !a; }

template <class T> INLINE T shift_left(T a, T count) {
    return Ring<T>(count) < 8 * sizeof(T) ? T(Ring<T>(a) << count) : T(0);
}
template <class T> INLINE T shift_right(T a, T count) {
    return Ring<T>(count) < 8 * sizeof(T) ? T(a >> count) : a < T(0) ? T(-1) : T(0);
}

template <class T> INLINE bool equal(T a, T b) { return a == b; }
template <class T> INLINE bool not_equal(T a, T b) { return !(a == b); }
template <class T> INLINE bool less(T a, T b) { return a < b; }
template <class T> INLINE bool less_equal(T a, T b) { return a <= b; }
template <class T> INLINE bool greater(T a, T b) { return a > b; }
template <class T> INLINE bool greater_equal(T a, T b) { return a >= b; }
template <class T> INLINE bool is_nan(T a) { return !(a == a); }
// As `not_equal`, but that one NaN is like another.
template <class T> INLINE bool is_distinct(T a, T b) { return a != b && !(is_nan(a) && is_nan(b)); }

template <class T> INLINE T select(bool mask, T a, T b) { return mask ? a : b; }
template <class T> INLINE T minimum(T a, T b) { return b < a || is_nan(b) ? b : a; }
template <class T> INLINE T maximum(T a, T b) { return b > a || is_nan(b) ? b : a; }
template <class T> INLINE T clamp(T a, T low, T high) { return minimum(maximum(a, low), high); }
template <class T> INLINE T sign(T a) { return is_nan(a) ? a : T((a > T(0)) - (a < T(0))); }

template <class A, class B> struct Pair {
    A first;
    B second;
};
template <class A, class B> INLINE Pair<A, B> pair(A a, B b) { return {a, b}; }
