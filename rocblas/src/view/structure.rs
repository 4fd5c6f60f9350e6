//! Square matrices of which one triangle is stored.

use rocblas_sys::{rocblas_diagonal, rocblas_fill};

use super::Order;
use crate::{Banded, Error, Matrix, MatrixMut, Packed, Result, Scalar, Vector};

/// A half of a square matrix as it is viewed, with the diagonal. The other half is never touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Triangle {
    /// On and above the diagonal.
    Upper,
    /// On and below the diagonal.
    Lower,
}

impl Triangle {
    pub(crate) fn flipped(self) -> Self {
        match self {
            Self::Upper => Self::Lower,
            Self::Lower => Self::Upper,
        }
    }

    /// Where this half lies for BLAS, which reads memory of any `order` by columns.
    pub(crate) fn fill(self, order: Order) -> rocblas_fill {
        match (self, order) {
            (Self::Upper, Order::ColumnMajor) | (Self::Lower, Order::RowMajor) => {
                rocblas_fill::rocblas_fill_upper
            }
            _ => rocblas_fill::rocblas_fill_lower,
        }
    }
}

/// A matrix that equals its transpose, stored as a [`Matrix`], [`MatrixMut`], [`Banded`] or
/// [`Packed`]. Their `symmetric` methods make one.
#[derive(Clone, Copy, Debug)]
pub struct Symmetric<Storage> {
    pub(crate) storage: Storage,
    pub(crate) triangle: Triangle,
}

/// A matrix that equals its adjoint, stored like a [`Symmetric`] one. The imaginary parts of its
/// diagonal are taken as zero.
#[derive(Clone, Copy, Debug)]
pub struct Hermitian<Storage>(pub(crate) Symmetric<Storage>);

/// A matrix that is zero outside one triangle, stored like a [`Symmetric`] one.
#[derive(Clone, Copy, Debug)]
pub struct Triangular<Storage> {
    pub(crate) storage: Storage,
    pub(crate) triangle: Triangle,
    pub(crate) has_unit_diagonal: bool,
}

impl<Storage> Symmetric<Storage> {
    pub(super) fn square(
        storage: Storage,
        [rows, columns]: [usize; 2],
        triangle: Triangle,
    ) -> Result<Self> {
        if rows != columns {
            let reason = format_args!("a {rows}x{columns} matrix is not square");
            return Err(Error::invalid("triangle", reason));
        }
        Ok(Self { storage, triangle })
    }

    pub(super) fn into_triangular(self) -> Triangular<Storage> {
        Triangular {
            storage: self.storage,
            triangle: self.triangle,
            has_unit_diagonal: false,
        }
    }
}

impl<Storage> Triangular<Storage> {
    pub(crate) fn diagonal(&self) -> rocblas_diagonal {
        match self.has_unit_diagonal {
            true => rocblas_diagonal::rocblas_diagonal_unit,
            false => rocblas_diagonal::rocblas_diagonal_non_unit,
        }
    }
}

macro_rules! dense_structures {
    ($($storage:ident),*) => {$(
        impl<T: Scalar> $storage<'_, T> {
            /// The symmetric matrix that has this triangle. An error unless it is square.
            pub fn symmetric(self, triangle: Triangle) -> Result<Symmetric<Self>> {
                let shape = self.shape();
                Symmetric::square(self, shape, triangle)
            }

            /// The Hermitian matrix that has this triangle. An error unless it is square.
            pub fn hermitian(self, triangle: Triangle) -> Result<Hermitian<Self>> {
                self.symmetric(triangle).map(Hermitian)
            }

            /// This triangle alone. An error unless it is square.
            pub fn triangular(self, triangle: Triangle) -> Result<Triangular<Self>> {
                self.symmetric(triangle).map(Symmetric::into_triangular)
            }
        }
    )*};
}

dense_structures!(Matrix, MatrixMut);

macro_rules! readable_triangles {
    ($($storage:ty),*) => {$(
        impl<T: Scalar> Triangular<$storage> {
            /// Takes the diagonal as all ones, whatever is stored there.
            #[must_use]
            pub fn unit_diagonal(self) -> Self {
                Self { has_unit_diagonal: true, ..self }
            }

            /// The transpose. Nothing is copied.
            #[must_use]
            pub fn t(self) -> Self {
                Self { storage: self.storage.t(), triangle: self.triangle.flipped(), ..self }
            }

            /// The conjugate transpose. Nothing is copied.
            #[must_use]
            pub fn adjoint(self) -> Self {
                Self { storage: self.storage.adjoint(), ..self.t() }
            }
        }
    )*};
}

readable_triangles!(Matrix<'_, T>, Banded<'_, T>, Packed<Vector<'_, T>>);
