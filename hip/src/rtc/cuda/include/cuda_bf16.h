// CUDA's `__nv_bfloat16`, which is computed in `float`.
#pragma once
#pragma clang system_header
#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#include <cuda_fp16.h>

namespace __cuda {
struct BrainFormat {
    using Native = float;
    static constexpr unsigned short infinity = 0x7f80;
    static __CUDA_BOTH Native unpack(unsigned short bits) { return bits_as<float>(unsigned(bits) << 16); }
    static __CUDA_BOTH unsigned short pack(Native x) {
        unsigned bits = bits_as<unsigned>(x);
        return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
    // A sum that was rounded to a tie must not be rounded again as one.
    static __CUDA_DEVICE Native fused(Native a, Native b, Native c) {
        float sum = __builtin_fmaf(a, b, c);
        if ((bits_as<unsigned>(sum) & 0xffff) != 0x8000) return sum;
        float product = __fmul_rn(a, b);
        bool is_larger = __builtin_fabsf(product) > __builtin_fabsf(c);
        float lost = __fadd_rn(__fsub_rn(is_larger ? product : c, sum), is_larger ? c : product);
        return bits_as<float>(bits_as<unsigned>(sum) + (lost == 0 ? 0 : (lost < 0) == (sum < 0) ? 1 : -1));
    }
    template <class From> static __CUDA_BOTH float narrowed(From x) { return sticky(x); }
};
}

#define __T __nv_bfloat16
#define __T2 __nv_bfloat162
#define __RAW __nv_bfloat16_raw
#define __RAW2 __nv_bfloat162_raw
#define __NAMED(before, after) before##bfloat16##after
#define __FORMAT __cuda::BrainFormat
#ifdef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define __HAS_CONVERSIONS 0
#else
#define __HAS_CONVERSIONS 1
#endif
#ifdef __CUDA_NO_BFLOAT16_OPERATORS__
#define __HAS_OPERATORS 0
#else
#define __HAS_OPERATORS 1
#endif
#ifdef __CUDA_NO_BFLOAT162_OPERATORS__
#define __HAS_PAIR_OPERATORS 0
#else
#define __HAS_PAIR_OPERATORS 1
#endif
#include <__cuda/float16.h>

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
