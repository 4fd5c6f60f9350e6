//! Products of matrices.

use std::ffi::{c_int, c_longlong};

use half::{bf16, f16};

use super::CudaBlas;
use crate::cublas::product::{Product, layouts};
use crate::cublas::result::CublasError;
use crate::cublas::sys::cublasComputeType_t::{self, *};
use crate::cublas::sys::cublasOperation_t;
use crate::cublas::sys::cudaDataType_t::{self, *};
use crate::driver::{DevicePtr, DevicePtrMut};
use crate::status::Told;

/// `C = alpha * op(A) * op(B) + beta * C`, with all three stored by columns.
#[derive(Clone, Copy, Debug)]
pub struct GemmConfig<T> {
    /// Whether A is transposed.
    pub transa: cublasOperation_t,
    /// Whether B is transposed.
    pub transb: cublasOperation_t,
    /// The rows of C.
    pub m: c_int,
    /// The columns of C.
    pub n: c_int,
    /// The columns of op(A).
    pub k: c_int,
    /// The product's factor.
    pub alpha: T,
    /// The distance between the columns of A.
    pub lda: c_int,
    /// The distance between the columns of B.
    pub ldb: c_int,
    /// C's factor.
    pub beta: T,
    /// The distance between the columns of C.
    pub ldc: c_int,
}

/// A batch of products whose matrices lie at fixed distances.
#[derive(Clone, Copy, Debug)]
pub struct StridedBatchedConfig<T> {
    /// Each product.
    pub gemm: GemmConfig<T>,
    /// How many there are.
    pub batch_size: c_int,
    /// The distance between the As.
    pub stride_a: c_longlong,
    /// The distance between the Bs.
    pub stride_b: c_longlong,
    /// The distance between the Cs.
    pub stride_c: c_longlong,
}

impl<T> GemmConfig<T> {
    pub(super) fn alone(self) -> StridedBatchedConfig<T> {
        StridedBatchedConfig {
            gemm: self,
            batch_size: 1,
            stride_a: 0,
            stride_b: 0,
            stride_c: 0,
        }
    }
}

impl<T> StridedBatchedConfig<T> {
    fn with_factors<S>(&self, alpha: S, beta: S) -> StridedBatchedConfig<S> {
        let GemmConfig {
            transa,
            transb,
            m,
            n,
            k,
            lda,
            ldb,
            ldc,
            ..
        } = self.gemm;
        StridedBatchedConfig {
            gemm: GemmConfig {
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
            },
            batch_size: self.batch_size,
            stride_a: self.stride_a,
            stride_b: self.stride_b,
            stride_c: self.stride_c,
        }
    }
}

/// Products of matrices of `T`. Those of 16-bit floats are summed in `f32`.
pub trait Gemm<T> {
    /// Queues one product.
    ///
    /// # Safety
    ///
    /// None is needed for this crate's slices, as the sizes are checked against them.
    unsafe fn gemm<A: DevicePtr<T>, B: DevicePtr<T>, C: DevicePtrMut<T>>(
        &self,
        cfg: GemmConfig<T>,
        a: &A,
        b: &B,
        c: &mut C,
    ) -> Result<(), CublasError> {
        // SAFETY: the caller's promise.
        unsafe { self.gemm_strided_batched(cfg.alone(), a, b, c) }
    }

    /// Queues a batch.
    ///
    /// # Safety
    ///
    /// As for [`gemm`](Self::gemm).
    unsafe fn gemm_strided_batched<A: DevicePtr<T>, B: DevicePtr<T>, C: DevicePtrMut<T>>(
        &self,
        cfg: StridedBatchedConfig<T>,
        a: &A,
        b: &B,
        c: &mut C,
    ) -> Result<(), CublasError>;
}

impl CudaBlas {
    /// # Safety
    ///
    /// `types` are those of `T` and of `S`.
    pub(super) unsafe fn multiply<T, S>(
        &self,
        types: (cudaDataType_t, cublasComputeType_t),
        config: &StridedBatchedConfig<S>,
        a: &impl DevicePtr<T>,
        b: &impl DevicePtr<T>,
        c: &mut impl DevicePtrMut<T>,
    ) -> Result<(), CublasError> {
        let [of_a, of_b, of_c] = layouts(config).told()?;
        of_a.ensure_within("A", a.len()).told()?;
        of_b.ensure_within("B", b.len()).told()?;
        of_c.ensure_within("C", c.len()).told()?;
        let (a, b) = (a.device_ptr(&self.stream), b.device_ptr(&self.stream));
        let c = c.device_ptr_mut(&self.stream);
        self.ready()?;
        let (alpha, beta) = (&raw const config.gemm.alpha, &raw const config.gemm.beta);
        let product = Product {
            handle: self.inner(),
            config: config.with_factors(alpha.cast(), beta.cast()),
            operands: [a.0, b.0, c.0].map(|address| address as _),
            types: [types.0; 3],
            compute: types.1,
        };
        // SAFETY: the caller's promise. The matrices lie within their slices, which are ordered.
        unsafe { product.run() }
    }
}

macro_rules! gemm {
    ($($type:ty: $data:ident, $sum:ty: $compute:ident;)*) => {$(
        impl Gemm<$type> for CudaBlas {
            unsafe fn gemm_strided_batched<A: DevicePtr<$type>, B: DevicePtr<$type>, C: DevicePtrMut<$type>>(
                &self,
                cfg: StridedBatchedConfig<$type>,
                a: &A,
                b: &B,
                c: &mut C,
            ) -> Result<(), CublasError> {
                let config = cfg.with_factors(<$sum>::from(cfg.gemm.alpha), cfg.gemm.beta.into());
                // SAFETY: these are the types.
                unsafe { self.multiply(($data, $compute), &config, a, b, c) }
            }
        }
    )*};
}

gemm! {
    f16: CUDA_R_16F, f32: CUBLAS_COMPUTE_32F;
    bf16: CUDA_R_16BF, f32: CUBLAS_COMPUTE_32F;
    f32: CUDA_R_32F, f32: CUBLAS_COMPUTE_32F;
    f64: CUDA_R_64F, f64: CUBLAS_COMPUTE_64F;
}
