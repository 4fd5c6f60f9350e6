//! One rank: what it knows, waiting for its work, and ending it.

use std::time::Duration;
use std::{fmt, thread};

use hip::{Device, ErrorKind, Resource, Stream};
use rccl_sys::ncclComm_t;

use crate::handle::{Deadline, Handle, Locked, finish, in_group};
use crate::{Error, Result};

/// How often a wait asks RCCL whether the network has failed.
const HEALTH_INTERVAL: Duration = Duration::from_millis(10);

/// One rank of a set of GPUs that communicate. [`Config`](crate::Config) makes it, and
/// [`Collectives`](crate::Collectives) has its operations.
///
/// Dropping it [waits](Self::synchronize) for its work. If the thread is panicking, it aborts.
#[doc(alias("ncclComm_t", "ncclCommDestroy"))]
pub struct Communicator {
    pub(crate) handle: Resource<Handle>,
    stream: Stream,
    rank: usize,
    rank_count: usize,
}

impl Communicator {
    /// Takes a handle that RCCL has finished making.
    pub(crate) fn new(handle: Resource<Handle>, stream: &Stream) -> Result<Self> {
        let (mut rank, mut rank_count) = (0, 0);
        let locked = handle.lock()?;
        // SAFETY: the communicator is live and ready, and both numbers are writable.
        unsafe {
            call!(ncclCommUserRank(locked.raw(), &mut rank))?;
            call!(ncclCommCount(locked.raw(), &mut rank_count))?;
        }
        drop(locked);
        Ok(Self {
            handle,
            stream: stream.clone(),
            rank: rank.unsigned_abs() as usize,
            rank_count: rank_count.unsigned_abs() as usize,
        })
    }

    /// Its number, from 0.
    #[doc(alias = "ncclCommUserRank")]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks there are.
    #[doc(alias("ncclCommCount", "world_size"))]
    pub fn rank_count(&self) -> usize {
        self.rank_count
    }

    /// Its GPU.
    pub fn device(&self) -> Device {
        self.stream.device()
    }

    /// The stream on which its work is queued.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Queues later work on `stream`, which first waits for the present one.
    ///
    /// # Errors
    ///
    /// If the stream is of another GPU.
    pub fn set_stream(&mut self, stream: &Stream) -> Result<()> {
        let (ours, theirs) = (self.device(), stream.device());
        if ours != theirs {
            let reason = format_args!("a rank on {ours} cannot use a stream of {theirs}");
            return Err(Error::invalid("set_stream", reason));
        }
        stream.wait_for(&self.stream)?;
        self.stream = stream.clone();
        Ok(())
    }

    /// Blocks until the work on its stream is done, for at most its
    /// [timeout](crate::Config::timeout).
    ///
    /// # Errors
    ///
    /// If time runs out or RCCL loses a peer, which both abort the communicator, or if it has been
    /// aborted. Only after `Ok` are the results known to be whole.
    #[doc(alias = "ncclCommGetAsyncError")]
    pub fn synchronize(&self) -> Result<()> {
        self.wait(&self.deadline("synchronize"))
    }

    /// As [`synchronize`](Self::synchronize), with another timeout.
    pub fn synchronize_timeout(&self, timeout: Duration) -> Result<()> {
        self.wait(&Deadline::new("synchronize", Some(timeout)))
    }

    pub(crate) fn deadline(&self, operation: &'static str) -> Deadline {
        Deadline::new(operation, self.handle.settings.config.timeout)
    }

    pub(crate) fn wait(&self, deadline: &Deadline) -> Result<()> {
        drop(self.handle.lock()?);
        let event = self.stream.record_event()?;
        loop {
            let is_done = match event.synchronize_timeout(HEALTH_INTERVAL) {
                Err(error) if error.kind() == ErrorKind::TimedOut => false,
                outcome => outcome.map(|()| true)?,
            };
            let mut locked = self.handle.lock()?;
            let health = locked.is_busy(deadline).map(drop);
            let in_time = if is_done { Ok(()) } else { deadline.check() };
            health.and(in_time).inspect_err(|_| locked.abort())?;
            if is_done {
                return Ok(());
            }
        }
    }

    /// Stops its work, whatever the other ranks do. Every later operation fails with
    /// [`Error::Aborted`]. The stream and the buffers stay usable.
    #[doc(alias = "ncclCommAbort")]
    pub fn abort(&self) {
        self.handle.abort();
    }

    /// Whether it has been aborted, by a call or by a failure.
    pub fn is_aborted(&self) -> bool {
        self.handle.is_aborted()
    }

    /// A way for another thread to abort it.
    pub fn abort_handle(&self) -> AbortHandle {
        AbortHandle(self.handle.clone())
    }

    /// Ends it as dropping does, but tells if its work did not finish.
    #[doc(alias = "ncclCommFinalize")]
    pub fn close(self) -> Result<()> {
        let deadline = self.deadline("close");
        self.wait(&deadline)?;
        if self.handle.was_captured() {
            // A graph may still use it, and will release it.
            return Ok(());
        }
        let locked = self.handle.lock()?;
        // SAFETY: the communicator is live and idle, and `self` queues nothing more.
        let finalize = |own: &[Locked<'_>]| unsafe { call!(ncclCommFinalize(own[0].raw())) };
        (self.device()).with_current(|| in_group(&mut [locked], &deadline, finalize))
    }

    /// Runs `use_raw` on RCCL's communicator, which nothing else uses or aborts meanwhile.
    ///
    /// A call that blocks there has no deadline. Before RCCL 2.27 the communicator is non-blocking,
    /// and this waits for the last call. `use_raw` must not use `self`, which would wait for it.
    pub fn with_raw<R>(&self, use_raw: impl FnOnce(ncclComm_t) -> R) -> Result<R> {
        let locked = self.handle.lock()?;
        let run = || Ok::<_, Error>(use_raw(locked.raw()));
        let value = self.device().with_current(run)?;
        finish(Ok(()), &mut [locked], &self.deadline("with_raw"))?;
        Ok(value)
    }
}

impl Drop for Communicator {
    fn drop(&mut self) {
        if thread::panicking() {
            self.abort();
        }
        if self.synchronize().is_err() && matches!(self.stream.is_idle(), Ok(false)) {
            // Other work holds the stream up, and the handle's release would wait for it.
            let (stream, handle) = (self.stream.clone(), self.handle.clone());
            let _ = thread::Builder::new().spawn(move || {
                let _ = stream.synchronize();
                drop(handle);
            });
        }
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rank, rank_count, device) = (self.rank, self.rank_count, self.device());
        write!(f, "Communicator(rank {rank} of {rank_count} on {device})")
    }
}

/// Aborts a [`Communicator`] from elsewhere, as from a watchdog. It keeps RCCL's resources alive.
#[derive(Clone, Debug)]
pub struct AbortHandle(Resource<Handle>);

impl AbortHandle {
    /// See [`Communicator::abort`]. A thread that waits in one of its calls gets
    /// [`Error::Aborted`].
    pub fn abort(&self) {
        self.0.abort();
    }
}
