//! The general matrix product.

use rocblas_sys::{rocblas_gemm_algo, rocblas_operation};

use super::by_columns;
use crate::call::{Operand, Routine};
use crate::scalar::Letter;
use crate::{
    Accumulator, Blas, Error, Factor, Field, GemmInput, Matrix, MatrixMut, Order, Result, Scalar,
    Solution, Triangular,
};

/// `C = A * B` in BLAS's terms.
#[derive(Clone, Copy)]
pub(crate) struct Product<'a> {
    pub(crate) operands: [Operand<'a>; 3],
    pub(crate) operations: [rocblas_operation; 2],
    /// `m`, `n` and `k`.
    pub(crate) sizes: [usize; 3],
    pub(crate) leading: [usize; 3],
    pub(super) is_transposed: bool,
}

impl<'a> Product<'a> {
    /// `None` if there is nothing to do.
    #[inline]
    pub(super) fn new<T: Scalar, O: Scalar>(
        name: &'static str,
        a: Matrix<'a, T>,
        b: Matrix<'a, T>,
        c: Matrix<'a, O>,
    ) -> Result<Option<Self>> {
        ensure_shapes_agree(name, a.shape(), b.shape(), c.shape())?;
        if c.is_empty() {
            return Ok(None);
        }
        let product = by_columns(c, |c, is_transposed| {
            let (a, b) = if is_transposed {
                (b.t(), a.t())
            } else {
                (a, b)
            };
            let ((a, op_a), (b, op_b)) = (a.flagged(name)?, b.flagged(name)?);
            Ok(Self {
                operands: [a.operand(), b.operand(), c.operand()],
                operations: [op_a, op_b],
                sizes: [c.shape()[0], c.shape()[1], a.shape()[1]],
                leading: [a.leading(), b.leading(), c.leading()],
                is_transposed,
            })
        });
        product.map(Some)
    }
}

#[inline]
fn ensure_shapes_agree(
    name: &'static str,
    [m, k]: [usize; 2],
    [inner, n]: [usize; 2],
    c: [usize; 2],
) -> Result<()> {
    if k != inner {
        Err(Error::invalid(
            name,
            format_args!("A is {m}x{k} but B is {inner}x{n}"),
        ))
    } else if c != [m, n] {
        Err(Error::invalid(
            name,
            format_args!("A times B is {m}x{n} but C is {}x{}", c[0], c[1]),
        ))
    } else {
        Ok(())
    }
}

