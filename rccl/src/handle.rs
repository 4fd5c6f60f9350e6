//! RCCL's communicator: who may call it, how to wait for it, and how it ends.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{ptr, thread};

use hip::Device;
use rccl_sys::{ncclComm_t, ncclResult_t};

use crate::config::Settings;
use crate::watchdog::{self, Interruption};
use crate::{Error, ErrorKind, Result};

/// How long to wait for RCCL to let go of a communicator, which may depend on other processes.
const RELEASE_PATIENCE: Duration = Duration::from_secs(30);
/// RCCL stops a communicator's work at once, but keeps it as long as a graph uses it.
const CAPTURED_PATIENCE: Duration = Duration::from_secs(1);

/// When an operation gives up.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    operation: &'static str,
    start: Instant,
    timeout: Option<Duration>,
}

impl Deadline {
    pub(crate) fn new(operation: &'static str, timeout: Option<Duration>) -> Self {
        Self {
            operation,
            start: Instant::now(),
            timeout,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.timeout {
            Some(timeout) if self.start.elapsed() >= timeout => Err(Error::TimedOut {
                operation: self.operation,
                timeout,
            }),
            _ => Ok(()),
        }
    }

    /// Most calls take microseconds, and set-up takes seconds.
    fn pause(&self) {
        match self.start.elapsed() < Duration::from_millis(1) {
            true => thread::yield_now(),
            false => thread::sleep(Duration::from_micros(500)),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Raw(pub(crate) ncclComm_t);

// SAFETY: any thread may use a communicator, one at a time.
unsafe impl Send for Raw {}

#[derive(Debug)]
struct State {
    /// Null once it has been given back.
    raw: Raw,
    /// Disconnects when RCCL is done with it.
    releasing: Option<Receiver<()>>,
}

#[derive(Debug)]
pub(crate) struct Handle {
    state: Mutex<State>,
    /// Outside the lock, so that it reaches a thread which waits with the lock held.
    aborted: Arc<AtomicBool>,
    captured: AtomicBool,
    device: Device,
    pub(crate) settings: Arc<Settings>,
}

/// The right to call RCCL on a live communicator.
pub(crate) struct Locked<'a> {
    handle: &'a Handle,
    state: MutexGuard<'a, State>,
}

impl Handle {
    /// # Safety
    ///
    /// `raw` is a communicator on `device` that nothing else owns.
    pub(crate) unsafe fn new(raw: ncclComm_t, device: Device, settings: Arc<Settings>) -> Self {
        Self {
            state: Mutex::new(State {
                raw: Raw(raw),
                releasing: None,
            }),
            aborted: Arc::default(),
            captured: AtomicBool::new(false),
            device,
            settings,
        }
    }

    /// As [`lock`](Self::lock), also if it has been aborted.
    pub(crate) fn lock_anyway(&self) -> Locked<'_> {
        Locked {
            handle: self,
            state: self.state.lock().unwrap_or_else(PoisonError::into_inner),
        }
    }

    pub(crate) fn lock(&self) -> Result<Locked<'_>> {
        hip::ensure_callable()?;
        let locked = self.lock_anyway();
        match self.is_aborted() {
            true => Err(Error::Aborted),
            false => Ok(locked),
        }
    }

    pub(crate) fn is_aborted(&self) -> bool {
        self.aborted.load(SeqCst)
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

    pub(crate) fn abort(&self) {
        self.aborted.store(true, SeqCst);
        if hip::ensure_callable().is_ok() {
            self.lock_anyway().abort();
        }
    }
}

impl Locked<'_> {
    pub(crate) fn raw(&self) -> ncclComm_t {
        self.state.raw.0
    }

    pub(crate) fn is_of(&self, handle: &Handle) -> bool {
        ptr::eq(self.handle, handle)
    }

    /// Whether RCCL is still busy with the last call. Fails if anything has gone wrong since.
    pub(crate) fn is_busy(&self, deadline: &Deadline) -> Result<bool> {
        if self.handle.is_aborted() {
            return Err(Error::Aborted);
        }
        let mut status = ncclResult_t::ncclSuccess;
        // SAFETY: the communicator is live, and `status` is writable.
        unsafe { call!(ncclCommGetAsyncError(self.raw(), &mut status)) }?;
        match status {
            ncclResult_t::ncclSuccess => Ok(false),
            ncclResult_t::ncclInProgress => Ok(true),
            _ => Err(Error::failed(deadline.operation, status)),
        }
    }

    pub(crate) fn abort(&mut self) {
        self.handle.aborted.store(true, SeqCst);
        self.release(self.handle.abort_patience());
    }

    /// Gives the communicator back on another thread, since RCCL takes no deadline for that.
    fn release(&mut self, patience: Duration) {
        let raw = std::mem::replace(&mut self.state.raw, Raw(ptr::null_mut()));
        if !raw.0.is_null() {
            let (done, releasing) = mpsc::channel();
            let (device, is_aborted) = (self.handle.device, self.handle.is_aborted());
            let settings = self.handle.settings.clone();
            let release = move || {
                let (raw, _settings, _done) = (raw, settings, done);
                // SAFETY: the communicator is live, and this is the only pointer to it.
                let _ = device.with_current(|| unsafe {
                    match is_aborted {
                        true => call!(ncclCommAbort(raw.0)),
                        false => call!(ncclCommDestroy(raw.0)),
                    }
                });
            };
            // Without a thread the communicator leaks, and RCCL still points into the settings.
            let thread = thread::Builder::new().name("rccl-release".into());
            if thread.spawn(release).is_err() {
                std::mem::forget(self.handle.settings.clone());
            }
            self.state.releasing = Some(releasing);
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
    outcome.inspect_err(|_| communicators.iter_mut().for_each(Locked::abort))?;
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
    if !(communicators.iter()).any(|locked| locked.handle.settings.is_interruptible) {
        return finish(end(), communicators, deadline);
    }
    let watched = communicators.iter();
    let watched = watched.map(|locked| (Raw(locked.raw()), locked.handle.aborted.clone()));
    // SAFETY: the locks keep them live and ours, and they are given up below if need be.
    let (ended, interruption) = unsafe { watchdog::watch(watched.collect(), *deadline, end) };
    let Some(Interruption { hold, freed }) = interruption else {
        return finish(ended, communicators, deadline);
    };
    let (cause, mut patience) = (deadline.check().and(Err(Error::Aborted)), RELEASE_PATIENCE);
    for locked in &mut *communicators {
        locked.handle.aborted.store(true, SeqCst);
        locked.state.raw = Raw(ptr::null_mut());
        patience = patience.min(locked.handle.abort_patience());
    }
    drop(hold);
    if freed.recv_timeout(patience) == Err(RecvTimeoutError::Timeout) {
        // RCCL may still read the names in them.
        (communicators.iter()).for_each(|locked| std::mem::forget(locked.handle.settings.clone()));
    }
    cause
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.lock_anyway().release(RELEASE_PATIENCE);
    }
}
