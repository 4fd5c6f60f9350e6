//! MIOpen's ReLU multiplies by a comparison. In a recurrent network that makes a NaN of a sum of
//! -∞, and of an infinite gradient at a unit that is off.
//!
//! Such a NaN reaches the output or the input's gradient. So MIOpen runs first, and kernels of ours
//! do the pass again only if one is there. They are far slower, and otherwise end at once.

use hip::library::Kernels;
use hip::{Buffer, Grid, Slice, SliceMut, Stream};

use super::flags::{Flag, Sought};
use crate::{Direction, Element, Gate, Result, Rnn, Sequences, Signals, SignalsMut};

static KERNELS: Kernels = Kernels::new(include_str!("recurrent.hip"));

/// Enough to fill a GPU, and few enough to cost little when there is nothing to do.
const MOST_BLOCKS: usize = 1024;

/// A second pass over a network of ReLUs. All operands have been checked against the network and
/// the sequences, which are not empty.
pub(crate) struct Repair<'a, T: Element> {
    stream: &'a Stream,
    weights: Slice<'a, T>,
    input: Signals<'a, T>,
    /// The kernels' `Sizes` and `table`.
    sizes: [u32; 8],
    table: Buffer<u32>,
    for_sequences: Grid,
    /// The output of each layer.
    states: Buffer<T>,
    is_needed: Flag,
}

impl<'a, T: Element> Repair<'a, T> {
    pub(crate) fn new(
        rnn: &'a Rnn<T>,
        sequences: &Sequences,
        weights: Slice<'a, T>,
        input: Signals<'a, T>,
    ) -> Result<Self> {
        let (stream, settings, batch) = (rnn.dnn.stream(), rnn.settings, sequences.batch);
        let mut table = Vec::new();
        for layer in 0..settings.layers {
            for &direction in &[Direction::Forward, Direction::Reverse][..settings.directions] {
                let at = rnn.gate(layer, direction, Gate::Candidate)?;
                let ranges = [at.input, at.recurrent, at.input_bias, at.recurrent_bias];
                table.extend(ranges.map(|range| range.start as u32));
            }
        }
        let (first_rows, stride) = sequences.rows();
        table.extend((0..batch).map(|sample| sequences.length(sample) as u32));
        table.extend(first_rows.into_iter().map(|row| row as u32));
        let rows = input.steps.shape.len() / settings.inputs;
        let sizes = [
            settings.inputs,
            settings.hidden,
            settings.layers,
            settings.directions,
            settings.has_biases.into(),
            batch,
            rows,
            stride,
        ];
        Ok(Self {
            stream,
            weights,
            input,
            sizes: sizes.map(|size| size as u32),
            table: stream.upload(&table)?,
            for_sequences: Grid::new(batch.min(MOST_BLOCKS), 256),
            states: stream.alloc(settings.layers * rows * settings.outputs())?,
            is_needed: Flag::lowered(stream)?,
        })
    }

    /// Takes what MIOpen has written, and returns whether that was spoiled. If so, its reserve is too.
    pub(crate) fn forward(mut self, output: SignalsMut<'_, T>) -> Result<Flag> {
        let (y, [last, _]) = (output.steps.data, output.states);
        (self.is_needed).raise_at(self.stream, Sought::Nan, y.as_slice())?;
        self.find_states(Some(y), last.map(|last| last.data))?;
        Ok(self.is_needed)
    }

    /// Takes what MIOpen has written, and the flag of the forward pass.
    pub(crate) fn backward(
        mut self,
        was_spoiled: &Flag,
        d_output: Signals<'_, T>,
        d_weights: SliceMut<'_, T>,
        d_input: SignalsMut<'_, T>,
    ) -> Result<()> {
        let (stream, dx, [d_first, _]) = (self.stream, d_input.steps.data, d_input.states);
        stream.copy(was_spoiled.word(), self.is_needed.word_mut())?;
        (self.is_needed).raise_at(stream, Sought::Nan, dx.as_slice())?;
        self.find_states(None, None)?;
        let mut deltas = stream.alloc::<f32>(self.states.len())?;
        let for_weights = Grid::strided(d_weights.len().min(MOST_BLOCKS * 256));
        // SAFETY: as in `find_states`, with a delta for each state. In the second kernel each weight
        // has one thread.
        unsafe {
            launch!(
                stream,
                "relu_backward"[T::NAME],
                self.for_sequences,
                self.is_needed.word(),
                self.sizes,
                &self.table,
                self.weights,
                &self.states,
                d_output.steps.data,
                d_output.states[0].map(|state| state.data),
                &mut deltas,
                dx,
                d_first.map(|state| state.data)
            )?;
            launch!(
                stream,
                "relu_weights"[T::NAME],
                for_weights,
                self.is_needed.word(),
                self.sizes,
                &self.table,
                self.input.steps.data,
                self.input.states[0].map(|state| state.data),
                &self.states,
                &deltas,
                d_weights
            )
        }
    }

    fn find_states(
        &mut self,
        y: Option<SliceMut<'_, T>>,
        last: Option<SliceMut<'_, T>>,
    ) -> Result<()> {
        // SAFETY: the table holds places within the weights and rows within the tensors. A sequence's
        // rows and states belong to one block, whose threads meet after each step.
        unsafe {
            launch!(
                self.stream,
                "relu_forward"[T::NAME],
                self.for_sequences,
                self.is_needed.word(),
                self.sizes,
                &self.table,
                self.weights,
                self.input.steps.data,
                self.input.states[0].map(|state| state.data),
                &mut self.states,
                y,
                last
            )
        }
    }
}
