//! Products, solves and inverses with a triangular matrix.

use hip::library::refuse_capture;
use rocblas_sys::{rocblas_diagonal, rocblas_fill, rocblas_operation, rocblas_side};

use super::{by_columns, turned};
use crate::call::{Form, Routine};
use crate::cures::singular;
use crate::{
    Blas, Error, Factor, Field, Matrix, MatrixMut, Order, Result, Side, Triangular, Vector,
};

/// The size of the diagonal blocks whose inverses `trsm_ex` takes.
const BLOCK: usize = 128;

/// A triangular matrix beside an output, in BLAS's terms.
#[derive(Clone, Copy)]
struct Beside<'a, T> {
    a: Matrix<'a, T>,
    flags: (
        rocblas_side,
        rocblas_fill,
        rocblas_operation,
        rocblas_diagonal,
    ),
}

impl<'a, T: Field> Beside<'a, T> {
    fn new(
        name: &'static str,
        side: Side,
        a: Triangular<Matrix<'a, T>>,
        is_transposed: bool,
    ) -> Result<Self> {
        let a = if is_transposed { a.t() } else { a };
        let (matrix, operation) = a.storage.flagged(name)?;
        Ok(Self {
            a: matrix,
            flags: (
                side.as_raw(is_transposed),
                a.triangle.fill(matrix.order()),
                operation,
                a.diagonal(),
            ),
        })
    }
}

