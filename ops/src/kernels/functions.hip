// The methods of `Math` that are more than arithmetic. Each has the name that it has there.

#define OF_ONE(name, c) \
    INLINE float name(float x) { return ::c##f(x); } \
    INLINE double name(double x) { return ::c(x); }
#define OF_TWO(name, c) \
    INLINE float name(float x, float y) { return ::c##f(x, y); } \
    INLINE double name(double x, double y) { return ::c(x, y); }

OF_ONE(abs, fabs) OF_ONE(sqrt, sqrt) OF_ONE(rsqrt, rsqrt) OF_ONE(cbrt, cbrt)
OF_ONE(exp, exp) OF_ONE(exp2, exp2) OF_ONE(exp_m1, expm1)
OF_ONE(ln, log) OF_ONE(log2, log2) OF_ONE(log10, log10) OF_ONE(ln_1p, log1p)
OF_ONE(sin, sin) OF_ONE(cos, cos) OF_ONE(tan, tan) OF_ONE(asin, asin) OF_ONE(acos, acos) OF_ONE(atan, atan)
OF_ONE(sinh, sinh) OF_ONE(cosh, cosh) OF_ONE(tanh, tanh) OF_ONE(asinh, asinh) OF_ONE(acosh, acosh) OF_ONE(atanh, atanh)
OF_ONE(erf, erf) OF_ONE(erfc, erfc) OF_ONE(ln_gamma, lgamma)
OF_ONE(floor, floor) OF_ONE(ceil, ceil) OF_ONE(trunc, trunc) OF_ONE(round, round) OF_ONE(round_ties_even, rint)
OF_TWO(powf, pow) OF_TWO(hypot, hypot) OF_TWO(atan2, atan2) OF_TWO(copysign, copysign)

INLINE float mul_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
INLINE double mul_add(double a, double b, double c) { return __builtin_fma(a, b, c); }

template <class R> INLINE R sigmoid(R x) {
    R small = exp(-abs(x));
    return (x < 0 ? small : R(1)) / (1 + small);
}

template <class T> INLINE T abs(T x) { return x < T(0) ? negate(x) : x; }
template <class T> INLINE auto re(T x) { return real_part(x); }
template <class T> INLINE auto im(T x) { return imaginary_part(x); }
template <class T> INLINE T conj(T x) { return conjugate(x); }
template <class T> INLINE auto arg(T x) { return atan2(im(x), re(x)); }
template <class T> INLINE bool is_finite(T x) { return __builtin_isfinite(re(x)) && __builtin_isfinite(im(x)); }
template <class T> INLINE bool is_infinite(T x) { return __builtin_isinf(re(x)) || __builtin_isinf(im(x)); }

template <class R> INLINE Complex<R> with_im(R x, R y) { return {x, y}; }
template <class R> INLINE R abs(Complex<R> z) { return hypot(z.re, z.im); }

// A product in which an exact zero wins over an infinity, so that a real argument has a real result.
template <class R> INLINE R scaled(R size, R part) { return part == 0 ? part * copysign(R(1), size) : size * part; }

template <class R> INLINE Complex<R> exp(Complex<R> z) {
    // In two factors, as the magnitude may overflow where a part does not.
    R root = exp(z.re / 2);
    if (z.re == lowest<R>()) return 0;
    return {root * cos(z.im) * root, scaled(root, scaled(root, sin(z.im)))};
}

template <class R> INLINE Complex<R> ln(Complex<R> z) {
    R large = maximum(abs(z.re), abs(z.im)), small = minimum(abs(z.re), abs(z.im));
    // Near the unit circle, the rounding of the magnitude would be all that is left of its logarithm.
    if (large > R(0.5) && large < 2) return {ln_1p(mul_add(small, small, (large - 1) * (large + 1))) / 2, arg(z)};
    return {large > 2 ? ln(abs(z / 2)) + ln(R(2)) : ln(abs(z)), arg(z)};
}

template <class R> INLINE Complex<R> sqrt(Complex<R> z) {
    if (__builtin_isinf(z.im)) return {highest<R>(), z.im};
    if (z == Complex<R>(0)) return {0, z.im};
    // The scale keeps the sum below from overflowing, and from losing digits as a subnormal.
    R scale = abs(z.re) > 1 || abs(z.im) > 1 ? R(0.25) : R(1 << 30);
    Complex<R> near = z * (scale * scale);
    R large = sqrt((abs(near.re) + abs(near)) / 2) / scale, small = abs(z.im) / large / 2;
    return z.re < 0 ? Complex<R>(small, copysign(large, z.im)) : Complex<R>(large, copysign(small, z.im));
}

template <class R> INLINE Complex<R> powf(Complex<R> z, Complex<R> exponent) {
    if (exponent == Complex<R>(0)) return 1;
    if (z == Complex<R>(0) && exponent.re > 0) return 0;
    return exp(exponent * ln(z));
}

template <class R> INLINE Complex<R> sin(Complex<R> z) {
    return {scaled(cosh(z.im), sin(z.re)), cos(z.re) * sinh(z.im)};
}
template <class R> INLINE Complex<R> cos(Complex<R> z) {
    return {cos(z.re) * cosh(z.im), -scaled(sinh(z.im), sin(z.re))};
}
