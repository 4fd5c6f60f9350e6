//! cuBLAS's functions on raw handles, with a `Result` for a status. Matrices are stored by columns.
//!
//! # Safety
//!
//! Each `unsafe` function asks what the cuBLAS function of its name does.

#![allow(clippy::missing_safety_doc, clippy::too_many_arguments)]

use std::ffi::{c_int, c_longlong, c_void};
use std::sync::atomic::Ordering::Relaxed;

use half::f16;
use hip::SliceMut;
use rocblas::{View, ViewMut};

use super::handle::Handle;
use super::product::Product;
use super::sys::cublasComputeType_t::*;
use super::sys::cudaDataType_t::*;
use super::sys::*;
use super::{GemmConfig, StridedBatchedConfig};
use crate::driver::inner::Queue;
use crate::matrix::{Layout, size};
use crate::status::Told;

crate::matrix::cublas_error!(
    /// A failure of rocBLAS.
    rocblas::Error
);

/// A handle on the current device's null stream.
pub fn create_handle() -> Result<cublasHandle_t, CublasError> {
    let handle = Handle::new(Queue::null(Queue::current_device().told()?).told()?)?;
    Ok(Box::into_raw(Box::new(handle)).cast())
}

/// Frees a handle from [`create_handle`].
pub unsafe fn destroy_handle(handle: cublasHandle_t) -> Result<(), CublasError> {
    // SAFETY: the caller's promise.
    unsafe { crate::status::destroy(handle.cast::<Handle>()) }
        .map_err(crate::matrix::invalid)
        .told()
}

/// Sets the stream of its later work.
pub unsafe fn set_stream(handle: cublasHandle_t, stream: cudaStream_t) -> Result<(), CublasError> {
    // SAFETY: the caller's promise.
    unsafe {
        let handle = Handle::of(handle);
        handle.bind(Queue::of_device(stream, || Ok(handle.device())).told()?)
    }
}

/// `C = alpha * op(A) * op(B) + beta * C`, for each member of a batch.
pub unsafe fn gemm_strided_batched_ex(
    handle: cublasHandle_t,
    transa: cublasOperation_t,
    transb: cublasOperation_t,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: *const c_void,
    a: *const c_void,
    a_type: cudaDataType,
    lda: c_int,
    stride_a: c_longlong,
    b: *const c_void,
    b_type: cudaDataType,
    ldb: c_int,
    stride_b: c_longlong,
    beta: *const c_void,
    c: *mut c_void,
    c_type: cudaDataType,
    ldc: c_int,
    stride_c: c_longlong,
    batch_count: c_int,
    compute_type: cublasComputeType_t,
    _algo: cublasGemmAlgo_t,
) -> Result<(), CublasError> {
    let gemm = GemmConfig {
        transa,
        transb,
        m,
        n,
        k,
        alpha,
        lda,
        ldb,
        beta,
        ldc,
    };
    // SAFETY: the caller's promise.
    unsafe {
        let product = Product {
            handle: Handle::of(handle),
            config: StridedBatchedConfig {
                gemm,
                batch_size: batch_count,
                stride_a,
                stride_b,
                stride_c,
            },
            operands: [a, b, c],
            types: [a_type, b_type, c_type],
            compute: compute_type,
        };
        product.run()
    }
}

/// `C = alpha * op(A) * op(B) + beta * C`.
pub unsafe fn gemm_ex(
    handle: cublasHandle_t,
    transa: cublasOperation_t,
    transb: cublasOperation_t,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: *const c_void,
    a: *const c_void,
    a_type: cudaDataType,
    lda: c_int,
    b: *const c_void,
    b_type: cudaDataType,
    ldb: c_int,
    beta: *const c_void,
    c: *mut c_void,
    c_type: cudaDataType,
    ldc: c_int,
    compute_type: cublasComputeType_t,
    algo: cublasGemmAlgo_t,
) -> Result<(), CublasError> {
    // SAFETY: the caller's promise.
    unsafe {
        gemm_strided_batched_ex(
            handle,
            transa,
            transb,
            m,
            n,
            k,
            alpha,
            a,
            a_type,
            lda,
            0,
            b,
            b_type,
            ldb,
            0,
            beta,
            c,
            c_type,
            ldc,
            0,
            1,
            compute_type,
            algo,
        )
    }
}

