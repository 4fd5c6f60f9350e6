#include <cuComplex.h>
#include <cuda_fp8.h>
#include <math_constants.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cuda/std/limits>
#include <type_traits>

static_assert(__CUDA_ARCH__ == 890 && std::is_same_v<int64_t, long> && alignof(float4) == 16);
static_assert(cuda::std::numeric_limits<int16_t>::lowest() == INT16_MIN);
static_assert(std::numeric_limits<float>::max() == FLT_MAX);

#ifdef __HIP_PLATFORM_AMD__
#error "the path for HIP is taken"
#endif

extern "C" __global__ void narrow(const float* x, uint8_t* e4m3, uint8_t* e5m2, uint16_t* brain, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    e4m3[i] = __nv_fp8_e4m3(x[i]).__x;
    e5m2[i] = __nv_fp8_e5m2(x[i]).__x;
    brain[i] = __bfloat16_as_ushort(x[i]);
}

extern "C" __global__ void widen(float* e4m3, float* e5m2) {
    __nv_fp8_e4m3 a;
    __nv_fp8_e5m2 b;
    a.__x = b.__x = threadIdx.x;
    e4m3[threadIdx.x] = float(a);
    e5m2[threadIdx.x] = float(b);
}

extern "C" __global__ void count(__half* halves, __nv_bfloat16* brains) {
    atomicAdd(halves + threadIdx.x % 2, 1);
    atomicAdd(brains + threadIdx.x % 2, __float2bfloat16(threadIdx.x % 2));
}

// With HIP's vectors this would be ambiguous.
__device__ void operator+=(float2& a, float2 b) { a = make_float2(a.x + b.x, a.y + b.y); }

// Keeps the compiler from doing the GPU's work.
__device__ volatile unsigned zero;
template <class T> __device__ T unknown(T x) { return zero ? T() : x; }

#define CHECK(...) if (!(__VA_ARGS__)) *line = __LINE__

// Each value is from CUDA's manual. It leaves the line of a check that fails.
extern "C" __global__ void facts(int* line) {
    const half nan = unknown(NAN), one = unknown(1.0f);
    const float third = unknown(1.0f / 3), above_one = unknown(1 + FLT_EPSILON);
    CHECK(__half2int_rn(unknown(2.75f)) == 3 && __half2int_rd(unknown(-2.25f)) == -3);
    CHECK(__half2ushort_rz(unknown(-3.0f)) == 0 && __half2short_ru(unknown(40000.0f)) == 32767);
    CHECK(float(__int2half_rz(unknown(4099))) == 4096 && float(__int2half_ru(unknown(4097))) == 4100);
    CHECK(float(__float2half_rz(unknown(1e9f))) == 65504 && __hisinf(__float2half_rd(unknown(-65505.0f))) == -1);
    CHECK(float(__float2half_rd(third)) < third && float(__float2half_ru(third)) > third);
    CHECK(float(__double2half(unknown(1 + 0x1p-11 + 0x1p-40))) == 1 + 0x1p-10f);
    CHECK(float(__int2bfloat16_rn(unknown(-0x40400001))) == -0x40800000);
    CHECK(float(__ull2bfloat16_rz(unknown(~0ull))) == 0x1.fep63f);
    CHECK(!__hne(nan, one) && __hneu(nan, one) && nan != one && __hbequ2({nan, one}, {one, one}));
    CHECK(__hmax(nan, one) == one && __hisnan(__hmax_nan(one, nan)) && !__hadd_sat(nan, one));
    CHECK(__high2float(half2(one, one + one) * half2(one, -one)) == -2);
    CHECK(float(__hfma(nv_bfloat16(unknown(7)), nv_bfloat16(37), nv_bfloat16(-1e-20f))) == 258);
    CHECK(float(hexp(nv_bfloat16(one))) == 2.71875f && float(hsqrt(half(unknown(9)))) == 3);
    CHECK(__nv_cvt_float_to_fp8(unknown(465.0f), __NV_NOSAT, __NV_E4M3) == 0x7f);
    CHECK(__nv_cvt_float_to_fp8(unknown(-1e6f), __NV_NOSAT, __NV_E5M2) == 0xfc);
    CHECK(float4(__nv_fp8x4_e4m3(make_float4(1, 2, 3, unknown(1e3f)))).w == 448);
    CHECK(__float2ll_rn(unknown(1e30f)) == LLONG_MAX && __float2uint_rz(unknown(-1.0f)) == 0);
    CHECK(__fadd_rn(__fmul_rn(above_one, above_one), unknown(-1 - 2 * FLT_EPSILON)) == 0);
    CHECK(__saturatef(nan) == 0 && __fsqrt_rn(unknown(2.0f)) == CUDART_SQRT_TWO_F);
    CHECK(std::is_same_v<decltype(min(1, 1u)), unsigned> && min(unknown(-1), 1u) == 1);
    CHECK(__dp4a(unknown(0x7f80ff02), 0x02030405, 1) == 254 - 384 - 4 + 10 + 1);
    CHECK(__dp4a(unknown(0xff000002u), 0x02000005u, 1u) == 521);
    CHECK(__dp2a_hi(unknown(int(0xffff0002)), 0x03040000, 1) == 8 - 3 + 1);
    CHECK(__vsubss4(unknown(0x807f0510), 0x01ff0720) == 0x807ffef0);
    CHECK(__vsub4(unknown(0x00010203), 0x01010101) == 0xff000102);
    CHECK(__vcmpne4(unknown(0x01020304), 0x01000300) == 0x00ff00ff);
    CHECK(__vaddus2(unknown(0xfff00001), 0x00200002) == 0xffff0003);
    CHECK(__vabsss4(unknown(0x80ff0100)) == 0x7f010100 && __vsadu4(unknown(0x0a000305), 0x00140503) == 34);
    CHECK(__byte_perm(unknown(0x33221100), 0x77665544, unknown(0x7140)) == 0x77114400);
    CHECK(cuCimagf(cuCdivf(make_cuComplex(unknown(2.0f), 4), make_cuComplex(0, 2))) == -1);
    __shared__ float2 pair;
    pair = {1, 2};
    pair += __ldcg(&pair);
    asm volatile("" ::: "memory");
    CHECK(__ldg(&pair).y == 4 && std::max(std::array<float, 2>{third, std::sqrt(pair.y)}[1], 1.0f) == 2);
    assert(*line >= 0);
}
