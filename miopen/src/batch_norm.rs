//! Normalising each channel over the batch and space.

use hip::{Slice, SliceMut};
use miopen_sys::miopenBatchNormMode_t;

use crate::cures::normalization as cured;
use crate::descriptor::{ONE, TensorDescriptor, ZERO};
use crate::normalization::Kind;
use crate::tensor::ensure_len;
use crate::{
    Affine, AffineBackward, Dnn, Element, Error, FrozenNorm, Layout, Result, Shape, Statistics,
    Tensor, TensorMut,
};

const SPATIAL: miopenBatchNormMode_t = miopenBatchNormMode_t::miopenBNSpatial;

/// The averages that training keeps for inference.
#[derive(Debug)]
pub struct Running<'a> {
    pub(crate) mean: SliceMut<'a, f32>,
    pub(crate) variance: SliceMut<'a, f32>,
    pub(crate) momentum: f64,
}

impl<'a> Running<'a> {
    /// Each becomes `(1 - momentum) * itself + momentum * the batch's`. The variance is unbiased.
    pub fn new(
        mean: impl Into<SliceMut<'a, f32>>,
        variance: impl Into<SliceMut<'a, f32>>,
        momentum: f64,
    ) -> Self {
        Self {
            mean: mean.into(),
            variance: variance.into(),
            momentum,
        }
    }
}

/// A tensor that has channels and is not empty, and a vector with a number for each.
fn describe<T: Element>(shape: Shape) -> Result<[TensorDescriptor; 2]> {
    let (images, channels) = (shape.sizes()[0], shape.sizes()[1]);
    let space = shape.sizes()[2..].iter().product();
    let (sizes, layout) = match shape.layout() {
        Layout::ChannelsLast if crate::version()?.is_at_least(3, 5) => {
            ([images, channels, space, 1], Layout::ChannelsLast)
        }
        // An older MIOpen may take channels last for channels first. With one pixel they are alike.
        Layout::ChannelsLast => ([images * space, channels, 1, 1], Layout::ChannelsFirst),
        Layout::ChannelsFirst => ([images, channels, space, 1], Layout::ChannelsFirst),
    };
    Ok([
        TensorDescriptor::spatial::<T>(&sizes, layout)?,
        TensorDescriptor::spatial::<f32>(&[1, channels, 1, 1], layout)?,
    ])
}

impl Dnn {
    /// Normalises each channel by a given mean and variance, as in inference. All four vectors have
    /// an `f32` for each channel, whatever the tensors hold.
    #[doc(alias = "miopenBatchNormalizationForwardInference")]
    pub fn batch_norm<'a, T: Element>(
        &self,
        x: Tensor<'_, T>,
        affine: Affine<'_, f32>,
        mean: impl Into<Slice<'a, f32>>,
        variance: impl Into<Slice<'a, f32>>,
        epsilon: f64,
        y: TensorMut<'_, T>,
    ) -> Result<()> {
        const NAME: &str = "batch_norm";
        let (mean, variance) = (mean.into(), variance.into());
        let [_, channels, _] = x.shape.around(NAME, 1)?;
        y.shape.ensure(NAME, "y", x.shape)?;
        FrozenNorm::new(affine, mean, variance, epsilon).ensure_len(NAME, channels)?;
        if x.shape.is_empty() {
            return Ok(());
        }
        let [block, vector] = describe::<T>(x.shape)?;
        self.with_raw(|handle, op| {
            let (x, y) = (op.read(x.data)?, op.write(y.data)?);
            let (scale, bias) = (op.read(affine.scale)?, op.read(affine.bias)?);
            let vectors = [scale, bias, op.read(mean)?, op.read(variance)?];
            let [scale, bias, mean, variance] = vectors.map(|at| at.cast_mut().cast());
            // SAFETY: each has the elements of its descriptor, and MIOpen writes only `y`.
            unsafe {
                call!(miopenBatchNormalizationForwardInference(
                    handle,
                    SPATIAL,
                    ONE,
                    ZERO,
                    block.raw,
                    x.cast(),
                    block.raw,
                    y.cast(),
                    vector.raw,
                    scale,
                    bias,
                    mean,
                    variance,
                    epsilon
                ))
            }
        })
    }

    /// Normalises each channel by its own mean and variance, and updates the `running` ones. An
    /// empty batch leaves them as they are, and one value for each channel is an error.
    #[doc(alias = "miopenBatchNormalizationForwardTraining")]
    pub fn batch_norm_for_training<T: Element>(
        &self,
        x: Tensor<'_, T>,
        affine: Affine<'_, f32>,
        running: Option<Running<'_>>,
        epsilon: f64,
        y: TensorMut<'_, T>,
    ) -> Result<Statistics<f32>> {
        const NAME: &str = "batch_norm_for_training";
        let block @ [before, channels, after] = x.shape.around(NAME, 1)?;
        y.shape.ensure(NAME, "y", x.shape)?;
        affine.ensure_len(NAME, channels)?;
        if let Some(running) = &running {
            ensure_len(NAME, "the mean", running.mean.len(), channels)?;
            ensure_len(NAME, "the variance", running.variance.len(), channels)?;
        }
        if before * after == 1 {
            let reason = format_args!("x is {}, and one value has no variance", x.shape);
            return Err(Error::invalid(NAME, reason));
        }
        let mut saved = Statistics::new(self.stream(), x.shape, Kind::Batch, channels)?;
        if x.shape.is_empty() {
            return Ok(saved);
        }
        cured::measure_batch(self.stream(), block, x, epsilon, running, &mut saved)?;
        cured::normalise_batch(self.stream(), block, x, &saved, affine, y)?;
        Ok(saved)
    }

    /// The gradients of the [pass](Self::batch_norm_for_training) that gave `saved`.
    #[doc(alias = "miopenBatchNormalizationBackward")]
    pub fn batch_norm_backward<T: Element>(
        &self,
        saved: &Statistics<f32>,
        x: Tensor<'_, T>,
        dy: Tensor<'_, T>,
        affine: AffineBackward<'_, f32>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        const NAME: &str = "batch_norm_backward";
        if saved.kind != Kind::Batch {
            return Err(saved.misused(NAME));
        }
        saved.ensure_shapes(NAME, [x.shape, dy.shape, dx.shape])?;
        affine.ensure_len(NAME, saved.mean.len())?;
        if x.shape.is_empty() {
            return affine.clear(self.stream());
        }
        let block = x.shape.around(NAME, 1)?;
        cured::batch_backward(self.stream(), block, saved, [x, dy], affine, dx)
    }
}
