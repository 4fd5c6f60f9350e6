// `bin/first-gemm.rs` in plain C.

#include <hip/hip_runtime_api.h>
#include <rocblas/rocblas.h>
#include <unistd.h>

int main(void) {
    enum { SIDE = 32, LEN = SIDE * SIDE };
    float host[LEN], one = 1, zero = 0, *a, *c;
    hipStream_t stream;
    rocblas_handle blas;
    for (int i = 0; i < LEN; i++) host[i] = 1;
    CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    CHECK(hipMalloc((void **)&a, sizeof host));
    CHECK(hipMalloc((void **)&c, sizeof host));
    CHECK(hipMemcpyHtoDAsync(a, host, sizeof host, stream));
    CHECK(rocblas_create_handle(&blas));
    CHECK(rocblas_set_stream(blas, stream));
    CHECK(rocblas_sgemm(blas, rocblas_operation_none, rocblas_operation_none, SIDE, SIDE, SIDE,
                        &one, a, SIDE, a, SIDE, &zero, c, SIDE));
    CHECK(hipMemcpyDtoHAsync(host, c, sizeof host, stream));
    CHECK(hipStreamSynchronize(stream));
    for (int i = 0; i < LEN; i++) CHECK(host[i] != SIDE);
    _exit(0);
}
