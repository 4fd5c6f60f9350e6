//! Keeps us out of HIP where a call would hang or crash: in a forked child, which lacks HIP's
//! threads; once exit has begun; and inside a host callback, which runs on one of those threads.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;

use once_cell::sync::OnceCell;

use crate::{Error, Result};

const RUNNING: u8 = 0;
const FORKED: u8 = 1;
const EXITING: u8 = 2;

static PROCESS: AtomicU8 = AtomicU8::new(RUNNING);

thread_local! {
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// Fails where HIP must not be called: in a forked child, in a host callback, and during exit.
///
/// Every call of this crate checks it. A crate that wraps a library checks it before it takes a
/// lock, since in a forked child the lock's holder may be gone.
#[inline]
pub fn ensure_callable() -> Result<()> {
    match (PROCESS.load(Ordering::Relaxed), IN_CALLBACK.get()) {
        (RUNNING, false) => Ok(()),
        (state, _) => Err(refusal(state)),
    }
}

#[cold]
fn refusal(state: u8) -> Error {
    let reason = match state {
        FORKED => "this process is a fork of one that had started HIP; run a new program instead",
        EXITING => "the process is exiting",
        _ => "a call from a host callback could deadlock; hand the work to another thread",
    };
    Error::not_now("HIP", reason)
}

/// Runs the part of a `Drop` that calls HIP: at once, later on another thread, or never.
#[inline]
pub(crate) fn release(work: impl FnOnce() + Send + 'static) {
    match (PROCESS.load(Ordering::Relaxed), IN_CALLBACK.get()) {
        (RUNNING, false) => work(),
        (RUNNING, true) => hand_over(Box::new(work)),
        _ => std::mem::forget(work),
    }
}

pub(super) type Job = Box<dyn FnOnce() + Send>;

#[cold]
fn hand_over(job: Job) {
    // A job that cannot be run leaks: dropping it would skip the waiting that it does first.
    static JANITOR: OnceCell<Sender<ManuallyDrop<Job>>> = OnceCell::new();
    let job = ManuallyDrop::new(job);
    let janitor = JANITOR.get_or_try_init(|| {
        let (sender, jobs) = mpsc::channel();
        let run = |job| contain_panic(|| release(ManuallyDrop::<Job>::into_inner(job)));
        let thread = thread::Builder::new().name("hip-janitor".into());
        thread
            .spawn(move || jobs.into_iter().for_each(run))
            .map(|_| sender)
    });
    if let Ok(janitor) = janitor {
        let _ = janitor.send(job);
    }
}

/// Runs a user's code on HIP's thread.
pub(crate) fn in_callback(code: impl FnOnce()) {
    let outer = IN_CALLBACK.replace(true);
    contain_panic(code);
    IN_CALLBACK.set(outer);
}

/// The panic hook has already reported it, and there is no caller to unwind to.
pub(crate) fn contain_panic(code: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(code)) {
        // Its destructor could panic in turn.
        std::mem::forget(payload);
    }
}

/// Exit handlers run last to first, so call this after each library has registered its own.
pub(crate) fn watch_exit() {
    #[cfg(unix)]
    {
        extern "C" fn forked() {
            PROCESS.store(FORKED, Ordering::Relaxed);
        }
        extern "C" fn exiting() {
            PROCESS.store(EXITING, Ordering::Relaxed);
        }
        // SAFETY: each handler is one atomic store, which is allowed after a fork and during exit.
        unsafe {
            libc::pthread_atfork(None, None, Some(forked));
            libc::atexit(exiting);
        }
    }
}
