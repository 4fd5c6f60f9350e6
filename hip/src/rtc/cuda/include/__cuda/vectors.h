// CUDA's vectors are plain structs. HIP's have operators, which clash with those of a source.
#pragma once
#pragma clang system_header

#define __CUDA_VECTORS(name, T)                                                                    \
    struct name##1 { T x; };                                                                       \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                             \
    struct name##3 { T x, y, z; };                                                                 \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };                  \
    __CUDA_BOTH name##1 make_##name##1(T x) { return {x}; }                                        \
    __CUDA_BOTH name##2 make_##name##2(T x, T y) { return {x, y}; }                                \
    __CUDA_BOTH name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                        \
    __CUDA_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

__CUDA_VECTORS(char, signed char)
__CUDA_VECTORS(uchar, unsigned char)
__CUDA_VECTORS(short, short)
__CUDA_VECTORS(ushort, unsigned short)
__CUDA_VECTORS(int, int)
__CUDA_VECTORS(uint, unsigned)
__CUDA_VECTORS(long, long)
__CUDA_VECTORS(ulong, unsigned long)
__CUDA_VECTORS(longlong, long long)
__CUDA_VECTORS(ulonglong, unsigned long long)
__CUDA_VECTORS(float, float)
__CUDA_VECTORS(double, double)
