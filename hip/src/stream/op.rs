//! The scope in which an operation gets its operands' addresses, correctly ordered.

use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use hip_sys::hipStream_t;

use super::gate::Pass;
use crate::device::Entered;
use crate::graph::{Capture, refuse_capture};
use crate::memory::{Access, Allocation, HostOrder, Order};
use crate::{Buffer, Error, Pod, Resource, Result, Slice, SliceMut, Stream};

/// A key that no allocation has, so that a capture notes every operand.
const NO_FREE_PASS: u64 = u64::MAX;

/// One operation on a stream, from [`Stream::submit`].
///
/// `'env` is how long its operands stay borrowed: past the end of the `submit` call.
#[derive(Debug)]
pub struct Op<'env> {
    stream: &'env Stream,
    raw_stream: hipStream_t,
    /// What an operand's free pass must equal.
    key: u64,
    capture: Option<Rc<Capture>>,
    /// These two allocate only for an operand that is not simply at home.
    closings: Vec<Closing<'env>>,
    passes: Vec<Pass>,
    current: Entered,
    /// Invariant, or an operand could be borrowed for less than the whole call.
    env: PhantomData<&'env mut &'env ()>,
}

/// What must be done once the work is queued.
#[derive(Debug)]
enum Closing<'env> {
    Fence(&'env Stream),
    HostUse(&'env HostOrder, Access),
}

/// Which GPUs an operand may lie on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    OwnDevice,
    Peers,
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
    /// returns. Inside [`capture`](Self::capture), that work goes into the graph.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn submit<'env, R, E: From<Error>>(
        &'env self,
        enqueue: impl FnOnce(&mut Op<'env>) -> Result<R, E>,
    ) -> Result<R, E> {
        let current = self.device().enter()?;
        let capture = Capture::for_work_on(self)?;
        let (raw_stream, key) = match &capture {
            Some(capture) => (capture.raw_stream(), NO_FREE_PASS),
            None => (self.0.raw.0, self.id().get()),
        };
        let mut op = Op {
            stream: self,
            raw_stream,
            key,
            capture,
            closings: Vec::new(),
            passes: Vec::new(),
            current,
            env: PhantomData,
        };
        let outcome = enqueue(&mut op);
        if op.holds_nothing() {
            // The usual case, in which dropping each field would be a tenth of our cost.
            std::mem::forget(op);
        }
        outcome
    }
}

impl<'env> Op<'env> {
    /// The stream to queue the work on. In a capture it is another than usual, so ask each time.
    #[inline]
    pub fn raw_stream(&self) -> hipStream_t {
        self.raw_stream
    }

    /// Whether the work goes into a graph, and does not run now.
    #[inline]
    pub fn is_capturing(&self) -> bool {
        self.capture.is_some()
    }

    /// Fails in a capture, for an operation that waits or that a graph cannot hold.
    #[inline]
    pub fn refuse_capture(&self, operation: &'static str) -> Result<()> {
        refuse_capture(operation)
    }

    /// The device address of an operand that the work only reads.
    ///
    /// # Errors
    ///
    /// If the operand is on another GPU, or needs a fence on a [strict](Stream::set_strict) stream.
    #[inline]
    pub fn read<T: Pod>(&mut self, operand: impl Into<Slice<'env, T>>) -> Result<*const T> {
        self.operand(operand.into(), Access::Read, Reach::OwnDevice)
            .map(<*mut T>::cast_const)
    }

    /// The device address of an operand that the work may read and write.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read).
    #[inline]
    pub fn write<T: Pod>(&mut self, operand: impl Into<SliceMut<'env, T>>) -> Result<*mut T> {
        self.operand(operand.into().into_slice(), Access::Write, Reach::OwnDevice)
    }

    /// As [`read`](Self::read), for an operand that may lie on another GPU. A kernel can follow
    /// such an address only with peer access enabled.
    pub fn read_peer<T: Pod>(&mut self, operand: impl Into<Slice<'env, T>>) -> Result<*const T> {
        self.operand(operand.into(), Access::Read, Reach::Peers)
            .map(<*mut T>::cast_const)
    }

    /// As [`write`](Self::write), for an operand that may lie on another GPU.
    pub fn write_peer<T: Pod>(&mut self, operand: impl Into<SliceMut<'env, T>>) -> Result<*mut T> {
        self.operand(operand.into().into_slice(), Access::Write, Reach::Peers)
    }

    /// As [`write`](Self::write), through a shared borrow, for frameworks whose tensors share
    /// their storage.
    ///
    /// # Safety
    ///
    /// The operand is not [`Frozen`](crate::Frozen), and no host view of it exists. Until the
    /// `submit` call returns, other threads use these elements only on this same stream.
    #[inline]
    pub unsafe fn write_shared<T: Pod>(
        &mut self,
        operand: impl Into<Slice<'env, T>>,
    ) -> Result<*mut T> {
        self.operand(operand.into(), Access::Write, Reach::OwnDevice)
    }

