// `nvcuda::wmma` on the vector units, for warps of 32 on any GPU. A lane holds one row of A, one
// column of B, and a run of the accumulator in its row of A.
#pragma once
#pragma clang system_header

#include <cuda_bf16.h>

namespace nvcuda::wmma {
struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
namespace precision {
struct tf32;
}

template <class T> struct __stored { using Type = T; };
template <> struct __stored<precision::tf32> { using Type = float; };

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
    using element_type = T;
    using storage_element_type = typename __stored<T>::Type;
    static constexpr bool __is_sum = __is_same(Use, accumulator);
    static constexpr int num_elements = __is_sum ? M * N / 32 : K, num_storage_elements = num_elements;
    storage_element_type x[num_elements];

    // Where `x[i]` lies in a matrix whose rows or columns are `stride` apart.
    static __CUDA_DEVICE size_t __place(int i, size_t stride, bool is_by_rows) {
        unsigned lane = __cuda::lane();
        unsigned row = __is_same(Use, matrix_b) ? i : lane % M;
        unsigned column = __is_sum ? lane / M * num_elements + i : __is_same(Use, matrix_b) ? lane % N : i;
        return is_by_rows ? row * stride + column : column * stride + row;
    }
};

template <class Fragment>
__CUDA_DEVICE void fill_fragment(Fragment& part, const typename Fragment::storage_element_type& value) {
#pragma unroll
    for (auto& x : part.x) x = value;
}

template <class Use, int M, int N, int K, class T, class Layout>
__CUDA_DEVICE void load_matrix_sync(fragment<Use, M, N, K, T, Layout>& part, const typename __stored<T>::Type* matrix,
                                    unsigned stride, layout_t layout = layout_t(__is_same(Layout, col_major))) {
    __syncwarp();
#pragma unroll
    for (int i = 0; i < part.num_elements; i++) part.x[i] = matrix[part.__place(i, stride, layout == mem_row_major)];
    __syncwarp();
}

template <int M, int N, int K, class T>
__CUDA_DEVICE void store_matrix_sync(T* matrix, const fragment<accumulator, M, N, K, T>& part, unsigned stride, layout_t layout) {
    __syncwarp();
#pragma unroll
    for (int i = 0; i < part.num_elements; i++) matrix[part.__place(i, stride, layout == mem_row_major)] = part.x[i];
    __syncwarp();
}

template <class T> __CUDA_DEVICE auto __widened(T x) { return +x; }
__CUDA_DEVICE float __widened(__half x) { return x.__float(); }
__CUDA_DEVICE float __widened(__nv_bfloat16 x) { return x.__float(); }
template <class T, class Wide> __CUDA_DEVICE void __set(T& x, Wide value) { x = value; }
__CUDA_DEVICE void __set(__half& x, float value) { x = __float2half(value); }

template <int M, int N, int K, class D, class T, class C, class LayoutA, class LayoutB>
__CUDA_DEVICE void mma_sync(fragment<accumulator, M, N, K, D>& d, const fragment<matrix_a, M, N, K, T, LayoutA>& a,
                            const fragment<matrix_b, M, N, K, T, LayoutB>& b, const fragment<accumulator, M, N, K, C>& c) {
#pragma unroll
    for (int i = 0; i < d.num_elements; i++) {
        auto column = __shfl(b, __cuda::lane() / M * d.num_elements + i);
        auto sum = __widened(c.x[i]);
#pragma unroll
        for (int k = 0; k < K; k++) sum += __widened(a.x[k]) * __widened(column.x[k]);
        __set(d.x[i], sum);
    }
}

// Ten bits of fraction, with ties away from zero.
__CUDA_DEVICE float __float_to_tf32(float x) { return x != x ? x : __uint_as_float(__float_as_uint(x) + 0x1000 & ~0x1fffu); }
}
