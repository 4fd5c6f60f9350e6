//! Keeps us out of HIP where a call would hang or crash: in a forked child, which lacks HIP's
//! threads; once exit has begun; inside a host callback, which runs on one of those threads; and
//! on a thread that is ending, whose state in HIP is gone.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU8, Ordering};

use super::janitor;
use crate::{Error, Result};

const NOT_STARTED: u8 = 0;
const RUNNING: u8 = 1;
const FORKED: u8 = 2;
const EXITING: u8 = 3;

static PROCESS: AtomicU8 = AtomicU8::new(NOT_STARTED);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Thread {
    New,
    Ready,
    InCallback,
    Ending,
}

/// Thread-locals are destroyed last to first, so this one is made just after HIP's own.
struct EndOfThread;

impl Drop for EndOfThread {
    fn drop(&mut self) {
        THREAD.set(Thread::Ending);
    }
}

thread_local! {
    static THREAD: Cell<Thread> = const { Cell::new(Thread::New) };
    static END: EndOfThread = const { EndOfThread };
}

#[derive(Clone, Copy)]
enum Obstacle {
    Forked,
    Exiting,
    InCallback,
    ThreadEnding,
}

#[inline]
fn obstacle() -> Option<Obstacle> {
    match (PROCESS.load(Ordering::Relaxed), THREAD.get()) {
        (RUNNING, Thread::Ready) => None,
        (process, thread) => examine(process, thread),
    }
}

#[cold]
fn examine(process: u8, thread: Thread) -> Option<Obstacle> {
    match (process, thread) {
        (FORKED, _) => Some(Obstacle::Forked),
        (EXITING, _) => Some(Obstacle::Exiting),
        (_, Thread::InCallback) => Some(Obstacle::InCallback),
        (_, Thread::Ending) => Some(Obstacle::ThreadEnding),
        (RUNNING, _) => {
            // SAFETY: it takes no arguments. Any call makes HIP set up its thread-locals.
            let _ = unsafe { hip_sys::hipPeekAtLastError() };
            END.with(|_| THREAD.set(Thread::Ready));
            None
        }
        _ => None,
    }
}

/// Fails where HIP must not be called: in a forked child, in a host callback, in the destructor of
/// a thread-local that outlives HIP's, and during exit.
///
/// Every call of this crate checks it. A crate that wraps a library checks it before it takes a
/// lock, since in a forked child the lock's holder may be gone.
#[inline]
pub fn ensure_callable() -> Result<()> {
    match obstacle() {
        None => Ok(()),
        Some(obstacle) => Err(refusal(obstacle)),
    }
}

/// Whether [`ensure_callable`] would pass at once. It spares the hot paths a `Result`.
#[inline]
pub(crate) fn is_ready() -> bool {
    PROCESS.load(Ordering::Relaxed) == RUNNING && THREAD.get() == Thread::Ready
}

#[cold]
fn refusal(obstacle: Obstacle) -> Error {
    let reason = match obstacle {
        Obstacle::Forked => {
            "this process is a fork of one that had started HIP; run a new program instead"
        }
        Obstacle::Exiting => "the process is exiting",
        Obstacle::InCallback => {
            "a call from a host callback could deadlock; hand the work to another thread"
        }
        Obstacle::ThreadEnding => "this thread is ending, and HIP has let go of it",
    };
    Error::not_now("HIP", reason)
}

/// Runs the part of a `Drop` that calls HIP: at once, later on another thread, or never.
#[inline]
pub(crate) fn release(work: impl FnOnce() + Send + 'static) {
    match obstacle() {
        None => work(),
        Some(Obstacle::InCallback | Obstacle::ThreadEnding) => janitor::hand_over(Box::new(work)),
        Some(Obstacle::Forked | Obstacle::Exiting) => std::mem::forget(work),
    }
}

/// Runs a user's code on HIP's thread.
pub(crate) fn in_callback(code: impl FnOnce()) {
    let outer = THREAD.replace(Thread::InCallback);
    contain_panic(code);
    THREAD.set(outer);
}

/// Lets a forked child of ours run the compiler, which needs none of HIP's threads.
#[cfg(target_os = "linux")]
pub(crate) fn without_gpu(code: impl FnOnce()) {
    let outer = PROCESS.swap(NOT_STARTED, Ordering::Relaxed);
    code();
    PROCESS.store(outer, Ordering::Relaxed);
}

/// The panic hook has already reported it, and there is no caller to unwind to.
pub(crate) fn contain_panic(code: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(code)) {
        // Its destructor could panic in turn.
        std::mem::forget(payload);
    }
}

pub(crate) fn note_start() {
    watch_exit();
    let _ = PROCESS.compare_exchange(NOT_STARTED, RUNNING, Ordering::Relaxed, Ordering::Relaxed);
}

/// Exit handlers run last to first, so call this after each library has registered its own.
pub(super) fn watch_exit() {
    #[cfg(unix)]
    {
        extern "C" fn forked() {
            if PROCESS.load(Ordering::Relaxed) == RUNNING {
                PROCESS.store(FORKED, Ordering::Relaxed);
            }
        }
        // SAFETY: the first handler only uses an atomic, which is allowed after a fork.
        unsafe {
            libc::pthread_atfork(None, None, Some(forked));
            libc::atexit(wind_down);
        }
    }
}

/// Lets queued work end and our own threads leave HIP, before HIP takes itself apart. ROCm 6 would
/// not wait for either.
#[cfg(unix)]
extern "C" fn wind_down() {
    if PROCESS.load(Ordering::Relaxed) != RUNNING {
        return;
    }
    // The work that a callback waits for cannot end before the callback does.
    if THREAD.get() != Thread::InCallback {
        // On a new thread, since this one's state in HIP is gone by now.
        let waiter = std::thread::Builder::new().spawn(|| {
            crate::stream::drain_all_streams();
            let _paused = janitor::pause();
            PROCESS.store(EXITING, Ordering::Relaxed);
            crate::event::wait_for_watchers();
        });
        let _ = waiter.map(|waiter| waiter.join());
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        // SAFETY: glibc destroys the thread-locals before it runs an exit handler.
        unsafe {
            super::thread_state::renew();
        }
    }
    PROCESS.store(EXITING, Ordering::Relaxed);
}
