// Warps of 32 threads. A wave of 64 is two of them, and neither sees the other's lanes.
#pragma once
#pragma clang system_header

static constexpr int warpSize = 32;

// A source may shuffle a variable that only the lanes which are read have set.
#if __has_attribute(maybe_undef)
#define __CUDA_MAYBE_UNSET __attribute__((maybe_undef))
#else
#define __CUDA_MAYBE_UNSET
#endif

namespace __cuda {
__CUDA_DEVICE unsigned lane() { return __lane_id_of_hip() & 31; }
// Where this thread's warp starts in its wave.
__CUDA_DEVICE unsigned first_lane() { return __lane_id_of_hip() & 32; }

template <class T> __CUDA_DEVICE T read_lane(__CUDA_MAYBE_UNSET T value, unsigned source) {
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
    for (int& word : words) word = __builtin_amdgcn_ds_bpermute((first_lane() | source) * 4, word);
    __builtin_memcpy(&value, words, sizeof(T));
    return value;
}
}

__CUDA_DEVICE unsigned __ballot(int predicate) { return __ballot_of_hip(predicate) >> __cuda::first_lane(); }
__CUDA_DEVICE unsigned __activemask() { return __ballot(true); }
__CUDA_DEVICE unsigned __ballot_sync(unsigned mask, int predicate) { return __ballot(predicate) & mask; }
__CUDA_DEVICE int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
__CUDA_DEVICE int __all_sync(unsigned mask, int predicate) { return !__any_sync(mask, !predicate); }
__CUDA_DEVICE int __uni_sync(unsigned mask, int predicate) {
    return __all_sync(mask, predicate) | !__any_sync(mask, predicate);
}
__CUDA_DEVICE int __any(int predicate) { return __any_sync(~0u, predicate); }
__CUDA_DEVICE int __all(int predicate) { return __all_sync(~0u, predicate); }

// A wave's lanes keep in step, so this only orders their accesses.
__CUDA_DEVICE void __syncwarp(unsigned = ~0u) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// `source` is an expression of `own`, this thread's lane, and of `first` and `last` of its section.
#define __CUDA_SHUFFLE(name, Operand, source)                                                      \
    template <class T> __CUDA_DEVICE T name(__CUDA_MAYBE_UNSET T value, Operand operand, int width = 32) { \
        int own = __cuda::lane(), first = own & -width, last = first + width - 1, by = operand & 31; \
        return __cuda::read_lane(value, source);                                                   \
    }                                                                                              \
    template <class T>                                                                             \
    __CUDA_DEVICE T name##_sync(unsigned, __CUDA_MAYBE_UNSET T value, Operand operand, int width = 32) { \
        return name(value, operand, width);                                                        \
    }
__CUDA_SHUFFLE(__shfl, int, first | by & width - 1)
__CUDA_SHUFFLE(__shfl_up, unsigned, own - by < first ? own : own - by)
__CUDA_SHUFFLE(__shfl_down, unsigned, own + by > last ? own : own + by)
__CUDA_SHUFFLE(__shfl_xor, int, (own ^ by) > last ? own : own ^ by)

namespace __cuda {
// Calls `visit` with the value and the number of each lane in `mask`. All lanes take the same
// steps, since a lane that has left a loop could not be read.
template <class T, class Visit> __CUDA_DEVICE void each_in(unsigned mask, T value, Visit visit) {
    mask &= __activemask();
    for (unsigned source = 0; source < 32; source++) {
        T other = read_lane(value, source);
        if (mask >> source & 1) visit(other, source);
    }
}

template <class T, class Combine> __CUDA_DEVICE T reduce(unsigned mask, T value, Combine combine) {
    if (__all_of_hip((mask & __activemask()) == ~0u)) {
#pragma unroll
        for (int step = 1; step < 32; step *= 2) value = combine(value, __shfl_xor(value, step));
        return value;
    }
    T total = value;
    bool is_first = true;
    each_in(mask, value, [&](T other, unsigned) {
        total = is_first ? other : combine(total, other);
        is_first = false;
    });
    return total;
}
}

template <class T> __CUDA_DEVICE unsigned __match_any_sync(unsigned mask, T value) {
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    unsigned equal = 0;
    __cuda::each_in(mask, bits, [&](unsigned long long other, unsigned lane) { equal |= unsigned(other == bits) << lane; });
    return equal;
}
template <class T> __CUDA_DEVICE unsigned __match_all_sync(unsigned mask, T value, int* are_equal) {
    *are_equal = __match_any_sync(mask, value) == (mask & __activemask());
    return *are_equal ? mask : 0;
}

#define __CUDA_REDUCE(name, T, combined)                                                           \
    __CUDA_DEVICE T __reduce_##name##_sync(unsigned mask, T value) {                               \
        return __cuda::reduce(mask, value, [](T a, T b) -> T { return combined; });                \
    }
__CUDA_REDUCE(add, int, unsigned(a) + unsigned(b))
__CUDA_REDUCE(min, int, a < b ? a : b)
__CUDA_REDUCE(max, int, a > b ? a : b)
__CUDA_REDUCE(add, unsigned, a + b)
__CUDA_REDUCE(min, unsigned, a < b ? a : b)
__CUDA_REDUCE(max, unsigned, a > b ? a : b)
__CUDA_REDUCE(and, unsigned, a & b)
__CUDA_REDUCE(or, unsigned, a | b)
__CUDA_REDUCE(xor, unsigned, a ^ b)
