//! ndarray's two-dimensional arrays and views.

use ndarray::{ArrayBase, Data, DataMut, Ix2};

use super::{HostMatrix, HostMatrixMut};
use crate::{Order, Scalar};

impl<T: Scalar, S: Data<Elem = T>> HostMatrix<T> for ArrayBase<S, Ix2> {
    fn shape(&self) -> [usize; 2] {
        self.dim().into()
    }

    fn element(&self, row: usize, column: usize) -> T {
        self[[row, column]]
    }

    fn as_dense(&self) -> Option<(&[T], Order)> {
        let by_rows = self.as_slice().map(|elements| (elements, Order::RowMajor));
        by_rows.or_else(|| Some((self.t().to_slice()?, Order::ColumnMajor)))
    }
}

impl<T: Scalar, S: DataMut<Elem = T>> HostMatrixMut<T> for ArrayBase<S, Ix2> {
    fn set_element(&mut self, row: usize, column: usize, value: T) {
        self[[row, column]] = value;
    }
}
