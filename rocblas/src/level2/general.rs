//! Products and updates with general matrices.

use crate::call::{Form, Routine};
use crate::cures;
use crate::level1::is_half;
use crate::level3::by_columns;
use crate::scalar::Letter;
use crate::{
    Banded, Blas, Error, Factor, Field, Float, GemmInput, Matrix, MatrixMut, Order, Result, Vector,
    VectorMut,
};

impl Blas {
    /// Queues `y = alpha * A * x + beta * y`. Where `beta` is zero, `y` is not read.
    #[doc(alias("rocblas_sgemv", "rocblas_dgemv", "rocblas_cgemv", "rocblas_zgemv"))]
    #[doc(alias(
        "rocblas_hshgemv_batched",
        "rocblas_hssgemv_batched",
        "rocblas_tstgemv_batched",
        "rocblas_tssgemv_batched"
    ))]
    pub fn gemv<'a, T: Float + GemmInput<O>, O: Float>(
        &self,
        alpha: impl Into<Factor<'a, T::Compute>>,
        a: Matrix<'a, T>,
        x: impl Into<Vector<'a, T>>,
        beta: impl Into<Factor<'a, T::Compute>>,
        y: impl Into<VectorMut<'a, O>>,
    ) -> Result<()> {
        let (alpha, x, beta, y) = (alpha.into(), x.into(), beta.into(), y.into());
        Error::ensure_shape("gemv", "A", a.shape(), [y.len(), x.len()])?;
        if a.is_empty() {
            return self.scale_by_empty_product::<T, O>(alpha, x, beta, y);
        }
        let ((a, operation), y) = (a.flagged("gemv")?, y.0);
        if is_half::<T>() && self.needs.gemv && a.order() == Order::RowMajor {
            // SAFETY: all of that has just been checked, and `y` is borrowed mutably.
            return unsafe { cures::gemv::multiply(self, [alpha, beta], a, x, y) };
        }
        let ([m, n], lda, incx, incy) = (
            a.order().arrange(a.shape()),
            a.leading(),
            x.increment(),
            y.increment(),
        );
        let routine = Routine::new(
            "gemv",
            [a.operand(), x.operand(), y.operand()],
            [alpha.raw(), beta.raw()],
        );
        // The partial sums of long rows are fewer than the elements.
        let most_bytes = [m, n, y.batch().count()]
            .into_iter()
            .fold(size_of::<T::Compute>(), usize::saturating_mul);
        // SAFETY: the shapes agree, and `T` and `O` are a pair that `GemmInput` allows.
        routine.growing_ahead(most_bytes).run(self, |call, [a, x, y], [alpha, beta]| unsafe {
            macro_rules! gemv {
                ($choose:ident!($($choice:tt)*)) => {
                    $choose!($($choice)* (operation, m, n, alpha, a.at, lda => a.stride, x.at, incx => x.stride, beta, y.at, incy => y.stride;))
                };
            }
            macro_rules! batched {
                ($name:ident) => {
                    match (call.form, call.is_wide) {
                        (Form::Scattered, false) => gemv!(entry!(scattered call $name _batched)),
                        (Form::Scattered, true) => gemv!(entry!(scattered call $name _batched_64)),
                        (_, false) => gemv!(entry!(strided call $name _strided_batched)),
                        (_, true) => gemv!(entry!(strided call $name _strided_batched_64)),
                    }
                };
            }
            match (T::LETTER, O::LETTER) {
                (Letter::H, Letter::H) => batched!(hshgemv),
                (Letter::H, _) => batched!(hssgemv),
                (Letter::T, Letter::T) => batched!(tstgemv),
                (Letter::T, _) => batched!(tssgemv),
                _ => gemv!(routine!(call, T, gemv,)),
            }
        })
    }

    /// As [`gemv`](Self::gemv), with a banded matrix.
    #[doc(alias("rocblas_sgbmv", "rocblas_dgbmv", "rocblas_cgbmv", "rocblas_zgbmv"))]
    pub fn gbmv<'a, T: Field>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: Banded<'a, T>,
        x: impl Into<Vector<'a, T>>,
        beta: impl Into<Factor<'a, T>>,
        y: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        let (alpha, x, beta, y) = (alpha.into(), x.into(), beta.into(), y.into());
        Error::ensure_shape("gbmv", "A", a.shape(), [y.len(), x.len()])?;
        if a.shape().contains(&0) {
            return self.scale_by_empty_product::<T, T>(alpha, x, beta, y);
        }
        let ([m, n], [below, above], y) = (a.stored_shape(), a.stored_bandwidths(), y.0);
        let (operation, lda, incx, incy) = (
            a.operation("gbmv")?,
            a.leading(),
            x.increment(),
            y.increment(),
        );
        let routine = Routine::new(
            "gbmv",
            [a.operand(), x.operand(), y.operand()],
            [alpha.raw(), beta.raw()],
        );
        // SAFETY: the shapes agree, and the band's storage has all of its diagonals.
        routine.run(self, |call, [a, x, y], [alpha, beta]| unsafe {
            routine!(call, T, gbmv, (operation, m, n, below, above, alpha, a.at, lda => a.stride, x.at, incx => x.stride, beta, y.at, incy => y.stride;))
        })
    }

    /// With an empty `x`, BLAS would leave `y` alone, where it should become `beta * y`. GEMM
    /// gets that right.
    fn scale_by_empty_product<T: Float + GemmInput<O>, O: Float>(
        &self,
        alpha: Factor<'_, T::Compute>,
        x: Vector<'_, T>,
        beta: Factor<'_, T::Compute>,
        y: VectorMut<'_, O>,
    ) -> Result<()> {
        if y.is_empty() {
            return Ok(());
        }
        let (a, b) = (Matrix::empty(x, [y.len(), 0])?, Matrix::empty(x, [0, 1])?);
        self.gemm(alpha, a, b, beta, MatrixMut::from_column(y)?)
    }

    /// Queues `A += alpha * x * transpose(y)`.
    #[doc(alias("rocblas_sger", "rocblas_dger", "rocblas_cgeru", "rocblas_zgeru"))]
    pub fn ger<'a, T: Field>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        x: impl Into<Vector<'a, T>>,
        y: impl Into<Vector<'a, T>>,
        a: MatrixMut<'a, T>,
    ) -> Result<()> {
        self.rank_one("ger", false, alpha.into(), [x.into(), y.into()], a)
    }

    /// Queues `A += alpha * x * adjoint(y)`. A complex `A` must be column-major.
    #[doc(alias("rocblas_cgerc", "rocblas_zgerc"))]
    pub fn gerc<'a, T: Field>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        x: impl Into<Vector<'a, T>>,
        y: impl Into<Vector<'a, T>>,
        a: MatrixMut<'a, T>,
    ) -> Result<()> {
        self.rank_one("gerc", T::IS_COMPLEX, alpha.into(), [x.into(), y.into()], a)
    }

    fn rank_one<T: Field>(
        &self,
        name: &'static str,
        conjugates: bool,
        alpha: Factor<'_, T>,
        [x, y]: [Vector<'_, T>; 2],
        a: MatrixMut<'_, T>,
    ) -> Result<()> {
        Error::ensure_shape(name, "A", a.shape(), [x.len(), y.len()])?;
        if a.0.is_empty() {
            return Ok(());
        }
        let (a, x, y) = by_columns(a.0, |a, is_transposed| match (is_transposed, conjugates) {
            (false, _) => Ok((a, x, y)),
            (true, false) => Ok((a, y, x)),
            (true, true) => Err(Error::unsupported(
                name,
                "a complex A must be column-major here",
            )),
        })?;
        let ([m, n], lda, incx, incy) = (a.shape(), a.leading(), x.increment(), y.increment());
        let routine = Routine::new(name, [x.operand(), y.operand(), a.operand()], [alpha.raw()]);
        // SAFETY: the shapes agree.
        routine.run(self, |call, [x, y, a], [alpha]| unsafe {
            match conjugates {
                false => routine!(call, T, [sger dger cgeru zgeru], (m, n, alpha, x.at, incx => x.stride, y.at, incy => y.stride, a.at, lda => a.stride;)),
                true => typed!(widths!(call), T { C => cgerc, _ => zgerc }, (m, n, alpha, x.at, incx => x.stride, y.at, incy => y.stride, a.at, lda => a.stride;)),
            }
        })
    }
}
