//! A trained batch normalisation, joined to the layer before or after it.

use hip::{Slice, SliceMut};

use crate::cures::inference;
use crate::tensor::ensure_len;
use crate::{Activation, Affine, Dnn, Element, Result, Tensor, TensorMut};

/// A batch normalisation whose mean and variance are given, as in inference.
#[derive(Clone, Copy, Debug)]
pub struct FrozenNorm<'a> {
    pub(crate) affine: Affine<'a, f32>,
    pub(crate) mean: Slice<'a, f32>,
    pub(crate) variance: Slice<'a, f32>,
    pub(crate) epsilon: f64,
}

impl<'a> FrozenNorm<'a> {
    /// All four vectors have an `f32` for each channel, which the layer checks.
    pub fn new(
        affine: Affine<'a, f32>,
        mean: impl Into<Slice<'a, f32>>,
        variance: impl Into<Slice<'a, f32>>,
        epsilon: f64,
    ) -> Self {
        Self {
            affine,
            mean: mean.into(),
            variance: variance.into(),
            epsilon,
        }
    }

    pub(crate) fn ensure_len(&self, operation: &'static str, channels: usize) -> Result<()> {
        self.affine.ensure_len(operation, channels)?;
        ensure_len(operation, "the mean", self.mean.len(), channels)?;
        ensure_len(operation, "the variance", self.variance.len(), channels)
    }
}

impl Dnn {
    /// [`batch_norm`](Self::batch_norm) and then [`activate`](Self::activate), in one kernel.
    #[doc(alias = "miopenBatchNormForwardInferenceActivation")]
    pub fn batch_norm_and_activate<T: Element>(
        &self,
        norm: FrozenNorm<'_>,
        function: Activation,
        x: Tensor<'_, T>,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        const NAME: &str = "batch_norm_and_activate";
        let block = x.shape.around(NAME, 1)?;
        y.shape.ensure(NAME, "y", x.shape)?;
        norm.ensure_len(NAME, block[1])?;
        if x.shape.is_empty() {
            return Ok(());
        }
        inference::normalise(self.stream(), block, norm, function, x, y)
    }

    /// Changes a convolution's filter and bias so that its forward pass also does `norm`, which then
    /// costs nothing. [`Plan::fuse`](crate::Plan::fuse) adds the bias and an activation.
    ///
    /// `bias` has an element for each output channel: zeros, if the convolution had none. The results
    /// are rounded to `T`, and in `f16` those past 65,504 are infinite.
    #[doc(alias("miopenCreateOpBatchNormInference", "fuse_conv_bn_weights"))]
    pub fn fold_batch_norm<'a, T: Element>(
        &self,
        norm: FrozenNorm<'_>,
        w: TensorMut<'_, T>,
        bias: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        const NAME: &str = "fold_batch_norm";
        let (bias, channels) = (bias.into(), w.shape.sizes()[0]);
        norm.ensure_len(NAME, channels)?;
        ensure_len(NAME, "the convolution's bias", bias.len(), channels)?;
        if channels == 0 {
            return Ok(());
        }
        inference::fold(self.stream(), norm, w, bias)
    }
}
