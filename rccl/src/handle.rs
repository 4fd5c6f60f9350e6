//! RCCL's communicator: who may call it, how to wait for it, and how it ends.

use std::ops::Deref;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use hip::{Device, Resource, Stream};
use rccl_sys::{ncclComm_t, ncclResult_t};

use crate::compare::{Comparison, Name};
use crate::config::Settings;
use crate::deadline::Deadline;
use crate::health::Health;
use crate::lock::lock;
use crate::release::{Ending, Household, Parting, Raw, release};
use crate::watchdog::{self, Interruption};
use crate::{Error, ErrorKind, Result};

/// How long to wait for RCCL to let go of a communicator, which may depend on other processes.
const RELEASE_PATIENCE: Duration = Duration::from_secs(30);
/// RCCL stops a communicator's work at once, but keeps it as long as a graph uses it.
const CAPTURED_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug)]
struct State {
    /// Null once it has been given back.
    raw: Raw,
    /// Disconnects when RCCL is done with it.
    releasing: Option<Receiver<()>>,
    /// Where its latest work was queued, behind all the earlier.
    stream: Option<Stream>,
}

#[derive(Debug)]
pub(crate) struct Handle {
    state: Mutex<State>,
    /// Outside the lock, so that it reaches a thread which waits with the lock held.
    pub(crate) health: Arc<Health>,
    pub(crate) name: Name,
    household: Arc<Household>,
    /// Known once the rank has joined.
    pub(crate) comparison: OnceLock<Comparison>,
    captured: AtomicBool,
    device: Device,
    pub(crate) settings: Arc<Settings>,
}

/// The right to call RCCL on a live communicator.
pub(crate) struct Locked<'a> {
    handle: &'a Handle,
    state: MutexGuard<'a, State>,
}

/// Gives the communicator back when it is dropped. The watchdog shares the handle with it.
#[derive(Debug)]
pub(crate) struct Owner(Arc<Handle>);

impl Deref for Owner {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.0
    }
}

impl Owner {
    /// # Safety
    ///
    /// `raw` is a communicator on `device` that nothing else owns.
    pub(crate) unsafe fn new(
        raw: ncclComm_t,
        device: Device,
        name: Name,
        settings: Arc<Settings>,
        parent: Option<&Handle>,
    ) -> Resource<Self> {
        let parent = parent.filter(|_| settings.config.shares_with_children);
        let handle = Handle {
            state: Mutex::new(State {
                raw: Raw(raw),
                releasing: None,
                stream: None,
            }),
            health: Health::new(device, parent.map(|parent| &*parent.health)),
            household: Household::enter(name.hash),
            name,
            comparison: OnceLock::new(),
            captured: AtomicBool::new(false),
            device,
            settings,
        };
        let handle = Arc::new(handle);
        watchdog::enrol(&handle);
        Resource::new(device, Self(handle))
    }
}

