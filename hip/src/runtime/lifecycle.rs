//! Keeps us out of HIP in a forked child, which lacks HIP's threads, and once exit has begun.

use std::sync::atomic::{AtomicU8, Ordering};

use crate::{Error, Result};

const RUNNING: u8 = 0;
const FORKED: u8 = 1;
const EXITING: u8 = 2;

static PROCESS: AtomicU8 = AtomicU8::new(RUNNING);

/// Fails where HIP must not be called: in a forked child, and once exit has begun.
///
/// Every call of this crate checks it. A crate that wraps a library checks it before it takes a
/// lock, since in a forked child the lock's holder may be gone.
#[inline]
pub fn ensure_callable() -> Result<()> {
    match PROCESS.load(Ordering::Relaxed) {
        RUNNING => Ok(()),
        state => Err(refusal(state)),
    }
}

#[cold]
fn refusal(state: u8) -> Error {
    let reason = match state {
        FORKED => "this process is a fork of one that had started HIP; run a new program instead",
        _ => "the process is exiting",
    };
    Error::not_now("HIP", reason)
}

/// Runs the part of a `Drop` that calls HIP, or leaks it where HIP must not be called.
#[inline]
pub(crate) fn release(work: impl FnOnce() + Send + 'static) {
    match PROCESS.load(Ordering::Relaxed) {
        RUNNING => work(),
        _ => std::mem::forget(work),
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