macro_rules! products {
    ($($single:ident $batched:ident: $type:ty, $data:ident, $compute:ident;)*) => {$(
        /// [`gemm_ex`] for one type.
        pub unsafe fn $single(
            handle: cublasHandle_t, transa: cublasOperation_t, transb: cublasOperation_t,
            m: c_int, n: c_int, k: c_int,
            alpha: *const $type, a: *const $type, lda: c_int, b: *const $type, ldb: c_int,
            beta: *const $type, c: *mut $type, ldc: c_int,
        ) -> Result<(), CublasError> {
            // SAFETY: the caller's promise.
            unsafe {
                $batched(handle, transa, transb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1)
            }
        }

        /// [`gemm_strided_batched_ex`] for one type.
        pub unsafe fn $batched(
            handle: cublasHandle_t, transa: cublasOperation_t, transb: cublasOperation_t,
            m: c_int, n: c_int, k: c_int, alpha: *const $type,
            a: *const $type, lda: c_int, stride_a: c_longlong,
            b: *const $type, ldb: c_int, stride_b: c_longlong, beta: *const $type,
            c: *mut $type, ldc: c_int, stride_c: c_longlong, batch_size: c_int,
        ) -> Result<(), CublasError> {
            // SAFETY: the caller's promise.
            unsafe {
                gemm_strided_batched_ex(
                    handle, transa, transb, m, n, k, alpha.cast(),
                    a.cast(), $data, lda, stride_a, b.cast(), $data, ldb, stride_b, beta.cast(),
                    c.cast(), $data, ldc, stride_c,
                    batch_size, $compute, cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
                )
            }
        }
    )*};
}

products! {
    hgemm hgemm_strided_batched: f16, CUDA_R_16F, CUBLAS_COMPUTE_16F;
    sgemm sgemm_strided_batched: f32, CUDA_R_32F, CUBLAS_COMPUTE_32F;
    dgemm dgemm_strided_batched: f64, CUDA_R_64F, CUBLAS_COMPUTE_64F;
}

/// The elements that a vector spans.
pub(super) fn vector_layout(len: usize, increment: c_int) -> Layout {
    Layout::new([1, len], increment.unsigned_abs() as usize, false)
}

/// op(A), with the lengths of `y` and `x`.
pub(super) fn gemv_layout(
    trans: cublasOperation_t,
    m: c_int,
    n: c_int,
    lda: c_int,
) -> rocblas::Result<(Layout, [usize; 2])> {
    let (m, n, is_transposed) = (
        size("m", m)?,
        size("n", n)?,
        trans != cublasOperation_t::CUBLAS_OP_N,
    );
    let shape = if is_transposed { [n, m] } else { [m, n] };
    Ok((Layout::new(shape, size("lda", lda)?, is_transposed), shape))
}

unsafe fn spanned<T: hip::Pod>(
    queue: &Queue,
    start: *const T,
    len: usize,
    increment: c_int,
) -> SliceMut<'_, T> {
    // SAFETY: the caller's promise.
    unsafe {
        queue.at(
            start.expose_provenance() as u64,
            vector_layout(len, increment).extent(),
        )
    }
}

macro_rules! vector_routines {
    ($($gemv:ident $asum:ident: $type:ty;)*) => {$(
        /// `y = alpha * op(A) * x + beta * y`.
        pub unsafe fn $gemv(
            handle: cublasHandle_t, trans: cublasOperation_t, m: c_int, n: c_int,
            alpha: *const $type, a: *const $type, lda: c_int, x: *const $type, incx: c_int,
            beta: *const $type, y: *mut $type, incy: c_int,
        ) -> Result<(), CublasError> {
            let (layout, [rows, columns]) = gemv_layout(trans, m, n, lda).told()?;
            // SAFETY: the caller's promise.
            unsafe {
                let handle = Handle::of(handle);
                handle.with(|blas, queue| {
                    let (alpha, beta) = (handle.factor(queue, alpha), handle.factor(queue, beta));
                    let x = spanned(queue, x, columns, incx).into_slice().vector(columns, incx as isize)?;
                    let y = spanned(queue, y, rows, incy).vector_mut(rows, incy as isize)?;
                    blas.gemv(alpha, layout.read(queue, a)?, x, beta, y)
                })
            }
        }

        /// The sum of the magnitudes of `x`. As in BLAS, it is zero unless `n` and `incx` are positive.
        pub unsafe fn $asum(
            handle: cublasHandle_t, n: c_int, x: *const $type, incx: c_int, result: *mut $type,
        ) -> Result<(), CublasError> {
            let (len, incx) = (if incx > 0 { n.max(0) as usize } else { 0 }, incx.max(1));
            // SAFETY: the caller's promise.
            unsafe {
                let handle = Handle::of(handle);
                handle.with(|blas, queue| {
                    let x = spanned(queue, x, len, incx).into_slice().vector(len, incx as isize)?;
                    match handle.has_device_scalars.load(Relaxed) {
                        true => blas.asum_into(x, spanned(queue, result, 1, 1)),
                        false => blas.asum(x).map(|sum| result.write(sum)),
                    }
                })
            }
        }
    )*};
}

vector_routines! {
    sgemv sasum: f32;
    dgemv dasum: f64;
}
