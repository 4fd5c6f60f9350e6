// Conversions between numbers, with CUDA's rounding and saturation.
#pragma once
#pragma clang system_header

namespace __cuda {
enum Rounding { rn, rz, rd, ru };

template <class T> struct Same { using Type = T; };
// Keeps a parameter out of the deduction of `T`.
template <class T> using Given = typename Same<T>::Type;

template <unsigned bytes> struct Word { using Type = unsigned long long; };
template <> struct Word<1> { using Type = unsigned char; };
template <> struct Word<2> { using Type = unsigned short; };
template <> struct Word<4> { using Type = unsigned; };

template <class To, class From> __CUDA_BOTH To bits_as(From from) {
    static_assert(sizeof(To) == sizeof(From), "");
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

template <class I> constexpr bool is_signed = I(-1) < I(0);
template <class I> constexpr I highest = I(~0ull >> (64 - 8 * sizeof(I) + is_signed<I>));
template <class I> constexpr I lowest = I(~highest<I>);

__CUDA_BOTH float whole(float x, Rounding mode) {
    return mode == rn ? __builtin_rintf(x) : mode == rz ? __builtin_truncf(x)
         : mode == rd ? __builtin_floorf(x) : __builtin_ceilf(x);
}
__CUDA_BOTH double whole(double x, Rounding mode) {
    return mode == rn ? __builtin_rint(x) : mode == rz ? __builtin_trunc(x)
         : mode == rd ? __builtin_floor(x) : __builtin_ceil(x);
}

// A NaN gives 0, but for the top bit where either type has 64.
template <class I, class F> __CUDA_BOTH I to_integer(F x, Rounding mode) {
    x = whole(x, mode);
    if (x != x) return sizeof(I) == 8 || sizeof(F) == 8 ? I(1ull << (8 * sizeof(I) - 1)) : 0;
    return x <= F(lowest<I>) ? lowest<I> : x >= F(highest<I>) ? highest<I> : I(x);
}

// A `float` that rounds to any narrower float as `x` itself would: its last bit is set if it is
// not exact.
__CUDA_BOTH float sticky(float x) { return x; }
__CUDA_BOTH float sticky(double x) {
    float nearest = float(x);
    if (nearest == x || x != x) return nearest;
    unsigned toward_zero = bits_as<unsigned>(nearest) - (__builtin_fabs(nearest) > __builtin_fabs(x));
    return bits_as<float>(toward_zero | 1);
}
template <class I> __CUDA_BOTH float sticky(I x) {
    if (sizeof(I) <= 2) return float(x);
    typename Word<sizeof(I)>::Type size = x;
    if (x < 0) size = -size;
    int lost = size > 0xffffffull ? 40 - __builtin_clzll(size) : 0;
    float kept = float(unsigned(size >> lost) | (size >> lost << lost != size));
    return __builtin_ldexpf(x < 0 ? -kept : kept, lost);
}

// The largest float that is not above `x` and so on, from the bits and the value of the nearest.
template <class Bits> __CUDA_BOTH Bits directed(Bits bits, float nearest, float x, Rounding mode) {
    if (mode == rn) return bits;
    bool goes_outward = mode == (x < 0 ? rd : ru);
    float size = __builtin_fabsf(x), found = __builtin_fabsf(nearest);
    return goes_outward ? bits + (found < size) : bits - (found > size);
}
}

#define __CUDA_ROUNDINGS(DEFINE, ...)                                                              \
    DEFINE(rn, __VA_ARGS__) DEFINE(rz, __VA_ARGS__) DEFINE(rd, __VA_ARGS__) DEFINE(ru, __VA_ARGS__)

#define __CUDA_TO_INTEGER(mode, name, Integer)                                                     \
    __CUDA_DEVICE Integer __float2##name##_##mode(float x) {                                       \
        return __cuda::to_integer<Integer>(x, __cuda::mode);                                       \
    }                                                                                              \
    __CUDA_DEVICE Integer __double2##name##_##mode(double x) {                                     \
        return __cuda::to_integer<Integer>(x, __cuda::mode);                                       \
    }
__CUDA_ROUNDINGS(__CUDA_TO_INTEGER, int, int)
__CUDA_ROUNDINGS(__CUDA_TO_INTEGER, uint, unsigned)
__CUDA_ROUNDINGS(__CUDA_TO_INTEGER, ll, long long)
__CUDA_ROUNDINGS(__CUDA_TO_INTEGER, ull, unsigned long long)
