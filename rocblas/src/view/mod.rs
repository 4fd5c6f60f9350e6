//! Checked views of buffers as matrices.

mod layout;
mod matrix;

use hip::{Pod, Slice, SliceMut};
pub(crate) use layout::{Layout, Order};
pub use matrix::{Matrix, MatrixMut};

use crate::Result;

/// Views a buffer or a slice as a matrix, for reading.
///
/// Each method fails if the matrix would leave the buffer. The buffer may be longer.
pub trait View<'a, T: Pod>: Into<Slice<'a, T>> {
    /// Rows lie one after the other, as in C and NumPy.
    fn row_major(self, rows: usize, columns: usize) -> Result<Matrix<'a, T>> {
        Matrix::new("row_major", self.into(), [rows, columns], [columns, 1])
    }

    /// Columns lie one after the other, as in Fortran and BLAS.
    fn column_major(self, rows: usize, columns: usize) -> Result<Matrix<'a, T>> {
        Matrix::new("column_major", self.into(), [rows, columns], [1, rows])
    }

    /// Element `(i, j)` lies at `i * strides[0] + j * strides[1]`.
    ///
    /// As BLAS demands, one stride is 1, and the other (the leading dimension) keeps rows or
    /// columns from overlapping. A dimension of size 1 may have any stride.
    fn strided(self, shape: [usize; 2], strides: [usize; 2]) -> Result<Matrix<'a, T>> {
        Matrix::new("strided", self.into(), shape, strides)
    }
}

impl<'a, T: Pod, S: Into<Slice<'a, T>>> View<'a, T> for S {}

/// Views a buffer or a slice as a matrix, for writing. The rules are those of [`View`].
pub trait ViewMut<'a, T: Pod>: Into<SliceMut<'a, T>> {
    /// See [`View::row_major`].
    fn row_major_mut(self, rows: usize, columns: usize) -> Result<MatrixMut<'a, T>> {
        MatrixMut::new("row_major_mut", self.into(), [rows, columns], [columns, 1])
    }

    /// See [`View::column_major`].
    fn column_major_mut(self, rows: usize, columns: usize) -> Result<MatrixMut<'a, T>> {
        MatrixMut::new("column_major_mut", self.into(), [rows, columns], [1, rows])
    }

    /// See [`View::strided`].
    fn strided_mut(self, shape: [usize; 2], strides: [usize; 2]) -> Result<MatrixMut<'a, T>> {
        MatrixMut::new("strided_mut", self.into(), shape, strides)
    }
}

impl<'a, T: Pod, S: Into<SliceMut<'a, T>>> ViewMut<'a, T> for S {}
