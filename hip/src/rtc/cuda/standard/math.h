#pragma once
#pragma clang system_header

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VALF __builtin_inff()
#define HUGE_VAL __builtin_inf()
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

namespace std {
using ::abs, ::labs, ::llabs, ::isfinite, ::isinf, ::isnan, ::signbit;
#define __CUDA_MATH(name) using ::name, ::name##f;
__CUDA_MATH(acos) __CUDA_MATH(acosh) __CUDA_MATH(asin) __CUDA_MATH(asinh) __CUDA_MATH(atan)
__CUDA_MATH(atan2) __CUDA_MATH(atanh) __CUDA_MATH(cbrt) __CUDA_MATH(ceil) __CUDA_MATH(copysign)
__CUDA_MATH(cos) __CUDA_MATH(cosh) __CUDA_MATH(erf) __CUDA_MATH(erfc) __CUDA_MATH(exp)
__CUDA_MATH(exp2) __CUDA_MATH(expm1) __CUDA_MATH(fabs) __CUDA_MATH(fdim) __CUDA_MATH(floor)
__CUDA_MATH(fma) __CUDA_MATH(fmax) __CUDA_MATH(fmin) __CUDA_MATH(fmod) __CUDA_MATH(frexp)
__CUDA_MATH(hypot) __CUDA_MATH(ilogb) __CUDA_MATH(ldexp) __CUDA_MATH(lgamma) __CUDA_MATH(llrint)
__CUDA_MATH(llround) __CUDA_MATH(log) __CUDA_MATH(log10) __CUDA_MATH(log1p) __CUDA_MATH(log2)
__CUDA_MATH(logb) __CUDA_MATH(lrint) __CUDA_MATH(lround) __CUDA_MATH(modf) __CUDA_MATH(nearbyint)
__CUDA_MATH(nextafter) __CUDA_MATH(pow) __CUDA_MATH(remainder) __CUDA_MATH(remquo) __CUDA_MATH(rint)
__CUDA_MATH(round) __CUDA_MATH(scalbn) __CUDA_MATH(sin) __CUDA_MATH(sinh) __CUDA_MATH(sqrt)
__CUDA_MATH(tan) __CUDA_MATH(tanh) __CUDA_MATH(tgamma) __CUDA_MATH(trunc)
}