    /// Notes that the work depends on `resource`, which then outlives it.
    ///
    /// # Errors
    ///
    /// If the resource belongs to another GPU.
    #[inline]
    pub fn keep<R: Send + Sync>(&mut self, resource: &'env Resource<R>) -> Result<&'env R> {
        resource.note_use(self.stream)?;
        if let Some(capture) = &self.capture {
            capture.holdings().keep(resource);
        }
        Ok(resource)
    }

    /// Whether stream order is all that work on `allocation` needs here.
    #[inline]
    pub(crate) fn needs_no_order(&self, allocation: &Allocation) -> bool {
        allocation.passes_freely(self.key)
    }

    #[inline]
    fn holds_nothing(&self) -> bool {
        self.capture.is_none()
            && self.closings.capacity() | self.passes.capacity() == 0
            && !self.current.has_switched()
    }

    pub(crate) fn stream(&self) -> &'env Stream {
        self.stream
    }

    #[inline]
    pub(crate) fn capture(&self) -> Option<&Capture> {
        self.capture.as_deref()
    }

    #[inline]
    fn operand<T: Pod>(
        &mut self,
        operand: Slice<'env, T>,
        access: Access,
        reach: Reach,
    ) -> Result<*mut T> {
        if !self.needs_no_order(operand.allocation()) {
            self.admit(operand.allocation(), operand.addresses(), access, reach)?;
        }
        Ok(operand.as_raw().cast_mut())
    }

    /// As [`write`](Self::write), for a buffer whose home is this stream. That leaves nothing to do
    /// at the end, so it need not stay borrowed.
    #[inline]
    pub(crate) fn write_at_home(&mut self, buffer: &Buffer<u8>) -> Result<()> {
        let allocation = buffer.as_slice().allocation();
        match self.needs_no_order(allocation) {
            true => Ok(()),
            false => self.hold(allocation, Allocation::ALL, Access::Write),
        }
    }

    /// Orders an operand whose address the caller already has.
    #[inline]
    pub(crate) fn untyped_operand(
        &mut self,
        allocation: &'env Arc<Allocation>,
        access: Access,
        may_be_peer: bool,
    ) -> Result<()> {
        match (self.needs_no_order(allocation), may_be_peer) {
            (true, _) => Ok(()),
            (false, true) => self.admit(allocation, Allocation::ALL, access, Reach::Peers),
            (false, false) => self.admit(allocation, Allocation::ALL, access, Reach::OwnDevice),
        }
    }

    #[inline(never)]
    fn admit(
        &mut self,
        allocation: &'env Arc<Allocation>,
        addresses: Range<usize>,
        access: Access,
        reach: Reach,
    ) -> Result<()> {
        let ours = self.stream.device();
        let theirs = allocation.home().map_or(ours, Stream::device);
        if theirs != ours && reach == Reach::OwnDevice {
            let reason = format_args!("a buffer on {theirs} cannot be used by a stream of {ours}");
            return Err(Error::invalid("submit", reason));
        }
        self.hold(allocation, addresses, access)?;
        match self.is_capturing() {
            // A fence would pull the home stream into the capture. The launch sets it instead.
            true => Ok(()),
            false => self.order(allocation, access),
        }
    }

    /// Gives the allocation to the capture, or else keeps graphs that hold it from launching.
    fn hold(
        &mut self,
        allocation: &Arc<Allocation>,
        addresses: Range<usize>,
        access: Access,
    ) -> Result<()> {
        allocation.admit(access, addresses)?;
        match &self.capture {
            Some(capture) => capture.holdings().hold(allocation, access),
            None => self.passes.extend(allocation.gate_to_pass().map(Pass::new)),
        }
        Ok(())
    }

    /// Orders the work against an allocation's other uses. The caller has seen to its gate.
    pub(crate) fn order(&mut self, allocation: &'env Allocation, access: Access) -> Result<()> {
        match allocation.order() {
            Order::Home(home) => self.fence(home),
            Order::Frozen(..) if self.needs_no_order(allocation) => Ok(()),
            Order::Frozen(_, readers) => {
                readers.admit(self.stream)?;
                allocation.grant_free_pass(self.stream);
                Ok(())
            }
            Order::Host(order) => {
                order.begin(self.stream.queue(), access)?;
                self.closings.push(Closing::HostUse(order, access));
                Ok(())
            }
        }
    }

    /// Places the work between what `home` has queued so far and what it queues afterwards.
    pub(crate) fn fence(&mut self, home: &'env Stream) -> Result<()> {
        if home == self.stream {
            return Ok(());
        }
        let is_open =
            |closing: &Closing<'_>| matches!(closing, Closing::Fence(open) if *open == home);
        if !self.closings.iter().any(is_open) {
            self.stream.admit_fence(home)?;
            self.closings.push(Closing::Fence(home));
        }
        // Again for each operand: since the last one, more work may have been queued at home.
        home.queue().order_before(self.stream.queue())
    }

    #[inline(never)]
    fn close(&self) {
        let queue = self.stream.queue();
        for closing in &self.closings {
            match *closing {
                Closing::Fence(home) => queue.order_before_or_drain(home.queue()),
                Closing::HostUse(order, access) => order.end(queue, access),
            }
        }
    }
}

impl Drop for Op<'_> {
    #[inline]
    fn drop(&mut self) {
        if !self.closings.is_empty() {
            self.close();
        }
    }
}
