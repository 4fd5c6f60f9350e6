//! The hinge loss over several classes.

use std::ptr;

use hip::{Slice, SliceMut};
use miopen_sys::{miopenDataType_t, miopenLossReductionMode_t};

use crate::cures::{margin as cured, try_newer_kernel};
use crate::descriptor::TensorDescriptor;
use crate::tensor::ensure_len;
use crate::{Dnn, Element, Error, Result, Shape, Tensor, TensorMut};

/// The targets and settings of a [multi-margin loss](Dnn::multi_margin_loss).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct MultiMargin<'a, T: Element> {
    pub(crate) targets: Slice<'a, i64>,
    pub(crate) weights: Option<Slice<'a, T>>,
    pub(crate) margin: f32,
    pub(crate) is_squared: bool,
}

impl<'a, T: Element> MultiMargin<'a, T> {
    /// With each sample's class, and a margin of 1. The targets stay on the GPU, so one that is no
    /// class is not an error: that sample's loss and gradient are NaN.
    pub fn new(targets: impl Into<Slice<'a, i64>>) -> Self {
        Self {
            targets: targets.into(),
            weights: None,
            margin: 1.0,
            is_squared: false,
        }
    }

    /// By how much the target's score should pass the others.
    pub fn margin(self, margin: f32) -> Self {
        Self { margin, ..self }
    }

    /// Whether each term is squared.
    pub fn squared(self, is_squared: bool) -> Self {
        Self { is_squared, ..self }
    }

    /// Multiplies each sample's loss by the weight of its target.
    pub fn class_weights(self, weights: impl Into<Slice<'a, T>>) -> Self {
        Self {
            weights: Some(weights.into()),
            ..self
        }
    }

    /// The numbers of samples and of classes.
    fn sizes(&self, operation: &'static str, x: Shape) -> Result<[usize; 2]> {
        let &[samples, classes @ (1..)] = x.sizes() else {
            let reason = format_args!("x is {x}, not samples by one or more classes");
            return Err(Error::invalid(operation, reason));
        };
        ensure_len(operation, "targets", self.targets.len(), samples)?;
        if let Some(weights) = self.weights {
            ensure_len(operation, "class_weights", weights.len(), classes)?;
        }
        Ok([samples, classes])
    }
}

impl Dnn {
    /// For each row of `x`, the sum of `max(0, margin - x[target] + x[class])` over the other
    /// classes, divided by the number of all. A NaN among those terms makes the loss NaN.
    #[doc(alias("hinge", "miopenMultiMarginLossForward"))]
    pub fn multi_margin_loss<'a, T: Element>(
        &self,
        loss: MultiMargin<'_, T>,
        x: Tensor<'_, T>,
        losses: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        const NAME: &str = "multi_margin_loss";
        let ([samples, classes], mut losses) = (loss.sizes(NAME, x.shape)?, losses.into());
        ensure_len(NAME, "losses", losses.len(), samples)?;
        if samples == 0 {
            return Ok(());
        }
        // MIOpen cannot do without weights.
        if let Some(weights) = loss.weights
            && classes <= cured::FEW_CLASSES
            && try_newer_kernel(|| self.weighted_margins(loss, weights, x, losses.reborrow()))?
        {
            return Ok(());
        }
        cured::forward(self.stream(), loss, x, losses)
    }

    fn weighted_margins<T: Element>(
        &self,
        loss: MultiMargin<'_, T>,
        weights: Slice<'_, T>,
        x: Tensor<'_, T>,
        mut losses: SliceMut<'_, T>,
    ) -> Result<()> {
        let (samples, classes) = (losses.len(), weights.len());
        // MIOpen writes nothing for a target that is no class.
        self.stream().fill(losses.reborrow(), T::round(f32::NAN))?;
        let of_x = TensorDescriptor::row_major::<T, 2>([samples, classes])?;
        let of_targets = TensorDescriptor::packed(miopenDataType_t::miopenInt64, &[samples])?;
        let row = TensorDescriptor::row_major::<T, 1>([classes])?;
        let column = TensorDescriptor::row_major::<T, 1>([samples])?;
        self.with_raw(|handle, op| {
            let (x, targets) = (op.read(x.data)?.cast(), op.read(loss.targets)?.cast());
            let (weights, losses) = (op.read(weights)?.cast(), op.write(losses)?.cast());
            // SAFETY: each has the elements of its descriptor. MIOpen's kernel checks each target,
            // and only a sum needs a workspace.
            unsafe {
                call!(miopenMultiMarginLossForward(
                    handle,
                    of_x.raw,
                    x,
                    of_targets.raw,
                    targets,
                    row.raw,
                    weights,
                    column.raw,
                    losses,
                    if loss.is_squared { 2 } else { 1 },
                    loss.margin,
                    miopenLossReductionMode_t::MIOPEN_LOSS_REDUCTION_NONE,
                    ptr::null_mut(),
                    0
                ))
            }
        })
    }

    /// The gradient `dx` of a [`multi_margin_loss`](Self::multi_margin_loss). `d_losses` is the
    /// gradient with respect to each loss: all ones for their sum.
    pub fn multi_margin_loss_backward<'a, T: Element>(
        &self,
        loss: MultiMargin<'_, T>,
        x: Tensor<'_, T>,
        d_losses: impl Into<Slice<'a, T>>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        const NAME: &str = "multi_margin_loss_backward";
        let ([samples, _], d_losses) = (loss.sizes(NAME, x.shape)?, d_losses.into());
        ensure_len(NAME, "d_losses", d_losses.len(), samples)?;
        dx.shape.ensure(NAME, "dx", x.shape)?;
        if samples == 0 {
            return Ok(());
        }
        cured::backward(self.stream(), loss, x, d_losses, dx)
    }
}
