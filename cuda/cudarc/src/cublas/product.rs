//! A batch of matrix products, from cuBLAS's arguments to rocBLAS's views.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;

use half::{bf16, f16};
use rocblas::{Factor, GemmInput, Scalar};

use super::StridedBatchedConfig;
use super::handle::Handle;
use super::result::CublasError;
use super::sys::cublasComputeType_t::{self, *};
use super::sys::cublasOperation_t::CUBLAS_OP_N;
use super::sys::cudaDataType_t::{self, *};
use crate::matrix::{Layout, size, unsupported};
use crate::status::Told;

/// A, B and C.
#[inline]
pub(super) fn layouts<S>(sizes: &StridedBatchedConfig<S>) -> rocblas::Result<[Layout; 3]> {
    let (gemm, count) = (&sizes.gemm, size("the batch's size", sizes.batch_size)?);
    let (m, n, k) = (size("m", gemm.m)?, size("n", gemm.n)?, size("k", gemm.k)?);
    let a = Layout::new([m, k], size("lda", gemm.lda)?, gemm.transa != CUBLAS_OP_N);
    let b = Layout::new([k, n], size("ldb", gemm.ldb)?, gemm.transb != CUBLAS_OP_N);
    let c = Layout::new([m, n], size("ldc", gemm.ldc)?, false);
    Ok([
        a.batched(count, size("the stride of A", sizes.stride_a)?),
        b.batched(count, size("the stride of B", sizes.stride_b)?),
        c.batched(count, size("the stride of C", sizes.stride_c)?),
    ])
}

pub(super) struct Product<'a> {
    pub(super) handle: &'a Handle,
    pub(super) config: StridedBatchedConfig<*const c_void>,
    pub(super) operands: [*const c_void; 3],
    pub(super) types: [cudaDataType_t; 3],
    pub(super) compute: cublasComputeType_t,
}

impl Product<'_> {
    /// # Safety
    ///
    /// As for `cublasGemmStridedBatchedEx`.
    pub(super) unsafe fn run(&self) -> Result<(), CublasError> {
        let sum = match self.compute {
            CUBLAS_COMPUTE_16F | CUBLAS_COMPUTE_16F_PEDANTIC => CUDA_R_16F,
            CUBLAS_COMPUTE_64F | CUBLAS_COMPUTE_64F_PEDANTIC => CUDA_R_64F,
            CUBLAS_COMPUTE_32I | CUBLAS_COMPUTE_32I_PEDANTIC => CUDA_R_32I,
            _ => CUDA_R_32F,
        };
        let [a, b, c] = self.types;
        // SAFETY: the caller's promise, and these are the types that it gave.
        unsafe {
            match ((a == b).then_some(a), c, sum) {
                (Some(CUDA_R_32F), CUDA_R_32F, CUDA_R_32F) => self.typed::<f32, f32>(None),
                (Some(CUDA_R_64F), CUDA_R_64F, CUDA_R_64F) => self.typed::<f64, f64>(None),
                (Some(CUDA_R_16F), CUDA_R_16F, CUDA_R_32F) => self.typed::<f16, f16>(None),
                (Some(CUDA_R_16F), CUDA_R_32F, CUDA_R_32F) => self.typed::<f16, f32>(None),
                (Some(CUDA_R_16BF), CUDA_R_16BF, CUDA_R_32F) => self.typed::<bf16, bf16>(None),
                (Some(CUDA_R_16BF), CUDA_R_32F, CUDA_R_32F) => self.typed::<bf16, f32>(None),
                (Some(CUDA_R_8I), CUDA_R_32I, CUDA_R_32I) => self.typed::<i8, i32>(None),
                (Some(CUDA_R_16F), CUDA_R_16F, CUDA_R_16F)
                    if !self.handle.has_device_scalars.load(Relaxed) =>
                {
                    let factors = [self.config.gemm.alpha, self.config.gemm.beta];
                    self.typed::<f16, f16>(Some(factors.map(|it| it.cast::<f16>().read().into())))
                }
                _ => Err(unsupported(format_args!(
                    "a product of {a:?} and {b:?} into {c:?} with {:?} in this pointer mode",
                    self.compute
                )))
                .told(),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`run`](Self::run), with these types. Without `values`, the factors are `T::Compute`.
    unsafe fn typed<T: GemmInput<O>, O: Scalar>(
        &self,
        values: Option<[T::Compute; 2]>,
    ) -> Result<(), CublasError> {
        let [a, b, c] = layouts(&self.config).told()?;
        if c.extent() == 0 {
            return Ok(());
        }
        let [at_a, at_b, at_c] = self.operands;
        // SAFETY: the caller's promise.
        self.handle.with(|blas, queue| unsafe {
            let factors = [self.config.gemm.alpha, self.config.gemm.beta];
            let [alpha, beta] = match values {
                Some(values) => values.map(Factor::from),
                None => factors.map(|factor| self.handle.factor(queue, factor.cast())),
            };
            let (a, b) = (
                a.read::<T>(queue, at_a.cast())?,
                b.read(queue, at_b.cast())?,
            );
            blas.gemm(
                alpha,
                a,
                b,
                beta,
                c.write::<O>(queue, at_c.cast_mut().cast())?,
            )
        })
    }
}
