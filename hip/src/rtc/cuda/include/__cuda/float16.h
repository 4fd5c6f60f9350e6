// A 16-bit float, its pair, and their functions. It is included once for each of the two, with:
//
//   __T, __T2, __RAW, __RAW2  the types
//   __NAMED(before, after)    a function's name around the type's
//   __FORMAT                  a struct that converts between the bits and `Native`, the type to compute in
#pragma clang system_header

struct alignas(2) __RAW { unsigned short x; };
struct alignas(4) __RAW2 { unsigned short x, y; };

#define __CUDA_INTEGERS(DEFINE)                                                                    \
    DEFINE(short) DEFINE(unsigned short) DEFINE(int) DEFINE(unsigned) DEFINE(long)                 \
    DEFINE(unsigned long) DEFINE(long long) DEFINE(unsigned long long)

struct alignas(2) __T {
    unsigned short __x;
    using __format = __FORMAT;

    __T() = default;
    __CUDA_BOTH constexpr __T(const __RAW& raw) : __x(raw.x) {}
    __CUDA_BOTH __T& operator=(const __RAW& raw) { return __x = raw.x, *this; }
    __CUDA_BOTH volatile __T& operator=(const __RAW& raw) volatile { return __x = raw.x, *this; }
    __CUDA_BOTH volatile __T& operator=(const volatile __RAW& raw) volatile { return __x = raw.x, *this; }
    __CUDA_BOTH operator __RAW() const { return {__x}; }
    __CUDA_BOTH operator __RAW() const volatile { return {__x}; }

    __CUDA_BOTH __FORMAT::Native __native() const { return __FORMAT::unpack(__x); }
    __CUDA_BOTH float __float() const { return __native(); }
    static __CUDA_BOTH __T __of(__FORMAT::Native x) { return __RAW{__FORMAT::pack(x)}; }
    template <class From> static __CUDA_BOTH __T __rounded(From from, __cuda::Rounding mode = __cuda::rn) {
        float x = __FORMAT::narrowed(from);
        __T nearest = __of(x);
        return __RAW{__cuda::directed(nearest.__x, nearest.__float(), x, mode)};
    }

    // From the other 16-bit float.
    template <class Other, class = typename Other::__format>
    __CUDA_BOTH explicit __T(Other other) : __T(__of(other.__float())) {}

#if __HAS_CONVERSIONS
#define __CUDA_FROM(From)                                                                          \
    __CUDA_BOTH __T(From x) : __T(__rounded(x)) {}                                                 \
    __CUDA_BOTH __T& operator=(From x) { return *this = __rounded(x); }
#define __CUDA_TO(I) __CUDA_BOTH operator I() const { return __cuda::to_integer<I>(__float(), __cuda::rz); }
    __CUDA_FROM(float)
    __CUDA_FROM(double)
    __CUDA_INTEGERS(__CUDA_FROM)
    __CUDA_INTEGERS(__CUDA_TO)
    __CUDA_TO(char)
    __CUDA_TO(signed char)
    __CUDA_TO(unsigned char)
    __CUDA_BOTH operator float() const { return __float(); }
    __CUDA_BOTH constexpr operator bool() const { return __x & 0x7fff; }
#endif
};

struct alignas(4) __T2 {
    __T x, y;

    __T2() = default;
    __CUDA_BOTH constexpr __T2(const __T& x, const __T& y) : x(x), y(y) {}
    __CUDA_BOTH constexpr __T2(const __RAW2& raw) : x(__RAW{raw.x}), y(__RAW{raw.y}) {}
    __CUDA_BOTH operator __RAW2() const { return {x.__x, y.__x}; }
};

// Conversions.

#define __CUDA_JOIN(a, b) a##b
#define __CUDA_JOINED(a, b) __CUDA_JOIN(a, b)

