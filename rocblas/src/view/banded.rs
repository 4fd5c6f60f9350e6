//! Matrices of which only a few diagonals are stored.

use rocblas_sys::rocblas_operation;

use super::Order;
use crate::call::Operand;
use crate::{Error, Hermitian, Matrix, Result, Scalar, Symmetric, Triangle, Triangular};

/// A matrix that is zero outside a band around its diagonal, in LAPACK's band storage.
///
/// Each column's part of the band lies contiguously. CBLAS's row-major band storage is that of the
/// transpose, so view it as such and call [`t`](Self::t).
#[derive(Clone, Copy, Debug)]
pub struct Banded<'a, T> {
    /// These three describe the memory by columns, whatever `order` is.
    diagonals: Matrix<'a, T>,
    rows: usize,
    below: usize,
    order: Order,
    is_conjugated: bool,
}

impl<'a, T: Scalar> Banded<'a, T> {
    /// The matrix of `rows` rows whose element `(i, j)` is `(above + i - j, j)` of `diagonals`.
    ///
    /// `diagonals` is column-major, and may be a batch. Its rows are the `above` diagonals over the
    /// main one, the main one, and the `below` under it. Its corners outside the matrix are not read.
    pub fn new(diagonals: Matrix<'a, T>, rows: usize, below: usize) -> Result<Self> {
        let (diagonals, [height, _]) = (diagonals.prefer(Order::ColumnMajor), diagonals.shape());
        let reason = if below >= height {
            format!("{height} diagonals leave no main one above {below} others")
        } else if diagonals.order() == Order::RowMajor || diagonals.is_conjugated() {
            "the diagonals must be a plain column-major matrix".to_owned()
        } else {
            let (order, is_conjugated) = (Order::ColumnMajor, false);
            return Ok(Self {
                diagonals,
                rows,
                below,
                order,
                is_conjugated,
            });
        };
        Err(Error::invalid("Banded::new", reason))
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        self.order.arrange(self.stored_shape())
    }

    /// The numbers of diagonals below and above the main one.
    pub fn bandwidths(&self) -> [usize; 2] {
        self.order.arrange(self.stored_bandwidths())
    }

    /// The transpose. Nothing is copied.
    #[must_use]
    pub fn t(self) -> Self {
        let order = self.order.flipped();
        Self { order, ..self }
    }

    /// The conjugate transpose. Nothing is copied.
    #[must_use]
    pub fn adjoint(self) -> Self {
        let is_conjugated = T::IS_COMPLEX && !self.is_conjugated;
        Self {
            is_conjugated,
            ..self.t()
        }
    }

    /// The symmetric matrix that has this half of a band. An error unless it is square, with
    /// diagonals on one side only.
    pub fn symmetric(self) -> Result<Symmetric<Self>> {
        let triangle = match self.bandwidths() {
            [0, _] => Triangle::Upper,
            [_, 0] => Triangle::Lower,
            [below, above] => {
                let reason = format_args!(
                    "a band with {below} diagonals below and {above} above is no triangle"
                );
                return Err(Error::invalid("triangle", reason));
            }
        };
        Symmetric::square(self, self.shape(), triangle)
    }

    /// The Hermitian matrix that has this half of a band. See [`symmetric`](Self::symmetric).
    pub fn hermitian(self) -> Result<Hermitian<Self>> {
        self.symmetric().map(Hermitian)
    }

    /// This half of a band alone. See [`symmetric`](Self::symmetric).
    pub fn triangular(self) -> Result<Triangular<Self>> {
        self.symmetric().map(Symmetric::into_triangular)
    }

    pub(crate) fn stored_shape(&self) -> [usize; 2] {
        [self.rows, self.diagonals.shape()[1]]
    }

    pub(crate) fn stored_bandwidths(&self) -> [usize; 2] {
        [self.below, self.off_diagonals() - self.below]
    }

    pub(crate) fn off_diagonals(&self) -> usize {
        self.diagonals.shape()[0] - 1
    }

    pub(crate) fn order(&self) -> Order {
        self.order
    }

    pub(crate) fn is_conjugated(&self) -> bool {
        self.is_conjugated
    }

    pub(crate) fn operation(&self, routine: &'static str) -> Result<rocblas_operation> {
        self.order.operation(self.is_conjugated, routine)
    }

    pub(crate) fn leading(&self) -> usize {
        self.diagonals.leading()
    }

    pub(crate) fn operand(&self) -> Operand<'a> {
        self.diagonals.operand()
    }
}
