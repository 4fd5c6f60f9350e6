//! Borrowed arrays, with any strides.

use std::fmt;
use std::marker::PhantomData;

use hip::{Slice, SliceMut};

use crate::element::Type;
use crate::layout::Layout;
use crate::shape::Shape;
use crate::{Cut, Element, Number, Result, invalid};

/// A view of any element type. Its layout stays within its bytes.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    pub(crate) bytes: Slice<'a, u8>,
    pub(crate) layout: Layout,
    pub(crate) element: Type,
}

/// A [`Strided`] that was made of a `SliceMut`, and of which no two elements share a place.
#[derive(Debug)]
pub struct StridedMut<'a>(Strided<'a>);

impl<'a> Strided<'a> {
    /// `bytes` hold just that many elements.
    #[inline]
    pub(crate) fn dense(bytes: Slice<'a, u8>, element: Type, shape: Shape) -> Self {
        assert_eq!(bytes.len(), shape.count() * element.bytes);
        let layout = Layout::dense(shape);
        Self {
            bytes,
            layout,
            element,
        }
    }

    /// The bytes of its elements, if those are row-major with no gaps.
    pub(crate) fn dense_bytes(&self) -> Option<Slice<'a, u8>> {
        let Layout { shape, offset, .. } = self.layout;
        let range = || offset * self.element.bytes..(offset + shape.count()) * self.element.bytes;
        self.layout
            .is_dense()
            .then(|| self.bytes.slice(range()).ok())?
    }
}

impl<'a> StridedMut<'a> {
    #[inline]
    pub(crate) fn dense(bytes: SliceMut<'a, u8>, element: Type, shape: Shape) -> Self {
        Self(Strided::dense(bytes.into_slice(), element, shape))
    }

    #[inline]
    pub(crate) fn as_strided(&self) -> &Strided<'_> {
        &self.0
    }

    #[inline]
    pub(crate) fn shape(&self) -> &Shape {
        &self.0.layout.shape
    }

    #[inline]
    pub(crate) fn reborrow(&mut self) -> StridedMut<'_> {
        StridedMut(self.0)
    }

    pub(crate) fn dense_bytes(&mut self) -> Option<SliceMut<'_, u8>> {
        // SAFETY: these are part of a `SliceMut`, and `self` stays borrowed meanwhile.
        (self.0.dense_bytes()).map(|bytes| unsafe { bytes.assume_exclusive() })
    }
}

impl fmt::Debug for Strided<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shape, strides) = (self.layout.shape, self.layout.strides());
        write!(f, "{shape:?} with strides {strides:?}")
    }
}

/// Elements of a buffer, seen as an array of up to 8 axes, for reading.
///
/// [`Shaped::shaped`] and [`Array::view`](crate::Array::view) make one. No method copies elements.
#[derive(Clone, Copy, Debug)]
pub struct ArrayView<'a, T>(pub(crate) Strided<'a>, PhantomData<T>);

/// As [`ArrayView`], for writing. Its methods use it up; [`reborrow`](Self::reborrow) first to keep it.
#[derive(Debug)]
pub struct ArrayViewMut<'a, T>(pub(crate) StridedMut<'a>, PhantomData<T>);

impl<'a, T: Element> ArrayView<'a, T> {
    /// Element `[i, j]` lies at `offset + i * strides[0] + j * strides[1]`, and so on for more axes.
    ///
    /// # Errors
    ///
    /// If an element would lie outside `memory`.
    pub fn new(
        memory: impl Into<Slice<'a, T::Stored>>,
        shape: impl AsRef<[usize]>,
        strides: impl AsRef<[isize]>,
        offset: usize,
    ) -> Result<Self> {
        let memory = memory.into();
        let layout = Layout::new(
            "view",
            shape.as_ref(),
            strides.as_ref(),
            offset,
            memory.len(),
        )?;
        let (bytes, element) = (memory.as_bytes(), T::TYPE);
        Ok(Self(
            Strided {
                bytes,
                layout,
                element,
            },
            PhantomData,
        ))
    }

    #[inline]
    pub(crate) fn dense(memory: Slice<'a, T::Stored>, shape: Shape) -> Self {
        Self(
            Strided::dense(memory.as_bytes(), T::TYPE, shape),
            PhantomData,
        )
    }

    fn with(mut self, layout: Layout) -> Self {
        self.0.layout = layout;
        self
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.0.layout.shape
    }

    /// The distance between neighbours along each axis, in elements.
    pub fn strides(&self) -> &[isize] {
        self.0.layout.strides()
    }

    /// The memory that it lies in, and where in that the element is whose indices are all zero.
    pub fn memory(&self) -> Result<(Slice<'a, T::Stored>, usize)> {
        Ok((self.0.bytes.cast()?, self.0.layout.offset))
    }

    /// The part that [`s!`](crate::s) describes.
    pub fn slice(self, cuts: impl AsRef<[Cut]>) -> Result<Self> {
        Ok(self.with(self.0.layout.slice(cuts.as_ref())?))
    }

    /// The transpose, which has the axes in reverse.
    #[must_use]
    #[doc(alias = "transpose")]
    pub fn t(self) -> Self {
        self.with(self.0.layout.transposed())
    }

