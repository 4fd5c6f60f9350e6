//! cuBLAS's types and its settings, under their C names.
//!
//! # Safety
//!
//! A handle is live, and a pointer can be written.

#![allow(
    missing_docs,
    non_camel_case_types,
    non_snake_case,
    clippy::missing_safety_doc
)]

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;

use super::handle::Handle;
pub use crate::driver::sys::{CUstream as cudaStream_t, CUstream_st};
pub use crate::matrix::{cublasComputeType_t, cublasOperation_t, cudaDataType, cudaDataType_t};

crate::matrix::cublas_status!();

c_handles!(cublasHandle_t: cublasContext);

c_enums! {
    cublasGemmAlgo_t {
        CUBLAS_GEMM_DFALT = -1,
        CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
    }
    cublasMath_t {
        CUBLAS_DEFAULT_MATH = 0,
        CUBLAS_TENSOR_OP_MATH = 1,
        CUBLAS_PEDANTIC_MATH = 2,
        CUBLAS_TF32_TENSOR_OP_MATH = 3,
        CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16,
    }
    cublasPointerMode_t {
        CUBLAS_POINTER_MODE_HOST = 0,
        CUBLAS_POINTER_MODE_DEVICE = 1,
    }
}

impl cublasGemmAlgo_t {
    pub const CUBLAS_GEMM_DEFAULT: Self = Self::CUBLAS_GEMM_DFALT;
    pub const CUBLAS_GEMM_DFALT_TENSOR_OP: Self = Self::CUBLAS_GEMM_DEFAULT_TENSOR_OP;
}

pub unsafe extern "C" fn cublasSetStream_v2(
    handle: cublasHandle_t,
    stream: cudaStream_t,
) -> cublasStatus_t {
    // SAFETY: the caller's promise.
    cublasStatus_t::of(unsafe { super::result::set_stream(handle, stream) })
}

pub unsafe extern "C" fn cublasSetPointerMode_v2(
    handle: cublasHandle_t,
    mode: cublasPointerMode_t,
) -> cublasStatus_t {
    let is_on_device = mode == cublasPointerMode_t::CUBLAS_POINTER_MODE_DEVICE;
    // SAFETY: the caller's promise.
    unsafe { Handle::of(handle) }
        .has_device_scalars
        .store(is_on_device, Relaxed);
    cublasStatus_t::CUBLAS_STATUS_SUCCESS
}

pub unsafe extern "C" fn cublasGetPointerMode_v2(
    handle: cublasHandle_t,
    mode: *mut cublasPointerMode_t,
) -> cublasStatus_t {
    // SAFETY: the caller's promise.
    unsafe {
        mode.write(match Handle::of(handle).has_device_scalars.load(Relaxed) {
            true => cublasPointerMode_t::CUBLAS_POINTER_MODE_DEVICE,
            false => cublasPointerMode_t::CUBLAS_POINTER_MODE_HOST,
        });
    }
    cublasStatus_t::CUBLAS_STATUS_SUCCESS
}

/// Each mode is met already: sums are in full precision.
pub unsafe extern "C" fn cublasSetMathMode(_: cublasHandle_t, _: cublasMath_t) -> cublasStatus_t {
    cublasStatus_t::CUBLAS_STATUS_SUCCESS
}

/// The memory is left unused, as the handle's own workspace can be captured too.
pub unsafe extern "C" fn cublasSetWorkspace_v2(
    _: cublasHandle_t,
    _: *mut c_void,
    _: usize,
) -> cublasStatus_t {
    cublasStatus_t::CUBLAS_STATUS_SUCCESS
}
