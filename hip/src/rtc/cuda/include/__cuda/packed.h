// Arithmetic on four bytes or two shorts in a word.
#pragma once
#pragma clang system_header

namespace __cuda {
template <class Lane> __CUDA_DEVICE int lane_of(unsigned word, int lane) {
    return Lane(word >> lane * 8 * sizeof(Lane));
}

template <class Lane> __CUDA_DEVICE int saturated(int x) {
    return x < lowest<Lane> ? lowest<Lane> : x > highest<Lane> ? highest<Lane> : x;
}

template <class Lane, class Operation>
__CUDA_DEVICE unsigned each_lane(unsigned a, unsigned b, Operation operation) {
    constexpr unsigned bits = 8 * sizeof(Lane);
    unsigned result = 0;
#pragma unroll
    for (int lane = 0; lane < 32 / bits; lane++) {
        result |= (operation(lane_of<Lane>(a, lane), lane_of<Lane>(b, lane)) & (1u << bits) - 1) << lane * bits;
    }
    return result;
}

template <class A, class B> __CUDA_DEVICE unsigned dot(unsigned a, unsigned b, unsigned sum) {
#pragma unroll
    for (int lane = 0; lane < 4 / sizeof(A); lane++) sum += lane_of<A>(a, lane) * lane_of<B>(b, lane);
    return sum;
}
}

// `value` is an expression of the lanes `x` and `y`.
#define __CUDA_LANES(name, T, value)                                                               \
    __CUDA_DEVICE unsigned name(unsigned a, unsigned b) {                                          \
        using Lane = T;                                                                            \
        return __cuda::each_lane<Lane>(a, b, [](int x, int y) -> int { return value; });           \
    }
#define __CUDA_PACKED(name, sign, value)                                                           \
    __CUDA_LANES(__v##name##2, sign short, value) __CUDA_LANES(__v##name##4, sign char, value)
#define __CUDA_EITHER_SIGN(name, value)                                                            \
    __CUDA_PACKED(name##s, signed, value) __CUDA_PACKED(name##u, unsigned, value)
#define __CUDA_ORDER(name, sign)                                                                   \
    __CUDA_EITHER_SIGN(cmp##name, -(x sign y)) __CUDA_EITHER_SIGN(set##name, x sign y)

__CUDA_PACKED(add, unsigned, x + y)
__CUDA_PACKED(sub, unsigned, x - y)
__CUDA_PACKED(addss, signed, __cuda::saturated<Lane>(x + y))
__CUDA_PACKED(addus, unsigned, __cuda::saturated<Lane>(x + y))
__CUDA_PACKED(subss, signed, __cuda::saturated<Lane>(x - y))
__CUDA_PACKED(subus, unsigned, __cuda::saturated<Lane>(x - y))
__CUDA_PACKED(haddu, unsigned, (x + y) >> 1)
__CUDA_PACKED(cmpeq, unsigned, -(x == y))
__CUDA_PACKED(cmpne, unsigned, -(x != y))
__CUDA_PACKED(seteq, unsigned, x == y)
__CUDA_PACKED(setne, unsigned, x != y)
__CUDA_EITHER_SIGN(avg, (x + y + (x + y >= 0)) >> 1)
__CUDA_EITHER_SIGN(absdiff, x < y ? y - x : x - y)
__CUDA_EITHER_SIGN(min, x < y ? x : y)
__CUDA_EITHER_SIGN(max, x > y ? x : y)
__CUDA_ORDER(lt, <)
__CUDA_ORDER(le, <=)
__CUDA_ORDER(gt, >)
__CUDA_ORDER(ge, >=)

#define __CUDA_DERIVED(n, Lane, ones)                                                              \
    __CUDA_DEVICE unsigned __vneg##n(unsigned a) { return __vsub##n(0, a); }                       \
    __CUDA_DEVICE unsigned __vnegss##n(unsigned a) { return __vsubss##n(0, a); }                   \
    __CUDA_DEVICE unsigned __vabs##n(unsigned a) { return __vabsdiffs##n(a, 0); }                  \
    __CUDA_DEVICE unsigned __vabsss##n(unsigned a) { return __vmaxs##n(a, __vnegss##n(a)); }       \
    __CUDA_DEVICE unsigned __vsads##n(unsigned a, unsigned b) {                                    \
        return __cuda::dot<Lane, Lane>(__vabsdiffs##n(a, b), ones, 0);                             \
    }                                                                                              \
    __CUDA_DEVICE unsigned __vsadu##n(unsigned a, unsigned b) {                                    \
        return __cuda::dot<Lane, Lane>(__vabsdiffu##n(a, b), ones, 0);                             \
    }
__CUDA_DERIVED(2, unsigned short, 0x00010001)
__CUDA_DERIVED(4, unsigned char, 0x01010101)

// SPIR-V claims every instruction, since its GPU is not known yet.
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__SPIRV__)
#define __CUDA_HAS_INSTRUCTION(builtin) __has_builtin(builtin)
#else
#define __CUDA_HAS_INSTRUCTION(builtin) 0
#endif

__CUDA_DEVICE int __dp4a(int a, int b, int sum) {
#if __CUDA_HAS_INSTRUCTION(__builtin_amdgcn_sdot4)
    return __builtin_amdgcn_sdot4(a, b, sum, false);
#elif __CUDA_HAS_INSTRUCTION(__builtin_amdgcn_sudot4)
    return __builtin_amdgcn_sudot4(true, a, true, b, sum, false);
#else
    return __cuda::dot<signed char, signed char>(a, b, sum);
#endif
}
__CUDA_DEVICE unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
#if __CUDA_HAS_INSTRUCTION(__builtin_amdgcn_udot4)
    return __builtin_amdgcn_udot4(a, b, sum, false);
#else
    return __cuda::dot<unsigned char, unsigned char>(a, b, sum);
#endif
}

#define __CUDA_DOTS(sign, Shorts, Bytes)                                                           \
    __CUDA_DEVICE sign __dp4a(Bytes a, Bytes b, sign sum) {                                        \
        return __dp4a(__cuda::bits_as<sign>(a), __cuda::bits_as<sign>(b), sum);                    \
    }                                                                                              \
    __CUDA_DEVICE sign __dp2a_lo(sign a, sign b, sign sum) { return __cuda::dot<sign short, sign char>(a, b, sum); } \
    __CUDA_DEVICE sign __dp2a_hi(sign a, sign b, sign sum) { return __dp2a_lo(a, b >> 16, sum); }  \
    __CUDA_DEVICE sign __dp2a_lo(Shorts a, Bytes b, sign sum) {                                    \
        return __dp2a_lo(__cuda::bits_as<sign>(a), __cuda::bits_as<sign>(b), sum);                 \
    }                                                                                              \
    __CUDA_DEVICE sign __dp2a_hi(Shorts a, Bytes b, sign sum) {                                    \
        return __dp2a_hi(__cuda::bits_as<sign>(a), __cuda::bits_as<sign>(b), sum);                 \
    }
__CUDA_DOTS(signed, short2, char4)
__CUDA_DOTS(unsigned, ushort2, uchar4)
