// What `rocm-kernel` needs and Rust cannot say: ROCm's math, address spaces, and scopes of atomics.
// It is linked to a crate of kernels as bitcode, and so is inlined.

#define EXPORT extern "C" __device__ __attribute__((always_inline))
#define BY_AXIS(builtin) (axis == 0 ? builtin##x() : axis == 1 ? builtin##y() : builtin##z())

EXPORT unsigned rocm_kernel_thread_index(unsigned axis) { return BY_AXIS(__builtin_amdgcn_workitem_id_); }
EXPORT unsigned rocm_kernel_block_index(unsigned axis) { return BY_AXIS(__builtin_amdgcn_workgroup_id_); }

// The hidden arguments of code objects from version 5 on. `blockDim` would allow for a last block
// that is smaller, since rustc does not say that there is none.
struct Hidden {
    unsigned blocks[3];
    unsigned short threads[3];
};
#define HIDDEN ((const __attribute__((address_space(4))) Hidden*)__builtin_amdgcn_implicitarg_ptr())
EXPORT unsigned rocm_kernel_block_size(unsigned axis) { return HIDDEN->threads[axis]; }
EXPORT unsigned rocm_kernel_grid_size(unsigned axis) { return HIDDEN->blocks[axis]; }

EXPORT unsigned rocm_kernel_wave_size() { return __builtin_amdgcn_wavefrontsize(); }
EXPORT unsigned rocm_kernel_lane() { return __lane_id(); }
EXPORT void rocm_kernel_trap() { __builtin_trap(); }
EXPORT void rocm_kernel_release_to_block() { __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); }
EXPORT void rocm_kernel_acquire_from_block() { __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"); }

EXPORT char* rocm_kernel_shared_memory() {
    extern __shared__ __attribute__((aligned(64))) char memory[];
    return memory;
}

// `core` compares slices with it.
EXPORT int memcmp(const void* first, const void* second, size_t len) {
    auto a = (const unsigned char*)first, b = (const unsigned char*)second;
    for (size_t i = 0; i < len; i++) {
        if (a[i] != b[i]) return a[i] - b[i];
    }
    return 0;
}

#define RELAXED __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT
#define FETCH(name, type, T)                                                                       \
    EXPORT T rocm_kernel_fetch_##name##_##type(T* at, T value) { return __hip_atomic_fetch_##name(at, value, RELAXED); }
#define NUMBER(type, T)                                                                            \
    EXPORT T rocm_kernel_load_##type(T* at) { return __hip_atomic_load(at, RELAXED); }             \
    EXPORT T rocm_kernel_swap_##type(T* at, T value) { return __hip_atomic_exchange(at, value, RELAXED); } \
    EXPORT T rocm_kernel_compare_and_swap_##type(T* at, T expected, T value) {                     \
        __hip_atomic_compare_exchange_strong(at, &expected, value, __ATOMIC_RELAXED, RELAXED);     \
        return expected;                                                                           \
    }                                                                                              \
    FETCH(add, type, T) FETCH(min, type, T) FETCH(max, type, T)
#define INTEGER(type, T) NUMBER(type, T) FETCH(and, type, T) FETCH(or, type, T) FETCH(xor, type, T)
INTEGER(u32, unsigned)
INTEGER(i32, int)
INTEGER(u64, unsigned long long)
INTEGER(i64, long long)
NUMBER(f32, float)
NUMBER(f64, double)

#define ONE(name)                                                                                  \
    EXPORT float rocm_kernel_##name##f(float x) { return name##f(x); }                             \
    EXPORT double rocm_kernel_##name(double x) { return name(x); }
#define TWO(name)                                                                                  \
    EXPORT float rocm_kernel_##name##f(float x, float y) { return name##f(x, y); }                 \
    EXPORT double rocm_kernel_##name(double x, double y) { return name(x, y); }
ONE(acos) ONE(acosh) ONE(asin) ONE(asinh) ONE(atan) ONE(atanh) ONE(cbrt) ONE(ceil) ONE(cos) ONE(cosh)
ONE(erf) ONE(erfc) ONE(exp) ONE(exp2) ONE(expm1) ONE(floor) ONE(log) ONE(log10) ONE(log1p) ONE(log2)
ONE(rint) ONE(round) ONE(sin) ONE(sinh) ONE(sqrt) ONE(tan) ONE(tanh) ONE(tgamma) ONE(trunc)
TWO(atan2) TWO(hypot) TWO(pow)
EXPORT float rocm_kernel_fmaf(float x, float y, float z) { return fmaf(x, y, z); }
EXPORT double rocm_kernel_fma(double x, double y, double z) { return fma(x, y, z); }
