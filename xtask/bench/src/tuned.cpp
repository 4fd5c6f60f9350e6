// What a well-tuned C program calls, with PyTorch's settings. Only hipBLASLt's header needs C++.
// Matrices are column-major.

#include <stdio.h>
#include <stdlib.h>

#include <hip/hip_runtime_api.h>
#include <hipblaslt/hipblaslt.h>
#include <rocblas/rocblas.h>
#include <rocfft/rocfft.h>
#include <rocsolver/rocsolver.h>

#define CHECK(call) if ((call) != 0) fail(#call)

static hipStream_t stream;
static rocblas_handle blas;
static hipblasLtHandle_t lt;
static void* workspace;
static const size_t WORKSPACE_BYTES = 76 << 20;

[[noreturn]] static void fail(const char* call) {
    fprintf(stderr, "tuned.cpp: %s failed\n", call);
    exit(1);
}

static rocblas_datatype in_rocblas(hipDataType type) {
    return type == HIP_R_16F ? rocblas_datatype_f16_r : type == HIP_R_16BF ? rocblas_datatype_bf16_r : rocblas_datatype_f32_r;
}

extern "C" {

// rocBLAS manages its own workspace, so no routine lacks any.
void set_up(hipStream_t shared) {
    stream = shared;
    CHECK(rocblas_create_handle(&blas));
    CHECK(rocblas_set_stream(blas, stream));
    CHECK(rocblas_set_atomics_mode(blas, rocblas_atomics_allowed));
    CHECK(rocfft_setup());
}

// A linear layer: y = transpose(w) * x, for `tokens` columns of x.
void layer_by_rocblas(hipDataType type, int tokens, int outputs, int inputs, void* w, void* x, void* y) {
    float one = 1, zero = 0;
    rocblas_datatype t = in_rocblas(type);
    CHECK(rocblas_gemm_ex(blas, rocblas_operation_transpose, rocblas_operation_none, outputs, tokens, inputs, &one,
                          w, t, inputs, x, t, inputs, &zero, y, t, outputs, y, t, outputs,
                          rocblas_datatype_f32_r, rocblas_gemm_algo_standard, 0, 0));
}

// It queues nothing if hipBLASLt has no kernel.
void layer_by_hipblaslt(hipDataType type, int tokens, int outputs, int inputs, void* w, void* x, void* y) {
    if (!lt) {
        CHECK(hipblasLtCreate(&lt));
        CHECK(hipMalloc(&workspace, WORKSPACE_BYTES));
    }
    float one = 1, zero = 0;
    hipblasOperation_t transposed = HIPBLAS_OP_T;
    hipblasLtMatmulDesc_t product;
    hipblasLtMatmulPreference_t preference;
    hipblasLtMatrixLayout_t of_w, of_x, of_y;
    hipblasLtMatmulHeuristicResult_t best;
    int found = 0;
    CHECK(hipblasLtMatmulDescCreate(&product, HIPBLAS_COMPUTE_32F, HIP_R_32F));
    CHECK(hipblasLtMatmulDescSetAttribute(product, HIPBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed));
    CHECK(hipblasLtMatmulPreferenceCreate(&preference));
    CHECK(hipblasLtMatmulPreferenceSetAttribute(preference, HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &WORKSPACE_BYTES, 8));
    CHECK(hipblasLtMatrixLayoutCreate(&of_w, type, inputs, outputs, inputs));
    CHECK(hipblasLtMatrixLayoutCreate(&of_x, type, inputs, tokens, inputs));
    CHECK(hipblasLtMatrixLayoutCreate(&of_y, type, outputs, tokens, outputs));
    hipblasLtMatmulAlgoGetHeuristic(lt, product, of_w, of_x, of_y, of_y, preference, 1, &best, &found);
    if (found)
        CHECK(hipblasLtMatmul(lt, product, &one, w, of_w, x, of_x, &zero, y, of_y, y, of_y, &best.algo,
                              workspace, WORKSPACE_BYTES, stream));
    for (hipblasLtMatrixLayout_t layout : {of_w, of_x, of_y}) CHECK(hipblasLtMatrixLayoutDestroy(layout));
    CHECK(hipblasLtMatmulPreferenceDestroy(preference));
    CHECK(hipblasLtMatmulDescDestroy(product));
}

void solve(int rows, int columns, double* lower, double* sides) {
    double one = 1;
    CHECK(rocblas_dtrsm(blas, rocblas_side_left, rocblas_fill_lower, rocblas_operation_none, rocblas_diagonal_non_unit,
                        rows, columns, &one, lower, rows, sides, rows));
}

// `integers` has room for the pivots and one more.
void factor(int rows, double* a, int* integers) {
    CHECK(rocsolver_dgetrf(blas, rows, rows, a, rows, integers, integers + rows));
}

// Forward and out of place, in single precision. The lengths start with that of the fastest dimension.
void transform(bool is_real, size_t rank, const size_t* lengths, size_t batch, void* input, void* output) {
    rocfft_plan plan;
    rocfft_execution_info info;
    CHECK(rocfft_plan_create(&plan, rocfft_placement_notinplace,
                             is_real ? rocfft_transform_type_real_forward : rocfft_transform_type_complex_forward,
                             rocfft_precision_single, rank, lengths, batch, NULL));
    CHECK(rocfft_execution_info_create(&info));
    CHECK(rocfft_execution_info_set_stream(info, stream));
    CHECK(rocfft_execute(plan, &input, &output, info));
    CHECK(hipStreamSynchronize(stream));
    CHECK(rocfft_execution_info_destroy(info));
    CHECK(rocfft_plan_destroy(plan));
}
}