impl Blas {
    /// Queues `C = alpha * A * B + beta * C`.
    ///
    /// The three matrices may each have either order. Sums are formed in
    /// [`T::Compute`](Scalar::Compute). Where `beta` is zero, `C` is not read. Some products of
    /// 16-bit floats [go to hipBLASLt](crate::GemmLibrary).
    ///
    /// # Errors
    ///
    /// If the shapes do not agree. Also if a complex [`adjoint`](Matrix::adjoint) is taken of a
    /// matrix whose order is not that of `C`, which BLAS cannot express.
    #[doc(alias(
        "rocblas_sgemm",
        "rocblas_dgemm",
        "rocblas_cgemm",
        "rocblas_zgemm",
        "rocblas_gemm_ex"
    ))]
    pub fn gemm<'a, T: GemmInput<O>, O: Scalar>(
        &self,
        alpha: impl Into<Factor<'a, T::Compute>>,
        a: Matrix<'a, T>,
        b: Matrix<'a, T>,
        beta: impl Into<Factor<'a, T::Compute>>,
        c: MatrixMut<'a, O>,
    ) -> Result<()> {
        let factors = [alpha.into(), beta.into()];
        match self.multiply_plainly(&factors, &a, &b, &c) {
            Some(outcome) => outcome,
            None => self.multiply(None, factors, a, b, c),
        }
    }

    /// As [`gemm`](Self::gemm), with sums and factors in `S`.
    ///
    /// The one other choice that rocBLAS has is `f16` for `f16` matrices. Such a sum keeps three
    /// digits and overflows past 65,504. It is for GPUs that have no matrix instructions, where
    /// `f16` has twice the rate of `f32`.
    #[doc(alias("rocblas_hgemm", "compute_type"))]
    pub fn gemm_summing_in<'a, S: Accumulator<T, O>, T: GemmInput<O>, O: Scalar>(
        &self,
        alpha: impl Into<Factor<'a, S>>,
        a: Matrix<'a, T>,
        b: Matrix<'a, T>,
        beta: impl Into<Factor<'a, S>>,
        c: MatrixMut<'a, O>,
    ) -> Result<()> {
        self.multiply(None, [alpha.into(), beta.into()], a, b, c)
    }

    /// `S` is an [`Accumulator`] of the other two.
    pub(super) fn multiply<S: Scalar, T: GemmInput<O>, O: Scalar>(
        &self,
        solution: Option<Solution>,
        [alpha, beta]: [Factor<'_, S>; 2],
        a: Matrix<'_, T>,
        b: Matrix<'_, T>,
        c: MatrixMut<'_, O>,
    ) -> Result<()> {
        let Some(mut product) = Product::new("gemm", a, b, c.0)? else {
            return Ok(());
        };
        // The kernels are tuned for one column, as a decoded token is, and not for one row.
        if product.sizes[0] == 1 && solution.is_none() {
            let column = a.t().prefer(Order::ColumnMajor);
            product = Product::new("gemm", b.t(), column, c.0.t())?.unwrap_or(product);
        }
        if solution.is_none() && self.hand_off::<S, T, O>(&product, [alpha, beta])? {
            return Ok(());
        }
        let Product {
            operations: [op_a, op_b],
            sizes: [m, n, k],
            leading: [lda, ldb, ldc],
            ..
        } = product;
        let (input, output, compute) = (T::DATATYPE, O::DATATYPE, S::DATATYPE);
        let (algorithm, index) = match solution {
            Some(solution) => (
                rocblas_gemm_algo::rocblas_gemm_algo_solution_index,
                solution.as_raw(),
            ),
            None => (rocblas_gemm_algo::rocblas_gemm_algo_standard, 0),
        };
        let has_own_function = matches!(T::LETTER, Letter::S | Letter::D | Letter::C | Letter::Z);
        let routine = Routine::level3("gemm", product.operands, [alpha.raw(), beta.raw_beta()]);
        // SAFETY: the shapes agree, the types are three that `Accumulator` allows, and rocBLAS
        // checks a solution against the problem.
        routine.run(self, |call, [a, b, c], [alpha, beta]| unsafe {
            if has_own_function && solution.is_none() {
                return routine!(call, T, gemm, (op_a, op_b, m, n, k, alpha, a.at, lda => a.stride, b.at, ldb => b.stride, beta, c.at, ldc => c.stride;));
            }
            widths!(call, gemm _ex, (
                op_a, op_b, m, n, k, alpha, a.at, input, lda => a.stride, b.at, input, ldb => b.stride,
                beta, c.at, output, ldc => c.stride, c.at, output, ldc => c.stride; compute, algorithm, index, 0u32
            ))
        })
    }

    /// As [`gemm`](Self::gemm), but only one triangle of a square `C` is computed and touched.
    #[doc(alias("rocblas_sgemmt", "rocblas_dgemmt", "rocblas_cgemmt", "rocblas_zgemmt"))]
    pub fn gemmt<'a, T: Field>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: Matrix<'a, T>,
        b: Matrix<'a, T>,
        beta: impl Into<Factor<'a, T>>,
        c: Triangular<MatrixMut<'a, T>>,
    ) -> Result<()> {
        let (alpha, beta) = (alpha.into(), beta.into());
        let Some(product) = Product::new("gemmt", a, b, c.storage.0)? else {
            return Ok(());
        };
        let Product {
            operations: [op_a, op_b],
            sizes: [_, n, k],
            leading: [lda, ldb, ldc],
            ..
        } = product;
        let fill = c.triangle.fill(if product.is_transposed {
            Order::RowMajor
        } else {
            Order::ColumnMajor
        });
        let routine = Routine::level3("gemmt", product.operands, [alpha.raw(), beta.raw_beta()]);
        // SAFETY: the shapes agree.
        routine.run(self, |call, [a, b, c], [alpha, beta]| unsafe {
            let call = call.for_inner_size(k, ldc)?;
            routine!(call, T, gemmt, (fill, op_a, op_b, n, k, alpha, a.at, lda => a.stride, b.at, ldb => b.stride, beta, c.at, ldc => c.stride;))
        })
    }
}
