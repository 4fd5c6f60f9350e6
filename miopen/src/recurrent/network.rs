//! A recurrent network's descriptor, and the shapes that it takes.

use std::ffi::c_int;
use std::marker::PhantomData;

use miopen_sys::{
    miopenRNNAlgo_t, miopenRNNBiasMode_t, miopenRNNDescriptor, miopenRNNDirectionMode_t,
    miopenRNNInputMode_t, miopenRNNMode_t,
};

use super::{Cell, Recurrent, Sequences};
use crate::cures::is_bf16;
use crate::descriptor::{Descriptor, TensorDescriptor};
use crate::{Dnn, Element, Error, Result, Shape};

/// A recurrent network, from [`Dnn::rnn`]. It takes batches of any size and length.
///
/// Its weights are one slice of [`weights_len`](Self::weights_len) elements, in which
/// [`gate`](Self::gate) finds each matrix and bias. Their gradient is laid out alike.
#[derive(Debug)]
#[doc(alias("miopenRNNDescriptor_t", "LSTM", "GRU"))]
pub struct Rnn<T: Element> {
    pub(crate) dnn: Dnn,
    pub(crate) settings: Recurrent,
    pub(super) layers: Descriptor<miopenRNNDescriptor>,
    /// One step of one sequence, from which MIOpen learns the number of inputs.
    pub(super) step: TensorDescriptor,
    weights_len: usize,
    element: PhantomData<T>,
}

impl Dnn {
    /// Describes a recurrent network. It compiles nothing.
    ///
    /// # Errors
    ///
    /// For a size of zero or 2^31 weights, for `bf16`, and where rocBLAS has no kernels for the GPU.
    #[doc(alias = "miopenSetRNNDescriptor")]
    pub fn rnn<T: Element>(&self, settings: Recurrent) -> Result<Rnn<T>> {
        const NAME: &str = "rnn";
        let Recurrent {
            inputs,
            hidden,
            layers,
            directions,
            ..
        } = settings;
        let sizes = format_args!("{inputs} inputs, {hidden} hidden features and {layers} layers");
        if [inputs, hidden, layers].contains(&0) {
            return Err(Error::invalid(
                NAME,
                format_args!("{sizes} make no network"),
            ));
        }
        let [inputs_f, hidden_f] = [inputs, hidden].map(|size| size as f64);
        let deeper = (layers - 1) as f64 * ((directions + 1) as f64 * hidden_f + 2.0);
        let rows = (settings.cell.gates().len() * directions) as f64 * hidden_f;
        if rows * (inputs_f + hidden_f + 2.0 + deeper) > f64::from(c_int::MAX) {
            let reason = format_args!("{sizes} are past the 2^31 - 1 weights that MIOpen counts");
            return Err(Error::invalid(NAME, reason));
        }
        if is_bf16::<T>() {
            return Err(Error::unsupported(
                NAME,
                "MIOpen has no recurrent networks in bf16",
            ));
        }
        if !self.has_gemm {
            let reason = "recurrent networks call rocBLAS, which has no kernels for this GPU";
            return Err(Error::unsupported(NAME, reason));
        }
        let (layers, mut bytes) = (settings.describe::<T>()?, 0);
        let step = TensorDescriptor::row_major::<T, 2>([1, inputs])?;
        // SAFETY: the descriptors are live, and MIOpen writes one size.
        self.with_raw(|handle, _| unsafe {
            call!(miopenGetRNNParamsSize(
                handle,
                layers.raw,
                step.raw,
                &raw mut bytes,
                T::TYPE
            ))
        })?;
        Ok(Rnn {
            dnn: self.clone(),
            settings,
            layers,
            step,
            weights_len: bytes / size_of::<T>(),
            element: PhantomData,
        })
    }
}

impl Recurrent {
    fn describe<T: Element>(self) -> Result<Descriptor<miopenRNNDescriptor>> {
        let mode = match self.cell {
            Cell::Tanh => miopenRNNMode_t::miopenRNNTANH,
            Cell::Relu => miopenRNNMode_t::miopenRNNRELU,
            Cell::Lstm => miopenRNNMode_t::miopenLSTM,
            Cell::Gru => miopenRNNMode_t::miopenGRU,
        };
        let directions = match self.directions {
            1 => miopenRNNDirectionMode_t::miopenRNNunidirection,
            _ => miopenRNNDirectionMode_t::miopenRNNbidirection,
        };
        let biases = match self.has_biases {
            true => miopenRNNBiasMode_t::miopenRNNwithBias,
            false => miopenRNNBiasMode_t::miopenRNNNoBias,
        };
        // SAFETY: the functions are a pair, and the descriptor is ours.
        unsafe {
            let this = Descriptor::new(
                "miopenCreateRNNDescriptor",
                miopen_sys::miopenCreateRNNDescriptor,
                miopen_sys::miopenDestroyRNNDescriptor,
            )?;
            call!(miopenSetRNNDescriptor(
                this.raw,
                self.hidden as c_int,
                self.layers as c_int,
                miopenRNNInputMode_t::miopenRNNlinear,
                directions,
                mode,
                biases,
                miopenRNNAlgo_t::miopenRNNdefault,
                T::TYPE
            ))?;
            Ok(this)
        }
    }

    pub(crate) fn outputs(self) -> usize {
        self.directions * self.hidden
    }
}

impl<T: Element> Rnn<T> {
    /// The number of weights, with the biases.
    #[doc(alias = "miopenGetRNNParamsSize")]
    pub fn weights_len(&self) -> usize {
        self.weights_len
    }

    /// The shape of the input for these sequences.
    pub fn input_shape(&self, sequences: &Sequences) -> Result<Shape> {
        sequences.shape(self.settings.inputs)
    }

    /// The shape of the output, which is the last layer's hidden state at each step.
    pub fn output_shape(&self, sequences: &Sequences) -> Result<Shape> {
        sequences.shape(self.settings.outputs())
    }

    /// The shape of a hidden or a cell state: each direction of each layer, by batch, by features.
    pub fn state_shape(&self, sequences: &Sequences) -> Result<Shape> {
        let settings = self.settings;
        let parts = settings.layers * settings.directions;
        Shape::new(&[parts, sequences.batch, settings.hidden])
    }
}
