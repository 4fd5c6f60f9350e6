//! Where each matrix and bias lies among a network's weights.

use std::ffi::c_int;
use std::ops::Range;

use super::{Cell, Rnn};
use crate::descriptor::TensorDescriptor;
use crate::{Element, Error, Result};

/// One of the sums `W x + R h + biases` that a [`Cell`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Gate {
    /// An LSTM's `i`.
    Input,
    /// An LSTM's `f`.
    Forget,
    /// An LSTM's `o`.
    Output,
    /// A GRU's `z`.
    Update,
    /// A GRU's `r`.
    Reset,
    /// An LSTM's `g`, a GRU's `n`, and the only sum of a plain cell.
    Candidate,
}

/// The way through time of one half of a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From the first step.
    Forward,
    /// From the last, in a bidirectional network.
    Reverse,
}

/// The places of one gate's weights. Matrices are row-major, with a row for each hidden feature.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GateWeights {
    /// `W`, with a column for each of the layer's inputs.
    pub input: Range<usize>,
    /// `R`, which is square.
    pub recurrent: Range<usize>,
    /// The bias that goes with `W`, which is empty in a network without biases.
    pub input_bias: Range<usize>,
    /// The one that goes with `R`.
    pub recurrent_bias: Range<usize>,
}

impl Cell {
    /// Its gates, in the order in which their weights lie.
    pub fn gates(self) -> &'static [Gate] {
        match self {
            Self::Tanh | Self::Relu => &[Gate::Candidate],
            Self::Lstm => &[Gate::Input, Gate::Forget, Gate::Output, Gate::Candidate],
            Self::Gru => &[Gate::Update, Gate::Reset, Gate::Candidate],
        }
    }
}

impl<T: Element> Rnn<T> {
    /// Where a gate's weights lie, to load them or to read their gradient.
    #[doc(alias(
        "miopenGetRNNLayerParamOffset",
        "miopenGetRNNLayerBiasOffset",
        "miopenGetRNNLayerParam",
        "miopenSetRNNLayerParam"
    ))]
    pub fn gate(&self, layer: usize, direction: Direction, gate: Gate) -> Result<GateWeights> {
        let (settings, half) = (self.settings, direction as usize);
        let gates = settings.cell.gates();
        let has_part = layer < settings.layers && half < settings.directions;
        let Some(index) = gates.iter().position(|&own| has_part && own == gate) else {
            let reason = format_args!(
                "{settings:?} has no {gate:?} gate in the {direction:?} direction of layer {layer}"
            );
            return Err(Error::invalid("gate", reason));
        };
        let part = (layer * settings.directions + half) as c_int;
        let (input, input_bias) = self.places(part, index as c_int)?;
        let (recurrent, recurrent_bias) = self.places(part, (gates.len() + index) as c_int)?;
        Ok(GateWeights {
            input,
            recurrent,
            input_bias,
            recurrent_bias,
        })
    }

    /// Of a matrix that the network has, and of its bias.
    fn places(&self, part: c_int, id: c_int) -> Result<(Range<usize>, Range<usize>)> {
        let (layers, step) = (self.layers.raw, self.step.raw);
        let unread = TensorDescriptor::row_major::<T, 1>([1])?;
        let [mut matrix, mut matrix_bytes, mut bias, mut bias_bytes] = [0; 4];
        // SAFETY: the descriptors are live, and each call writes one number and at most `unread`.
        self.dnn.with_raw(|handle, _| unsafe {
            call!(miopenGetRNNLayerParamOffset(
                layers,
                part,
                step,
                id,
                unread.raw,
                &raw mut matrix
            ))?;
            call!(miopenGetRNNLayerParamSize(
                handle,
                layers,
                part,
                step,
                id,
                &raw mut matrix_bytes
            ))?;
            if self.settings.has_biases {
                call!(miopenGetRNNLayerBiasOffset(
                    layers,
                    part,
                    step,
                    id,
                    unread.raw,
                    &raw mut bias
                ))?;
                call!(miopenGetRNNLayerBiasSize(
                    handle,
                    layers,
                    part,
                    id,
                    &raw mut bias_bytes
                ))?;
            }
            Ok(())
        })?;
        let range = |start, bytes| start..start + bytes / size_of::<T>();
        Ok((range(matrix, matrix_bytes), range(bias, bias_bytes)))
    }
}
