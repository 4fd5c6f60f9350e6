// Loads and stores with a hint for the caches, and the atomic operations that HIP lacks.
#pragma once
#pragma clang system_header

namespace __cuda {
// Sees what other blocks have written, which a processor's own cache may not.
template <class T> __CUDA_DEVICE T load_coherent(const T* address) {
    using Part = typename Word<alignof(T)>::Type;
    struct { Part parts[sizeof(T) / sizeof(Part)]; } value;
    for (unsigned i = 0; i < sizeof(T) / sizeof(Part); i++) {
        value.parts[i] = __hip_atomic_load((const Part*)address + i, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    }
    return bits_as<T>(value);
}

template <class T, class Change> __CUDA_DEVICE T update(T* address, Change change) {
    using Bits = typename Word<sizeof(T)>::Type;
    Bits old = __hip_atomic_load((Bits*)address, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    while (!__hip_atomic_compare_exchange_weak((Bits*)address, &old, bits_as<Bits>(change(bits_as<T>(old))),
                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)) {
    }
    return bits_as<T>(old);
}
}

template <class T> __CUDA_DEVICE T __ldg(const T* address) { return *address; }
template <class T> __CUDA_DEVICE T __ldca(const T* address) { return *address; }
template <class T> __CUDA_DEVICE T __ldcs(const T* address) { return *address; }
template <class T> __CUDA_DEVICE T __ldlu(const T* address) { return *address; }
template <class T> __CUDA_DEVICE T __ldcg(const T* address) { return __cuda::load_coherent(address); }
template <class T> __CUDA_DEVICE T __ldcv(const T* address) { return __cuda::load_coherent(address); }
template <class T> __CUDA_DEVICE void __stwb(T* address, __cuda::Given<T> value) { *address = value; }
template <class T> __CUDA_DEVICE void __stcg(T* address, __cuda::Given<T> value) { *address = value; }
template <class T> __CUDA_DEVICE void __stcs(T* address, __cuda::Given<T> value) { *address = value; }
template <class T> __CUDA_DEVICE void __stwt(T* address, __cuda::Given<T> value) { *address = value; }

__CUDA_DEVICE unsigned __isShared(const void* address) { return __builtin_amdgcn_is_shared(address); }
__CUDA_DEVICE unsigned __isLocal(const void* address) { return __builtin_amdgcn_is_private(address); }
__CUDA_DEVICE unsigned __isGlobal(const void* address) { return !__isShared(address) && !__isLocal(address); }

// Templates give way where HIP has the function.
template <class = void>
__CUDA_DEVICE unsigned short atomicCAS(unsigned short* address, unsigned short expected, unsigned short value) {
    __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                         __HIP_MEMORY_SCOPE_AGENT);
    return expected;
}
template <class = void> __CUDA_DEVICE long long atomicMin(long long* address, long long value) {
    return __hip_atomic_fetch_min(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
template <class = void> __CUDA_DEVICE long long atomicMax(long long* address, long long value) {
    return __hip_atomic_fetch_max(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// What is atomic for the GPU is so for a block.
#define __CUDA_FOR_BLOCK(name)                                                                     \
    template <class T, class... Rest> __CUDA_DEVICE T name##_block(T* address, Rest... rest) {     \
        return name(address, T(rest)...);                                                          \
    }
__CUDA_FOR_BLOCK(atomicAdd)
__CUDA_FOR_BLOCK(atomicSub)
__CUDA_FOR_BLOCK(atomicExch)
__CUDA_FOR_BLOCK(atomicMin)
__CUDA_FOR_BLOCK(atomicMax)
__CUDA_FOR_BLOCK(atomicInc)
__CUDA_FOR_BLOCK(atomicDec)
__CUDA_FOR_BLOCK(atomicCAS)
__CUDA_FOR_BLOCK(atomicAnd)
__CUDA_FOR_BLOCK(atomicOr)
__CUDA_FOR_BLOCK(atomicXor)
