// Complex numbers as pairs.
#pragma once
#pragma clang system_header

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define __CUDA_COMPLEX(C, R, f)                                                                    \
    __CUDA_BOTH C make_##C(R x, R y) { return {x, y}; }                                            \
    __CUDA_BOTH R cuCreal##f(C a) { return a.x; }                                                  \
    __CUDA_BOTH R cuCimag##f(C a) { return a.y; }                                                  \
    __CUDA_BOTH R cuCabs##f(C a) { return hypot##f(a.x, a.y); }                                    \
    __CUDA_BOTH C cuConj##f(C a) { return {a.x, -a.y}; }                                           \
    __CUDA_BOTH C cuCadd##f(C a, C b) { return {a.x + b.x, a.y + b.y}; }                           \
    __CUDA_BOTH C cuCsub##f(C a, C b) { return {a.x - b.x, a.y - b.y}; }                           \
    __CUDA_BOTH C cuCmul##f(C a, C b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }   \
    __CUDA_BOTH C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }               \
    __CUDA_BOTH C cuCdiv##f(C a, C b) {                                                            \
        R size = __builtin_fabs##f(b.x) + __builtin_fabs##f(b.y);                                  \
        C unit = {b.x / size, -b.y / size}, product = cuCmul##f({a.x / size, a.y / size}, unit);   \
        R square = unit.x * unit.x + unit.y * unit.y;                                              \
        return {product.x / square, product.y / square};                                           \
    }
__CUDA_COMPLEX(cuFloatComplex, float, f)
__CUDA_COMPLEX(cuDoubleComplex, double, )

__CUDA_BOTH cuComplex make_cuComplex(float x, float y) { return {x, y}; }
__CUDA_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
__CUDA_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return {float(a.x), float(a.y)}; }
