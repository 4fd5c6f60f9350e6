//! Matrices that own their memory, and moving matrices between the host and the GPU.

#[cfg(feature = "faer")]
mod faer;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;

use hip::{Buffer, Pitched, Stream};

use crate::call::ensure_shape;
use crate::{Error, ErrorKind, Matrix, MatrixMut, Order, Result, Scalar, View, ViewMut};

/// A matrix in the host's memory, with any strides.
///
/// The features `ndarray`, `nalgebra` and `faer` implement it for those crates' matrices and views.
pub trait HostMatrix<T> {
    /// The numbers of rows and of columns.
    fn shape(&self) -> [usize; 2];

    /// The element in this row and column, which are within the shape.
    fn element(&self, row: usize, column: usize) -> T;

    /// All elements, if they lie together in one order. That saves a copy on the host.
    fn as_dense(&self) -> Option<(&[T], Order)> {
        None
    }
}

/// A [`HostMatrix`] that can be written.
pub trait HostMatrixMut<T>: HostMatrix<T> {
    /// Sets the element in this row and column, which are within the shape.
    fn set_element(&mut self, row: usize, column: usize, value: T);
}

/// A buffer that knows its shape and order.
#[derive(Debug)]
pub struct MatrixBuffer<T: Scalar> {
    buffer: Buffer<T>,
    shape: [usize; 2],
    order: Order,
}

/// Room on the host for a matrix.
fn host_room<T>(operation: &'static str, [rows, columns]: [usize; 2]) -> Result<Vec<T>> {
    let mut room = Vec::new();
    room.try_reserve_exact(rows.saturating_mul(columns))
        .map_err(|_| {
            let reason = format_args!("the host has no room for a {rows}x{columns} matrix");
            Error::refused(operation, ErrorKind::OutOfMemory, reason)
        })?;
    Ok(room)
}

/// The places of a matrix, in the order in which its elements lie.
fn places(shape: [usize; 2], order: Order) -> impl Iterator<Item = [usize; 2]> {
    let [inner, outer] = order.arrange(shape);
    (0..inner * outer).map(move |index| order.arrange([index % inner, index / inner]))
}

impl<T: Scalar> MatrixBuffer<T> {
    /// Allocates a matrix of zeros.
    pub fn zeros(stream: &Stream, shape: [usize; 2], order: Order) -> Result<Self> {
        let buffer = stream.zeros(shape[0].saturating_mul(shape[1]))?;
        Ok(Self {
            buffer,
            shape,
            order,
        })
    }

    /// Allocates a copy of a host matrix. It keeps the order of a dense one, and is otherwise
    /// column-major.
    pub fn upload(stream: &Stream, host: &(impl HostMatrix<T> + ?Sized)) -> Result<Self> {
        let shape = host.shape();
        let is_whole =
            |(elements, _): &(&[T], _)| shape[0].checked_mul(shape[1]) == Some(elements.len());
        let (buffer, order) = match host.as_dense().filter(is_whole) {
            Some((elements, order)) => (stream.upload(elements)?, order),
            None => {
                let mut elements = host_room("upload", shape)?;
                elements.extend(places(shape, Order::ColumnMajor).map(|[i, j]| host.element(i, j)));
                (stream.upload(&elements)?, Order::ColumnMajor)
            }
        };
        Ok(Self {
            buffer,
            shape,
            order,
        })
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
        let view = self.buffer.strided(self.shape, self.strides());
        view.expect("the buffer was made for this shape")
    }

    /// Views it for writing.
    pub fn view_mut(&mut self) -> MatrixMut<'_, T> {
        let strides = self.strides();
        let view = self.buffer.strided_mut(self.shape, strides);
        view.expect("the buffer was made for this shape")
    }

    /// Gives up the shape.
    pub fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }

    fn strides(&self) -> [usize; 2] {
        let [inner, _] = self.order.arrange(self.shape);
        self.order.arrange([1, inner])
    }
}

impl<T: Scalar> Matrix<'_, T> {
    /// Waits for `stream`, and copies the matrix into a host matrix of the same shape.
    ///
    /// # Errors
    ///
    /// If the shapes differ, or this is a batch or a complex adjoint.
    pub fn download_into(
        self,
        stream: &Stream,
        host: &mut (impl HostMatrixMut<T> + ?Sized),
    ) -> Result<()> {
        ensure_shape(
            "download_into",
            "the host's matrix",
            host.shape(),
            self.shape(),
        )?;
        let Some(memory) = self.as_single() else {
            return Err(Error::inexpressible(
                "download_into",
                "it takes no batch and no complex adjoint",
            ));
        };
        let [inner, outer] = self.order().arrange(self.shape());
        let mut elements = host_room("download_into", self.shape())?;
        elements.resize(inner * outer, T::zeroed());
        let source = Pitched::new(memory.cast::<T>()?, self.leading());
        stream.copy_2d_to_host(source, Pitched::new(&mut elements, inner), [outer, inner])?;
        for ([i, j], value) in places(self.shape(), self.order()).zip(elements) {
            host.set_element(i, j, value);
        }
        Ok(())
    }
}
