// The work of `ours.rs` in plain C, linked to ROCm. Each function does its work `times` times.

#include <hip/hip_runtime_api.h>
#include <rocblas/rocblas.h>
#include <rocfft/rocfft.h>

enum { ELEMENTS = 1 << 18, BYTES = ELEMENTS * sizeof(float), SIDE = 32, POINTS = 256 };

static hipStream_t stream;
static hipFunction_t kernel;
static rocblas_handle blas;
static rocfft_plan plan;
static rocfft_execution_info info;
static void *x, *y;

// On the same stream as ours, so that the same queue is behind both.
void set_up(const void *code, size_t len, hipStream_t shared) {
    hipModule_t module;
    size_t points = POINTS;
    stream = shared;
    CHECK(hipModuleLoadData(&module, code));
    CHECK(hipModuleGetFunction(&kernel, module, "scale"));
    CHECK(hipMalloc(&x, BYTES));
    CHECK(hipMalloc(&y, BYTES));
    CHECK(rocblas_create_handle(&blas));
    CHECK(rocblas_set_stream(blas, stream));
    CHECK(rocblas_set_atomics_mode(blas, rocblas_atomics_not_allowed));
    CHECK(rocfft_setup());
    CHECK(rocfft_plan_create(&plan, rocfft_placement_inplace, rocfft_transform_type_complex_forward,
                             rocfft_precision_single, 1, &points, 1, NULL));
    CHECK(rocfft_execution_info_create(&info));
    CHECK(rocfft_execution_info_set_stream(info, stream));
}

void settle(void) { CHECK(hipStreamSynchronize(stream)); }

void raw_call(size_t times) { REPEAT CHECK(hipPeekAtLastError()); }

static inline void launch_on(void *target) {
    float a = 2;
    unsigned n = 64;
    void *arguments[] = {&target, &x, &a, &n};
    CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, stream, arguments, NULL));
}

void launch(size_t times) { REPEAT launch_on(y); }

void gemm(size_t times) {
    float one = 1, zero = 0;
    REPEAT CHECK(rocblas_sgemm(blas, rocblas_operation_none, rocblas_operation_none, SIDE, SIDE, SIDE,
                               &one, x, SIDE, x, SIDE, &zero, y, SIDE));
}

void fft(size_t times) { REPEAT CHECK(rocfft_execute(plan, &y, NULL, info)); }

void copy(size_t times) { REPEAT CHECK(hipMemcpyDtoDAsync(y, x, 256 * sizeof(float), stream)); }

void allocate_free(size_t times) {
    REPEAT {
        void *buffer;
        CHECK(hipMalloc(&buffer, BYTES));
        CHECK(hipFree(buffer));
    }
}

void allocate_launch_free(size_t times) {
    REPEAT {
        void *buffer;
        CHECK(hipMalloc(&buffer, BYTES));
        launch_on(buffer);
        CHECK(hipFree(buffer));
    }
}
