// CUDA's `__half`. HIP's rounds some conversions and compares NaNs in other ways.
#pragma once
#pragma clang system_header
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

namespace __cuda {
struct HalfFormat {
    using Native = _Float16;
    static constexpr unsigned short infinity = 0x7c00;
    static __CUDA_BOTH Native unpack(unsigned short bits) { return bits_as<Native>(bits); }
    static __CUDA_BOTH unsigned short pack(Native x) { return bits_as<unsigned short>(x); }
    static __CUDA_DEVICE Native fused(Native a, Native b, Native c) { return __builtin_fmaf16(a, b, c); }
    static __CUDA_BOTH float narrowed(double x) { return sticky(x); }
    // An integer that a `float` cannot hold is far too large anyway.
    template <class From> static __CUDA_BOTH float narrowed(From x) { return x; }
};
}

#define __T __half
#define __T2 __half2
#define __RAW __half_raw
#define __RAW2 __half2_raw
#define __NAMED(before, after) before##half##after
#define __FORMAT __cuda::HalfFormat
#ifdef __CUDA_NO_HALF_CONVERSIONS__
#define __HAS_CONVERSIONS 0
#else
#define __HAS_CONVERSIONS 1
#endif
#ifdef __CUDA_NO_HALF_OPERATORS__
#define __HAS_OPERATORS 0
#else
#define __HAS_OPERATORS 1
#endif
#ifdef __CUDA_NO_HALF2_OPERATORS__
#define __HAS_PAIR_OPERATORS 0
#else
#define __HAS_PAIR_OPERATORS 1
#endif
#include <__cuda/float16.h>

typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
