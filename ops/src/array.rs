//! An array that owns its memory.

use std::fmt;

use hip::{Buffer, Slice, SliceMut, Stream};

use crate::layout::Layout;
use crate::shape::Shape;
use crate::view::shape_of;
use crate::{ArrayView, ArrayViewMut, Cut, Element, Number, Result};

/// A [`Buffer`] with a shape of up to 8 axes, in row-major order.
///
/// `&array` goes into an expression, and wherever a buffer does.
pub struct Array<T: Element> {
    pub(crate) buffer: Buffer<T::Stored>,
    pub(crate) layout: Layout,
}

impl<T: Element> Array<T> {
    /// Gives `buffer` a shape. Another number of elements is an error, which hands the buffer back.
    pub fn new(
        buffer: Buffer<T::Stored>,
        shape: impl AsRef<[usize]>,
    ) -> Result<Self, hip::Rejected<Buffer<T::Stored>>> {
        match shape_of("Array::new", shape.as_ref(), buffer.len()) {
            Ok(shape) => Ok(Self::of(buffer, shape)),
            Err(error) => Err(hip::Rejected::new(buffer, error)),
        }
    }

    /// Allocates one with unspecified contents, at home on `stream`.
    #[doc(alias = "empty")]
    pub fn alloc(stream: &Stream, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = Shape::new("alloc", shape.as_ref())?;
        Ok(Self::of(stream.alloc(shape.count())?, shape))
    }

    /// Allocates one that is all zero, or all `false`.
    pub fn zeros(stream: &Stream, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = Shape::new("zeros", shape.as_ref())?;
        Ok(Self::of(stream.zeros(shape.count())?, shape))
    }

    pub(crate) fn of(buffer: Buffer<T::Stored>, shape: Shape) -> Self {
        assert_eq!(buffer.len(), shape.count());
        Self {
            buffer,
            layout: Layout::dense(shape),
        }
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.buffer.len()
    }

    /// Whether an axis has size zero.
    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    /// Its home stream.
    pub fn stream(&self) -> &Stream {
        self.buffer.stream()
    }

    /// Waits for the work on it, and copies its elements to the host in row-major order.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        Ok(self
            .buffer
            .to_vec()?
            .into_iter()
            .map(T::from_stored)
            .collect())
    }

    /// Its memory.
    pub fn buffer(&self) -> &Buffer<T::Stored> {
        &self.buffer
    }

    /// Gives up its shape.
    pub fn into_buffer(self) -> Buffer<T::Stored> {
        self.buffer
    }

    /// Borrows it for reading.
    #[inline]
    pub fn view(&self) -> ArrayView<'_, T> {
        ArrayView::dense(self.buffer.as_slice(), self.layout.shape)
    }

    /// Borrows it for writing.
    #[inline]
    pub fn view_mut(&mut self) -> ArrayViewMut<'_, T> {
        ArrayViewMut::dense(self.buffer.as_slice_mut(), self.layout.shape)
    }

    /// See [`ArrayView::slice`].
    pub fn slice(&self, cuts: impl AsRef<[Cut]>) -> Result<ArrayView<'_, T>> {
        self.view().slice(cuts)
    }

    /// See [`ArrayView::slice`].
    pub fn slice_mut(&mut self, cuts: impl AsRef<[Cut]>) -> Result<ArrayViewMut<'_, T>> {
        self.view_mut().slice_mut(cuts)
    }

    /// See [`ArrayView::t`].
    pub fn t(&self) -> ArrayView<'_, T> {
        self.view().t()
    }
}

impl<T: Number> Array<T> {
    /// Allocates a copy of row-major host data. Another number of elements is an error.
    pub fn upload(stream: &Stream, elements: &[T], shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = shape_of("upload", shape.as_ref(), elements.len())?;
        Ok(Self::of(stream.upload(elements)?, shape))
    }
}

/// An array of one axis.
impl<T: Number> From<Buffer<T>> for Array<T> {
    fn from(buffer: Buffer<T>) -> Self {
        let shape = Shape::flat(buffer.len());
        Self::of(buffer, shape)
    }
}

impl<'a, T: Number> From<&'a Array<T>> for Slice<'a, T> {
    fn from(array: &'a Array<T>) -> Self {
        array.buffer.as_slice()
    }
}

impl<'a, T: Number> From<&'a mut Array<T>> for SliceMut<'a, T> {
    fn from(array: &'a mut Array<T>) -> Self {
        array.buffer.as_slice_mut()
    }
}

impl<T: Element> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, device) = (std::any::type_name::<T>(), self.buffer.device());
        write!(f, "Array({:?} of {element} on {device})", self.layout.shape)
    }
}
