// The work of `libraries.rs` in plain C, with all that can be made beforehand. hipBLASLt's header is C++.

#include <hip/hip_runtime_api.h>
#include <hipblaslt/hipblaslt.h>
#include <miopen/miopen.h>
#include <rccl/rccl.h>
#include <rocsparse/rocsparse.h>

extern "C" {

enum { SIDE = 32, BYTES = 1 << 20, WORKSPACE = 76 << 20 };

static hipStream_t stream;
static float one = 1, zero = 0;
static float *x, *y;
static void *workspace;

static hipblasLtHandle_t lt;
static hipblasLtMatmulDesc_t product;
static hipblasLtMatrixLayout_t square;
static hipblasLtMatmulHeuristicResult_t best;

static void set_up_product(void) {
    hipblasLtMatmulPreference_t preference;
    uint64_t room = WORKSPACE;
    int found;
    CHECK(hipblasLtCreate(&lt));
    CHECK(hipblasLtMatmulDescCreate(&product, HIPBLAS_COMPUTE_32F, HIP_R_32F));
    CHECK(hipblasLtMatrixLayoutCreate(&square, HIP_R_32F, SIDE, SIDE, SIDE));
    CHECK(hipblasLtMatmulPreferenceCreate(&preference));
    CHECK(hipblasLtMatmulPreferenceSetAttribute(preference, HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &room, sizeof room));
    CHECK(hipblasLtMatmulAlgoGetHeuristic(lt, product, square, square, square, square, preference, 1, &best, &found));
    CHECK(found != 1);
}

void matmul(size_t times) {
    REPEAT CHECK(hipblasLtMatmul(lt, product, &one, x, square, x, square, &zero, y, square, y, square,
                                 &best.algo, workspace, WORKSPACE, stream));
}

static miopenHandle_t dnn;
static miopenTensorDescriptor_t image, filter, map;
static miopenConvolutionDescriptor_t layer;
static miopenConvSolution_t solution;

static miopenTensorDescriptor_t tensor(int n, int c, int side) {
    miopenTensorDescriptor_t made;
    CHECK(miopenCreateTensorDescriptor(&made));
    CHECK(miopenSet4dTensorDescriptor(made, miopenFloat, n, c, side, side));
    return made;
}

static void set_up_convolution(void) {
    size_t found;
    CHECK(miopenCreateWithStream(&dnn, stream));
    image = tensor(1, 4, 8), filter = tensor(4, 4, 3), map = tensor(1, 4, 6);
    CHECK(miopenCreateConvolutionDescriptor(&layer));
    CHECK(miopenInitConvolutionDescriptor(layer, miopenConvolution, 0, 0, 1, 1, 1, 1));
    CHECK(miopenConvolutionForwardGetSolution(dnn, filter, image, layer, map, 1, &found, &solution));
    CHECK(found != 1);
}

// Both sides run the algorithm that ours has chosen.
void choose_convolution(size_t id) { solution.solution_id = id; }

void convolve(size_t times) {
    REPEAT CHECK(miopenConvolutionForwardImmediate(dnn, filter, x, image, x, layer, map, y, workspace, WORKSPACE,
                                                   solution.solution_id));
}

static rocsparse_handle sparse;
static rocsparse_mat_descr general;
static rocsparse_mat_info analysis;
static int *counting;

// The matrix is a diagonal, so its offsets and its columns are the same numbers.
static void set_up_sparse(void) {
    int host[2 * SIDE];
    for (int i = 0; i < 2 * SIDE; i++) host[i] = i;
    CHECK(hipMalloc((void **)&counting, sizeof host));
    CHECK(hipMemcpyHtoD(counting, host, sizeof host));
    CHECK(rocsparse_create_handle(&sparse));
    CHECK(rocsparse_set_stream(sparse, stream));
    CHECK(rocsparse_create_mat_descr(&general));
    CHECK(rocsparse_create_mat_info(&analysis));
    CHECK(rocsparse_scsrmv_analysis(sparse, rocsparse_operation_none, SIDE, SIDE, SIDE, general, x, counting, counting, analysis));
}

static inline void csrmv(rocsparse_mat_info info) {
    CHECK(rocsparse_scsrmv(sparse, rocsparse_operation_none, SIDE, SIDE, SIDE, &one, general, x, counting, counting,
                           info, x, &zero, y));
}

void spmv(size_t times) { REPEAT csrmv(NULL); }

void planned_spmv(size_t times) { REPEAT csrmv(analysis); }

static ncclComm_t ranks[2];
static hipStream_t streams[2];
static void *shares[2];

void connect_ranks(size_t channels) {
    ncclUniqueId id;
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.minCTAs = 1, config.maxCTAs = channels;
    CHECK(ncclGetUniqueId(&id));
    CHECK(ncclGroupStart());
    for (int rank = 1; rank >= 0; rank--) {
        CHECK(hipSetDevice(rank));
        CHECK(hipStreamCreateWithFlags(&streams[rank], hipStreamNonBlocking));
        CHECK(hipMalloc(&shares[rank], BYTES));
        CHECK(ncclCommInitRankConfig(&ranks[rank], 2, id, rank, &config));
    }
    CHECK(ncclGroupEnd());
}

void all_reduce(size_t times) {
    REPEAT {
        CHECK(ncclGroupStart());
        for (int rank = 0; rank < 2; rank++)
            CHECK(ncclAllReduce(shares[rank], shares[rank], 256, ncclFloat, ncclSum, ranks[rank], streams[rank]));
        CHECK(ncclGroupEnd());
    }
}

void set_up_libraries(size_t unused) {
    CHECK(hipMalloc((void **)&x, BYTES));
    CHECK(hipMalloc((void **)&y, BYTES));
    CHECK(hipMalloc(&workspace, WORKSPACE));
    set_up_product();
    set_up_convolution();
    set_up_sparse();
}

void set_up(const void *code, size_t len, hipStream_t shared) { stream = shared; }

void settle(void) {
    CHECK(hipStreamSynchronize(stream));
    for (int rank = 0; rank < 2 && ranks[rank]; rank++) CHECK(hipStreamSynchronize(streams[rank]));
}

}
