//! The Adam optimiser and its variants.

use std::ptr;

use hip::{Buffer, Slice, SliceMut, Stream};
use miopen_sys::miopenDataType_t;

use crate::cures::is_bf16;
use crate::descriptor::TensorDescriptor;
use crate::tensor::ensure_len;
use crate::{AsTensor, AsTensorMut, Dnn, Element, Error, LossScale, Result, Shape};

/// The settings of an [Adam step](Dnn::adam_step), with PyTorch's meanings and defaults.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Adam {
    learning_rate: f32,
    betas: [f32; 2],
    epsilon: f32,
    weight_decay: f32,
    is_decoupled: bool,
    formula: Formula,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Formula {
    PyTorch,
    Transformers { corrects_bias: bool },
}

impl Adam {
    /// Betas of 0.9 and 0.999, an epsilon of 1e-8, and no weight decay.
    pub fn new(learning_rate: f32) -> Self {
        Self {
            learning_rate,
            betas: [0.9, 0.999],
            epsilon: 1e-8,
            weight_decay: 0.0,
            is_decoupled: false,
            formula: Formula::PyTorch,
        }
    }

    /// The AdamW of Hugging Face's Transformers, with its epsilon of 1e-6. It adds that before the
    /// bias correction, and shrinks the parameters after the step. BERT was trained with no correction.
    ///
    /// It takes only a [decoupled](Self::decoupled_weight_decay) weight decay, and has no AMSGrad.
    pub fn transformers(learning_rate: f32, corrects_bias: bool) -> Self {
        Self {
            epsilon: 1e-6,
            formula: Formula::Transformers { corrects_bias },
            ..Self::new(learning_rate)
        }
    }

    /// How much of the two running averages each step keeps: at least 0, and less than 1.
    pub fn betas(self, first: f32, second: f32) -> Self {
        let betas = [first, second];
        Self { betas, ..self }
    }

    /// What is added to the root of the average square.
    pub fn epsilon(self, epsilon: f32) -> Self {
        Self { epsilon, ..self }
    }

    /// Adds this multiple of each parameter to its gradient.
    pub fn weight_decay(self, weight_decay: f32) -> Self {
        Self {
            weight_decay,
            is_decoupled: false,
            ..self
        }
    }

    /// Shrinks each parameter by this multiple of the learning rate instead, as AdamW does.
    #[doc(alias = "AdamW")]
    pub fn decoupled_weight_decay(self, weight_decay: f32) -> Self {
        Self {
            weight_decay,
            is_decoupled: true,
            ..self
        }
    }
}

/// What Adam remembers between steps. A checkpoint saves and restores its fields.
#[derive(Debug)]
#[non_exhaustive]
pub struct AdamState {
    /// The running average of each gradient.
    pub average: Buffer<f32>,
    /// That of its square.
    pub average_square: Buffer<f32>,
    /// For AMSGrad, the greatest that the latter has been.
    pub greatest_square: Option<Buffer<f32>>,
    /// The number of steps so far. It is on the GPU, so that a graph's launches count too.
    pub steps: Buffer<i32>,
}

impl AdamState {
    /// The state before the first step, for `len` parameters.
    pub fn new(stream: &Stream, len: usize) -> Result<Self> {
        Ok(Self {
            average: stream.zeros(len)?,
            average_square: stream.zeros(len)?,
            greatest_square: None,
            steps: stream.zeros(1)?,
        })
    }

    /// The same for AMSGrad.
    pub fn for_amsgrad(stream: &Stream, len: usize) -> Result<Self> {
        Ok(Self {
            greatest_square: Some(stream.zeros(len)?),
            ..Self::new(stream, len)?
        })
    }
}

/// The gradients of a [step in mixed precision](Dnn::adam_step_mixed), and what goes with them.
#[derive(Debug)]
#[must_use]
pub struct MixedPrecision<'a, T: Element> {
    gradients: Slice<'a, T>,
    scale: Option<&'a LossScale>,
    copy: Option<SliceMut<'a, T>>,
}

