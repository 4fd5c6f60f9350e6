// CUDA's qualifiers and value types, as far as host code and kernels' signatures need them.
#pragma once

#include <cassert>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

namespace cooperative_groups {}
namespace cub {}
namespace nvcuda::wmma {}
namespace cuda::std { using namespace ::std; }

#define ROCM_CUDA_VECTORS(name, T)                                                        \
    struct name##1 { T x; };                                                              \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                    \
    struct name##3 { T x, y, z; };                                                        \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };         \
    inline name##1 make_##name##1(T x) { return {x}; }                                    \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }                            \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                    \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
ROCM_CUDA_VECTORS(char, signed char)
ROCM_CUDA_VECTORS(uchar, unsigned char)
ROCM_CUDA_VECTORS(short, short)
ROCM_CUDA_VECTORS(ushort, unsigned short)
ROCM_CUDA_VECTORS(int, int)
ROCM_CUDA_VECTORS(uint, unsigned)
ROCM_CUDA_VECTORS(long, long)
ROCM_CUDA_VECTORS(ulong, unsigned long)
ROCM_CUDA_VECTORS(longlong, long long)
ROCM_CUDA_VECTORS(ulonglong, unsigned long long)
ROCM_CUDA_VECTORS(float, float)
ROCM_CUDA_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
};

// For functions of both sides, which mention them.
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
constexpr int warpSize = 32;

template <class A, class B, class T = std::common_type_t<A, B>, class = std::enable_if_t<std::is_arithmetic_v<T>>>
constexpr T min(A a, B b) { return T(b) < T(a) || a != a ? T(b) : T(a); }
template <class A, class B, class T = std::common_type_t<A, B>, class = std::enable_if_t<std::is_arithmetic_v<T>>>
constexpr T max(A a, B b) { return T(a) < T(b) || a != a ? T(b) : T(a); }

namespace rocm_cuda {
// A 16-bit float with so many bits of fraction, rounded to the nearest and ties to even.
template <int FRACTION> struct Narrow {
    static constexpr int bias = (1 << (14 - FRACTION)) - 1, infinity = 0x7fff >> FRACTION << FRACTION;

    static unsigned short pack(double x) {
        if (x != x) return 0x7fff;
        int exponent = x == 0 ? 1 - bias : max(min(std::ilogb(x), bias + 1), 1 - bias);
        double steps = std::nearbyint(std::ldexp(std::fabs(x), FRACTION - exponent));
        return std::signbit(x) << 15 | int(min(((exponent + bias - 1) << FRACTION) + steps, infinity));
    }

    static float unpack(unsigned short bits) {
        int size = bits & 0x7fff, exponent = max(size >> FRACTION, 1);
        float x = size > infinity    ? NAN
                  : size == infinity ? INFINITY
                                     : std::ldexp(float(size - ((exponent - 1) << FRACTION)), exponent - bias - FRACTION);
        return bits >> 15 ? -x : x;
    }
};
}

#define ROCM_CUDA_FLOAT(T, name, FRACTION)                                                \
    struct T {                                                                            \
        unsigned short bits;                                                              \
        T() = default;                                                                    \
        T(double x) : bits(rocm_cuda::Narrow<FRACTION>::pack(x)) {}                       \
        operator float() const { return rocm_cuda::Narrow<FRACTION>::unpack(bits); }      \
    };                                                                                    \
    struct alignas(4) T##2 { T x, y; };                                                   \
    inline T __float2##name(float x) { return x; }                                        \
    inline T __float2##name##_rn(float x) { return x; }                                   \
    inline float __##name##2float(T x) { return x; }
ROCM_CUDA_FLOAT(__half, half, 10)
ROCM_CUDA_FLOAT(__nv_bfloat16, bfloat16, 7)
using half = __half;
using half2 = __half2;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

using __nv_fp8_storage_t = unsigned char;
struct __nv_fp8_e4m3 { __nv_fp8_storage_t __x; };
struct __nv_fp8_e5m2 { __nv_fp8_storage_t __x; };
