//! The usual product, by a way that costs a third of the general one.

use std::ffi::c_void;

use rocblas_sys::rocblas_operation;

use crate::call::Call;
use crate::cures::negative_zero;
use crate::handle::{Growth, call_growing};
use crate::scalar::Letter;
use crate::{Blas, Factor, GemmInput, Matrix, MatrixMut, Order, Result, Scalar};

impl Blas {
    /// `None` unless it is of three single matrices that are no vectors and fit 32 bits, in a type
    /// that has a C function of its own, and with both factors on the host.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn multiply_plainly<T: GemmInput<O>, O: Scalar>(
        &self,
        [alpha, beta]: &[Factor<'_, T::Compute>; 2],
        a: &Matrix<'_, T>,
        b: &Matrix<'_, T>,
        MatrixMut(c): &MatrixMut<'_, O>,
    ) -> Option<Result<()>> {
        let ([m, k], [inner, n]) = (a.shape(), b.shape());
        let (alpha, beta, to) = (alpha.on_host()?, beta.on_host()?, c.plain_bytes()?);
        // rocBLAS makes a row-major result as the transpose of the product of the transposes.
        let input = |matrix: &Matrix<'_, T>| match matrix.order() == c.order() {
            true => (rocblas_operation::rocblas_operation_none, matrix.leading()),
            false => (
                rocblas_operation::rocblas_operation_transpose,
                matrix.leading(),
            ),
        };
        let (a, b) = (
            (a.plain_bytes()?, input(a), m),
            (b.plain_bytes()?, input(b), n),
        );
        let is_plain = matches!(T::LETTER, Letter::S | Letter::D | Letter::C | Letter::Z)
            && k == inner
            && c.shape() == [m, n]
            && m.min(n).min(k) > 1
            && i32::try_from(a.0.len() | b.0.len() | to.len()).is_ok();
        if !is_plain {
            return None;
        }
        let ((a, (op_a, lda), m), (b, (op_b, ldb), n)) = match c.order() {
            Order::ColumnMajor => (a, b),
            Order::RowMajor => (b, a),
        };
        let alpha = (&raw const alpha).cast::<c_void>();
        let (beta, ldc) = (negative_zero::on_host(&beta).as_ptr(), c.leading());
        // Behind one reference, these are not copied from closure to closure.
        let rest = &(op_a, op_b, m, n, k, alpha, lda, ldb, beta, ldc);
        Some(self.handle.submit(move |handle, op| {
            handle.ensure_pointer_mode(false)?;
            // SAFETY: it came from a mutable borrow, which its view has held since.
            let (a, b, c) = (op.read(a)?, op.read(b)?, unsafe { op.write_shared(to) }?);
            let call = Call::single("gemm", handle);
            // SAFETY: the shapes agree, and each view lies within its memory.
            call_growing(handle, self.stream().device(), Growth::OnFailure, move || unsafe {
                let &(op_a, op_b, m, n, k, alpha, lda, ldb, beta, ldc) = rest;
                routine!(call, T, gemm, (op_a, op_b, m, n, k, alpha, a, lda => 0, b, ldb => 0, beta, c, ldc => 0;))
            })
        }))
    }
}
