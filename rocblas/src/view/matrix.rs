//! General matrices.

use std::marker::PhantomData;
use std::ops::Range;

use hip::Slice;
use rocblas_sys::rocblas_operation;

use super::{Data, Layout, Memory, Order};
use crate::call::Operand;
use crate::{Element, Error, Result, Vector, VectorMut};

/// A buffer's elements seen as a matrix, for reading. [`View`](crate::View) makes one.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a, T> {
    data: Data<'a>,
    layout: Layout,
    /// Never set for real elements.
    is_conjugated: bool,
    element: PhantomData<&'a T>,
}

/// A buffer's elements seen as a matrix, for writing. [`ViewMut`](crate::ViewMut) makes one.
///
/// Routines consume it; [`reborrow`](Self::reborrow) first to keep it.
#[derive(Debug)]
pub struct MatrixMut<'a, T>(pub(crate) Matrix<'a, T>);

impl<'a, T: Element> Matrix<'a, T> {
    #[inline(always)]
    pub(super) fn new(
        operation: &'static str,
        data: Data<'a>,
        shape: [usize; 2],
        strides: [usize; 2],
    ) -> Result<Self> {
        Ok(Self {
            layout: Layout::new(operation, shape, strides, data.len())?,
            data,
            is_conjugated: false,
            element: PhantomData,
        })
    }

    /// A matrix with no elements, and with the batch of a vector that has none.
    pub(crate) fn empty(vector: Vector<'a, T>, shape: [usize; 2]) -> Result<Self> {
        Self::new("empty", vector.data(), shape, [1, 1])
    }

    /// The numbers of rows and of columns.
    #[inline]
    pub fn shape(&self) -> [usize; 2] {
        [self.layout.rows, self.layout.columns]
    }

    /// The distances between rows and between columns, in elements.
    pub fn strides(&self) -> [usize; 2] {
        self.layout.strides()
    }

    /// The number of members, if it is a batch.
    pub fn batch_len(&self) -> Option<usize> {
        self.data.count()
    }

    /// The transpose. Nothing is copied.
    #[inline]
    #[must_use]
    pub fn t(self) -> Self {
        let layout = self.layout.transposed();
        Self { layout, ..self }
    }

    /// The conjugate transpose, which for real numbers is the transpose. Nothing is copied.
    #[inline]
    #[must_use]
    pub fn adjoint(self) -> Self {
        self.t().conjugate()
    }

    /// A batch of `count` such matrices, which start `stride` elements apart.
    ///
    /// With a stride of zero, all members are this one. They may also be interleaved, as the heads
    /// of an attention layer are.
    ///
    /// # Errors
    ///
    /// If the last member would leave the buffer, or this is a batch already.
    pub fn batched(self, count: usize, stride: usize) -> Result<Self> {
        let ([rows, columns], [down, across]) = (self.shape(), self.strides());
        let data = self
            .data
            .batched([(rows, down), (columns, across)], count, stride)?;
        Ok(Self { data, ..self })
    }

    /// The block of these rows and columns. One that leaves the matrix is an error.
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Result<Self> {
        let (layout, start) = self.layout.block(rows, columns)?;
        let data = self.data.skip("block", start)?;
        Ok(Self {
            data,
            layout,
            ..self
        })
    }

