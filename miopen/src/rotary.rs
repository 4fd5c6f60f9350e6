//! Rotary position embeddings.

use crate::cures::rotary as cured;
use crate::{Dnn, Element, Error, Layout, Result, Tensor, TensorMut};

impl Dnn {
    /// Turns each pair of neighbours `(a, b)` on the last axis into `(a cos - b sin, b cos + a sin)`.
    ///
    /// `cos` and `sin` have the shape of the last axes of `x`, and repeat along the others. Each
    /// element uses its own entry, so a rotation has every value twice in a row.
    #[doc(alias("RoPE", "miopenRoPEForward"))]
    pub fn rotate_pairs<T: Element>(
        &self,
        x: Tensor<'_, T>,
        cos: Tensor<'_, T>,
        sin: Tensor<'_, T>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        self.rotate("rotate_pairs", false, [x, cos, sin], y)
    }

    /// The gradient of a [`rotate_pairs`](Self::rotate_pairs) with the same `cos` and `sin`.
    #[doc(alias = "miopenRoPEBackward")]
    pub fn rotate_pairs_backward<T: Element>(
        &self,
        dy: Tensor<'_, T>,
        cos: Tensor<'_, T>,
        sin: Tensor<'_, T>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        self.rotate("rotate_pairs_backward", true, [dy, cos, sin], dx)
    }

    fn rotate<T: Element>(
        &self,
        operation: &'static str,
        is_backward: bool,
        inputs @ [x, cos, sin]: [Tensor<'_, T>; 3],
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        let (shape, angles) = (x.shape, cos.shape);
        y.shape.ensure(operation, "the output", shape)?;
        sin.shape.ensure(operation, "sin", angles)?;
        let is_row_major = [shape.layout(), angles.layout()] == [Layout::ChannelsFirst; 2];
        if !is_row_major || !shape.sizes().ends_with(angles.sizes()) {
            let reason =
                format_args!("cos is {angles}, which is not the last axes of a row-major {shape}");
            return Err(Error::invalid(operation, reason));
        }
        if shape.sizes().last().is_some_and(|size| size % 2 == 1) {
            let reason = format_args!("the last axis of {shape} is not made of pairs");
            return Err(Error::invalid(operation, reason));
        }
        if shape.is_empty() {
            return Ok(());
        }
        cured::rotate(self.stream(), is_backward, inputs, y)
    }
}