impl<'a, T: Element> MixedPrecision<'a, T> {
    /// Gradients that are not scaled, as is usual in `bf16`.
    pub fn new(gradients: impl Into<Slice<'a, T>>) -> Self {
        Self {
            gradients: gradients.into(),
            scale: None,
            copy: None,
        }
    }

    /// Divides the gradients by `scale`. If it has [found](LossScale::check) an overflow, the step
    /// changes neither the parameters nor the state.
    pub fn scaled_by(self, scale: &'a LossScale) -> Self {
        let scale = Some(scale);
        Self { scale, ..self }
    }

    /// Also writes the parameters here, rounded for the next forward pass. A skipped step does too.
    pub fn copy_to(self, copy: impl Into<SliceMut<'a, T>>) -> Self {
        let copy = Some(copy.into());
        Self { copy, ..self }
    }
}

impl Adam {
    fn ensure_valid(&self, operation: &'static str, state: &AdamState) -> Result<()> {
        if let Some(beta) = self.betas.iter().find(|beta| !(0.0..1.0).contains(*beta)) {
            let reason = format_args!("a beta is at least 0 and less than 1, not {beta}");
            return Err(Error::invalid(operation, reason));
        }
        if self.formula == Formula::PyTorch {
            return Ok(());
        }
        if state.greatest_square.is_some() {
            let reason = "the state is for AMSGrad, which Transformers' AdamW does not have";
            return Err(Error::invalid(operation, reason));
        }
        if !self.is_decoupled && self.weight_decay != 0.0 {
            let reason = format_args!(
                "Transformers' AdamW has only a decoupled weight decay, not a plain one of {}",
                self.weight_decay
            );
            return Err(Error::invalid(operation, reason));
        }
        Ok(())
    }
}

impl Dnn {
    /// Moves `parameters` one step against their `gradients`.
    #[doc(alias("miopenFusedAdam", "miopenTransformersAdamW"))]
    pub fn adam_step<'a, 'b>(
        &self,
        settings: Adam,
        state: &mut AdamState,
        gradients: impl Into<Slice<'a, f32>>,
        parameters: impl Into<SliceMut<'b, f32>>,
    ) -> Result<()> {
        let gradients = MixedPrecision::new(gradients);
        self.step("adam_step", settings, state, gradients, parameters.into())
    }

