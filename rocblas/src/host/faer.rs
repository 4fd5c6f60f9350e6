//! faer's matrices and views. It pads its columns, so they are always gathered on the host.

use faer::{Mat, MatMut, MatRef};

use super::{HostMatrix, HostMatrixMut};
use crate::Scalar;

macro_rules! host_matrices {
    (read: $($readable:ty),*; write: $($writable:ty),*) => {
        $(impl<T: Scalar> HostMatrix<T> for $readable {
            fn shape(&self) -> [usize; 2] {
                [self.nrows(), self.ncols()]
            }

            fn element(&self, row: usize, column: usize) -> T {
                self[(row, column)]
            }
        })*

        $(impl<T: Scalar> HostMatrixMut<T> for $writable {
            fn set_element(&mut self, row: usize, column: usize, value: T) {
                self[(row, column)] = value;
            }
        })*
    };
}

host_matrices!(read: Mat<T>, MatRef<'_, T>, MatMut<'_, T>; write: Mat<T>, MatMut<'_, T>);
