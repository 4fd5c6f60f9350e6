//! The lengths of a batch of sequences, and where their steps lie.

use std::ffi::c_int;

use miopen_sys::{miopenRNNBaseLayout_t as RawLayout, miopenSeqTensorDescriptor};

use crate::descriptor::Descriptor;
use crate::{Element, Error, Result, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Order {
    TimeMajor,
    BatchMajor,
    Packed,
}

/// How a batch of sequences lies in a recurrent network's input and output.
///
/// MIOpen works on time-major sequences of one length, and on packed ones. It copies the others.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "miopenSeqTensorDescriptor_t")]
pub struct Sequences {
    order: Order,
    pub(super) steps: usize,
    pub(crate) batch: usize,
    /// `None` if each has all the steps.
    lengths: Option<Vec<usize>>,
}

impl Sequences {
    /// Tensors are steps by batch by features.
    pub fn time_major(steps: usize, batch: usize) -> Self {
        Self {
            order: Order::TimeMajor,
            steps,
            batch,
            lengths: None,
        }
    }

    /// Tensors are batch by steps by features.
    #[doc(alias = "batch_first")]
    pub fn batch_major(batch: usize, steps: usize) -> Self {
        Self {
            order: Order::BatchMajor,
            ..Self::time_major(steps, batch)
        }
    }

    /// Tensors have a row for step 0 of each sequence, then one for step 1 of each that has it, and
    /// so on, as in PyTorch's `PackedSequence`. The lengths are at least 1, and the longest is first.
    pub fn packed(lengths: &[usize]) -> Result<Self> {
        let steps = lengths.iter().copied().max().unwrap_or(0);
        let packed = Self {
            order: Order::Packed,
            ..Self::time_major(steps, lengths.len())
        };
        packed.with_lengths(lengths)
    }

    /// Gives each sequence a length of its own, from 1 to the number of steps. Past that, inputs
    /// are not read and outputs are zero.
    pub fn with_lengths(self, lengths: &[usize]) -> Result<Self> {
        const NAME: &str = "Sequences";
        let steps = self.steps;
        Error::ensure_len(NAME, "lengths", lengths.len(), self.batch)?;
        if let Some(length) = lengths.iter().find(|length| !(1..=steps).contains(length)) {
            let reason = format_args!("a length is 1 to {steps}, not {length}");
            return Err(Error::invalid(NAME, reason));
        }
        if self.order == Order::Packed && !lengths.is_sorted_by(|a, b| a >= b) {
            let reason = format_args!("packed lengths must not rise, but are {lengths:?}");
            return Err(Error::invalid(NAME, reason));
        }
        let is_ragged = lengths.iter().any(|&length| length < steps);
        let lengths = is_ragged.then(|| lengths.to_vec());
        Ok(Self { lengths, ..self })
    }

    pub(super) fn shape(&self, features: usize) -> Result<Shape> {
        let Self { steps, batch, .. } = *self;
        let padded = Shape::new(&[steps, batch, features])?;
        match (self.order, &self.lengths) {
            (Order::TimeMajor, _) => Ok(padded),
            (Order::BatchMajor, _) => Shape::new(&[batch, steps, features]),
            (Order::Packed, None) => Shape::new(&[steps * batch, features]),
            (Order::Packed, Some(lengths)) => Shape::new(&[lengths.iter().sum(), features]),
        }
    }

    pub(crate) fn length(&self, sample: usize) -> usize {
        (self.lengths.as_ref()).map_or(self.steps, |lengths| lengths[sample])
    }

    /// The row of sequence 0 at each step, and the rows from one sequence to the next.
    pub(crate) fn rows(&self) -> (Vec<usize>, usize) {
        let (steps, mut next) = (0..self.steps, 0);
        match (self.order, &self.lengths) {
            (Order::BatchMajor, _) => (steps.collect(), self.steps),
            (Order::Packed, Some(lengths)) => {
                let rows = steps.map(|step| {
                    let row = next;
                    next += lengths.partition_point(|&length| length > step);
                    row
                });
                (rows.collect(), 1)
            }
            _ => (steps.map(|step| step * self.batch).collect(), 1),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.steps == 0 || self.batch == 0
    }

    pub(super) fn has_padding(&self) -> bool {
        self.order != Order::Packed && self.lengths.is_some()
    }

    /// For sequences that are not empty, and features for which there is a `shape`.
    pub(super) fn describe<T: Element>(
        &self,
        features: usize,
    ) -> Result<Descriptor<miopenSeqTensorDescriptor>> {
        let layout = match self.order {
            Order::BatchMajor => RawLayout::miopenRNNDataBatchMajorPadded,
            _ if self.has_padding() => RawLayout::miopenRNNDataSeqMajorPadded,
            _ => RawLayout::miopenRNNDataSeqMajorNotPadded,
        };
        let lengths = match &self.lengths {
            Some(lengths) => lengths.iter().map(|&length| length as c_int).collect(),
            None => vec![self.steps as c_int; self.batch],
        };
        let mut padding = T::default();
        // SAFETY: the functions are a pair, and MIOpen copies the lengths and the padding's value.
        unsafe {
            let this = Descriptor::new(
                "miopenCreateSeqTensorDescriptor",
                miopen_sys::miopenCreateSeqTensorDescriptor,
                miopen_sys::miopenDestroySeqTensorDescriptor,
            )?;
            call!(miopenSetRNNDataSeqTensorDescriptor(
                this.raw,
                T::TYPE,
                layout,
                self.steps as c_int,
                self.batch as c_int,
                features as c_int,
                lengths.as_ptr(),
                (&raw mut padding).cast()
            ))?;
            Ok(this)
        }
    }
}
