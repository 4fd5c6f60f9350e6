//! General matrices.

use std::ops::Range;

use hip::{Pod, Slice, SliceMut};

use super::Layout;
use crate::Result;

/// A buffer's elements seen as a matrix, for reading. [`View`](crate::View) makes one.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a, T: Pod> {
    data: Slice<'a, T>,
    layout: Layout,
    is_conjugated: bool,
}

/// A buffer's elements seen as a matrix, for writing. [`ViewMut`](crate::ViewMut) makes one.
///
/// Routines consume it; [`reborrow`](Self::reborrow) first to keep it.
#[derive(Debug)]
pub struct MatrixMut<'a, T: Pod> {
    data: SliceMut<'a, T>,
    layout: Layout,
}

impl<'a, T: Pod> Matrix<'a, T> {
    #[inline]
    pub(super) fn new(
        operation: &'static str,
        data: Slice<'a, T>,
        shape: [usize; 2],
        strides: [usize; 2],
    ) -> Result<Self> {
        Ok(Self {
            layout: Layout::new(operation, shape, strides, data.len())?,
            data,
            is_conjugated: false,
        })
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        [self.layout.rows, self.layout.columns]
    }

    /// The transpose. Nothing is copied.
    #[inline]
    pub fn t(self) -> Self {
        let layout = self.layout.transposed();
        Self { layout, ..self }
    }

    /// The conjugate transpose, which for real numbers is the transpose. Nothing is copied.
    #[inline]
    pub fn adjoint(self) -> Self {
        Self {
            is_conjugated: !self.is_conjugated,
            ..self.t()
        }
    }

    /// The block of these rows and columns. One that leaves the matrix is an error.
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Result<Self> {
        let (layout, start) = self.layout.block(rows, columns)?;
        let data = self.data.slice(start..)?;
        Ok(Self {
            data,
            layout,
            ..self
        })
    }

    pub(crate) fn data(&self) -> Slice<'a, T> {
        self.data
    }

    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    pub(crate) fn is_conjugated(&self) -> bool {
        self.is_conjugated
    }
}

impl<'a, T: Pod> MatrixMut<'a, T> {
    #[inline]
    pub(super) fn new(
        operation: &'static str,
        data: SliceMut<'a, T>,
        shape: [usize; 2],
        strides: [usize; 2],
    ) -> Result<Self> {
        let layout = Layout::new(operation, shape, strides, data.len())?;
        Ok(Self { data, layout })
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        self.as_matrix().shape()
    }

    /// Borrows it for reading.
    pub fn as_matrix(&self) -> Matrix<'_, T> {
        Matrix {
            data: self.data.as_slice(),
            layout: self.layout,
            is_conjugated: false,
        }
    }

    /// Borrows it again for a shorter time.
    pub fn reborrow(&mut self) -> MatrixMut<'_, T> {
        MatrixMut {
            data: self.data.reborrow(),
            layout: self.layout,
        }
    }

    /// The transpose. Nothing is copied.
    #[inline]
    pub fn t(self) -> Self {
        let layout = self.layout.transposed();
        Self { layout, ..self }
    }

    /// The block of these rows and columns. One that leaves the matrix is an error.
    pub fn block_mut(self, rows: Range<usize>, columns: Range<usize>) -> Result<Self> {
        let (layout, start) = self.layout.block(rows, columns)?;
        let data = self.data.slice_mut(start..)?;
        Ok(Self { data, layout })
    }

    pub(crate) fn into_data(self) -> SliceMut<'a, T> {
        self.data
    }

    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }
}
