//! The Adam optimiser and its variants.

use std::ptr;

use hip::{Buffer, Slice, SliceMut, Stream};
use miopen_sys::miopenDataType_t;

use crate::descriptor::TensorDescriptor;
use crate::tensor::ensure_len;
use crate::{Dnn, Error, Result, Shape};

/// The settings of an [Adam step](Dnn::adam_step), with PyTorch's meanings and defaults.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Adam {
    learning_rate: f32,
    betas: [f32; 2],
    epsilon: f32,
    weight_decay: f32,
    is_decoupled: bool,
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

impl Dnn {
    /// Moves `parameters` one step against their `gradients`.
    #[doc(alias = "miopenFusedAdam")]
    pub fn adam_step<'a, 'b>(
        &self,
        settings: Adam,
        state: &mut AdamState,
        gradients: impl Into<Slice<'a, f32>>,
        parameters: impl Into<SliceMut<'b, f32>>,
    ) -> Result<()> {
        const NAME: &str = "adam_step";
        let (gradients, parameters) = (gradients.into(), parameters.into());
        let len = Shape::new(&[parameters.len()])?.len();
        ensure_len(NAME, "gradients", gradients.len(), len)?;
        let averages = [&state.average, &state.average_square];
        for buffer in averages.into_iter().chain(&state.greatest_square) {
            ensure_len(NAME, "the state", buffer.len(), len)?;
        }
        ensure_len(NAME, "the count of steps", state.steps.len(), 1)?;
        if let Some(beta) = settings
            .betas
            .iter()
            .find(|beta| !(0.0..1.0).contains(*beta))
        {
            let reason = format_args!("a beta is at least 0 and less than 1, not {beta}");
            return Err(Error::invalid(NAME, reason));
        }
        if len == 0 {
            return Ok(());
        }
        let row = TensorDescriptor::row_major::<f32, 1>([len])?;
        let count = TensorDescriptor::packed(miopenDataType_t::miopenInt32, &[1])?;
        self.with_raw(|handle, op| {
            let (greatest_row, greatest) = match &mut state.greatest_square {
                Some(greatest) => (row.raw, op.write(greatest)?),
                None => (ptr::null_mut(), ptr::null_mut()),
            };
            // SAFETY: each has the elements of its descriptor, and what is null is optional.
            unsafe {
                call!(miopenFusedAdam(
                    handle,
                    row.raw,
                    op.write(parameters)?.cast(),
                    row.raw,
                    op.read(gradients)?.cast(),
                    row.raw,
                    op.write(&mut state.average)?.cast(),
                    row.raw,
                    op.write(&mut state.average_square)?.cast(),
                    greatest_row,
                    greatest.cast(),
                    count.raw,
                    op.write(&mut state.steps)?.cast(),
                    0,
                    settings.learning_rate,
                    settings.betas[0],
                    settings.betas[1],
                    settings.weight_decay,
                    settings.epsilon,
                    !greatest_row.is_null(),
                    false,
                    settings.is_decoupled,
                    ptr::null_mut(),
                    ptr::null(),
                    ptr::null_mut(),
                    ptr::null()
                ))
            }
        })
    }
}
