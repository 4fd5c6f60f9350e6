//! Running a recurrent network, forward and backward.

use std::ffi::c_void;
use std::ptr;

use hip::library::between_captures;
use hip::{Buffer, Op, Slice, SliceMut};
use miopen_sys::{miopenHandle_t, miopenRNNFWDMode_t as Mode, miopenSeqTensorDescriptor};

use super::{Cell, Recurrent, Rnn, Sequences, Signals, SignalsMut};
use crate::cures::flags::Flag;
use crate::cures::recurrent::Repair;
use crate::descriptor::{Descriptor, TensorDescriptor, workspace_address};
use crate::tensor::ensure_len;
use crate::{Element, Error, Result, Shape};

/// From so many steps on, MIOpen spreads a one-way LSTM over streams of its own.
const MANY_STEPS: usize = 32;

/// What a [pass for training](Rnn::forward_for_training) keeps for the backward pass.
#[derive(Debug)]
pub struct Unrolled<T: Element> {
    settings: Recurrent,
    sequences: Sequences,
    y: Buffer<T>,
    reserve: Buffer<u8>,
    /// For ReLUs, whether the pass met a NaN.
    is_spoiled: Option<Flag>,
}

/// What one call needs beside its operands, for sequences that are not empty.
struct Call<T: Element> {
    x: Descriptor<miopenSeqTensorDescriptor>,
    y: Descriptor<miopenSeqTensorDescriptor>,
    state: TensorDescriptor,
    workspace_bytes: usize,
    reserve_bytes: usize,
    /// For the states that are not given. MIOpen takes null too, but then leaves out a bias.
    zeros: Buffer<T>,
}

/// The addresses of the steps, the hidden state and the cell state. Only an LSTM has the last.
type Addresses<P> = [P; 3];

