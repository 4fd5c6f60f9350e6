#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_runtime.h>
#include <mma.h>

namespace cg = cooperative_groups;
static_assert(warpSize == 32);

// Each thread writes a row, in the order of `expected` in the test.
extern "C" __global__ void warps(unsigned* rows, int width) {
    const unsigned all = 0xffffffff, t = threadIdx.x, lane = t % warpSize, v = t * t + 1;
    unsigned* out = rows + t * width;
    *out++ = __shfl_sync(all, v, 37);
    *out++ = __shfl_sync(all, v, 3, 8);
    *out++ = __shfl_up_sync(all, v, 5);
    *out++ = __shfl_down_sync(all, v, 16);
    *out++ = __shfl_down_sync(all, v, 3, 8);
    *out++ = __shfl_xor_sync(all, v, 9, 8);
    *out++ = __shfl_xor_sync(all, v * 4294967296.5, 17) / 4294967296.5;
    *out++ = __ballot_sync(all, t % 3 == 0);
    *out++ = __any_sync(all, t == 40);
    *out++ = __all_sync(all, t != 40);
    *out++ = __match_any_sync(all, t % 5);
    int are_equal;
    *out++ = __match_all_sync(all, t / 40, &are_equal);
    *out++ = __reduce_add_sync(all, v);
    *out++ = __reduce_max_sync(lane < 7 ? 0x7f : ~0x7f, v);
    if (t % 3 == 0) out[0] = __activemask(), out[1] = __reduce_add_sync(__activemask(), v);
    out += 2;

    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    *out++ = cg::reduce(tile, v, cg::plus<unsigned>());
    *out++ = tile.ballot(t % 3 == 0) + 256 * tile.meta_group_rank();
    if (t % 3 == 0) *out = cg::exclusive_scan(cg::coalesced_threads(), v);
}

// Each warp multiplies its own A by B, which is stored by columns.
template <int M, int N> __global__ void multiply(const half* a, const half* b, float* c) {
    using namespace nvcuda;
    int warp = threadIdx.x / warpSize;
    wmma::fragment<wmma::matrix_a, M, N, 16, half, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, M, N, 16, half, wmma::col_major> right;
    wmma::fragment<wmma::accumulator, M, N, 16, float> sum;
    wmma::fill_fragment(sum, 1.0f);
    wmma::load_matrix_sync(left, a + warp * M * 16, 16);
    wmma::load_matrix_sync(right, b, 16);
    wmma::mma_sync(sum, left, right, sum);
    wmma::store_matrix_sync(c + warp * M * N, sum, N, wmma::mem_row_major);
}
