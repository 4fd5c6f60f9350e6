//! Recurrent networks: plain ones, LSTMs and GRUs.

mod network;
mod passes;
mod sequences;
mod signals;
mod weights;

pub use network::Rnn;
pub use passes::Unrolled;
pub use sequences::Sequences;
pub use signals::{Signals, SignalsMut};
pub use weights::{Direction, Gate, GateWeights};

/// What a recurrent layer computes at each step. The formulas are PyTorch's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "miopenRNNMode_t")]
pub enum Cell {
    /// `h = tanh(W x + R h + biases)`
    Tanh,
    /// The same with a ReLU. A pass that meets a NaN or an infinity can be much slower.
    Relu,
    /// Long short-term memory, without peepholes or a projection.
    Lstm,
    /// A gated recurrent unit. Its reset gate applies after the product with `R` and its bias.
    Gru,
}

/// The settings of a recurrent network, for [`Dnn::rnn`](crate::Dnn::rnn).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Recurrent {
    cell: Cell,
    pub(crate) inputs: usize,
    pub(crate) hidden: usize,
    pub(crate) layers: usize,
    pub(crate) directions: usize,
    pub(crate) has_biases: bool,
}

impl Recurrent {
    /// One layer with biases, from `inputs` features to a state of `hidden`, forward in time.
    pub fn new(cell: Cell, inputs: usize, hidden: usize) -> Self {
        Self {
            cell,
            inputs,
            hidden,
            layers: 1,
            directions: 1,
            has_biases: true,
        }
    }

    /// Stacks so many layers. For dropout between layers, make a network of each.
    pub fn layers(self, layers: usize) -> Self {
        Self { layers, ..self }
    }

    /// Whether each layer also runs backward in time. Its output is then the two states, side by side.
    pub fn bidirectional(self, is_bidirectional: bool) -> Self {
        let directions = 1 + usize::from(is_bidirectional);
        Self { directions, ..self }
    }

    /// Whether the gates have biases.
    pub fn biases(self, has_biases: bool) -> Self {
        Self { has_biases, ..self }
    }
}
