//! Checked views of buffers as vectors and matrices.

mod banded;
mod data;
mod layout;
mod matrix;
mod packed;
mod pointers;
mod raw;
mod structure;
mod vector;

pub use banded::Banded;
pub(crate) use data::{Data, Memory};
use data::{Storage, StorageMut};
pub(crate) use layout::Layout;
pub use layout::Order;
pub use matrix::{Matrix, MatrixMut};
pub use packed::Packed;
pub use pointers::{Pointers, PointersMut};
pub use raw::Batch;
pub use structure::{Hermitian, Symmetric, Triangle, Triangular};
pub use vector::{Vector, VectorMut};

use crate::{Element, Result};

/// Views a buffer, a slice or [`Pointers`] as a vector or a matrix, for reading.
///
/// Each method fails if the view would leave the buffer. The buffer may be longer.
pub trait View<'a, T: Element>: Storage<'a, T> {
    /// Rows lie one after the other, as in C and NumPy.
    #[inline]
    fn row_major(self, rows: usize, columns: usize) -> Result<Matrix<'a, T>> {
        Matrix::new("row_major", self.into_data(), [rows, columns], [columns, 1])
    }

    /// Columns lie one after the other, as in Fortran and BLAS.
    #[inline]
    fn column_major(self, rows: usize, columns: usize) -> Result<Matrix<'a, T>> {
        Matrix::new("column_major", self.into_data(), [rows, columns], [1, rows])
    }

    /// Element `(i, j)` lies at `i * strides[0] + j * strides[1]`.
    ///
    /// As BLAS demands, one stride is 1, and the other (the leading dimension) keeps rows or
    /// columns from overlapping. A dimension of size 1 may have any stride.
    #[inline]
    fn strided(self, shape: [usize; 2], strides: [usize; 2]) -> Result<Matrix<'a, T>> {
        Matrix::new("strided", self.into_data(), shape, strides)
    }

    /// `len` elements that lie `increment` apart. As in BLAS, a negative increment walks the same
    /// elements from the last to the first. A whole buffer is a [`Vector`] as it is.
    #[inline]
    fn vector(self, len: usize, increment: isize) -> Result<Vector<'a, T>> {
        Vector::new(self.into_data(), len, increment)
    }
}

impl<'a, T: Element, S: Storage<'a, T>> View<'a, T> for S {}

/// Views a buffer, a slice or [`PointersMut`] for writing. The rules are those of [`View`].
pub trait ViewMut<'a, T: Element>: StorageMut<'a, T> {
    /// See [`View::row_major`].
    #[inline]
    fn row_major_mut(self, rows: usize, columns: usize) -> Result<MatrixMut<'a, T>> {
        Matrix::new(
            "row_major_mut",
            self.into_data_mut(),
            [rows, columns],
            [columns, 1],
        )
        .map(MatrixMut)
    }

    /// See [`View::column_major`].
    #[inline]
    fn column_major_mut(self, rows: usize, columns: usize) -> Result<MatrixMut<'a, T>> {
        Matrix::new(
            "column_major_mut",
            self.into_data_mut(),
            [rows, columns],
            [1, rows],
        )
        .map(MatrixMut)
    }

    /// See [`View::strided`].
    #[inline]
    fn strided_mut(self, shape: [usize; 2], strides: [usize; 2]) -> Result<MatrixMut<'a, T>> {
        Matrix::new("strided_mut", self.into_data_mut(), shape, strides).map(MatrixMut)
    }

    /// See [`View::vector`].
    #[inline]
    fn vector_mut(self, len: usize, increment: isize) -> Result<VectorMut<'a, T>> {
        Vector::new(self.into_data_mut(), len, increment).map(VectorMut)
    }
}

impl<'a, T: Element, S: StorageMut<'a, T>> ViewMut<'a, T> for S {}
