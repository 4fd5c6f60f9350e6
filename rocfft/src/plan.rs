//! Typed plans for one GPU.

use std::marker::PhantomData;
use std::sync::Arc;

use hip::{Buffer, Device, Stream};
use rocfft_sys::rocfft_plan;

use crate::executor::Executor;
use crate::operand::try_map;
use crate::problem::Side;
use crate::{Callbacks, Element, Format, Operand, OperandMut, Result};

/// A transform from one buffer into another, ready to run on any stream of its GPU.
///
/// [`Transform::plan`](crate::Transform::plan) makes one. Threads may share it, clones name the
/// same plan, and it may be dropped while its work is queued or a graph holds it.
#[derive(Clone, Debug)]
#[doc(alias = "rocfft_plan")]
pub struct Plan<I, O>(Arc<Executor>, PhantomData<fn(I) -> O>);

/// A transform within one operand of format `F`. It is shared and dropped like a [`Plan`].
///
/// The buffer has the spectrum's shape and layout. Each row of a real signal starts where that row
/// of the spectrum does, so it is padded to `2 * (n / 2 + 1)` reals, which
/// [`SliceMut::cast`](hip::SliceMut::cast) shows.
#[derive(Clone, Debug)]
pub struct InPlacePlan<F>(Arc<Executor>, PhantomData<fn(F)>);

macro_rules! common_methods {
    () => {
        /// `executor` was made for this type's formats and placement.
        pub(crate) fn new(executor: Arc<Executor>) -> Self {
            Self(executor, PhantomData)
        }

        /// The GPU that it runs on.
        pub fn device(&self) -> Device {
            self.0.device
        }

        /// The bytes of scratch memory that each execution takes from the device's cache.
        #[doc(alias = "rocfft_plan_get_work_buffer_size")]
        pub fn workspace_bytes(&self) -> usize {
            self.0.workspace_bytes()
        }

        /// Has rocFFT describe the plan on standard output, with the dimensions in its own order,
        /// which is the reverse of ours. An empty transform prints nothing, and one in several
        /// steps prints each.
        #[doc(alias = "rocfft_plan_get_print")]
        pub fn print(&self) -> Result<()> {
            self.0.print()
        }

        /// rocFFT's handle, valid while this plan lives, or null for an empty transform. It knows
        /// nothing of a layout's offset.
        ///
        /// It has none of this crate's cures for rocFFT's faults. Where one applies, the handle is
        /// planned on the first call, has a workspace size of its own, and is null if that fails.
        pub fn as_raw(&self) -> rocfft_plan {
            self.0.as_raw()
        }
    };
}

impl<I: Format, O: Format> Plan<I, O> {
    common_methods!();

    /// The number of elements that the input must have. With a layout, it may have more.
    pub fn input_len(&self) -> usize {
        self.0.len(Side::Input)
    }

    /// The number of elements that the output must have. With a layout, it may have more.
    pub fn output_len(&self) -> usize {
        self.0.len(Side::Output)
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
        input: impl OperandMut<'a, I>,
        output: impl OperandMut<'b, O>,
    ) -> Result<()> {
        let (input, output) = (input.into_planes()?, Some(output.into_planes()?));
        // SAFETY: both have the plan's formats.
        unsafe { self.0.transform(stream, input, output) }
    }

    /// As [`execute`](Self::execute), on a copy of `input`, which so keeps its contents.
    pub fn execute_preserving<'a, 'b>(
        &self,
        stream: &Stream,
        input: impl Operand<'a, I>,
        output: impl OperandMut<'b, O>,
    ) -> Result<()> {
        let mut copies = try_map(input.into_planes()?, |plane| Ok(stream.duplicate(plane)?))?;
        let input = (copies.each_mut()).map(|copy| copy.as_mut().map(Buffer::as_slice_mut));
        let output = Some(output.into_planes()?);
        // SAFETY: both have the plan's formats.
        unsafe { self.0.transform(stream, input, output) }
    }
}

impl<I: Element, O: Element> Plan<I, O> {
    /// As [`execute`](Self::execute), reading and writing through callbacks. It cannot be captured.
    ///
    /// # Safety
    ///
    /// Each callback has the [signature](crate::Callback) for its place and element type. It
    /// touches only its own element, its data as that was lent, and globals of its module that
    /// nothing else writes meanwhile. It is called concurrently, in any order.
    pub unsafe fn execute_with<'a, 'b>(
        &self,
        stream: &Stream,
        input: impl OperandMut<'a, I>,
        output: impl OperandMut<'b, O>,
        callbacks: Callbacks<'_>,
    ) -> Result<()> {
        let (input, output) = (input.into_planes()?, Some(output.into_planes()?));
        // SAFETY: both have the plan's formats, and the caller vouches for the callbacks.
        callbacks.lend(|callbacks| unsafe { self.0.execute(stream, input, output, callbacks) })
    }
}

impl<F: Format> InPlacePlan<F> {
    common_methods!();

    /// The number of elements that the buffer must have. With a layout, it may have more.
    pub fn data_len(&self) -> usize {
        self.0.len(self.0.problem.leading_side())
    }

    /// Queues the transform.
    ///
    /// # Errors
    ///
    /// If the length is not the plan's, or the stream or the buffer is on another GPU.
    #[doc(alias = "rocfft_execute")]
    pub fn execute<'a>(&self, stream: &Stream, data: impl OperandMut<'a, F>) -> Result<()> {
        let data = data.into_planes()?;
        // SAFETY: it has the spectrum's format.
        unsafe { self.0.transform(stream, data, None) }
    }
}

impl<F: Element> InPlacePlan<F> {
    /// As [`execute`](Self::execute), reading and writing through callbacks. It cannot be captured.
    ///
    /// # Safety
    ///
    /// As for [`Plan::execute_with`].
    pub unsafe fn execute_with<'a>(
        &self,
        stream: &Stream,
        data: impl OperandMut<'a, F>,
        callbacks: Callbacks<'_>,
    ) -> Result<()> {
        let data = data.into_planes()?;
        // SAFETY: it has the spectrum's format, and the caller vouches for the callbacks.
        callbacks.lend(|callbacks| unsafe { self.0.execute(stream, data, None, callbacks) })
    }
}
