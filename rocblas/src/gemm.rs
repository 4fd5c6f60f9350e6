//! The general matrix product.

use half::{bf16, f16};
use num_complex::{Complex32, Complex64};
use rocblas_sys::{rocblas_gemm_algo, rocblas_operation};

use crate::scalar::Sealed;
use crate::view::Order;
use crate::{Blas, Error, ErrorKind, Matrix, MatrixMut, Result, Scalar};

/// An element type whose products rocBLAS can store as `Output`.
///
/// Every [`Scalar`] can be stored as itself, and the 16-bit ones as `f32` too.
pub trait GemmInput<Output: Scalar = Self>: Scalar + Pairing<Output> {}

/// Keeps other crates from adding a pair.
pub trait Pairing<Output> {}

impl<T: Scalar + Pairing<O>, O: Scalar> GemmInput<O> for T {}

impl Pairing<f16> for f16 {}
impl Pairing<f32> for f16 {}
impl Pairing<bf16> for bf16 {}
impl Pairing<f32> for bf16 {}
impl Pairing<f32> for f32 {}
impl Pairing<f64> for f64 {}
impl Pairing<Complex32> for Complex32 {}
impl Pairing<Complex64> for Complex64 {}

impl Blas {
    /// Queues `C = alpha * A * B + beta * C`.
    ///
    /// The three matrices may each have either order. Sums are formed in
    /// [`T::Compute`](Scalar::Compute). Where `beta` is zero, `C` is not read.
    ///
    /// # Errors
    ///
    /// If the shapes do not agree. Also if a complex [`adjoint`](Matrix::adjoint) is taken of a
    /// matrix whose order is not that of `C`, which BLAS cannot express.
    #[doc(alias("rocblas_sgemm", "rocblas_dgemm", "rocblas_cgemm", "rocblas_zgemm"))]
    #[doc(alias("rocblas_gemm_ex", "rocblas_gemm_ex_64"))]
    pub fn gemm<T: GemmInput<O>, O: Scalar>(
        &self,
        alpha: T::Compute,
        a: Matrix<'_, T>,
        b: Matrix<'_, T>,
        beta: T::Compute,
        c: MatrixMut<'_, O>,
    ) -> Result<()> {
        ensure_shapes_agree(a.shape(), b.shape(), c.shape())?;
        if c.layout().is_empty() {
            return Ok(());
        }
        // rocBLAS writes column-major, and the transpose of a product is the reverse product.
        let (a, b, c) = match c.layout().order {
            Order::ColumnMajor => (a, b, c),
            Order::RowMajor => (b.t(), a.t(), c.t()),
        };
        let (op_a, op_b) = (operation_for(&a)?, operation_for(&b)?);
        let ([m, n], [_, k]) = (c.shape(), a.shape());
        let sizes = [
            m,
            n,
            k,
            a.layout().leading,
            b.layout().leading,
            c.layout().leading,
        ];

        self.lock()?.submit(|handle, op| {
            let (a, b) = (op.read(a.data())?.cast(), op.read(b.data())?.cast());
            let c = op.write(c.into_data())?.cast();
            let (alpha, beta) = ((&raw const alpha).cast(), (&raw const beta).cast());
            let (input, output, compute) = (T::DATATYPE, O::DATATYPE, T::Compute::DATATYPE);
            let algorithm = rocblas_gemm_algo::rocblas_gemm_algo_standard;
            macro_rules! gemm {
                ($function:ident, $integer:ty) => {{
                    let [m, n, k, lda, ldb, ldc] = sizes.map(|size| size as $integer);
                    call!($function(
                        handle, op_a, op_b, m, n, k, alpha, a, input, lda, b, input, ldb, beta, c,
                        output, ldc, c, output, ldc, compute, algorithm, 0, 0,
                    ))
                }};
            }
            // SAFETY: the views were checked against their buffers and against each other, and
            // rocBLAS reads the two factors before it returns.
            unsafe {
                match sizes.iter().all(|&size| i32::try_from(size).is_ok()) {
                    true => gemm!(rocblas_gemm_ex, i32),
                    false => gemm!(rocblas_gemm_ex_64, i64),
                }
            }
        })
    }
}

fn ensure_shapes_agree([m, k]: [usize; 2], [inner, n]: [usize; 2], c: [usize; 2]) -> Result<()> {
    let reason = if k != inner {
        format!("A is {m}x{k} but B is {inner}x{n}")
    } else if c != [m, n] {
        format!("A times B is {m}x{n} but C is {}x{}", c[0], c[1])
    } else {
        return Ok(());
    };
    Err(Error::invalid("gemm", reason))
}

/// What rocBLAS must do to the column-major matrix in memory to get this view.
fn operation_for<T: Scalar>(matrix: &Matrix<'_, T>) -> Result<rocblas_operation> {
    match (
        matrix.layout().order,
        matrix.is_conjugated() && T::IS_COMPLEX,
    ) {
        (Order::ColumnMajor, false) => Ok(rocblas_operation::rocblas_operation_none),
        (Order::RowMajor, false) => Ok(rocblas_operation::rocblas_operation_transpose),
        (Order::RowMajor, true) => Ok(rocblas_operation::rocblas_operation_conjugate_transpose),
        (Order::ColumnMajor, true) => Err(Error::refused(
            "gemm",
            ErrorKind::NotSupported,
            "rocBLAS can take the adjoint only of a matrix that is stored in the order of C",
        )),
    }
}
