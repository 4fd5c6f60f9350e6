//! Typed plans, which check their operands.

use std::marker::PhantomData;

use hip::{Slice, SliceMut, Stream};
use num_complex::Complex;

use crate::raw_plan::RawPlan;
use crate::{Element, Error, Real, Result};

/// A transform from one buffer into another, ready to run on any stream of its GPU.
///
/// [`Transform::plan`](crate::Transform::plan) makes one. Threads may share it, clones name the
/// same plan, and it may be dropped while its work is queued.
#[derive(Clone, Debug)]
#[doc(alias = "rocfft_plan")]
pub struct Plan<I, O> {
    raw: Option<RawPlan>,
    input_len: usize,
    output_len: usize,
    elements: PhantomData<fn(I) -> O>,
}

impl<I: Element, O: Element> Plan<I, O> {
    pub(crate) fn new(raw: Option<RawPlan>, input_len: usize, output_len: usize) -> Self {
        Self {
            raw,
            input_len,
            output_len,
            elements: PhantomData,
        }
    }

    /// The number of elements that the input must have.
    pub fn input_len(&self) -> usize {
        self.input_len
    }

    /// The number of elements that the output must have.
    pub fn output_len(&self) -> usize {
        self.output_len
    }

    /// The bytes of scratch memory that each execution takes from the device's cache.
    #[doc(alias = "rocfft_plan_get_work_buffer_size")]
    pub fn work_bytes(&self) -> usize {
        self.raw.as_ref().map_or(0, RawPlan::work_bytes)
    }

    /// Queues the transform. rocFFT may use `input` as scratch, which leaves it unspecified.
    ///
    /// # Errors
    ///
    /// If a length is not the plan's, or the stream or a buffer is on another GPU.
    #[doc(alias = "rocfft_execute")]
    pub fn execute<'a, 'b>(
        &self,
        stream: &Stream,
        input: impl Into<SliceMut<'a, I>>,
        output: impl Into<SliceMut<'b, O>>,
    ) -> Result<()> {
        let (input, output) = (input.into(), output.into());
        ensure_len("input", input.len(), self.input_len)?;
        ensure_len("output", output.len(), self.output_len)?;
        let Some(raw) = &self.raw else { return Ok(()) };
        let mut work = raw.allocate_work(stream)?;
        stream.submit(|op| {
            let (input, output) = (op.write(input)?, op.write(output)?);
            // SAFETY: both have the plan's types and lengths.
            unsafe { raw.execute(op, work.as_mut(), input.cast(), output.cast()) }
        })
    }

    /// As [`execute`](Self::execute), on a copy of `input`, which so keeps its contents.
    pub fn execute_preserving<'a, 'b>(
        &self,
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'b, O>>,
    ) -> Result<()> {
        self.execute(stream, &mut stream.duplicate(input)?, output)
    }
}

/// A transform within one buffer, of precision `T`. It is shared and dropped like a [`Plan`].
///
/// The buffer has the spectrum's shape. A real signal lies in it with each row padded to the
/// spectrum's `2 * (n / 2 + 1)` reals; [`SliceMut::cast`] shows them.
#[derive(Clone, Debug)]
pub struct InPlacePlan<T> {
    raw: Option<RawPlan>,
    data_len: usize,
    precision: PhantomData<fn(T)>,
}

impl<T: Real> InPlacePlan<T> {
    pub(crate) fn new(raw: Option<RawPlan>, data_len: usize) -> Self {
        Self {
            raw,
            data_len,
            precision: PhantomData,
        }
    }

    /// The number of complex elements that the buffer must have.
    pub fn data_len(&self) -> usize {
        self.data_len
    }

    /// The bytes of scratch memory that each execution takes from the device's cache.
    pub fn work_bytes(&self) -> usize {
        self.raw.as_ref().map_or(0, RawPlan::work_bytes)
    }

    /// Queues the transform.
    ///
    /// # Errors
    ///
    /// If the length is not the plan's, or the stream or the buffer is on another GPU.
    #[doc(alias = "rocfft_execute")]
    pub fn execute<'a>(
        &self,
        stream: &Stream,
        data: impl Into<SliceMut<'a, Complex<T>>>,
    ) -> Result<()> {
        let data = data.into();
        ensure_len("buffer", data.len(), self.data_len)?;
        let Some(raw) = &self.raw else { return Ok(()) };
        let mut work = raw.allocate_work(stream)?;
        stream.submit(|op| {
            let data = op.write(data)?.cast();
            // SAFETY: it has the spectrum's type and length, and the signal is no larger.
            unsafe { raw.execute(op, work.as_mut(), data, data) }
        })
    }
}

fn ensure_len(operand: &str, len: usize, planned: usize) -> Result<()> {
    if len == planned {
        return Ok(());
    }
    let reason = format_args!("the {operand} has {len} elements but the plan is for {planned}");
    Err(Error::invalid("execute", reason))
}
