// The scalar intrinsics that HIP lacks, or that mean something else there.
#pragma once
#pragma clang system_header

// These are never fused with their neighbours.
#define __CUDA_ROUNDED(name, sign)                                                                 \
    __CUDA_DEVICE float __f##name##_rn(float a, float b) {                                         \
        _Pragma("clang fp contract(off)") return a sign b;                                         \
    }                                                                                              \
    __CUDA_DEVICE double __d##name##_rn(double a, double b) {                                      \
        _Pragma("clang fp contract(off)") return a sign b;                                         \
    }
__CUDA_ROUNDED(add, +)
__CUDA_ROUNDED(sub, -)
__CUDA_ROUNDED(mul, *)

__CUDA_DEVICE float __fsqrt_rn(float x) { return __builtin_sqrtf(x); }
__CUDA_DEVICE float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
__CUDA_DEVICE float __tanhf(float x) { return tanhf(x); }

// HIP would compare these as `double`. They are templates so that they give way if it has them.
#define __CUDA_EXTREMES(A, B, Result)                                                              \
    template <class = void> __CUDA_BOTH Result min(A a, B b) { return a < b ? a : b; } \
    template <class = void> __CUDA_BOTH Result max(A a, B b) { return a > b ? a : b; }
#define __CUDA_MIXED_EXTREMES(I)                                                                   \
    __CUDA_EXTREMES(I, unsigned I, unsigned I) __CUDA_EXTREMES(unsigned I, I, unsigned I)
__CUDA_MIXED_EXTREMES(int)
__CUDA_MIXED_EXTREMES(long)
__CUDA_MIXED_EXTREMES(long long)

#define __CUDA_NAMED_EXTREMES(prefix, I)                                                           \
    __CUDA_BOTH I prefix##min(I a, I b) { return a < b ? a : b; }                                  \
    __CUDA_BOTH I prefix##max(I a, I b) { return a > b ? a : b; }
__CUDA_NAMED_EXTREMES(u, unsigned)
__CUDA_NAMED_EXTREMES(ll, long long)
__CUDA_NAMED_EXTREMES(ull, unsigned long long)

// HIP's goes through an array in memory.
__CUDA_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned choice) {
    unsigned bytes = (choice & 7) | (choice & 0x70) << 4 | (choice & 0x700) << 8 | (choice & 0x7000) << 12;
    return __builtin_amdgcn_perm(high, low, bytes);
}

[[noreturn]] __CUDA_DEVICE void __trap() { __builtin_trap(); }
__CUDA_DEVICE void __brkpt() { __builtin_debugtrap(); }

// A step is 64 cycles. CUDA promises no more than a sleep of up to twice the time.
__CUDA_DEVICE void __nanosleep(unsigned nanoseconds) {
    for (unsigned slept = 64; slept <= nanoseconds && slept <= 1000000; slept += 64) {
        __builtin_amdgcn_s_sleep(1);
    }
}
