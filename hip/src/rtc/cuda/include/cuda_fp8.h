// CUDA's 8-bit floats, converted in software. Most GPUs have no instructions for them, and those of
// gfx942 are for a format with other values.
#pragma once
#pragma clang system_header
#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

#include <cuda_bf16.h>

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

__CUDA_BOTH __nv_fp8_storage_t __nv_cvt_float_to_fp8(float x, __nv_saturation_t saturation,
                                                     __nv_fp8_interpretation_t format) {
    if (x != x) return 0x7f;
    const unsigned dropped = format == __NV_E4M3 ? 20 : 21, bias = format == __NV_E4M3 ? 7 : 15;
    const unsigned largest = format == __NV_E4M3 ? 0x7e : 0x7b;
    unsigned bits = __cuda::bits_as<unsigned>(x), size = bits & 0x7fffffff, code;
    if (size < (128 - bias) << 23) {
        code = __builtin_rintf(__builtin_fabsf(x) * float(1u << (bias + 22 - dropped)));
    } else {
        size -= (127 - bias) << 23;
        code = (size + (1u << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
    }
    // After the largest comes a NaN in one format, and infinity in the other.
    if (code > largest) code = largest + (saturation == __NV_NOSAT);
    return bits >> 31 << 7 | code;
}

__CUDA_BOTH __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t format) {
    if ((x & 0x7f) > (format == __NV_E4M3 ? 0x7e : 0x7c)) return {0x7fff};
    if (format == __NV_E5M2) return {(unsigned short)(x << 8)};
    return __half::__of(__ushort_as_half((x & 0x80) << 8 | (x & 0x7f) << 7).__native() * _Float16(256));
}

__CUDA_BOTH __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x, __nv_fp8_interpretation_t format) {
    return {__nv_cvt_fp8_to_halfraw(x, format).x, __nv_cvt_fp8_to_halfraw(x >> 8, format).x};
}

#define __CUDA_TO_FP8(name, From, value)                                                           \
    __CUDA_BOTH __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(From x, __nv_saturation_t saturation,  \
                                                            __nv_fp8_interpretation_t format) {    \
        return __nv_cvt_float_to_fp8(value, saturation, format);                                   \
    }
__CUDA_TO_FP8(double, double, __cuda::sticky(x))
__CUDA_TO_FP8(halfraw, __half_raw, __half2float(x))
__CUDA_TO_FP8(bfloat16raw, __nv_bfloat16_raw, __bfloat162float(x))

#define __CUDA_TO_FP8X2(name, From)                                                                \
    __CUDA_BOTH __nv_fp8x2_storage_t __nv_cvt_##name##2_to_fp8x2(From a, __nv_saturation_t saturation, \
                                                                 __nv_fp8_interpretation_t format) { \
        return __nv_cvt_##name##_to_fp8({a.x}, saturation, format) |                               \
               __nv_cvt_##name##_to_fp8({a.y}, saturation, format) << 8;                           \
    }
__CUDA_TO_FP8X2(float, float2)
__CUDA_TO_FP8X2(double, double2)
__CUDA_TO_FP8X2(halfraw, __half2_raw)
__CUDA_TO_FP8X2(bfloat16raw, __nv_bfloat162_raw)

namespace __cuda {
__CUDA_BOTH float sticky(__half x) { return x.__float(); }
__CUDA_BOTH float sticky(__nv_bfloat16 x) { return x.__float(); }

template <class T> __CUDA_BOTH unsigned to_fp8(T x, __nv_fp8_interpretation_t format) {
    return __nv_cvt_float_to_fp8(sticky(x), __NV_SATFINITE, format);
}
template <class T> __CUDA_BOTH unsigned to_fp8(T x, T y, __nv_fp8_interpretation_t format) {
    return to_fp8(x, format) | to_fp8(y, format) << 8;
}
}

#define __CUDA_FP8_TO(I) __CUDA_BOTH explicit operator I() const { return __cuda::to_integer<I>(float(*this), __cuda::rz); }
#define __CUDA_FP8(name, format)                                                                   \
    struct __nv_fp8_##name {                                                                       \
        __nv_fp8_storage_t __x;                                                                    \
        __nv_fp8_##name() = default;                                                               \
        template <class T, class = decltype(T() < T())>                                            \
        __CUDA_BOTH explicit __nv_fp8_##name(T x) : __x(__cuda::to_fp8(x, format)) {}              \
        __CUDA_BOTH explicit __nv_fp8_##name(__half x) : __x(__cuda::to_fp8(x, format)) {}         \
        __CUDA_BOTH explicit __nv_fp8_##name(__nv_bfloat16 x) : __x(__cuda::to_fp8(x, format)) {}  \
        __CUDA_BOTH explicit operator __half() const { return __nv_cvt_fp8_to_halfraw(__x, format); } \
        __CUDA_BOTH explicit operator float() const { return operator __half().__float(); }        \
        __CUDA_BOTH explicit operator double() const { return operator float(); }                  \
        __CUDA_BOTH explicit operator __nv_bfloat16() const { return __float2bfloat16(operator float()); } \
        __CUDA_BOTH explicit operator bool() const { return __x & 0x7f; }                          \
        __CUDA_INTEGERS(__CUDA_FP8_TO)                                                             \
        __CUDA_FP8_TO(char) __CUDA_FP8_TO(signed char) __CUDA_FP8_TO(unsigned char)                \
    };                                                                                             \
    struct __nv_fp8x2_##name {                                                                     \
        __nv_fp8x2_storage_t __x;                                                                  \
        __nv_fp8x2_##name() = default;                                                             \
        template <class Pair, class = decltype(Pair().y)>                                          \
        __CUDA_BOTH explicit __nv_fp8x2_##name(Pair a) : __x(__cuda::to_fp8(a.x, a.y, format)) {}  \
        __CUDA_BOTH explicit operator __half2() const { return __nv_cvt_fp8x2_to_halfraw2(__x, format); } \
        __CUDA_BOTH explicit operator float2() const { return __half22float2(operator __half2()); } \
    };                                                                                             \
    struct __nv_fp8x4_##name {                                                                     \
        __nv_fp8x4_storage_t __x;                                                                  \
        __nv_fp8x4_##name() = default;                                                             \
        template <class Four, class = decltype(Four().w)>                                          \
        __CUDA_BOTH explicit __nv_fp8x4_##name(Four a)                                             \
            : __x(__cuda::to_fp8(a.x, a.y, format) | __cuda::to_fp8(a.z, a.w, format) << 16) {}    \
        template <class Pair>                                                                      \
        __CUDA_BOTH explicit __nv_fp8x4_##name(Pair a, Pair b)                                     \
            : __x(__cuda::to_fp8(a.x, a.y, format) | __cuda::to_fp8(b.x, b.y, format) << 16) {}    \
        __CUDA_BOTH explicit operator float4() const {                                             \
            float2 low = __half22float2(__nv_cvt_fp8x2_to_halfraw2(__x, format));                  \
            float2 high = __half22float2(__nv_cvt_fp8x2_to_halfraw2(__x >> 16, format));           \
            return {low.x, low.y, high.x, high.y};                                                 \
        }                                                                                          \
    };
__CUDA_FP8(e4m3, __NV_E4M3)
__CUDA_FP8(e5m2, __NV_E5M2)