impl Handle {
    /// As [`lock`](Self::lock), also if it has been aborted.
    pub(crate) fn lock_anyway(&self) -> Locked<'_> {
        Locked {
            handle: self,
            state: lock(&self.state),
        }
    }

    #[inline]
    pub(crate) fn lock(&self) -> Result<Locked<'_>> {
        hip::ensure_callable()?;
        let locked = self.lock_anyway();
        self.check().map(|()| locked)
    }

    /// Fails if it has been aborted or is about to be. The error is for the program.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        hip::ensure_callable()?;
        let is_ailing = self.health.has_failed()
            || self.household.is_aborted()
            || self.comparison.get().is_some_and(Comparison::has_dissent);
        if is_ailing { self.diagnose() } else { Ok(()) }
    }

    #[cold]
    fn diagnose(&self) -> Result<()> {
        if let Err(dissent) = self.check_peers() {
            self.health.fail(&dissent);
        }
        self.health.report()
    }

    fn check_peers(&self) -> Result<()> {
        // Read first, since a rank that finds a difference says so before it aborts.
        let is_aborted = self.household.is_aborted();
        self.comparison.get().map_or(Ok(()), Comparison::check)?;
        if is_aborted {
            Err(Error::Aborted)
        } else {
            Ok(())
        }
    }

    /// The watchdog's round, which aborts queued work that is overdue or in vain. It never waits.
    pub(crate) fn patrol(&self) {
        let waited = self.health.work.waiting_time().ok().flatten();
        let mut outcome = self.check_peers();
        if let Some((waited, timeout)) = waited.zip(self.settings.config.timeout)
            && waited >= timeout
        {
            let operation = "a collective";
            outcome = outcome.and(Err(Error::TimedOut { operation, timeout }));
        }
        let state = self.state.try_lock().ok();
        let mut locked = state.map(|state| Locked {
            handle: self,
            state,
        });
        if let Some(locked) = locked
            .as_ref()
            .filter(|it| waited.is_some() && !it.raw().is_null())
        {
            outcome = outcome.and(locked.status("a collective").map(drop));
        }
        if let Err(cause) = outcome {
            self.health.fail(&cause);
        }
        // Otherwise a later round finds it unlocked.
        if let Some(locked) = locked.as_mut().filter(|_| self.health.has_failed()) {
            locked.release(Duration::ZERO);
        }
    }

    pub(crate) fn note_capture(&self) {
        self.captured.store(true, SeqCst);
    }

    pub(crate) fn was_captured(&self) -> bool {
        self.captured.load(SeqCst)
    }

    fn abort_patience(&self) -> Duration {
        match self.was_captured() {
            true => CAPTURED_PATIENCE,
            false => RELEASE_PATIENCE,
        }
    }

    /// Aborts it for a cause that the program is told of by other means.
    pub(crate) fn abort(&self, cause: &Error) {
        self.abort_unseen(cause);
        let _ = self.check();
    }

    /// Aborts it, and leaves it to its next call or to a wait to tell.
    pub(crate) fn abort_unseen(&self, cause: &Error) {
        if hip::ensure_callable().is_ok() {
            self.health.fail(cause);
            self.lock_anyway().release(self.abort_patience());
        } else {
            // The watchdog does the rest, if this process still has one.
            self.health.work.fail(cause.kind(), cause);
        }
    }
}

impl Locked<'_> {
    pub(crate) fn raw(&self) -> ncclComm_t {
        self.state.raw.0
    }

    pub(crate) fn note_stream(&mut self, stream: &Stream) {
        if self.state.stream.as_ref() != Some(stream) {
            self.state.stream = Some(stream.clone());
        }
    }

    pub(crate) fn is_of(&self, handle: &Handle) -> bool {
        ptr::eq(self.handle, handle)
    }

    /// Whether RCCL is still busy with the last call. Fails if anything has gone wrong since.
    pub(crate) fn is_busy(&self, deadline: &Deadline) -> Result<bool> {
        self.handle.check()?;
        self.status(deadline.operation)
    }

    fn status(&self, operation: &'static str) -> Result<bool> {
        let mut status = ncclResult_t::ncclSuccess;
        // SAFETY: the communicator is live, and `status` is writable.
        unsafe { call!(ncclCommGetAsyncError(self.raw(), &mut status)) }?;
        match status {
            ncclResult_t::ncclSuccess => Ok(false),
            ncclResult_t::ncclInProgress => Ok(true),
            _ => Err(Error::failed(operation, status)),
        }
    }

    /// As [`Handle::abort`].
    pub(crate) fn abort(&mut self, cause: &Error) {
        self.handle.health.fail(cause);
        let _ = self.handle.check();
        self.release(self.handle.abort_patience());
    }

    /// A second name for the communicator. Whoever releases it must take the first away.
    fn parting(&self) -> Parting {
        Parting {
            raw: Raw(self.raw()),
            device: self.handle.device,
            stream: self.state.stream.clone(),
            household: self.handle.household.clone(),
            settings: self.handle.settings.clone(),
        }
    }

    fn release(&mut self, patience: Duration) {
        if !self.raw().is_null() {
            let mut ending = Ending::Destroy;
            if self.handle.health.has_failed() {
                // It may have failed alone, but RCCL aborts its whole family.
                self.handle.health.fail(&Error::Aborted);
                ending = Ending::Abort(mpsc::channel().1);
            }
            // SAFETY: the communicator is live, and its only other name is taken away next.
            self.state.releasing = unsafe { release(vec![self.parting()], ending) };
            (self.state.raw, self.state.stream) = (Raw(ptr::null_mut()), None);
        }
        if let Some(releasing) = &self.state.releasing {
            let _ = releasing.recv_timeout(patience);
        }
    }
}

