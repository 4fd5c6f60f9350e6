//! Normalising each sample over groups of its channels.

use crate::cures::groups as cured;
use crate::normalization::Kind;
use crate::{Affine, AffineBackward, Dnn, Element, Error, Result, Statistics, Tensor, TensorMut};

impl Dnn {
    /// Normalises each of so many groups of adjacent channels, over its channels and space. The scale
    /// and the bias have a number for each channel, and the statistics are samples by groups.
    ///
    /// With a group for each channel, this is instance normalisation.
    #[doc(alias("instance_norm", "miopenGroupNormForward"))]
    pub fn group_norm<T: Element>(
        &self,
        groups: usize,
        x: Tensor<'_, T>,
        affine: Affine<'_, T>,
        epsilon: f64,
        y: TensorMut<'_, T>,
    ) -> Result<Statistics<T>> {
        const NAME: &str = "group_norm";
        let [_, channels, _] = x.shape.around(NAME, 1)?;
        if !(1..=channels.max(1)).contains(&groups) || channels % groups != 0 {
            let reason = format_args!("the channels of {} do not make {groups} groups", x.shape);
            return Err(Error::invalid(NAME, reason));
        }
        y.shape.ensure(NAME, "y", x.shape)?;
        affine.ensure_len(NAME, channels)?;
        let count = x.shape.sizes()[0] * groups;
        let mut saved = Statistics::new(self.stream(), x.shape, Kind::Group, count)?;
        if !x.shape.is_empty() {
            cured::forward(self.stream(), x, affine, epsilon, &mut saved, y)?;
        }
        Ok(saved)
    }

    /// The gradients of the [pass](Self::group_norm) that gave `saved`.
    pub fn group_norm_backward<T: Element>(
        &self,
        saved: &Statistics<T>,
        x: Tensor<'_, T>,
        dy: Tensor<'_, T>,
        affine: AffineBackward<'_, T>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        const NAME: &str = "group_norm_backward";
        if saved.kind != Kind::Group {
            return Err(saved.misused(NAME));
        }
        saved.ensure_shapes(NAME, [x.shape, dy.shape, dx.shape])?;
        affine.ensure_len(NAME, x.shape.sizes()[1])?;
        if x.shape.is_empty() {
            return affine.clear(self.stream());
        }
        cured::backward(self.stream(), saved, [x, dy], affine, dx)
    }
}
