//! cuBLASLt's functions on raw handles, with a `Result` for a status.
//!
//! The handle chooses the kernel and has the workspace, so preferences, algorithms and the caller's
//! workspace are not used.
//!
//! # Safety
//!
//! Each `unsafe` function asks what the cuBLASLt function of its name does.

#![allow(clippy::missing_safety_doc, clippy::too_many_arguments)]

use std::ffi::c_void;

use super::product::{Handle, Product, Steps, Stored};
use super::sys::cublasLtMatmulDescAttributes_t::*;
use super::sys::cublasLtMatrixLayoutAttribute_t::*;
use super::sys::*;
use crate::driver::inner::Queue;
use crate::matrix::{invalid, unsupported};
use crate::status::Told;

crate::matrix::cublas_error!(
    /// A failure of hipBLASLt.
    hipblaslt::Error,
    rocblas::Error
);

fn boxed<T, Opaque>(value: T) -> Result<*mut Opaque, CublasError> {
    Ok(Box::into_raw(Box::new(value)).cast())
}

unsafe fn value_at<T: Copy>(buf: *const c_void, buf_size: usize) -> Result<T, CublasError> {
    let wanted = size_of::<T>();
    if buf_size != wanted {
        return Err(invalid(format_args!(
            "the attribute has {wanted} bytes, not {buf_size}"
        )))
        .told();
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { buf.cast::<T>().read_unaligned() })
}

macro_rules! destructors {
    ($($name:ident($handle:ty): $type:ty;)*) => {$(
        /// Frees it.
        pub unsafe fn $name(handle: $handle) -> Result<(), CublasError> {
            // SAFETY: the caller's promise.
            unsafe { crate::status::destroy(handle.cast::<$type>()) }.map_err(invalid).told()
        }
    )*};
}

destructors! {
    destroy_handle(cublasLtHandle_t): Handle;
    destroy_matrix_layout(cublasLtMatrixLayout_t): Stored;
    destroy_matmul_desc(cublasLtMatmulDesc_t): Steps;
    destroy_matmul_pref(cublasLtMatmulPreference_t): ();
}

/// A handle. It opens hipBLASLt at its first product on each stream, which cannot be in a capture.
pub fn create_handle() -> Result<cublasLtHandle_t, CublasError> {
    boxed(Handle::default())
}

/// The description of a matrix that is stored by columns.
pub fn create_matrix_layout(
    matrix_type: cudaDataType,
    rows: u64,
    cols: u64,
    ld: i64,
) -> Result<cublasLtMatrixLayout_t, CublasError> {
    boxed(Stored {
        element: matrix_type,
        shape: [rows, cols],
        leading: ld,
        count: 1,
        distance: 0,
    })
}

/// Changes it.
pub unsafe fn set_matrix_layout_attribute(
    matrix_layout: cublasLtMatrixLayout_t,
    attr: cublasLtMatrixLayoutAttribute_t,
    buf: *const c_void,
    buf_size: usize,
) -> Result<(), CublasError> {
    // SAFETY: the caller's promise.
    unsafe {
        let stored = &mut *matrix_layout.cast::<Stored>();
        match attr {
            CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT => stored.count = value_at(buf, buf_size)?,
            CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET => {
                stored.distance = value_at(buf, buf_size)?
            }
        }
    }
    Ok(())
}

/// The description of a product. Its factors are `f32`, and it is summed in that.
pub fn create_matmul_desc(
    compute_type: cublasComputeType_t,
    scale_type: cudaDataType,
) -> Result<cublasLtMatmulDesc_t, CublasError> {
    match scale_type {
        cudaDataType::CUDA_R_32F => boxed(Steps::default()),
        _ => Err(unsupported(format_args!(
            "{compute_type:?} with factors of {scale_type:?}"
        )))
        .told(),
    }
}