/// Waits until RCCL has finished the call that was `started`, if it is in its non-blocking mode,
/// and aborts all if the call fails.
pub(crate) fn finish(
    started: Result<()>,
    communicators: &mut [Locked<'_>],
    deadline: &Deadline,
) -> Result<()> {
    // A function that this version lacks has started nothing, so the communicators are still good.
    let (started, lacking) = match started {
        Err(error) if error.kind() == ErrorKind::UnsupportedVersion => (Ok(()), Err(error)),
        started => (started, Ok(())),
    };
    let outcome = started.and_then(|()| {
        loop {
            let mut is_busy = false;
            for communicator in &*communicators {
                is_busy |= communicator.is_busy(deadline)?;
            }
            if !is_busy {
                return Ok(());
            }
            deadline.check()?;
            deadline.pause();
        }
    });
    if let Err(error) = &outcome {
        // Ranks in one process end together, so none is waited for until all have begun to.
        for locked in &mut *communicators {
            locked.handle.health.fail(error);
            locked.release(Duration::ZERO);
        }
        communicators.iter_mut().for_each(|it| it.abort(error));
    }
    outcome?;
    lacking
}

/// Makes `calls` as one group of RCCL's, and waits until RCCL has finished them.
pub(crate) fn in_group<'a>(
    communicators: &mut [Locked<'a>],
    deadline: &Deadline,
    calls: impl FnOnce(&[Locked<'a>]) -> Result<()>,
) -> Result<()> {
    start_group()?;
    end_group(calls(communicators), communicators, deadline)
}

/// Must be followed by [`end_group`].
pub(crate) fn start_group() -> Result<()> {
    // SAFETY: it has no arguments.
    unsafe { call!(ncclGroupStart()) }
}

/// This is where RCCL does the work of the calls that were `made`, and where it blocks.
pub(crate) fn end_group(
    made: Result<()>,
    communicators: &mut [Locked<'_>],
    deadline: &Deadline,
) -> Result<()> {
    // SAFETY: a group is open, and whoever made a call in it keeps its arguments valid.
    let end = || made.and(unsafe { call!(ncclGroupEnd()) });
    end_group_with(end, communicators, deadline)
}

/// As [`end_group`], by a call of `end`.
pub(crate) fn end_group_with(
    end: impl FnOnce() -> Result<()>,
    communicators: &mut [Locked<'_>],
    deadline: &Deadline,
) -> Result<()> {
    if !(communicators.iter()).any(|locked| locked.handle.settings.is_interruptible) {
        return finish(end(), communicators, deadline);
    }
    let watched = communicators.iter();
    let watched = watched.map(|locked| (locked.parting(), locked.handle.health.clone()));
    // SAFETY: the locks keep them live and ours, and they are given up below if need be.
    let (ended, interruption) = unsafe { watchdog::watch(watched.collect(), *deadline, end) };
    let Some(Interruption { hold, freed }) = interruption else {
        return finish(ended, communicators, deadline);
    };
    let (mut cause, mut patience) = (Ok(()), RELEASE_PATIENCE);
    for locked in &mut *communicators {
        cause = cause.and(locked.handle.health.report());
        (locked.state.raw, locked.state.stream) = (Raw(ptr::null_mut()), None);
        patience = patience.min(locked.handle.abort_patience());
    }
    drop(hold);
    let _ = freed.recv_timeout(patience);
    cause
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.lock_anyway().release(RELEASE_PATIENCE);
    }
}
