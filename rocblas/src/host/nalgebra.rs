//! nalgebra's matrices and views.

use nalgebra::{Dim, Matrix, RawStorage, RawStorageMut};

use super::{HostMatrix, HostMatrixMut};
use crate::{Order, Scalar};

impl<T: Scalar, R: Dim, C: Dim, S: RawStorage<T, R, C>> HostMatrix<T> for Matrix<T, R, C, S> {
    fn shape(&self) -> [usize; 2] {
        [self.nrows(), self.ncols()]
    }

    fn element(&self, row: usize, column: usize) -> T {
        self[(row, column)]
    }

    fn as_dense(&self) -> Option<(&[T], Order)> {
        // SAFETY: with these strides the storage is its elements and nothing else, all borrowed.
        let elements = || unsafe { self.data.as_slice_unchecked() };
        (self.strides() == (1, self.nrows())).then(|| (elements(), Order::ColumnMajor))
    }
}

impl<T: Scalar, R: Dim, C: Dim, S: RawStorageMut<T, R, C>> HostMatrixMut<T> for Matrix<T, R, C, S> {
    fn set_element(&mut self, row: usize, column: usize, value: T) {
        self[(row, column)] = value;
    }
}