#define __CUDA_FROM_FLOAT(mode, ...)                                                               \
    __CUDA_BOTH __T __NAMED(__float2, _##mode)(float x) { return __T::__rounded(x, __cuda::mode); }
#define __CUDA_WITH_INTEGER(mode, name, I)                                                         \
    __CUDA_BOTH __T __NAMED(__##name##2, _##mode)(I x) { return __T::__rounded(x, __cuda::mode); } \
    __CUDA_BOTH I __NAMED(__, 2##name##_##mode)(__T x) { return __cuda::to_integer<I>(x.__float(), __cuda::mode); }
__CUDA_ROUNDINGS(__CUDA_FROM_FLOAT, )
__CUDA_ROUNDINGS(__CUDA_WITH_INTEGER, short, short)
__CUDA_ROUNDINGS(__CUDA_WITH_INTEGER, ushort, unsigned short)
__CUDA_ROUNDINGS(__CUDA_WITH_INTEGER, int, int)
__CUDA_ROUNDINGS(__CUDA_WITH_INTEGER, uint, unsigned)
__CUDA_ROUNDINGS(__CUDA_WITH_INTEGER, ll, long long)
__CUDA_ROUNDINGS(__CUDA_WITH_INTEGER, ull, unsigned long long)

__CUDA_BOTH signed char __NAMED(__, 2char_rz)(__T x) { return __cuda::to_integer<signed char>(x.__float(), __cuda::rz); }
__CUDA_BOTH unsigned char __NAMED(__, 2uchar_rz)(__T x) { return __cuda::to_integer<unsigned char>(x.__float(), __cuda::rz); }
__CUDA_BOTH __T __NAMED(__float2, )(float x) { return __T::__rounded(x); }
__CUDA_BOTH __T __NAMED(__double2, )(double x) { return __T::__rounded(x); }
__CUDA_BOTH float __NAMED(__, 2float)(__T x) { return x.__float(); }
__CUDA_BOTH short __NAMED(__, _as_short)(__T x) { return x.__x; }
__CUDA_BOTH unsigned short __NAMED(__, _as_ushort)(__T x) { return x.__x; }
__CUDA_BOTH __T __NAMED(__short_as_, )(short bits) { return __RAW{(unsigned short)bits}; }
__CUDA_BOTH __T __NAMED(__ushort_as_, )(unsigned short bits) { return __RAW{bits}; }

__CUDA_BOTH __T2 __NAMED(__floats2, 2_rn)(float x, float y) { return {__T::__rounded(x), __T::__rounded(y)}; }
__CUDA_BOTH __T2 __NAMED(__float2, 2_rn)(float x) { return __NAMED(__floats2, 2_rn)(x, x); }
__CUDA_BOTH __T2 __NAMED(__float22, 2_rn)(float2 a) { return __NAMED(__floats2, 2_rn)(a.x, a.y); }
__CUDA_BOTH float2 __NAMED(__, 22float2)(__T2 a) { return {a.x.__float(), a.y.__float()}; }
__CUDA_BOTH float __low2float(__T2 a) { return a.x.__float(); }
__CUDA_BOTH float __high2float(__T2 a) { return a.y.__float(); }
__CUDA_BOTH __T __NAMED(__low2, )(__T2 a) { return a.x; }
__CUDA_BOTH __T __NAMED(__high2, )(__T2 a) { return a.y; }
__CUDA_BOTH __T2 __NAMED(make_, 2)(__T x, __T y) { return {x, y}; }
__CUDA_BOTH __T2 __NAMED(__halves2, 2)(__T x, __T y) { return {x, y}; }
__CUDA_BOTH __T2 __CUDA_JOINED(__NAMED(__, 2), __NAMED(, 2))(__T x) { return {x, x}; }
__CUDA_BOTH __T2 __NAMED(__low2, 2)(__T2 a) { return {a.x, a.x}; }
__CUDA_BOTH __T2 __NAMED(__high2, 2)(__T2 a) { return {a.y, a.y}; }
__CUDA_BOTH __T2 __NAMED(__lows2, 2)(__T2 a, __T2 b) { return {a.x, b.x}; }
__CUDA_BOTH __T2 __NAMED(__highs2, 2)(__T2 a, __T2 b) { return {a.y, b.y}; }
__CUDA_BOTH __T2 __lowhigh2highlow(__T2 a) { return {a.y, a.x}; }

// Arithmetic.

#define __CUDA_PAIRED(pair, one) __CUDA_BOTH __T2 pair(__T2 a, __T2 b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define __CUDA_SATURATED(x) __T::__of((x).__native() > 0 ? ((x).__native() < 1 ? (x).__native() : 1) : 0)
#define __CUDA_ARITHMETIC(name, sign)                                                              \
    __CUDA_BOTH __T __h##name(__T a, __T b) { return __T::__of(a.__native() sign b.__native()); }  \
    __CUDA_BOTH __T __h##name##_rn(__T a, __T b) {                                                 \
        _Pragma("clang fp contract(off)") return __T::__of(a.__native() sign b.__native());        \
    }                                                                                              \
    __CUDA_BOTH __T __h##name##_sat(__T a, __T b) { return __CUDA_SATURATED(__h##name(a, b)); }    \
    __CUDA_PAIRED(__h##name##2, __h##name)                                                         \
    __CUDA_PAIRED(__h##name##2_rn, __h##name##_rn)                                                 \
    __CUDA_PAIRED(__h##name##2_sat, __h##name##_sat)
__CUDA_ARITHMETIC(add, +)
__CUDA_ARITHMETIC(sub, -)
__CUDA_ARITHMETIC(mul, *)

__CUDA_BOTH __T __hdiv(__T a, __T b) { return __T::__of(a.__float() / b.__float()); }
__CUDA_PAIRED(__h2div, __hdiv)

__CUDA_BOTH __T __hneg(__T a) { return __RAW{(unsigned short)(a.__x ^ 0x8000)}; }
__CUDA_BOTH __T __habs(__T a) { return __RAW{(unsigned short)(a.__x & 0x7fff)}; }
__CUDA_BOTH __T2 __hneg2(__T2 a) { return {__hneg(a.x), __hneg(a.y)}; }
__CUDA_BOTH __T2 __habs2(__T2 a) { return {__habs(a.x), __habs(a.y)}; }

__CUDA_BOTH bool __hisnan(__T a) { return (a.__x & 0x7fff) > __FORMAT::infinity; }
__CUDA_BOTH int __hisinf(__T a) { return (a.__x & 0x7fff) != __FORMAT::infinity ? 0 : a.__x >> 15 ? -1 : 1; }
__CUDA_BOTH __T2 __hisnan2(__T2 a) { return {__T::__of(__hisnan(a.x)), __T::__of(__hisnan(a.y))}; }

#define __CUDA_EXTREME(name)                                                                       \
    __CUDA_BOTH __T __h##name(__T a, __T b) { return __T::__of(__builtin_f##name##f(a.__float(), b.__float())); } \
    __CUDA_BOTH __T __h##name##_nan(__T a, __T b) {                                                \
        return __hisnan(a) || __hisnan(b) ? __T(__RAW{0x7fff}) : __h##name(a, b);                  \
    }                                                                                              \
    __CUDA_PAIRED(__h##name##2, __h##name)                                                         \
    __CUDA_PAIRED(__h##name##2_nan, __h##name##_nan)
__CUDA_EXTREME(min)
__CUDA_EXTREME(max)

#define __CUDA_FUSED(ending, value)                                                                \
    __CUDA_DEVICE __T __hfma##ending(__T a, __T b, __T c) { return value; }                        \
    __CUDA_DEVICE __T2 __hfma2##ending(__T2 a, __T2 b, __T2 c) {                                   \
        return {__hfma##ending(a.x, b.x, c.x), __hfma##ending(a.y, b.y, c.y)};                     \
    }
__CUDA_FUSED(, __T::__of(__FORMAT::fused(a.__native(), b.__native(), c.__native())))
__CUDA_FUSED(_sat, __CUDA_SATURATED(__hfma(a, b, c)))
__CUDA_FUSED(_relu, __hmax_nan(__hfma(a, b, c), __T(__RAW{0})))
__CUDA_DEVICE __T2 __hcmadd(__T2 a, __T2 b, __T2 c) {
    return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

#define __CUDA_FUNCTION(name, value)                                                               \
    __CUDA_DEVICE __T h##name(__T a) {                                                             \
        float x = a.__float();                                                                     \
        return __T::__of(value);                                                                   \
    }                                                                                              \
    __CUDA_DEVICE __T2 h2##name(__T2 a) { return {h##name(a.x), h##name(a.y)}; }
__CUDA_FUNCTION(ceil, ceilf(x))
__CUDA_FUNCTION(floor, floorf(x))
__CUDA_FUNCTION(rint, rintf(x))
__CUDA_FUNCTION(trunc, truncf(x))
__CUDA_FUNCTION(rcp, 1 / x)
__CUDA_FUNCTION(sqrt, sqrtf(x))
__CUDA_FUNCTION(rsqrt, rsqrtf(x))
__CUDA_FUNCTION(exp, expf(x))
__CUDA_FUNCTION(exp2, exp2f(x))
__CUDA_FUNCTION(exp10, exp10f(x))
__CUDA_FUNCTION(log, logf(x))
__CUDA_FUNCTION(log2, log2f(x))
__CUDA_FUNCTION(log10, log10f(x))
__CUDA_FUNCTION(sin, sinf(x))
__CUDA_FUNCTION(cos, cosf(x))
__CUDA_FUNCTION(tanh, tanhf(x))
__CUDA_FUNCTION(tanh_approx, tanhf(x))

// Comparisons. Those that end in `u` are true for a NaN, and the others false.

#define __CUDA_COMPARISON(name, value)                                                             \
    __CUDA_BOTH bool __h##name(__T a, __T b) {                                                     \
        auto x = a.__native(), y = b.__native();                                                   \
        return value;                                                                              \
    }                                                                                              \
    __CUDA_BOTH bool __hb##name##2(__T2 a, __T2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); } \
    __CUDA_BOTH __T2 __h##name##2(__T2 a, __T2 b) {                                                \
        return {__T::__of(__h##name(a.x, b.x)), __T::__of(__h##name(a.y, b.y))};                   \
    }                                                                                              \
    __CUDA_BOTH unsigned __h##name##2_mask(__T2 a, __T2 b) {                                       \
        return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u;                  \
    }
#define __CUDA_OPPOSITES(ordered, unordered, value)                                                \
    __CUDA_COMPARISON(ordered, value) __CUDA_COMPARISON(unordered, !(value))
__CUDA_OPPOSITES(eq, neu, x == y)
__CUDA_OPPOSITES(ne, equ, x < y || x > y)
__CUDA_OPPOSITES(lt, geu, x < y)
__CUDA_OPPOSITES(le, gtu, x <= y)
__CUDA_OPPOSITES(gt, leu, x > y)
__CUDA_OPPOSITES(ge, ltu, x >= y)

// Operators.

#define __CUDA_OPERATOR(T, sign, function)                                                         \
    __CUDA_BOTH T operator sign(const T& a, const T& b) { return function(a, b); }                 \
    __CUDA_BOTH T& operator sign##=(T& a, const T& b) { return a = function(a, b); }
#define __CUDA_STEP(T, twice, sign, one)                                                           \
    __CUDA_BOTH T& operator twice(T& a) { return a = a sign one; }                                 \
    __CUDA_BOTH T operator twice(T& a, int) {                                                      \
        T old = a;                                                                                 \
        return twice a, old;                                                                       \
    }
#define __CUDA_OPERATORS(T, two, both, one)                                                        \
    __CUDA_OPERATOR(T, +, __hadd##two)                                                             \
    __CUDA_OPERATOR(T, -, __hsub##two)                                                             \
    __CUDA_OPERATOR(T, *, __hmul##two)                                                             \
    __CUDA_OPERATOR(T, /, __h##two##div)                                                           \
    __CUDA_STEP(T, ++, +, one)                                                                     \
    __CUDA_STEP(T, --, -, one)                                                                     \
    __CUDA_BOTH T operator+(const T& a) { return a; }                                              \
    __CUDA_BOTH T operator-(const T& a) { return __hneg##two(a); }                                 \
    __CUDA_BOTH bool operator==(const T& a, const T& b) { return __h##both##eq##two(a, b); }       \
    __CUDA_BOTH bool operator!=(const T& a, const T& b) { return __h##both##neu##two(a, b); }      \
    __CUDA_BOTH bool operator<(const T& a, const T& b) { return __h##both##lt##two(a, b); }        \
    __CUDA_BOTH bool operator<=(const T& a, const T& b) { return __h##both##le##two(a, b); }       \
    __CUDA_BOTH bool operator>(const T& a, const T& b) { return __h##both##gt##two(a, b); }        \
    __CUDA_BOTH bool operator>=(const T& a, const T& b) { return __h##both##ge##two(a, b); }
#if __HAS_OPERATORS
__CUDA_OPERATORS(__T, , , __T::__of(1))
#endif
#if __HAS_PAIR_OPERATORS
__CUDA_OPERATORS(__T2, 2, b, __NAMED(__float2, 2_rn)(1))
#endif

__CUDA_DEVICE __T atomicAdd(__T* address, __T value) {
    return __cuda::update(address, [=](__T old) { return __hadd(old, value); });
}
__CUDA_DEVICE __T2 atomicAdd(__T2* address, __T2 value) {
    return __cuda::update(address, [=](__T2 old) { return __hadd2(old, value); });
}

#undef __T
#undef __T2
#undef __RAW
#undef __RAW2
#undef __NAMED
#undef __FORMAT
#undef __HAS_CONVERSIONS
#undef __HAS_OPERATORS
#undef __HAS_PAIR_OPERATORS
