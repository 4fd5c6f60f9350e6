//! A tensor's axes are numbered batch, channel, then space, whatever its layout, and so are ours.

use hip::{Slice, SliceMut};
use miopen::{AsTensor, AsTensorMut, Element, Result, Shape, Tensor, TensorMut};

use crate::layout::Layout;
use crate::{ArrayView, ArrayViewMut, Number, invalid};

fn strides_of(shape: Shape) -> Vec<isize> {
    let sizes = shape.sizes();
    let mut order = Vec::from_iter(0..sizes.len());
    if shape.layout() == miopen::Layout::ChannelsLast {
        order[1..].rotate_left(1);
    }
    let (mut strides, mut enclosed) = (vec![0; sizes.len()], 1);
    for axis in order.into_iter().rev() {
        strides[axis] = enclosed;
        enclosed *= sizes[axis].cast_signed();
    }
    strides
}

fn shape_of(layout: &Layout) -> Result<Shape> {
    let (first, strides) = (Shape::new(&layout.shape)?, layout.strides());
    let fits = |shape: &Shape| {
        let mut axes = strides_of(*shape)
            .into_iter()
            .zip(strides)
            .zip(shape.sizes());
        shape.is_empty() || axes.all(|((theirs, &ours), &size)| size == 1 || theirs == ours)
    };
    let found = [first, first.with_layout(miopen::Layout::ChannelsLast)]
        .into_iter()
        .find(fits);
    Ok(found.ok_or_else(|| {
        let reason = format_args!(
            "{first} with strides {strides:?} has gaps, or its channels neither first nor last"
        );
        invalid("tensor", reason)
    })?)
}

impl<'a, T: Number + Element> TryFrom<Tensor<'a, T>> for ArrayView<'a, T> {
    type Error = crate::Error;

    fn try_from(tensor: Tensor<'a, T>) -> crate::Result<Self> {
        Self::new(
            Slice::from(tensor),
            tensor.shape().sizes(),
            strides_of(tensor.shape()),
            0,
        )
    }
}

impl<'a, T: Number + Element> TryFrom<TensorMut<'a, T>> for ArrayViewMut<'a, T> {
    type Error = crate::Error;

    fn try_from(tensor: TensorMut<'a, T>) -> crate::Result<Self> {
        let shape = tensor.shape();
        Self::new(SliceMut::from(tensor), shape.sizes(), strides_of(shape), 0)
    }
}

impl<'a, T: Number + Element> ArrayView<'a, T> {
    /// The same elements for MIOpen.
    ///
    /// # Errors
    ///
    /// Unless they lie with no gaps, in row-major order or with axis 1 moved last.
    pub fn as_tensor(self) -> Result<Tensor<'a, T>> {
        let (memory, offset) = self.memory()?;
        memory.slice(offset..)?.tensor(shape_of(&self.0.layout)?)
    }
}

impl<'a, T: Number + Element> ArrayViewMut<'a, T> {
    /// See [`ArrayView::as_tensor`].
    pub fn into_tensor(self) -> Result<TensorMut<'a, T>> {
        let shape = shape_of(&self.0.as_strided().layout)?;
        let (memory, offset) = self.into_memory()?;
        memory.slice_mut(offset..)?.tensor_mut(shape)
    }
}
