//! Routines on vectors.

use std::ffi::c_int;

use super::CudaBlas;
use crate::cublas::result::{self, CublasError, gemv_layout, vector_layout};
use crate::cublas::sys::cublasOperation_t;
use crate::driver::{DevicePtr, DevicePtrMut};
use crate::status::Told;

/// `y = alpha * op(A) * x + beta * y`, with A stored by columns.
#[derive(Clone, Copy, Debug)]
pub struct GemvConfig<T> {
    /// Whether A is transposed.
    pub trans: cublasOperation_t,
    /// The rows of A.
    pub m: c_int,
    /// The columns of A.
    pub n: c_int,
    /// The product's factor.
    pub alpha: T,
    /// The distance between the columns of A.
    pub lda: c_int,
    /// The distance between the elements of `x`.
    pub incx: c_int,
    /// The factor of `y`.
    pub beta: T,
    /// The distance between the elements of `y`.
    pub incy: c_int,
}

/// Products of a matrix and a vector of `T`.
pub trait Gemv<T> {
    /// Queues one.
    ///
    /// # Safety
    ///
    /// None is needed for this crate's slices, as the sizes are checked against them.
    unsafe fn gemv<A: DevicePtr<T>, X: DevicePtr<T>, Y: DevicePtrMut<T>>(
        &self,
        cfg: GemvConfig<T>,
        a: &A,
        x: &X,
        y: &mut Y,
    ) -> Result<(), CublasError>;
}

/// The elements that [`Asum`] adds.
#[derive(Clone, Copy, Debug)]
pub struct AsumConfig {
    /// How many there are.
    pub n: c_int,
    /// The distance between them.
    pub incx: c_int,
}

/// Sums of the magnitudes of `T`.
pub trait Asum<T> {
    /// Waits for one.
    ///
    /// # Safety
    ///
    /// None is needed for this crate's slices, as the sizes are checked against them.
    unsafe fn asum<X: DevicePtr<T>>(
        &self,
        cfg: AsumConfig,
        x: &X,
        result: &mut T,
    ) -> Result<(), CublasError>;
}

macro_rules! routines {
    ($($type:ty: $gemv:ident $asum:ident),*) => {$(
        impl Gemv<$type> for CudaBlas {
            unsafe fn gemv<A: DevicePtr<$type>, X: DevicePtr<$type>, Y: DevicePtrMut<$type>>(
                &self,
                cfg: GemvConfig<$type>,
                a: &A,
                x: &X,
                y: &mut Y,
            ) -> Result<(), CublasError> {
                let (layout, [rows, columns]) = gemv_layout(cfg.trans, cfg.m, cfg.n, cfg.lda).told()?;
                layout.ensure_within("A", a.len()).told()?;
                vector_layout(columns, cfg.incx).ensure_within("x", x.len()).told()?;
                vector_layout(rows, cfg.incy).ensure_within("y", y.len()).told()?;
                let (a, x) = (a.device_ptr(&self.stream), x.device_ptr(&self.stream));
                let y = y.device_ptr_mut(&self.stream);
                // SAFETY: the operands lie within their slices, which are ordered.
                unsafe {
                    result::$gemv(
                        self.ready()?, cfg.trans, cfg.m, cfg.n, &raw const cfg.alpha, a.0 as _, cfg.lda,
                        x.0 as _, cfg.incx, &raw const cfg.beta, y.0 as _, cfg.incy,
                    )
                }
            }
        }

        impl Asum<$type> for CudaBlas {
            unsafe fn asum<X: DevicePtr<$type>>(
                &self,
                cfg: AsumConfig,
                x: &X,
                result: &mut $type,
            ) -> Result<(), CublasError> {
                vector_layout(cfg.n.max(0) as usize, cfg.incx).ensure_within("x", x.len()).told()?;
                let x = x.device_ptr(&self.stream);
                // SAFETY: the vector lies within its slice, which is ordered.
                unsafe { result::$asum(self.ready()?, cfg.n, x.0 as _, cfg.incx, result) }
            }
        }
    )*};
}

routines!(f32: sgemv sasum, f64: dgemv dasum);
