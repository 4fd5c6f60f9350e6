//! Ends a call that blocks in RCCL past its deadline, or after an abort was asked for.
//!
//! RCCL 2.27 blocks even in its non-blocking mode. An abort from another thread ends such a call,
//! but would also free the communicator under it. Inside a group, an abort only raises the flag,
//! and the freeing waits for the group's end. So we end that group once the call has returned.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use crate::handle::{Deadline, Raw};
use crate::{Error, Result, version};

const TICK: Duration = Duration::from_millis(50);
/// The thread ends after this many ticks with no new call.
const IDLE_TICKS: u32 = 100;

/// Whether a group can hold an abort. Older versions get deadlines from the non-blocking mode.
pub(crate) fn can_interrupt() -> Result<bool> {
    Ok(version()?.is_at_least(2, 27))
}

/// An abort that is under way.
pub(crate) struct Interruption {
    /// Dropping it lets RCCL free the communicators.
    pub(crate) hold: Sender<()>,
    /// Disconnects once it has.
    pub(crate) freed: Receiver<()>,
}

struct Watched {
    caller: ThreadId,
    deadline: Deadline,
    /// Each with its request to abort.
    communicators: Vec<(Raw, Arc<AtomicBool>)>,
    interruption: Option<Interruption>,
}

struct Watchdog {
    calls: Vec<Watched>,
    /// `None` while there is no thread.
    idle_ticks: Option<u32>,
}

fn watchdog() -> MutexGuard<'static, Watchdog> {
    static WATCHDOG: Mutex<Watchdog> = Mutex::new(Watchdog {
        calls: Vec::new(),
        idle_ticks: None,
    });
    WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `call`. If an interruption comes back, the communicators have been given to RCCL.
///
/// # Safety
///
/// The communicators are live, and only `call` uses them. RCCL [`can_interrupt`].
pub(crate) unsafe fn watch<R>(
    communicators: Vec<(Raw, Arc<AtomicBool>)>,
    deadline: Deadline,
    call: impl FnOnce() -> R,
) -> (R, Option<Interruption>) {
    let caller = thread::current().id();
    {
        let mut watchdog = watchdog();
        // Without a thread this call has no deadline, and the next tries again.
        let start = || {
            thread::Builder::new()
                .name("rccl-watchdog".into())
                .spawn(patrol)
        };
        if watchdog.idle_ticks.is_some() || start().is_ok() {
            watchdog.idle_ticks = Some(0);
        }
        watchdog.calls.push(Watched {
            caller,
            deadline,
            communicators,
            interruption: None,
        });
    }
    let value = call();
    let calls = &mut watchdog().calls;
    let ours = calls.iter().position(|call| call.caller == caller);
    (
        value,
        ours.and_then(|at| calls.swap_remove(at).interruption),
    )
}

fn patrol() {
    loop {
        thread::sleep(TICK);
        let mut watchdog = watchdog();
        let idle_ticks = watchdog.idle_ticks.unwrap_or(0).saturating_add(1);
        if idle_ticks > IDLE_TICKS && watchdog.calls.is_empty() {
            watchdog.idle_ticks = None;
            return;
        }
        watchdog.idle_ticks = Some(idle_ticks);
        for call in &mut watchdog.calls {
            let is_asked = call
                .communicators
                .iter()
                .any(|(_, asked)| asked.load(SeqCst));
            if call.interruption.is_none() && (is_asked || call.deadline.check().is_err()) {
                call.interruption = interrupt(call);
            }
        }
    }
}

fn interrupt(call: &Watched) -> Option<Interruption> {
    let ((hold, held), (done, freed)) = (mpsc::channel(), mpsc::channel());
    let raws: Vec<_> = call
        .communicators
        .iter()
        .map(|(raw, _)| Raw(raw.0))
        .collect();
    let abort = move || {
        let _done = done;
        hip::ensure_callable()?;
        // SAFETY: the communicators are live, and the caller of `watch` gives them up. In a group
        // an abort frees nothing before the end, which comes after that caller has left RCCL.
        unsafe {
            call!(ncclGroupStart())?;
            for raw in raws {
                let _ = call!(ncclCommAbort(raw.0));
            }
            let _ = held.recv();
            call!(ncclGroupEnd())?;
        }
        Ok::<_, Error>(())
    };
    let thread = thread::Builder::new().name("rccl-abort".into());
    thread.spawn(abort).ok()?;
    Some(Interruption { hold, freed })
}
