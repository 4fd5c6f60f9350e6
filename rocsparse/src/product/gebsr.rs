//! Products with blocks that are not square.

use hip::{Grid, Op};
use rocblas::{Factor, Field, Matrix, MatrixMut, Order, Vector, VectorMut};
use rocsparse_sys::{rocsparse_handle, rocsparse_operation};

use super::batch::Members;
use crate::cures::KERNELS;
use crate::dense::{Layout, is_conjugated};
use crate::descriptor::{BY_ROWS, PLAIN, Properties};
use crate::matrix::Raw;
use crate::scalar::kernel_type;
use crate::{Error, Result, Sparse, SparseView};

/// A matrix in an open operation.
struct Blocks<T> {
    handle: rocsparse_handle,
    pattern: Raw,
    values: *const T,
    sides: [usize; 2],
}

impl<T: Field> Blocks<T> {
    fn new<'env>(
        handle: rocsparse_handle,
        op: &mut Op<'env>,
        a: SparseView<'env, T>,
    ) -> Result<Self> {
        Ok(Self {
            handle,
            pattern: a.pattern.read_in(op)?,
            values: op.read(a.values)?,
            sides: [a.pattern.block, a.pattern.block_columns],
        })
    }

    /// Queues `C = alpha A B + beta C`, where `C` is column-major.
    ///
    /// # Safety
    ///
    /// The addresses are ordered, the shapes agree, and `C` is not empty.
    unsafe fn multiply(
        &self,
        [alpha, beta]: [*const T; 2],
        (b, of_b): (*const T, Layout),
        (c, ldc): (*mut T, i32),
    ) -> Result<()> {
        let Self {
            handle,
            pattern:
                Raw {
                    m,
                    n: k,
                    nnz,
                    major,
                    minor,
                },
            values,
            sides: [down, across],
        } = *self;
        let (general, n) = (Properties::shared()?.as_raw(), of_b.shape[1]);
        let is_column = n == 1 && (of_b.order == Order::ColumnMajor || of_b.leading == 1);
        let transposed = rocsparse_operation::rocsparse_operation_transpose;
        // One plain column would go to `gebsrmv`.
        let (on_b, ldb) = match of_b.order {
            _ if is_column => (transposed, 1),
            Order::RowMajor => (transposed, of_b.leading),
            Order::ColumnMajor => (PLAIN, of_b.leading),
        };
        // SAFETY: the caller's promise, and the indices are checked.
        unsafe {
            // Its kernels for 5 to 8 rows count on waves of 64, and that for 12 by 3 has more
            // threads than shared memory.
            match is_column && !matches!([down, across], [5..=8, ..=8] | [12, 3]) {
                true => cast_typed!(T, gebsrmv => (
                    handle, BY_ROWS, PLAIN, m, k, nnz, alpha, general, values, major, minor, down, across, b, beta, c
                )),
                false => cast_typed!(T, gebsrmm => (
                    handle, BY_ROWS, PLAIN, on_b, m, n, k, nnz, alpha, general, values, major, minor, down, across,
                    b, ldb, beta, c, ldc
                )),
            }
        }
    }
}

impl Sparse {
    /// The operands have been checked, and `y` is not empty.
    pub(super) fn spmv_gebsr<T: Field>(
        &self,
        factors: [Factor<'_, T>; 2],
        a: SparseView<'_, T>,
        x: Vector<'_, T>,
        y: VectorMut<'_, T>,
    ) -> Result<()> {
        let [m, n] = a.shape().map(|size| size as i32);
        let column = Layout {
            shape: [n, 1],
            leading: n,
            order: Order::ColumnMajor,
        };
        self.with_factors("spmv", factors, |handle, op, factors| {
            let (a, x, y) = (Blocks::new(handle, op, a)?, x.read_in(op)?, y.write_in(op)?);
            // SAFETY: the lengths agree.
            unsafe { a.multiply(factors, (x, column), (y, m)) }
        })
    }

    /// The operands have been checked, and `C` is not empty.
    pub(super) fn spmm_gebsr<T: Field>(
        &self,
        [alpha, beta]: [Factor<'_, T>; 2],
        a: SparseView<'_, T>,
        (b, of_b): (Matrix<'_, T>, Members),
        (c, of_c): (MatrixMut<'_, T>, Members),
    ) -> Result<()> {
        if is_conjugated(b) {
            return Err(Error::unsupported(
                "spmm",
                "B is conjugated, and A is a Gebsr matrix",
            ));
        }
        let (stream, [m, n], count) = (self.stream(), c.shape(), c.as_matrix().batch().count());
        // rocSPARSE writes only columns.
        let by_columns = (of_c.layout.order == Order::RowMajor).then(|| stream.alloc::<T>(m * n));
        let by_columns = by_columns.transpose()?;
        let factors = [alpha, beta, T::zeroed().into()];
        self.with_factors("spmm", factors, |handle, op, [alpha, on_either, zero]| {
            let (a, b, c) = (Blocks::new(handle, op, a)?, b.read_in(op)?, c.write_in(op)?);
            for index in 0..count {
                let (b, c) = (
                    (of_b.member(b, index), of_b.layout),
                    of_c.member(c, index).cast_mut(),
                );
                let Some(product) = &by_columns else {
                    // SAFETY: the shapes agree.
                    unsafe { a.multiply([alpha, on_either], b, (c, of_c.layout.leading))? };
                    continue;
                };
                let mut launch = KERNELS
                    .get(stream.device(), "add_by_rows", &[kernel_type::<T>()])?
                    .on(stream);
                launch.raw_arg(beta.on_device().map_or(std::ptr::null(), |_| on_either));
                launch
                    .arg(beta.on_host().unwrap_or_else(T::zeroed))
                    .raw_arg(product.as_raw());
                launch
                    .arg(m)
                    .arg(n)
                    .raw_arg(c)
                    .arg(of_c.layout.leading as usize);
                // SAFETY: the shapes agree, and the product is fresh from this stream.
                unsafe {
                    a.multiply([alpha, zero], b, (product.as_raw(), m as i32))?;
                    launch.launch(Grid::strided(m * n))?;
                }
            }
            Ok(())
        })
    }
}