    /// The view whose axis `i` is this one's axis `order[i]`.
    pub fn permute(self, order: impl AsRef<[usize]>) -> Result<Self> {
        Ok(self.with(self.0.layout.permute(order.as_ref())?))
    }

    /// The same elements in another shape. It is an error unless they are row-major with no gaps.
    pub fn reshape(self, shape: impl AsRef<[usize]>) -> Result<Self> {
        Ok(self.with(self.0.layout.reshape(shape.as_ref())?))
    }

    /// The elements repeated to fill `shape`, by NumPy's rule. Expressions do this by themselves.
    pub fn broadcast(self, shape: impl AsRef<[usize]>) -> Result<Self> {
        Ok(self.with(self.0.layout.broadcast(shape.as_ref())?))
    }
}

impl<'a, T: Element> ArrayViewMut<'a, T> {
    /// See [`ArrayView::new`]. It is also an error if two elements may share a place.
    pub fn new(
        memory: impl Into<SliceMut<'a, T::Stored>>,
        shape: impl AsRef<[usize]>,
        strides: impl AsRef<[isize]>,
        offset: usize,
    ) -> Result<Self> {
        let view = ArrayView::<T>::new(memory.into().into_slice(), shape, strides, offset)?;
        view.0.layout.ensure_distinct("view")?;
        Ok(Self(StridedMut(view.0), PhantomData))
    }

    #[inline]
    pub(crate) fn dense(memory: SliceMut<'a, T::Stored>, shape: Shape) -> Self {
        Self(
            StridedMut(ArrayView::<T>::dense(memory.into_slice(), shape).0),
            PhantomData,
        )
    }

    /// `change` keeps distinct elements distinct.
    fn with(mut self, change: impl FnOnce(&Layout) -> Result<Layout>) -> Result<Self> {
        self.0.0.layout = change(&self.0.0.layout)?;
        Ok(self)
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    /// Borrows it for reading.
    pub fn view(&self) -> ArrayView<'_, T> {
        ArrayView(self.0.0, PhantomData)
    }

    /// Borrows it again for a shorter time.
    pub fn reborrow(&mut self) -> ArrayViewMut<'_, T> {
        ArrayViewMut(self.0.reborrow(), PhantomData)
    }

    /// See [`ArrayView::memory`].
    pub fn into_memory(self) -> Result<(SliceMut<'a, T::Stored>, usize)> {
        let Strided { bytes, layout, .. } = self.0.0;
        // SAFETY: the bytes are those of a `SliceMut`, and the only view of them is used up here.
        Ok((unsafe { bytes.assume_exclusive() }.cast()?, layout.offset))
    }

    /// See [`ArrayView::slice`].
    pub fn slice_mut(self, cuts: impl AsRef<[Cut]>) -> Result<Self> {
        self.with(|layout| layout.slice(cuts.as_ref()))
    }

    /// See [`ArrayView::t`].
    #[must_use]
    pub fn t(mut self) -> Self {
        self.0.0.layout = self.0.0.layout.transposed();
        self
    }

    /// See [`ArrayView::permute`].
    pub fn permute(self, order: impl AsRef<[usize]>) -> Result<Self> {
        self.with(|layout| layout.permute(order.as_ref()))
    }

    /// See [`ArrayView::reshape`].
    pub fn reshape(self, shape: impl AsRef<[usize]>) -> Result<Self> {
        self.with(|layout| layout.reshape(shape.as_ref()))
    }
}

/// The shape of exactly `len` elements.
pub(crate) fn shape_of(operation: &'static str, sizes: &[usize], len: usize) -> Result<Shape> {
    let shape = Shape::new(operation, sizes)?;
    if shape.count() != len {
        let reason = format_args!(
            "the shape {shape:?} has {} elements, but there are {len}",
            shape.count()
        );
        return Err(invalid(operation, reason));
    }
    Ok(shape)
}

/// Gives a shape to a buffer, a slice, or any other memory that a GPU can read.
pub trait Shaped<'a, T: Number>: Into<Slice<'a, T>> {
    /// All of its elements, as a row-major array. Another number of elements is an error.
    fn shaped(self, shape: impl AsRef<[usize]>) -> Result<ArrayView<'a, T>> {
        let memory = self.into();
        Ok(ArrayView::dense(
            memory,
            shape_of("shaped", shape.as_ref(), memory.len())?,
        ))
    }
}

/// As [`Shaped`], for writing.
pub trait ShapedMut<'a, T: Number>: Into<SliceMut<'a, T>> {
    /// See [`Shaped::shaped`].
    fn shaped_mut(self, shape: impl AsRef<[usize]>) -> Result<ArrayViewMut<'a, T>> {
        let memory = self.into();
        let shape = shape_of("shaped_mut", shape.as_ref(), memory.len())?;
        Ok(ArrayViewMut::dense(memory, shape))
    }
}

impl<'a, T: Number, S: Into<Slice<'a, T>>> Shaped<'a, T> for S {}
impl<'a, T: Number, S: Into<SliceMut<'a, T>>> ShapedMut<'a, T> for S {}
