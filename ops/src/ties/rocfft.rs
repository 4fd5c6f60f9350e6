//! To rocFFT an array is memory and a [`Layout`]. Our first axis is its batch.

use hip::{Slice, SliceMut};
use rocfft::{Layout, Result};

use crate::{ArrayView, ArrayViewMut, Number, invalid};

fn layout_of(ours: &crate::layout::Layout) -> Result<Layout> {
    let strides = super::ascending("fft_layout", ours)?;
    let [distance, ref strides @ .., last] = strides[..] else {
        let reason = format_args!(
            "the shape {:?} needs an axis for the batch, and one to transform",
            ours.shape
        );
        return Err(invalid("fft_layout", reason).into());
    };
    Ok(Layout::strided(&[strides, &[last]].concat())
        .distance(distance)
        .offset(ours.offset))
}

fn resolve(layout: &Layout, shape: &[usize]) -> Result<(Vec<isize>, usize)> {
    let (offset, strides) = layout.resolve(shape)?;
    Ok((
        strides.into_iter().map(usize::cast_signed).collect(),
        offset,
    ))
}

impl<'a, T: Number> ArrayView<'a, T> {
    /// Sees one side of a transform. `shape` starts with the size of the batch.
    pub fn from_fft(
        memory: impl Into<Slice<'a, T>>,
        shape: impl AsRef<[usize]>,
        layout: &Layout,
    ) -> Result<Self> {
        let (strides, offset) = resolve(layout, shape.as_ref())?;
        Ok(Self::new(memory, shape, strides, offset)?)
    }

    /// The memory to execute a plan on, and the layout to make that with. The first axis is the
    /// batch; for a single transform add one with [`NewAxis`](crate::NewAxis).
    ///
    /// # Errors
    ///
    /// If it has fewer than two axes, or a negative stride.
    pub fn as_fft(self) -> Result<(Slice<'a, T>, Layout)> {
        Ok((self.memory()?.0, layout_of(&self.0.layout)?))
    }
}

impl<'a, T: Number> ArrayViewMut<'a, T> {
    /// See [`ArrayView::from_fft`].
    pub fn from_fft(
        memory: impl Into<SliceMut<'a, T>>,
        shape: impl AsRef<[usize]>,
        layout: &Layout,
    ) -> Result<Self> {
        let (strides, offset) = resolve(layout, shape.as_ref())?;
        Ok(Self::new(memory, shape, strides, offset)?)
    }

    /// See [`ArrayView::as_fft`].
    pub fn into_fft(self) -> Result<(SliceMut<'a, T>, Layout)> {
        let layout = layout_of(&self.0.as_strided().layout)?;
        Ok((self.into_memory()?.0, layout))
    }
}
