// What nvcc declares before every source. Up to here `hide.h` has given other names to whatever HIP
// declares with another meaning than CUDA.
#pragma once
#pragma clang system_header

#ifndef __HIPCC_RTC__
// The member of `hipDeviceProp_t` keeps its name.
#pragma push_macro("warpSize")
#undef warpSize
#include <hip/hip_runtime_api.h>
#pragma pop_macro("warpSize")
#include <hip/hip_runtime.h>
#endif
#include <__cuda/show.h>

#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 8
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#define CUDA_VERSION 12080
#define CUDART_VERSION 12080
#ifndef __CUDA_ARCH_LIST__
#define __CUDA_ARCH_LIST__ 890
#endif
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__CUDA_ARCH__)
#define __CUDA_ARCH__ __CUDA_ARCH_LIST__
#endif

// HIP would take the second number for waves on a SIMD, where CUDA means blocks on a processor.
#undef __launch_bounds__
#define __launch_bounds__(...) __CUDA_LAUNCH_BOUNDS(__VA_ARGS__, )
#define __CUDA_LAUNCH_BOUNDS(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __maxnreg__(registers)
#define __grid_constant__
#define __builtin_align__(bytes) __attribute__((aligned(bytes)))

#define __CUDA_DEVICE __device__ inline __attribute__((always_inline))
#define __CUDA_BOTH __host__ __CUDA_DEVICE

#ifndef __CUDA_SOURCE_HAS_INTEGERS
#include <stdint.h>
#endif
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>

#include <__cuda/numbers.h>
#include <__cuda/vectors.h>
#include <__cuda/arithmetic.h>
#include <__cuda/memory.h>
#include <__cuda/packed.h>
#include <__cuda/warp.h>
#ifndef __HIPCC_RTC__
#include <__cuda/runtime.h>
#endif
#include <__cuda/ptx.h>
