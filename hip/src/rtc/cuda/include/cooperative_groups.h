// Groups of threads: the grid, a block, and parts of a warp of 32.
#pragma once
#pragma clang system_header

extern "C" __device__ __attribute__((convergent)) void __ockl_grid_sync();

namespace cooperative_groups {
struct thread_block {
    static __device__ void sync() { __syncthreads(); }
    static __device__ unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
    static __device__ unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static __device__ unsigned size() { return num_threads(); }
    static __device__ dim3 group_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
    static __device__ dim3 thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
    static __device__ dim3 dim_threads() { return {blockDim.x, blockDim.y, blockDim.z}; }
    static __device__ dim3 group_dim() { return dim_threads(); }
};

struct grid_group {
    using Count = unsigned long long;
    static __device__ void sync() { __ockl_grid_sync(); }
    static __device__ Count block_rank() { return (Count(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
    static __device__ Count num_blocks() { return Count(gridDim.x) * gridDim.y * gridDim.z; }
    static __device__ Count thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
    static __device__ Count num_threads() { return num_blocks() * thread_block::size(); }
    static __device__ Count size() { return num_threads(); }
    static __device__ dim3 block_index() { return thread_block::group_index(); }
    static __device__ dim3 dim_blocks() { return {gridDim.x, gridDim.y, gridDim.z}; }
    static __device__ dim3 group_dim() { return dim_blocks(); }
};

template <unsigned Size, class Parent = void> struct thread_block_tile {
    static_assert(Size <= 32 && (Size & (Size - 1)) == 0, "a tile has 1, 2, 4, 8, 16 or 32 threads");
    unsigned __rank, __count;

    template <class Other> __device__ operator thread_block_tile<Size, Other>() const { return {__rank, __count}; }
    static __device__ unsigned __first() { return __cuda::lane() & -Size; }
    static __device__ unsigned __mask() { return ~0u >> (32 - Size) << __first(); }

    static __device__ void sync() { __syncwarp(); }
    static __device__ unsigned thread_rank() { return __cuda::lane() % Size; }
    static constexpr unsigned num_threads() { return Size; }
    static constexpr unsigned size() { return Size; }
    __device__ unsigned meta_group_rank() const { return __rank; }
    __device__ unsigned meta_group_size() const { return __count; }

    template <class T> static __device__ T shfl(T value, int rank) { return __shfl(value, rank, Size); }
    template <class T> static __device__ T shfl_up(T value, unsigned by) { return __shfl_up(value, by, Size); }
    template <class T> static __device__ T shfl_down(T value, unsigned by) { return __shfl_down(value, by, Size); }
    template <class T> static __device__ T shfl_xor(T value, unsigned by) { return __shfl_xor(value, by, Size); }
    static __device__ int any(int predicate) { return __any_sync(__mask(), predicate); }
    static __device__ int all(int predicate) { return __all_sync(__mask(), predicate); }
    static __device__ unsigned ballot(int predicate) { return __ballot_sync(__mask(), predicate) >> __first(); }
    template <class T> static __device__ unsigned match_any(T value) { return __match_any_sync(__mask(), value) >> __first(); }
    template <class T> static __device__ unsigned match_all(T value, int& are_equal) {
        return __match_all_sync(__mask(), value, &are_equal) >> __first();
    }
};

struct coalesced_group {
    unsigned __lanes;

    __device__ unsigned __mask() const { return __lanes; }
    __device__ unsigned __lane_of(unsigned rank) const {
        unsigned rest = __lanes;
        while (rank--) rest &= rest - 1;
        return __builtin_ctz(rest);
    }

    __device__ void sync() const { __syncwarp(); }
    __device__ unsigned thread_rank() const { return __popc(__lanes & (1u << __cuda::lane()) - 1); }
    __device__ unsigned num_threads() const { return __popc(__lanes); }
    __device__ unsigned size() const { return num_threads(); }

    template <class T> __device__ T shfl(T value, unsigned rank) const { return __shfl(value, __lane_of(rank % size())); }
    template <class T> __device__ T shfl_up(T value, unsigned by) const {
        return shfl(value, thread_rank() - (by <= thread_rank() ? by : 0));
    }
    template <class T> __device__ T shfl_down(T value, unsigned by) const {
        return shfl(value, thread_rank() + (by < size() - thread_rank() ? by : 0));
    }
    __device__ int any(int predicate) const { return __any_sync(__lanes, predicate); }
    __device__ int all(int predicate) const { return __all_sync(__lanes, predicate); }
    __device__ unsigned ballot(int predicate) const { return __reduce_or_sync(__lanes, unsigned(predicate != 0) << thread_rank()); }
};

__CUDA_DEVICE thread_block this_thread_block() { return {}; }
__CUDA_DEVICE grid_group this_grid() { return {}; }
__CUDA_DEVICE coalesced_group coalesced_threads() { return {__activemask()}; }
__CUDA_DEVICE thread_block_tile<1> this_thread() { return {thread_block::thread_rank(), thread_block::size()}; }

template <unsigned Size, class Parent> __CUDA_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
    static_assert(!__is_same(Parent, coalesced_group), "tiles are cut from a block or from a tile");
    return {unsigned(parent.thread_rank() / Size), unsigned((parent.size() + Size - 1) / Size)};
}
template <class Group, class Label> __CUDA_DEVICE coalesced_group labeled_partition(const Group& group, Label label) {
    return {__match_any_sync(group.__mask(), label)};
}
template <class Group> __CUDA_DEVICE coalesced_group binary_partition(const Group& group, bool label) {
    return labeled_partition(group, label);
}
template <class Group> __CUDA_DEVICE void sync(const Group& group) { group.sync(); }

#define __CUDA_COMBINER(name, value)                                                               \
    template <class T> struct name {                                                               \
        __device__ T operator()(T a, T b) const { return value; }                                  \
    };
__CUDA_COMBINER(plus, a + b)
__CUDA_COMBINER(less, b < a ? b : a)
__CUDA_COMBINER(greater, a < b ? b : a)
__CUDA_COMBINER(bit_and, a & b)
__CUDA_COMBINER(bit_or, a | b)
__CUDA_COMBINER(bit_xor, a ^ b)

template <class Group, class T, class Combine = plus<T>>
__CUDA_DEVICE T inclusive_scan(const Group& group, T value, Combine combine = {}) {
    for (unsigned step = 1; step < group.size(); step *= 2) {
        T earlier = group.shfl_up(value, step);
        if (group.thread_rank() >= step) value = combine(earlier, value);
    }
    return value;
}
template <class Group, class T, class Combine = plus<T>>
__CUDA_DEVICE T exclusive_scan(const Group& group, T value, Combine combine = {}) {
    T earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() ? earlier : T{};
}
template <class Group, class T, class Combine> __CUDA_DEVICE T reduce(const Group& group, T value, Combine combine) {
    return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}
}