impl<T: Element> Rnn<T> {
    /// Runs the network over `input`, for inference.
    ///
    /// # Errors
    ///
    /// A one-way LSTM cannot be captured from 32 steps on, since MIOpen then uses streams of its own.
    #[doc(alias("miopenRNNForward", "miopenRNNForwardInference"))]
    pub fn forward<'a>(
        &self,
        sequences: &Sequences,
        weights: impl Into<Slice<'a, T>>,
        input: Signals<'_, T>,
        output: SignalsMut<'_, T>,
    ) -> Result<()> {
        self.run(
            Mode::miopenRNNInference,
            sequences,
            weights.into(),
            input,
            output,
        )
        .map(drop)
    }

    /// As [`forward`](Self::forward), and keeps what the backward pass needs.
    #[doc(alias = "miopenRNNForwardTraining")]
    pub fn forward_for_training<'a>(
        &self,
        sequences: &Sequences,
        weights: impl Into<Slice<'a, T>>,
        input: Signals<'_, T>,
        mut output: SignalsMut<'_, T>,
    ) -> Result<Unrolled<T>> {
        let (reserve, is_spoiled) = self.run(
            Mode::miopenRNNTraining,
            sequences,
            weights.into(),
            input,
            output.reborrow(),
        )?;
        let steps = output.steps;
        let mut y = self.dnn.stream().alloc(steps.shape.len())?;
        self.dnn.stream().copy(steps.data.as_slice(), &mut y)?;
        Ok(Unrolled {
            settings: self.settings,
            sequences: sequences.clone(),
            y,
            reserve,
            is_spoiled,
        })
    }

    /// The gradients of the pass that gave `saved`, which had the same `weights` and `input`.
    #[doc(alias(
        "miopenRNNBackwardSeqData",
        "miopenRNNBackwardWeightsSeqTensor",
        "miopenRNNBackwardData",
        "miopenRNNBackwardWeights"
    ))]
    pub fn backward<'a, 'b>(
        &self,
        mut saved: Unrolled<T>,
        weights: impl Into<Slice<'a, T>>,
        input: Signals<'_, T>,
        d_output: Signals<'_, T>,
        d_weights: impl Into<SliceMut<'b, T>>,
        mut d_input: SignalsMut<'_, T>,
    ) -> Result<()> {
        const NAME: &str = "backward";
        let (weights, mut d_weights) = (weights.into(), d_weights.into());
        let (stream, sequences, settings) = (self.dnn.stream(), &saved.sequences, self.settings);
        if saved.settings != settings {
            let reason = format_args!(
                "the saved pass is of {:?}, not {settings:?}",
                saved.settings
            );
            return Err(Error::invalid(NAME, reason));
        }
        ensure_len(NAME, "weights", weights.len(), self.weights_len())?;
        ensure_len(NAME, "d_weights", d_weights.len(), self.weights_len())?;
        self.ensure(NAME, sequences, ("x", settings.inputs), input.shapes())?;
        self.ensure(
            NAME,
            sequences,
            ("dy", settings.outputs()),
            d_output.shapes(),
        )?;
        self.ensure(NAME, sequences, ("dx", settings.inputs), d_input.shapes())?;
        if sequences.is_empty() {
            stream.fill(d_weights, T::default())?;
            return d_input.pass_on(stream, d_output);
        }
        let call = self.prepare(NAME, Mode::miopenRNNTraining, sequences, &[input, d_output])?;
        let mut spare = self.prepare_output(sequences, &mut d_input)?;
        let mut workspace = stream.alloc(call.workspace_bytes)?;
        let (layers, state, bytes) = (self.layers.raw, call.state.raw, self.weight_bytes());
        let (room, reserved) = (call.workspace_bytes, saved.reserve.len());
        self.submit(NAME, sequences, |handle, op| {
            let [x, hx, cx] = self.read(op, input, &call.zeros)?;
            let [dy, dhy, dcy] = self.read(op, d_output, &call.zeros)?;
            let [dx, dhx, dcx] = write(op, d_input.reborrow(), &mut spare)?;
            let (w, dw) = (
                op.read(weights)?.cast(),
                op.write(d_weights.reborrow())?.cast(),
            );
            let (y, work) = (
                op.read(&saved.y)?.cast(),
                workspace_address(op, &mut workspace)?,
            );
            let reserve = workspace_address(op, &mut saved.reserve)?;
            let (from, to) = (call.x.raw, call.y.raw);
            // SAFETY: each has the elements of its descriptor. The reserve is that of a forward pass
            // with these settings and sequences, and the second call gets the first one's workspace.
            unsafe {
                call!(miopenRNNBackwardSeqData(
                    handle, layers, to, y, dy, state, hx, dhy, dhx, state, cx, dcy, dcx, from, dx,
                    w, bytes, work, room, reserve, reserved
                ))?;
                call!(miopenRNNBackwardWeightsSeqTensor(
                    handle, layers, from, x, state, hx, to, y, dw, bytes, work, room, reserve,
                    reserved
                ))
            }
        })?;
        match &saved.is_spoiled {
            Some(flag) => Repair::new(self, sequences, weights, input)?
                .backward(flag, d_output, d_weights, d_input),
            None => Ok(()),
        }
    }

    /// Returns the reserve, which is empty in inference, and for ReLUs whether it is spoiled.
    fn run(
        &self,
        mode: Mode,
        sequences: &Sequences,
        weights: Slice<'_, T>,
        input: Signals<'_, T>,
        mut output: SignalsMut<'_, T>,
    ) -> Result<(Buffer<u8>, Option<Flag>)> {
        const NAME: &str = "forward";
        let (stream, settings) = (self.dnn.stream(), self.settings);
        ensure_len(NAME, "weights", weights.len(), self.weights_len())?;
        self.ensure(NAME, sequences, ("x", settings.inputs), input.shapes())?;
        self.ensure(NAME, sequences, ("y", settings.outputs()), output.shapes())?;
        if sequences.is_empty() {
            output.pass_on(stream, input)?;
            return Ok((stream.alloc(0)?, None));
        }
        let call = self.prepare(NAME, mode, sequences, &[input])?;
        let mut spare = self.prepare_output(sequences, &mut output)?;
        let (room, reserved) = (call.workspace_bytes, call.reserve_bytes);
        let is_training = mode == Mode::miopenRNNTraining;
        let mut workspace = stream.alloc(room)?;
        let mut reserve = stream.alloc(if is_training { reserved } else { 0 })?;
        let (layers, state, bytes) = (self.layers.raw, call.state.raw, self.weight_bytes());
        self.submit(NAME, sequences, |handle, op| {
            let [x, hx, cx] = self.read(op, input, &call.zeros)?;
            let [y, hy, cy] = write(op, output.reborrow(), &mut spare)?;
            let (w, work) = (
                op.read(weights)?.cast(),
                workspace_address(op, &mut workspace)?,
            );
            let (reserve, from, to) =
                (workspace_address(op, &mut reserve)?, call.x.raw, call.y.raw);
            // SAFETY: each has the elements of its descriptor. Inference uses no reserve, though
            // some versions check its size.
            unsafe {
                call!(miopenRNNForward(
                    handle, layers, mode, from, x, state, hx, hy, state, cx, cy, to, y, w, bytes,
                    work, room, reserve, reserved
                ))
            }
        })?;
        // The repair can have this memory.
        drop(workspace);
        let repair = || Repair::new(self, sequences, weights, input)?.forward(output);
        let is_spoiled = (settings.cell == Cell::Relu).then(repair).transpose()?;
        Ok((reserve, is_spoiled))
    }

    fn weight_bytes(&self) -> usize {
        self.weights_len() * size_of::<T>()
    }

    fn state_count(&self) -> usize {
        1 + usize::from(self.settings.cell == Cell::Lstm)
    }

    fn ensure(
        &self,
        operation: &'static str,
        sequences: &Sequences,
        (name, features): (&str, usize),
        (steps, states): (Shape, [Option<Shape>; 2]),
    ) -> Result<()> {
        steps.ensure(operation, name, sequences.shape(features)?)?;
        if states[self.state_count()..].iter().any(Option::is_some) {
            let reason = format_args!("{name} has a cell state, which only an LSTM takes");
            return Err(Error::invalid(operation, reason));
        }
        let wanted = self.state_shape(sequences)?;
        let mut states = states.into_iter().flatten();
        states.try_for_each(|state| state.ensure(operation, "a state", wanted))
    }

    fn prepare(
        &self,
        operation: &'static str,
        mode: Mode,
        sequences: &Sequences,
        inputs: &[Signals<'_, T>],
    ) -> Result<Call<T>> {
        let x = sequences.describe::<T>(self.settings.inputs)?;
        let (mut workspace_bytes, mut reserve_bytes) = (0, 0);
        // SAFETY: the descriptors are live, and MIOpen writes the sizes that are not null.
        self.dnn.with_raw(|handle, _| unsafe {
            let sizes = |mode, workspace, reserve| {
                call!(miopenGetRNNTempSpaceSizes(
                    handle,
                    self.layers.raw,
                    x.raw,
                    mode,
                    workspace,
                    reserve
                ))
            };
            sizes(mode, &raw mut workspace_bytes, ptr::null_mut())?;
            sizes(
                Mode::miopenRNNTraining,
                ptr::null_mut(),
                &raw mut reserve_bytes,
            )
        })?;
        if workspace_bytes.max(reserve_bytes) / size_of::<T>() > i32::MAX as usize {
            let Sequences { steps, batch, .. } = *sequences;
            let reason = format_args!(
                "{batch} sequences of {steps} steps need more than the 2^31 - 1 elements that MIOpen counts"
            );
            return Err(Error::unsupported(operation, reason));
        }
        let state = self.state_shape(sequences)?;
        let mut states = inputs
            .iter()
            .flat_map(|it| &it.states[..self.state_count()]);
        let zeros = if states.any(Option::is_none) {
            state.len()
        } else {
            0
        };
        Ok(Call {
            x,
            y: sequences.describe::<T>(self.settings.outputs())?,
            state: TensorDescriptor::packed(T::TYPE, state.sizes())?,
            workspace_bytes,
            reserve_bytes,
            zeros: self.dnn.stream().zeros(zeros)?,
        })
    }

    /// Zeroes the padding, and returns room for each state that the caller does not want.
    fn prepare_output(
        &self,
        sequences: &Sequences,
        output: &mut SignalsMut<'_, T>,
    ) -> Result<[Option<Buffer<T>>; 2]> {
        let (stream, mut spare) = (self.dnn.stream(), [None, None]);
        if sequences.has_padding() {
            stream.fill(output.steps.data.reborrow(), T::default())?;
        }
        for (state, spare) in output.states[..self.state_count()].iter().zip(&mut spare) {
            if state.is_none() {
                *spare = Some(stream.alloc(self.state_shape(sequences)?.len())?);
            }
        }
        Ok(spare)
    }

    fn read<'env>(
        &self,
        op: &mut Op<'env>,
        signals: Signals<'env, T>,
        zeros: &'env Buffer<T>,
    ) -> Result<Addresses<*const c_void>> {
        let mut addresses = [
            op.read(signals.steps.data)?.cast(),
            ptr::null(),
            ptr::null(),
        ];
        for (state, address) in signals.states[..self.state_count()]
            .iter()
            .zip(&mut addresses[1..])
        {
            *address = op
                .read(state.map_or(zeros.as_slice(), |state| state.data))?
                .cast();
        }
        Ok(addresses)
    }

    fn submit<'env>(
        &'env self,
        operation: &'static str,
        sequences: &Sequences,
        enqueue: impl FnOnce(miopenHandle_t, &mut Op<'env>) -> Result<()>,
    ) -> Result<()> {
        let is_one_way_lstm = self.settings.cell == Cell::Lstm && self.settings.directions == 1;
        match is_one_way_lstm && sequences.steps >= MANY_STEPS {
            // Each of MIOpen's streams gets BLAS handles, whose memory no graph could hold.
            true => between_captures(operation, || self.dnn.with_raw(enqueue)),
            false => self.dnn.with_raw(enqueue),
        }
    }
}

fn write<'env, 'a: 'env, T: Element>(
    op: &mut Op<'env>,
    signals: SignalsMut<'a, T>,
    spare: &'env mut [Option<Buffer<T>>; 2],
) -> Result<Addresses<*mut c_void>> {
    let mut addresses = [
        op.write(signals.steps.data)?.cast(),
        ptr::null_mut(),
        ptr::null_mut(),
    ];
    for ((state, spare), address) in signals
        .states
        .into_iter()
        .zip(spare)
        .zip(&mut addresses[1..])
    {
        *address = match (state, spare) {
            (Some(state), _) => op.write(state.data)?.cast(),
            (None, Some(spare)) => op.write(spare)?.cast(),
            (None, None) => ptr::null_mut(),
        };
    }
    Ok(addresses)
}
