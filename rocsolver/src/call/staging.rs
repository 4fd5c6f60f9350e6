//! Copies of operands whose layout rocSOLVER has no flag for.

use rocblas::{Batch, Field, Matrix, MatrixMut, Order, ViewMut};

use super::{Routine, is_complex, is_double};
use crate::Result;

type Work<'w, T> = &'w mut dyn FnMut(MatrixMut<'_, T>) -> Result<()>;

fn one<T: Field>() -> T {
    let (single, double) = ([1f32, 0.0], [1f64, 0.0]);
    let bytes = match is_double::<T>() {
        true => bytemuck::bytes_of(&double),
        false => bytemuck::bytes_of(&single),
    };
    bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()])
}

impl Routine<'_> {
    /// Has `work` change `matrix` as a column-major one, through a copy if it is not.
    pub(crate) fn by_columns<T: Field>(
        self,
        mut matrix: MatrixMut<'_, T>,
        work: Work<'_, T>,
    ) -> Result<()> {
        match matrix.reborrow().in_order(Order::ColumnMajor) {
            Some(matrix) => work(matrix),
            None => self.through_copy(matrix, Order::ColumnMajor, false, work),
        }
    }

    /// As [`by_columns`](Self::by_columns), where `work` sees the conjugate if `conjugate` is set.
    pub(crate) fn conjugated_if<T: Field>(
        self,
        conjugate: bool,
        matrix: MatrixMut<'_, T>,
        work: Work<'_, T>,
    ) -> Result<()> {
        if !(conjugate && is_complex::<T>()) {
            return self.by_columns(matrix, work);
        }
        // rocBLAS conjugates a matrix only as it changes its order.
        let other = match matrix.as_matrix().order() {
            Order::RowMajor => Order::ColumnMajor,
            Order::ColumnMajor => Order::RowMajor,
        };
        self.through_copy(matrix, other, true, &mut |copy| self.by_columns(copy, work))
    }

    /// As [`by_columns`](Self::by_columns), for an optional output that cannot be pointers.
    pub(crate) fn strided_by_columns<T: Field>(
        self,
        matrix: Option<MatrixMut<'_, T>>,
        work: &mut dyn FnMut(Option<MatrixMut<'_, T>>) -> Result<()>,
    ) -> Result<()> {
        match matrix {
            None => work(None),
            Some(matrix) => {
                self.strided(matrix, Order::ColumnMajor, &mut |matrix| work(Some(matrix)))
            }
        }
    }

    /// Has `work` change `matrix` as one of this order that is no batch of pointers.
    pub(crate) fn strided<T: Field>(
        self,
        mut matrix: MatrixMut<'_, T>,
        order: Order,
        work: Work<'_, T>,
    ) -> Result<()> {
        let is_pointers = matches!(matrix.as_matrix().batch(), Batch::Pointers { .. });
        match matrix.reborrow().in_order(order) {
            Some(matrix) if !is_pointers => work(matrix),
            _ => self.through_copy(matrix, order, false, work),
        }
    }

    fn through_copy<T: Field>(
        self,
        matrix: MatrixMut<'_, T>,
        order: Order,
        conjugate: bool,
        work: Work<'_, T>,
    ) -> Result<()> {
        let ([rows, columns], batch) = (matrix.shape(), matrix.as_matrix().batch());
        if batch.count() == 0 {
            return Ok(());
        }
        let mut buffer = self
            .solver
            .stream()
            .alloc::<T>(rows * columns * batch.count())?;
        let mut copy = match order {
            Order::ColumnMajor => buffer.column_major_mut(rows, columns)?,
            Order::RowMajor => buffer.column_major_mut(columns, rows)?.t(),
        };
        if batch != Batch::Single {
            copy = copy.batched(batch.count(), rows * columns)?;
        }
        let assign = |from: Matrix<'_, T>, to: MatrixMut<'_, T>| {
            let from = if conjugate { from.t().adjoint() } else { from };
            self.solver
                .blas()
                .geam(one::<T>(), from, T::zeroed(), from, to)
        };
        assign(matrix.as_matrix(), copy.reborrow())?;
        work(copy.reborrow())?;
        Ok(assign(copy.as_matrix(), matrix)?)
    }
}
