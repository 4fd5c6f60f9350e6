//! The scope in which an operation gets its operands' addresses, correctly ordered.

use std::marker::PhantomData;

use hip_sys::hipStream_t;

use crate::device::Entered;
use crate::memory::Allocation;
use crate::{Error, Pod, Resource, Result, Slice, SliceMut, Stream};

/// One operation on a stream, from [`Stream::submit`].
///
/// `'env` is how long its operands stay borrowed: past the end of the `submit` call.
#[derive(Debug)]
pub struct Op<'env> {
    stream: &'env Stream,
    /// The streams that must wait for this operation. It allocates only when there is a fence.
    fenced: Vec<&'env Stream>,
    _current: Entered,
    /// Invariant, or an operand could be borrowed for less than the whole call.
    env: PhantomData<&'env mut &'env ()>,
}

impl Stream {
    /// Runs `enqueue`, which names its operands to the [`Op`] and queues work on them.
    ///
    /// Each operand is ordered as the [crate's rule](crate#ordering) says, also when `enqueue`
    /// fails or panics. Meanwhile this stream's GPU is the thread's current device. Every library
    /// crate is built on this, and a launcher of your own can be:
    ///
    /// ```no_run
    /// # unsafe fn launch_scale(_: hip::sys::hipStream_t, _: *const f32, _: *mut f32, _: usize) {}
    /// # let stream = hip::Device::new(0)?.create_stream()?;
    /// # let (x, mut y) = (stream.zeros::<f32>(8)?, stream.zeros::<f32>(8)?);
    /// stream.submit(|op| {
    ///     let (from, to) = (op.read(&x)?, op.write(&mut y)?);
    ///     // SAFETY: the launcher reads and writes 8 elements, on the stream that it is given.
    ///     unsafe { launch_scale(op.raw_stream(), from, to, 8) };
    ///     Ok::<_, hip::Error>(())
    /// })?;
    /// # Ok::<(), hip::Error>(())
    /// ```
    ///
    /// An address is good only for work that is queued on [`Op::raw_stream`] before `enqueue`
    /// returns.
    #[inline]
    pub fn submit<'env, R, E: From<Error>>(
        &'env self,
        enqueue: impl FnOnce(&mut Op<'env>) -> Result<R, E>,
    ) -> Result<R, E> {
        let mut op = Op {
            _current: self.device().enter()?,
            stream: self,
            fenced: Vec::new(),
            env: PhantomData,
        };
        enqueue(&mut op)
    }
}

impl<'env> Op<'env> {
    /// The stream to queue the work on.
    #[inline]
    pub fn raw_stream(&self) -> hipStream_t {
        self.stream.as_raw()
    }

    /// The device address of an operand that the work only reads.
    ///
    /// # Errors
    ///
    /// If the operand is on another GPU, or needs a fence on a [strict](Stream::set_strict) stream.
    #[inline]
    pub fn read<T: Pod>(&mut self, operand: impl Into<Slice<'env, T>>) -> Result<*const T> {
        let operand = operand.into();
        self.order(operand.allocation())?;
        Ok(operand.as_raw())
    }

    /// The device address of an operand that the work may read and write.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read).
    #[inline]
    pub fn write<T: Pod>(&mut self, operand: impl Into<SliceMut<'env, T>>) -> Result<*mut T> {
        let operand = operand.into().into_slice();
        self.order(operand.allocation())?;
        Ok(operand.as_raw().cast_mut())
    }

    /// Notes that the work depends on `resource`, which then outlives it.
    ///
    /// # Errors
    ///
    /// If the resource belongs to another GPU.
    #[inline]
    pub fn keep<R: Send + Sync>(&mut self, resource: &'env Resource<R>) -> Result<&'env R> {
        resource.note_use(self.stream)?;
        Ok(resource)
    }

    #[inline]
    fn order(&mut self, allocation: &'env Allocation) -> Result<()> {
        if allocation.home().id() == self.stream.id() {
            return Ok(());
        }
        self.fence(allocation.home())
    }

    #[cold]
    fn fence(&mut self, home: &'env Stream) -> Result<()> {
        if home.device() != self.stream.device() {
            let (theirs, ours) = (home.device(), self.stream.device());
            let reason = format_args!("a buffer on {theirs} cannot be used by a stream of {ours}");
            return Err(Error::invalid("submit", reason));
        }
        if !self.fenced.contains(&home) {
            self.stream.admit_fence(home)?;
            self.fenced.push(home);
        }
        // Again for each operand: since the last one, more work may have been queued at home.
        self.stream.wait_for(home)
    }
}

impl Drop for Op<'_> {
    #[inline]
    fn drop(&mut self) {
        for home in &self.fenced {
            self.stream.queue().order_before_or_drain(home.queue());
        }
    }
}