    /// As [`adam_step`](Self::adam_step), with gradients of any type and perhaps a loss scale. The
    /// parameters and the state stay in `f32`.
    #[doc(alias(
        "miopenFusedAdamWithOutput",
        "miopenTransformersAdamWWithOutput",
        "AMP"
    ))]
    pub fn adam_step_mixed<'a, T: Element>(
        &self,
        settings: Adam,
        state: &mut AdamState,
        gradients: MixedPrecision<'_, T>,
        parameters: impl Into<SliceMut<'a, f32>>,
    ) -> Result<()> {
        self.step(
            "adam_step_mixed",
            settings,
            state,
            gradients,
            parameters.into(),
        )
    }

    fn step<T: Element>(
        &self,
        operation: &'static str,
        settings: Adam,
        state: &mut AdamState,
        mut mixed: MixedPrecision<'_, T>,
        mut parameters: SliceMut<'_, f32>,
    ) -> Result<()> {
        let row = Shape::new(&[parameters.len()])?;
        ensure_len(operation, "gradients", mixed.gradients.len(), row.len())?;
        if let Some(copy) = &mixed.copy {
            ensure_len(operation, "the copy", copy.len(), row.len())?;
        }
        let averages = [&state.average, &state.average_square];
        for buffer in averages.into_iter().chain(&state.greatest_square) {
            ensure_len(operation, "the state", buffer.len(), row.len())?;
        }
        ensure_len(operation, "the count of steps", state.steps.len(), 1)?;
        settings.ensure_valid(operation, state)?;
        if row.is_empty() {
            return Ok(());
        }
        // MIOpen copies only to `f16`, and takes no `bf16`.
        let copy = mixed
            .copy
            .take_if(|_| T::TYPE != miopenDataType_t::miopenHalf);
        if is_bf16::<T>() {
            let wide = self.widen(mixed.gradients.tensor(row)?)?;
            let mixed = MixedPrecision {
                scale: mixed.scale,
                ..MixedPrecision::new(&wide)
            };
            // SAFETY: the lengths have been checked, and there is no copy.
            unsafe { self.enqueue_step(settings, state, mixed, parameters.reborrow())? };
        } else {
            // SAFETY: the lengths have been checked, and a copy that is left is in `f16`.
            unsafe { self.enqueue_step(settings, state, mixed, parameters.reborrow())? };
        }
        match copy {
            Some(copy) => self.narrow(parameters.as_slice(), copy.tensor_mut(row)?),
            None => Ok(()),
        }
    }

    /// # Safety
    ///
    /// The count of steps has one element, and the other vectors all have the same 1 to 2^31 - 1.
    /// There is a copy only in `f16`.
    unsafe fn enqueue_step<T: Element>(
        &self,
        settings: Adam,
        state: &mut AdamState,
        mixed: MixedPrecision<'_, T>,
        parameters: SliceMut<'_, f32>,
    ) -> Result<()> {
        let wide = TensorDescriptor::row_major::<f32, 1>([parameters.len()])?;
        let narrow = TensorDescriptor::row_major::<T, 1>([parameters.len()])?;
        let integer = TensorDescriptor::packed(miopenDataType_t::miopenInt32, &[1])?;
        let boolean = TensorDescriptor::packed(miopenDataType_t::miopenInt8, &[1])?;
        let Adam {
            learning_rate,
            betas: [beta1, beta2],
            epsilon,
            weight_decay,
            ..
        } = settings;
        self.with_raw(|handle, op| {
            let (row, one, none) = (wide.raw, integer.raw, ptr::null_mut());
            let (w, dw) = (
                op.write(parameters)?.cast(),
                op.read(mixed.gradients)?.cast(),
            );
            let mean = op.write(&mut state.average)?.cast();
            let square = op.write(&mut state.average_square)?.cast();
            let steps = op.write(&mut state.steps)?.cast();
            let (most_row, most) = match &mut state.greatest_square {
                Some(greatest) => (row, op.write(greatest)?.cast()),
                None => (none, ptr::null_mut()),
            };
            let (copy_row, copy) = match mixed.copy {
                Some(copy) => (narrow.raw, op.write(copy)?.cast()),
                None => (none, ptr::null_mut()),
            };
            let (scale, skips) = match mixed.scale {
                Some(scale) => (
                    op.read(scale.as_slice()?)?.cast(),
                    op.read(scale.has_overflowed.word())?.cast(),
                ),
                None => (ptr::null(), ptr::null()),
            };
            // Only with the descriptors of these two does MIOpen allow gradients of another type.
            let (flag, dw_row) = (boolean.raw, narrow.raw);
            // The two functions differ only in AMSGrad's state, and in what follows the epsilon.
            macro_rules! step {
                ($function:ident, [$($greatest:expr),*], [$($options:expr),*]) => {
                    call!($function(
                        handle, row, w, row, w, copy_row, copy, dw_row, dw,
                        row, mean, row, mean, row, square, row, square, $($greatest,)*
                        one, steps, one, steps, 0, learning_rate, beta1, beta2, weight_decay, epsilon,
                        $($options,)* one, scale, flag, skips
                    ))
                };
            }
            // SAFETY: each has the elements of its descriptor, or is optional and null. An output may
            // be its input. The flag's first byte is 0 or 1, as a `bool` is.
            unsafe {
                match settings.formula {
                    Formula::PyTorch => step!(
                        miopenFusedAdamWithOutput,
                        [most_row, most, most_row, most],
                        [!most.is_null(), false, settings.is_decoupled]
                    ),
                    // With a step size below zero, the kernel works it out.
                    Formula::Transformers { corrects_bias } => {
                        step!(miopenTransformersAdamWWithOutput, [], [-1.0, corrects_bias])
                    }
                }
            }
        })
    }
}