impl Blas {
    /// Queues `C = alpha * A * B`, or with `B * A` for the right side. `B` has the order of `C`.
    #[doc(alias("rocblas_strmm", "rocblas_dtrmm", "rocblas_ctrmm", "rocblas_ztrmm"))]
    pub fn trmm<'a, T: Field>(
        &self,
        side: Side,
        alpha: impl Into<Factor<'a, T>>,
        a: Triangular<Matrix<'a, T>>,
        b: Matrix<'a, T>,
        c: MatrixMut<'a, T>,
    ) -> Result<()> {
        self.triangular_product(side, alpha.into(), a, Some(b), c)
    }

    /// As [`trmm`](Self::trmm), with the product in the place of `B`.
    pub fn trmm_in_place<'a, T: Field>(
        &self,
        side: Side,
        alpha: impl Into<Factor<'a, T>>,
        a: Triangular<Matrix<'a, T>>,
        b: MatrixMut<'a, T>,
    ) -> Result<()> {
        self.triangular_product(side, alpha.into(), a, None, b)
    }

    fn triangular_product<T: Field>(
        &self,
        side: Side,
        alpha: Factor<'_, T>,
        a: Triangular<Matrix<'_, T>>,
        b: Option<Matrix<'_, T>>,
        MatrixMut(c): MatrixMut<'_, T>,
    ) -> Result<()> {
        let shape = b.unwrap_or(c).shape();
        Error::ensure_shape("trmm", "A", a.storage.shape(), [side.size(shape); 2])?;
        Error::ensure_shape("trmm", "C", c.shape(), shape)?;
        if c.is_empty() {
            return Ok(());
        }
        let (
            Beside {
                a,
                flags: (side, fill, operation, diagonal),
            },
            b,
            c,
        ) = by_columns(c, |c, is_transposed| {
            let b = b
                .map_or(c, |b| turned(b, is_transposed))
                .plain("trmm", "B")?;
            Ok((Beside::new("trmm", side, a, is_transposed)?, b, c))
        })?;
        let ([m, n], lda, ldb, ldc) = (c.shape(), a.leading(), b.leading(), c.leading());
        let routine = Routine::level3(
            "trmm",
            [a.operand(), b.operand(), c.operand()],
            [alpha.raw()],
        );
        // SAFETY: the shapes agree, and where B is C it has C's very layout.
        routine.run(self, |call, [a, b, c], [alpha]| unsafe {
            routine!(call, T, trmm, (side, fill, operation, diagonal, m, n, alpha, a.at, lda => a.stride, b.at, ldb => b.stride, c.at, ldc => c.stride;))
        })
    }

    /// Queues `B = alpha * inverse(A) * B`, or with `B * inverse(A)` for the right side. A singular
    /// `A` gives infinities or NaNs.
    #[doc(alias("rocblas_strsm", "rocblas_dtrsm", "rocblas_ctrsm", "rocblas_ztrsm"))]
    pub fn trsm<'a, T: Field>(
        &self,
        side: Side,
        alpha: impl Into<Factor<'a, T>>,
        a: Triangular<Matrix<'a, T>>,
        b: MatrixMut<'a, T>,
    ) -> Result<()> {
        let alpha = alpha.into();
        let Some((
            Beside {
                a,
                flags: (side, fill, operation, diagonal),
            },
            b,
        )) = system(self, "trsm", side, a, b)?
        else {
            return Ok(());
        };
        let ([m, n], lda, ldb) = (b.shape(), a.leading(), b.leading());
        let routine = Routine::level3("trsm", [a.operand(), b.operand()], [alpha.raw()]);
        // SAFETY: the shapes agree.
        routine.growing_ahead(usize::MAX).run(self, |call, [a, b], [alpha]| unsafe {
            routine!(call, T, trsm, (side, fill, operation, diagonal, m, n, alpha, a.at, lda => a.stride, b.at, ldb => b.stride;))
        })
    }

    /// As [`trsm`](Self::trsm), with part of the work on `A` done ahead, for many solves with one
    /// matrix.
    ///
    /// `inverses` has the [inverses](Self::trtri) of `A`'s diagonal blocks of 128 rows, and of the
    /// smaller one that remains. They lie one after the other in `A`'s own order, each with a
    /// leading dimension of 128 and zeros in its other triangle, in whole blocks of 128 by 128.
    #[doc(alias = "rocblas_trsm_ex")]
    pub fn trsm_ex<'a, T: Field>(
        &self,
        side: Side,
        alpha: impl Into<Factor<'a, T>>,
        a: Triangular<Matrix<'a, T>>,
        inverses: impl Into<Vector<'a, T>>,
        b: MatrixMut<'a, T>,
    ) -> Result<()> {
        let (alpha, inverses) = (alpha.into(), inverses.into());
        let (len, needed) = (
            inverses.len(),
            a.storage.shape()[0].next_multiple_of(BLOCK) * BLOCK,
        );
        if len != needed || inverses.increment() != 1 {
            let reason =
                format_args!("the inverses must be {needed} contiguous elements, not {len}");
            return Err(Error::invalid("trsm_ex", reason));
        }
        let Some((
            Beside {
                a,
                flags: (side, fill, operation, diagonal),
            },
            b,
        )) = system(self, "trsm_ex", side, a, b)?
        else {
            return Ok(());
        };
        let ([m, n], lda, ldb) = (b.shape(), a.leading(), b.leading());
        let routine = Routine::level3(
            "trsm_ex",
            [a.operand(), b.operand(), inverses.operand()],
            [alpha.raw()],
        );
        // SAFETY: the shapes agree, and the inverses fill whole blocks.
        routine.growing_ahead(usize::MAX).run(self, |call, [a, b, inverses], [alpha]| unsafe {
            call.ensure_narrow()?;
            // The batch count comes before the last stride, which `forms!` cannot express.
            macro_rules! solve {
                ($form:ident $name:ident, $($last:expr),*) => {
                    entry!($form call $name (side, fill, operation, diagonal, m, n, alpha, a.at, lda => a.stride, b.at, ldb => b.stride; inverses.at, len, $($last),*))
                };
            }
            match call.form {
                Form::Single => solve!(single trsm_ex, T::DATATYPE),
                Form::Strided => solve!(strided trsm_strided_batched_ex, inverses.stride, T::DATATYPE),
                Form::Scattered => solve!(scattered trsm_batched_ex, T::DATATYPE),
            }
        })
    }

    /// Queues `inverse = inverse(A)`, in the same triangle and order. Its other triangle is
    /// unspecified afterwards. A singular `A` gives NaNs. A batch of pointers waits for the stream,
    /// and cannot be captured.
    #[doc(alias("rocblas_strtri", "rocblas_dtrtri", "rocblas_ctrtri", "rocblas_ztrtri"))]
    pub fn trtri<T: Field>(
        &self,
        a: Triangular<Matrix<'_, T>>,
        MatrixMut(inverse): MatrixMut<'_, T>,
    ) -> Result<()> {
        Error::ensure_shape("trtri", "the inverse", inverse.shape(), a.storage.shape())?;
        if inverse.is_empty() {
            return Ok(());
        }
        let (fill, matrix, inverse) = by_columns(inverse, |inverse, is_transposed| {
            let a = if is_transposed { a.t() } else { a };
            Ok((
                a.triangle.fill(Order::ColumnMajor),
                a.storage.plain("trtri", "A")?,
                inverse,
            ))
        })?;
        let (diagonal, [n, _], lda, ldi) = (
            a.diagonal(),
            matrix.shape(),
            matrix.leading(),
            inverse.leading(),
        );
        // SAFETY: the shapes agree.
        Routine::level3("trtri", [matrix.operand(), inverse.operand()], []).run(self, |call, [a, inverse], []| unsafe {
            call.ensure_narrow()?;
            if call.form == Form::Scattered {
                refuse_capture("trtri of a batch of pointers")?;
            }
            typed!(forms!(call), T { S => strtri, D => dtrtri, C => ctrtri, _ => ztrtri }, (fill, diagonal, n, a.at, lda => a.stride, inverse.at, ldi => inverse.stride;))
        })?;
        if a.has_unit_diagonal() {
            return Ok(());
        }
        // SAFETY: the shapes agree, and the inverse is borrowed mutably.
        unsafe { singular::mark_inverses(self, matrix, inverse) }
    }
}

/// Readies a system to solve in place, and gives it in BLAS's terms. `None` if there is nothing to do.
fn system<'a, T: Field>(
    blas: &Blas,
    name: &'static str,
    side: Side,
    a: Triangular<Matrix<'a, T>>,
    MatrixMut(b): MatrixMut<'a, T>,
) -> Result<Option<(Beside<'a, T>, Matrix<'a, T>)>> {
    Error::ensure_shape(name, "A", a.storage.shape(), [side.size(b.shape()); 2])?;
    let express = |b, is_transposed| Ok((Beside::new(name, side, a, is_transposed)?, b));
    let system = (!b.is_empty())
        .then(|| by_columns(b, express))
        .transpose()?;
    if system.is_some() && !a.has_unit_diagonal() {
        // SAFETY: the shapes agree, and `B` is borrowed mutably.
        unsafe { singular::mark_sides(blas, name, a.storage, turned(b, side == Side::Right))? };
    }
    Ok(system)
}
