//! cuBLASLt's types, under their C names.

#![allow(missing_docs, non_camel_case_types, non_snake_case)]

use std::ffi::{CStr, c_char, c_int};
use std::fs::File;
use std::sync::atomic::Ordering;

use super::log;
pub use crate::driver::sys::{CUstream as cudaStream_t, CUstream_st};
use crate::matrix::invalid;
pub use crate::matrix::{cublasComputeType_t, cublasOperation_t, cudaDataType, cudaDataType_t};
use crate::status::{Told, lock};

crate::matrix::cublas_status!();

c_handles!(
    cublasLtHandle_t: cublasLtContext,
    cublasLtMatmulDesc_t: cublasLtMatmulDescOpaque_t,
    cublasLtMatmulPreference_t: cublasLtMatmulPreferenceOpaque_t,
    cublasLtMatrixLayout_t: cublasLtMatrixLayoutOpaque_t,
);

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct cublasLtMatmulAlgo_t {
    pub data: [u64; 8],
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct cublasLtMatmulHeuristicResult_t {
    pub algo: cublasLtMatmulAlgo_t,
    pub workspaceSize: usize,
    pub state: cublasStatus_t,
    pub wavesCount: f32,
    pub reserved: [i32; 4],
}

c_enums! {
    cublasLtEpilogue_t {
        CUBLASLT_EPILOGUE_DEFAULT = 1,
        CUBLASLT_EPILOGUE_RELU = 2,
        CUBLASLT_EPILOGUE_BIAS = 4,
        CUBLASLT_EPILOGUE_RELU_BIAS = 6,
        CUBLASLT_EPILOGUE_GELU = 32,
        CUBLASLT_EPILOGUE_GELU_BIAS = 36,
    }
    cublasLtMatmulDescAttributes_t {
        CUBLASLT_MATMUL_DESC_TRANSA = 3,
        CUBLASLT_MATMUL_DESC_TRANSB = 4,
        CUBLASLT_MATMUL_DESC_TRANSC = 5,
        CUBLASLT_MATMUL_DESC_EPILOGUE = 7,
        CUBLASLT_MATMUL_DESC_BIAS_POINTER = 8,
        CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE = 10,
        CUBLASLT_MATMUL_DESC_A_SCALE_POINTER = 17,
        CUBLASLT_MATMUL_DESC_B_SCALE_POINTER = 18,
        CUBLASLT_MATMUL_DESC_A_SCALE_MODE = 31,
        CUBLASLT_MATMUL_DESC_B_SCALE_MODE = 32,
    }
    cublasLtMatmulPreferenceAttributes_t {
        CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES = 1,
    }
    cublasLtMatrixLayoutAttribute_t {
        CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT = 5,
        CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET = 6,
    }
}

/// # Safety
///
/// None is needed.
pub unsafe extern "C" fn cublasLtLoggerSetLevel(level: c_int) -> cublasStatus_t {
    log::LEVEL.store(level, Ordering::Relaxed);
    cublasStatus_t::CUBLAS_STATUS_SUCCESS
}

/// # Safety
///
/// `path` is a C string.
pub unsafe extern "C" fn cublasLtLoggerOpenFile(path: *const c_char) -> cublasStatus_t {
    // SAFETY: the caller's promise.
    let path = unsafe { CStr::from_ptr(path) }.to_string_lossy();
    let file = File::create(&*path)
        .map_err(|error| invalid(format_args!("{path}: {error}")))
        .told();
    cublasStatus_t::of(file.map(|file| *lock(&log::FILE) = Some(file)))
}