/// Changes it.
pub unsafe fn set_matmul_desc_attribute(
    matmul_desc: cublasLtMatmulDesc_t,
    attr: cublasLtMatmulDescAttributes_t,
    buf: *const c_void,
    buf_size: usize,
) -> Result<(), CublasError> {
    // SAFETY: the caller's promise.
    unsafe {
        let steps = &mut *matmul_desc.cast::<Steps>();
        let is_set = || value_at::<i32>(buf, buf_size).map(|value| value != 0);
        match attr {
            CUBLASLT_MATMUL_DESC_TRANSA => steps.is_transposed[0] = is_set()?,
            CUBLASLT_MATMUL_DESC_TRANSB => steps.is_transposed[1] = is_set()?,
            CUBLASLT_MATMUL_DESC_TRANSC => steps.is_transposed[2] = is_set()?,
            CUBLASLT_MATMUL_DESC_EPILOGUE => steps.epilogue = Some(value_at(buf, buf_size)?),
            CUBLASLT_MATMUL_DESC_BIAS_POINTER => steps.bias = value_at(buf, buf_size)?,
            CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE => {
                steps.bias_distance = value_at(buf, buf_size)?
            }
            CUBLASLT_MATMUL_DESC_A_SCALE_POINTER => steps.scales[0] = value_at(buf, buf_size)?,
            CUBLASLT_MATMUL_DESC_B_SCALE_POINTER => steps.scales[1] = value_at(buf, buf_size)?,
            CUBLASLT_MATMUL_DESC_A_SCALE_MODE | CUBLASLT_MATMUL_DESC_B_SCALE_MODE => {
                if is_set()? {
                    return Err(unsupported("more than one scale for a matrix")).told();
                }
            }
        }
    }
    Ok(())
}

/// A list of preferences.
pub fn create_matmul_pref() -> Result<cublasLtMatmulPreference_t, CublasError> {
    boxed(())
}

/// Takes the size of the caller's workspace, none of which is needed.
pub unsafe fn set_matmul_pref_attribute(
    _matmul_pref: cublasLtMatmulPreference_t,
    _attr: cublasLtMatmulPreferenceAttributes_t,
    buf: *const c_void,
    buf_size: usize,
) -> Result<(), CublasError> {
    // SAFETY: the caller's promise.
    unsafe { value_at::<u64>(buf, buf_size) }.map(drop)
}

/// The one algorithm, which leaves the choice to [`matmul`]. That fails if there is no kernel.
pub unsafe fn get_matmul_algo_heuristic(
    _handle: cublasLtHandle_t,
    _matmul_desc: cublasLtMatmulDesc_t,
    _a_layout: cublasLtMatrixLayout_t,
    _b_layout: cublasLtMatrixLayout_t,
    _c_layout: cublasLtMatrixLayout_t,
    _d_layout: cublasLtMatrixLayout_t,
    _matmul_pref: cublasLtMatmulPreference_t,
) -> Result<cublasLtMatmulHeuristicResult_t, CublasError> {
    Ok(cublasLtMatmulHeuristicResult_t {
        algo: cublasLtMatmulAlgo_t::default(),
        workspaceSize: 0,
        state: cublasStatus_t::CUBLAS_STATUS_SUCCESS,
        wavesCount: 0.0,
        reserved: [0; 4],
    })
}

/// `D = activation(alpha * op(A) * op(B) + beta * C + bias)`.
pub unsafe fn matmul(
    handle: cublasLtHandle_t,
    matmul_desc: cublasLtMatmulDesc_t,
    alpha: *const c_void,
    beta: *const c_void,
    a: *const c_void,
    a_layout: cublasLtMatrixLayout_t,
    b: *const c_void,
    b_layout: cublasLtMatrixLayout_t,
    c: *const c_void,
    c_layout: cublasLtMatrixLayout_t,
    d: *mut c_void,
    d_layout: cublasLtMatrixLayout_t,
    _algo: *const cublasLtMatmulAlgo_t,
    _workspace: *mut c_void,
    _workspace_size: usize,
    stream: cudaStream_t,
) -> Result<(), CublasError> {
    let operands = [
        (a, a_layout),
        (b, b_layout),
        (c, c_layout),
        (d.cast_const(), d_layout),
    ];
    // SAFETY: the caller's promise.
    unsafe {
        let product = Product {
            handle: &*handle.cast(),
            queue: &*Queue::of(stream).told()?,
            steps: *matmul_desc.cast(),
            alpha: *alpha.cast(),
            beta: *beta.cast(),
            operands: operands.map(|(address, layout)| (address, *layout.cast())),
        };
        product.run()
    }
}
