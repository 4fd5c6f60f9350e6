//! What goes into a recurrent network or comes out of it.

use hip::Stream;

use crate::{Element, Result, Shape, Tensor, TensorMut};

/// Sequences and the states that go with them: the input with the first states, or the gradients of
/// the output and of the last states. A state that is not given is zero.
#[derive(Clone, Copy, Debug)]
pub struct Signals<'a, T: Element> {
    pub(crate) steps: Tensor<'a, T>,
    /// The hidden state and the cell state.
    pub(crate) states: [Option<Tensor<'a, T>>; 2],
}

/// As [`Signals`], for writing: the output with the last states, or the gradients of the input and
/// of the first states. A state that is not given is not stored.
#[derive(Debug)]
pub struct SignalsMut<'a, T: Element> {
    pub(crate) steps: TensorMut<'a, T>,
    pub(crate) states: [Option<TensorMut<'a, T>>; 2],
}

macro_rules! builders {
    ($signals:ident, $tensor:ident) => {
        impl<'a, T: Element> $signals<'a, T> {
            /// The features at every step, with no states.
            pub fn new(steps: $tensor<'a, T>) -> Self {
                let states = [None, None];
                Self { steps, states }
            }

            /// Adds the hidden state, which has the [`state_shape`](crate::Rnn::state_shape).
            #[must_use]
            pub fn hidden(mut self, state: $tensor<'a, T>) -> Self {
                self.states[0] = Some(state);
                self
            }

            /// Adds an LSTM's cell state, which has the same shape.
            #[must_use]
            pub fn cell(mut self, state: $tensor<'a, T>) -> Self {
                self.states[1] = Some(state);
                self
            }

            pub(super) fn shapes(&self) -> (Shape, [Option<Shape>; 2]) {
                let states = self.states.each_ref();
                let states = states.map(|state| state.as_ref().map(|state| state.shape));
                (self.steps.shape, states)
            }
        }
    };
}

builders!(Signals, Tensor);
builders!(SignalsMut, TensorMut);

impl<T: Element> SignalsMut<'_, T> {
    pub(super) fn reborrow(&mut self) -> SignalsMut<'_, T> {
        let states = self.states.each_mut();
        SignalsMut {
            steps: self.steps.reborrow(),
            states: states.map(|state| state.as_mut().map(TensorMut::reborrow)),
        }
    }

    /// With no steps, the states come out as they went in.
    pub(super) fn pass_on(self, stream: &Stream, from: Signals<'_, T>) -> Result<()> {
        for pair in from.states.into_iter().zip(self.states) {
            match pair {
                (Some(from), Some(to)) => stream.copy(from.data, to.data)?,
                (None, Some(to)) => stream.fill(to.data, T::default())?,
                (_, None) => {}
            }
        }
        Ok(())
    }
}
