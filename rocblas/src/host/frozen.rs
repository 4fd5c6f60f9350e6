//! Matrices that nothing writes any more.

use hip::{Frozen, Rejected, Slice};

use super::dense_strides;
use crate::{Matrix, MatrixBuffer, Order, Scalar, View};

/// A read-only [`MatrixBuffer`], such as a layer's weights. Like any [`Frozen`] buffer, every
/// stream of its GPU reads it with no fence.
#[derive(Debug)]
pub struct FrozenMatrix<T: Scalar> {
    buffer: Frozen<T>,
    shape: [usize; 2],
    order: Order,
}

impl<T: Scalar> MatrixBuffer<T> {
    /// Ends the writing, so that streams can read it side by side. Nothing is copied.
    ///
    /// # Errors
    ///
    /// If a graph holds it. Freeze it before the capture.
    pub fn freeze(self) -> Result<FrozenMatrix<T>, Rejected<Self>> {
        let (shape, order) = (self.shape, self.order);
        match self.buffer.freeze() {
            Ok(buffer) => Ok(FrozenMatrix {
                buffer,
                shape,
                order,
            }),
            Err(rejected) => Err(rejected.map(|buffer| Self {
                buffer,
                shape,
                order,
            })),
        }
    }
}

impl<T: Scalar> FrozenMatrix<T> {
    /// Makes it writable again, after all readers.
    ///
    /// # Errors
    ///
    /// If a graph holds it.
    pub fn thaw(self) -> Result<MatrixBuffer<T>, Rejected<Self>> {
        let (shape, order) = (self.shape, self.order);
        match self.buffer.thaw() {
            Ok(buffer) => Ok(MatrixBuffer {
                buffer,
                shape,
                order,
            }),
            Err(rejected) => Err(rejected.map(|buffer| Self {
                buffer,
                shape,
                order,
            })),
        }
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The order of its elements.
    pub fn order(&self) -> Order {
        self.order
    }

    /// Views it for reading.
    pub fn view(&self) -> Matrix<'_, T> {
        let view = self
            .buffer
            .strided(self.shape, dense_strides(self.shape, self.order));
        view.expect("the buffer was made for this shape")
    }
}

impl<'a, T: Scalar> From<&'a FrozenMatrix<T>> for Slice<'a, T> {
    fn from(matrix: &'a FrozenMatrix<T>) -> Self {
        matrix.buffer.as_slice()
    }
}
