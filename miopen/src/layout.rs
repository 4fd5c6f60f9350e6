//! Copies from one layout to the other.

use hip::Buffer;

use crate::cures::transposition::transpose;
use crate::{AsTensorMut, Dnn, Element, Layout, Result, Shape, Tensor, TensorMut};

/// Each image as a matrix, or `None` if both layouts put the elements in the same order.
fn matrices(shape: Shape) -> Option<[usize; 3]> {
    let [images, channels, space @ ..] = shape.sizes() else {
        return None;
    };
    let space: usize = space.iter().product();
    (*images > 0 && *channels > 1 && space > 1).then(|| match shape.layout() {
        Layout::ChannelsFirst => [*images, *channels, space],
        Layout::ChannelsLast => [*images, space, *channels],
    })
}

impl Dnn {
    /// Copies `x` to `y`, which has the same sizes and either layout.
    #[doc(alias = "miopenTransformTensor")]
    pub fn convert_layout<T: Element>(&self, x: Tensor<'_, T>, y: TensorMut<'_, T>) -> Result<()> {
        y.shape
            .ensure("convert_layout", "y", x.shape.with_layout(y.shape.layout()))?;
        match matrices(x.shape).filter(|_| x.shape != y.shape) {
            Some(matrices) => transpose(self.stream(), matrices, x.data, y.data),
            None => Ok(self.stream().copy(x.data, y.data)?),
        }
    }

    /// Runs a layer that needs channels first, on copies of the tensors that are in another order.
    pub(crate) fn with_channels_first<T: Element, R, const N: usize>(
        &self,
        inputs: [Tensor<'_, T>; N],
        mut output: TensorMut<'_, T>,
        layer: impl FnOnce([Tensor<'_, T>; N], TensorMut<'_, T>) -> Result<R>,
    ) -> Result<R> {
        let first = |shape: Shape| shape.with_layout(Layout::ChannelsFirst);
        let needs_copy = |shape| shape != first(shape) && matrices(shape).is_some();
        let mut copies: [Option<Buffer<T>>; N] = [const { None }; N];
        for (x, copy) in inputs.into_iter().zip(&mut copies) {
            if needs_copy(x.shape) {
                let copy = copy.insert(self.stream().alloc(x.shape.len())?);
                self.convert_layout(x, copy.tensor_mut(first(x.shape))?)?;
            }
        }
        let inputs = std::array::from_fn(|at| Tensor {
            data: copies[at]
                .as_ref()
                .map_or(inputs[at].data, Buffer::as_slice),
            shape: first(inputs[at].shape),
        });
        let shape = first(output.shape);
        if !needs_copy(output.shape) {
            return layer(inputs, output.reborrow().tensor_mut(shape)?);
        }
        let mut copy = self.stream().alloc(shape.len())?;
        let mut copy = copy.tensor_mut(shape)?;
        let result = layer(inputs, copy.reborrow())?;
        self.convert_layout(copy.as_tensor(), output)?;
        Ok(result)
    }
}
