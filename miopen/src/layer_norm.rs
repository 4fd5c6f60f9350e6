//! Normalising each sample over its last axes.

use crate::cures::normalization as cured;
use crate::normalization::Kind;
use crate::{
    Affine, AffineBackward, Dnn, Element, Error, ErrorKind, Layout, Result, Shape, Statistics,
    Tensor, TensorMut,
};

/// The tensor as a matrix whose rows are normalised.
fn matrix(operation: &'static str, shape: Shape, first_axis: usize) -> Result<[usize; 2]> {
    if shape.layout() == Layout::ChannelsLast && first_axis > 1 {
        let reason = format_args!("in {shape}, the axes from {first_axis} on are not adjacent");
        return Err(Error::refused(operation, ErrorKind::NotSupported, reason));
    }
    let [rows, size, after] = shape
        .with_layout(Layout::ChannelsFirst)
        .around(operation, first_axis)?;
    Ok([rows, size * after])
}

impl Dnn {
    /// Normalises over the axes from `first_axis` on. The scale and the bias have a number for each
    /// element of those axes, in the order of memory.
    #[doc(alias = "miopenLayerNormForward")]
    pub fn layer_norm<T: Element>(
        &self,
        first_axis: usize,
        x: Tensor<'_, T>,
        affine: Affine<'_, T>,
        epsilon: f64,
        y: TensorMut<'_, T>,
    ) -> Result<Statistics<T>> {
        const NAME: &str = "layer_norm";
        let [rows, columns] = matrix(NAME, x.shape, first_axis)?;
        y.shape.ensure(NAME, "y", x.shape)?;
        affine.ensure_len(NAME, columns)?;
        let mut saved = Statistics::new(self.stream(), x.shape, Kind::Layer { first_axis }, rows)?;
        if x.shape.is_empty() {
            return Ok(saved);
        }
        cured::layer_forward(self.stream(), x, affine, epsilon, &mut saved, y)?;
        Ok(saved)
    }

    /// The gradients of the [pass](Self::layer_norm) that gave `saved`.
    #[doc(alias = "miopenLayerNormBackward")]
    pub fn layer_norm_backward<T: Element>(
        &self,
        saved: &Statistics<T>,
        x: Tensor<'_, T>,
        dy: Tensor<'_, T>,
        affine: AffineBackward<'_, T>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        const NAME: &str = "layer_norm_backward";
        let Kind::Layer { first_axis } = saved.kind else {
            return Err(saved.misused(NAME));
        };
        saved.ensure_shapes(NAME, [x.shape, dy.shape, dx.shape])?;
        let [_, columns] = matrix(NAME, x.shape, first_axis)?;
        affine.ensure_len(NAME, columns)?;
        if x.shape.is_empty() {
            return affine.clear(self.stream());
        }
        cured::layer_backward(self.stream(), saved, [x, dy], affine, dx)
    }
}
