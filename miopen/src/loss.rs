//! Losses, for each element or sample. [`Dnn::reduce`] gives their sum or mean.

use hip::SliceMut;
use miopen_sys::miopenLossReductionMode_t;

use crate::cures::ctc;
use crate::descriptor::TensorDescriptor;
use crate::tensor::ensure_len;
use crate::{Dnn, Element, Error, Layout, Result, Shape, Tensor, TensorMut};

const EACH: miopenLossReductionMode_t = miopenLossReductionMode_t::MIOPEN_LOSS_REDUCTION_NONE;

/// What one sample of a [CTC loss](Dnn::ctc_loss) should spell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transcript<'a> {
    pub(crate) labels: &'a [u32],
    pub(crate) steps: usize,
}

impl<'a> Transcript<'a> {
    /// The sample's first `steps` time steps should spell `labels`, which hold no blank.
    pub fn new(labels: &'a [u32], steps: usize) -> Self {
        Self { labels, steps }
    }
}

impl Dnn {
    /// Connectionist temporal classification: for each sample, minus the logarithm of the
    /// probability that it spells its transcript.
    ///
    /// `logits` is steps by samples by classes, and comes before the softmax; logarithms of
    /// probabilities do too. `gradient`, if wanted, gets that of the losses' sum, and zeros past
    /// a sample's steps. A transcript that cannot be spelled has an infinite loss, and a gradient
    /// of NaN. A graph keeps the transcripts that it was captured with.
    #[doc(alias = "miopenCTCLoss")]
    pub fn ctc_loss<'a, T: Element>(
        &self,
        logits: Tensor<'_, T>,
        transcripts: &[Transcript<'_>],
        blank: u32,
        losses: impl Into<SliceMut<'a, f32>>,
        gradient: Option<TensorMut<'_, T>>,
    ) -> Result<()> {
        const NAME: &str = "ctc_loss";
        let (shape, losses) = (logits.shape, losses.into());
        let (&[steps, samples, classes], Layout::ChannelsFirst) = (shape.sizes(), shape.layout())
        else {
            let reason = format_args!("the logits are {shape}, not steps by samples by classes");
            return Err(Error::invalid(NAME, reason));
        };
        ensure_len(NAME, "transcripts", transcripts.len(), samples)?;
        ensure_len(NAME, "losses", losses.len(), samples)?;
        if let Some(gradient) = &gradient {
            gradient.shape.ensure(NAME, "the gradient", shape)?;
        }
        if blank as usize >= classes {
            let reason = format_args!("the blank is {blank}, but there are {classes} classes");
            return Err(Error::invalid(NAME, reason));
        }
        for (sample, transcript) in transcripts.iter().enumerate() {
            if transcript.steps > steps {
                let own = transcript.steps;
                let reason = format_args!("sample {sample} has {own} steps, of {steps} at most");
                return Err(Error::invalid(NAME, reason));
            }
            let is_bad = |&&label: &&u32| label == blank || label as usize >= classes;
            if let Some(label) = transcript.labels.iter().find(is_bad) {
                let reason = format_args!(
                    "sample {sample} has the label {label}, with {classes} classes and a blank of {blank}"
                );
                return Err(Error::invalid(NAME, reason));
            }
        }
        if samples == 0 {
            return Ok(());
        }
        let longest = transcripts.iter().map(|it| it.labels.len()).max();
        let states = 2 * longest.unwrap_or(0) + 1;
        let lattice = Shape::new(&[steps, samples, states]).map_err(|_| {
            let reason = format_args!(
                "{steps} steps by {samples} samples by {states} states is past 2^31 - 1"
            );
            Error::unsupported(NAME, reason)
        })?;
        ctc::loss(self, lattice, logits, transcripts, blank, losses, gradient)
    }

    /// `losses = ln(1 + exp(-targets * x))`, for targets of 1 and -1.
    #[doc(alias = "miopenSoftMarginLossForward")]
    pub fn soft_margin_loss<T: Element>(
        &self,
        x: Tensor<'_, T>,
        targets: Tensor<'_, T>,
        losses: TensorMut<'_, T>,
    ) -> Result<()> {
        for (name, shape) in [("targets", targets.shape), ("losses", losses.shape)] {
            shape.ensure("soft_margin_loss", name, x.shape)?;
        }
        if x.shape.is_empty() {
            return Ok(());
        }
        let row = TensorDescriptor::row_major::<T, 1>([x.shape.len()])?;
        self.with_raw(|handle, op| {
            let (x, targets) = (op.read(x.data)?.cast(), op.read(targets.data)?.cast());
            let (losses, none) = (op.write(losses.data)?.cast(), std::ptr::null_mut());
            // SAFETY: all three have the elements of `row`, and only a sum needs a workspace.
            unsafe {
                call!(miopenSoftMarginLossForward(
                    handle, row.raw, x, row.raw, targets, row.raw, losses, EACH, none, 0
                ))
            }
        })
    }

    /// The gradient `dx` of a [`soft_margin_loss`](Self::soft_margin_loss). `weights` is the
    /// gradient with respect to each loss: all ones for their sum.
    #[doc(alias = "miopenSoftMarginLossBackward")]
    pub fn soft_margin_loss_backward<T: Element>(
        &self,
        x: Tensor<'_, T>,
        targets: Tensor<'_, T>,
        weights: Tensor<'_, T>,
        dx: TensorMut<'_, T>,
    ) -> Result<()> {
        let others = [
            ("targets", targets.shape),
            ("weights", weights.shape),
            ("dx", dx.shape),
        ];
        for (name, shape) in others {
            shape.ensure("soft_margin_loss_backward", name, x.shape)?;
        }
        if x.shape.is_empty() {
            return Ok(());
        }
        let row = TensorDescriptor::row_major::<T, 1>([x.shape.len()])?;
        self.with_raw(|handle, op| {
            let (x, targets) = (op.read(x.data)?.cast(), op.read(targets.data)?.cast());
            let (weights, dx) = (op.read(weights.data)?.cast(), op.write(dx.data)?.cast());
            // SAFETY: all four have the elements of `row`.
            unsafe {
                call!(miopenSoftMarginLossBackward(
                    handle, row.raw, x, row.raw, targets, row.raw, weights, row.raw, dx, EACH
                ))
            }
        })
    }
}
