using Z = Complex<double>;

__device__ inline double size_of(double x) { return __builtin_fabs(x); }

__device__ inline int exponent_of(double x) {
    int exponent;
    __builtin_frexp(x, &exponent);
    return exponent;
}

__device__ inline double largest_part(Z z) { return __builtin_fmax(size_of(z.re), size_of(z.im)); }
__device__ inline double squared(Z z) { return z.re * z.re + z.im * z.im; }

template <class T> __device__ T narrowed(Z z) {
    if constexpr (is_complex<T>) return T(z.re, z.im);
    else return z.re;
}

// All lengths are taken of numbers that were brought near one, by a power of two.
template <class T>
__global__ void rotg(size_t count, Members<T> as, Members<T> bs, Members<Real<T>> cs, Members<T> ss) {
    for (size_t m = first_index(); m < count; m += index_step()) {
        Z a(real_part(*as[m]), imaginary_part(*as[m])), b(real_part(*bs[m]), imaginary_part(*bs[m]));
        bool leads = size_of(a.re) > size_of(b.re);
        double c = 1;
        Z s = 0, r = a;
        if (!(b == Z(0))) {
            int scale = exponent_of(__builtin_fmax(largest_part(a), largest_part(b)));
            int own_scale = exponent_of(largest_part(a));
            Z f = times_two_to(a, -scale), g = times_two_to(b, -scale), own = times_two_to(a, -own_scale);
            double length = __builtin_sqrt(squared(f) + squared(g)), own_length = __builtin_sqrt(squared(own));
            // r has the sign of the larger real number, or the phase of a complex a.
            if constexpr (is_complex<T>) {
                Z phase = a == Z(0) ? Z(1) : own / own_length;
                c = __builtin_ldexp(own_length / length, own_scale - scale);
                s = phase * conjugate(g) / length;
                r = times_two_to(phase * length, scale);
            } else {
                length = __builtin_copysign(length, leads ? a.re : b.re);
                c = f.re / length, s = g.re / length, r = __builtin_ldexp(length, scale);
            }
        }
        *as[m] = narrowed<T>(r), *cs[m] = c, *ss[m] = narrowed<T>(s);
        if constexpr (!is_complex<T>) *bs[m] = leads || b.re == 0 ? s.re : T(c) != 0 ? 1 / c : 1;
    }
}

// A product or quotient whose exponent is kept apart, so that only the final value can overflow.
struct Split {
    double fraction;
    int exponent;
    __device__ Split(double x, int shift = 0) {
        fraction = __builtin_frexp(x, &exponent);
        exponent += shift;
    }
    __device__ Split operator*(Split b) const { return {fraction * b.fraction, exponent + b.exponent}; }
    __device__ Split operator/(Split b) const { return {fraction / b.fraction, exponent - b.exponent}; }
    __device__ double value(int shift = 0) const { return __builtin_ldexp(fraction, exponent + shift); }

    // The shift of a row of H, in steps of 4096, that brings its weight between 2^-24 and 2^24.
    __device__ int excess() const {
        if (fraction == 0 || !__builtin_isfinite(fraction)) return 0;
        if (exponent > 24) return (exponent - 1) / 24 * 12;
        int lowest = exponent - (size_of(fraction) == 0.5);
        return lowest <= -24 ? lowest / 24 * 12 : 0;
    }
};

template <class T>
__global__ void rotmg(size_t count, Members<T> d1s, Members<T> d2s, Members<T> x1s, Members<T> y1s, Members<T> hs) {
    for (size_t m = first_index(); m < count; m += index_step()) {
        T* h = hs[m];
        Split d1 = *d1s[m], d2 = *d2s[m], x = *x1s[m], y = *y1s[m];
        Split p1 = d1 * x, p2 = d2 * y;
        if (!(d1.fraction < 0) && p2.fraction == 0) {
            h[0] = -2;
            continue;
        }
        bool leads = size_of((p2 * y / (p1 * x)).value()) < 1;
        if (d1.fraction < 0 || (!leads && d2.fraction < 0)) {
            h[0] = -1, h[1] = h[2] = h[3] = h[4] = *d1s[m] = *d2s[m] = *x1s[m] = 0;
            continue;
        }
        Split h11 = leads ? 1 : p1 / p2, h12 = leads ? p2 / p1 : 1;
        Split h21 = leads ? y / x * -1 : -1, h22 = leads ? 1 : x / y;
        Split u = 1 + (leads ? -(h12 * h21).value() : (h11 * h22).value());
        Split first = (leads ? d1 : d2) / u, second = (leads ? d2 : d1) / u;
        int upper = first.excess(), lower = second.excess();
        *d1s[m] = first.value(-2 * upper), *d2s[m] = second.value(-2 * lower);
        *x1s[m] = ((leads ? x : y) * u).value(upper);
        // The flag says which elements are stored, and the others stay as they were.
        bool is_full = upper || lower;
        h[0] = is_full ? -1 : leads ? 0 : 1;
        if (is_full || !leads) h[1] = h11.value(upper), h[4] = h22.value(lower);
        if (is_full || leads) h[2] = h21.value(lower), h[3] = h12.value(upper);
    }
}