    /// One row. It is an error past the last, and for a complex adjoint.
    pub fn row(self, index: usize) -> Result<Vector<'a, T>> {
        let [_, columns] = self.shape();
        let row = self.block(index..index.saturating_add(1), 0..columns)?;
        row.line(columns, self.strides()[1])
    }

    /// One column. It is an error past the last, and for a complex adjoint.
    pub fn column(self, index: usize) -> Result<Vector<'a, T>> {
        self.t().row(index)
    }

    /// The main diagonal. It is an error for a complex adjoint.
    pub fn diagonal(self) -> Result<Vector<'a, T>> {
        let [rows, columns] = self.shape();
        self.line(rows.min(columns), self.leading().wrapping_add(1))
    }

    fn line(self, len: usize, step: usize) -> Result<Vector<'a, T>> {
        if self.is_conjugated {
            return Err(Error::unsupported(
                "vector",
                "a vector cannot be conjugated",
            ));
        }
        Vector::new(self.data, len, step.cast_signed())
    }

    #[inline]
    pub(crate) fn conjugate(self) -> Self {
        let is_conjugated = T::IS_COMPLEX && !self.is_conjugated;
        Self {
            is_conjugated,
            ..self
        }
    }

    /// Its memory, if that holds one matrix just as it is viewed.
    pub(crate) fn as_single(&self) -> Option<Slice<'a, u8>> {
        match self.data.memory {
            Memory::Single(bytes) if !self.is_conjugated => Some(bytes),
            _ => None,
        }
    }

    /// Whether its elements are the conjugates of those in memory, as in a complex adjoint.
    pub fn is_conjugated(&self) -> bool {
        self.is_conjugated
    }

    /// Whether the elements of its rows or of its columns are neighbours.
    #[inline]
    pub fn order(&self) -> Order {
        self.layout.order
    }

    /// Its leading dimension: the distance between its rows or columns, as its order says.
    #[inline]
    #[doc(alias = "lda")]
    pub fn leading(&self) -> usize {
        self.layout.leading
    }

    pub(super) fn data(&self) -> Data<'a> {
        self.data
    }

    /// Its memory, unless it is a batch or conjugated.
    #[inline]
    pub(crate) fn plain_bytes(&self) -> Option<hip::Slice<'a, u8>> {
        match self.data.memory {
            super::Memory::Single(bytes) if !self.is_conjugated => Some(bytes),
            _ => None,
        }
    }

    /// Whether it has no rows or no columns.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.layout.is_empty()
    }

    /// The same matrix in `order`, if that describes it too, as for a single contiguous row.
    #[inline]
    pub(crate) fn prefer(self, order: Order) -> Self {
        let layout = self.layout.prefer(order);
        Self { layout, ..self }
    }

    /// The matrix as BLAS takes one that has no flag of its own.
    #[inline]
    pub(crate) fn plain(self, operation: &'static str, name: &str) -> Result<Self> {
        let matrix = self.prefer(Order::ColumnMajor);
        if matrix.order() == Order::RowMajor || matrix.is_conjugated {
            let reason = format_args!(
                "{name} must be stored in the order of the output, and cannot be an adjoint"
            );
            return Err(Error::unsupported(operation, reason));
        }
        Ok(matrix)
    }

    /// The matrix as BLAS takes one with a flag, which says what to do to the columns in memory.
    #[inline]
    pub(crate) fn flagged(self, operation: &'static str) -> Result<(Self, rocblas_operation)> {
        let matrix = if self.is_conjugated {
            self.prefer(Order::RowMajor)
        } else {
            self
        };
        Ok((
            matrix,
            matrix.order().operation(matrix.is_conjugated, operation)?,
        ))
    }

    #[inline]
    pub(crate) fn operand(&self) -> Operand<'a> {
        Operand::member(self.data, self.layout.span() as usize)
    }
}

impl<'a, T: Element> MatrixMut<'a, T> {
    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        self.0.shape()
    }

    /// Borrows it for reading.
    pub fn as_matrix(&self) -> Matrix<'_, T> {
        let data = self.0.data.read_only();
        Matrix { data, ..self.0 }
    }

    /// Borrows it again for a shorter time.
    pub fn reborrow(&mut self) -> MatrixMut<'_, T> {
        MatrixMut(self.0)
    }

    /// The transpose. Nothing is copied.
    #[inline]
    #[must_use]
    pub fn t(self) -> Self {
        Self(self.0.t())
    }

    /// See [`Matrix::batched`]. The members must not overlap.
    pub fn batched(self, count: usize, stride: usize) -> Result<Self> {
        self.0.batched(count, stride).map(Self)
    }

    /// See [`Matrix::block`].
    pub fn block_mut(self, rows: Range<usize>, columns: Range<usize>) -> Result<Self> {
        self.0.block(rows, columns).map(Self)
    }

    /// See [`Matrix::row`].
    pub fn row_mut(self, index: usize) -> Result<VectorMut<'a, T>> {
        self.0.row(index).map(VectorMut)
    }

    /// See [`Matrix::column`].
    pub fn column_mut(self, index: usize) -> Result<VectorMut<'a, T>> {
        self.0.column(index).map(VectorMut)
    }

    /// See [`Matrix::diagonal`].
    pub fn diagonal_mut(self) -> Result<VectorMut<'a, T>> {
        self.0.diagonal().map(VectorMut)
    }

    /// A vector's elements as one column, in the order of their addresses.
    pub(crate) fn from_column(vector: VectorMut<'a, T>) -> Result<Self> {
        let strides = [vector.0.increment().unsigned_abs(), 1];
        Matrix::new("column", vector.0.data(), [vector.len(), 1], strides).map(Self)
    }
}
