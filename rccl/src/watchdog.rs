//! A thread that ends queued work, and calls that block in RCCL, when they are overdue or in vain.
//!
//! RCCL 2.27 blocks even in its non-blocking mode. An abort from another thread ends such a call,
//! but would also free the communicator under it. Inside a group, an abort only raises the flag,
//! and the freeing waits for the group's end. So we end that group once the call has returned.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::thread::{self, ThreadId};
use std::time::Duration;

use crate::deadline::Deadline;
use crate::handle::Handle;
use crate::health::Health;
use crate::lock::lock;
use crate::release::{Ending, Parting, release};
use crate::{Error, Few, Result, version};

const TICK: Duration = Duration::from_millis(50);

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
    communicators: Few<(Parting, Arc<Health>)>,
    interruption: Option<Interruption>,
}

struct Watchdog {
    calls: Vec<Watched>,
    communicators: Vec<Weak<Handle>>,
    has_thread: bool,
}

fn watchdog() -> MutexGuard<'static, Watchdog> {
    static WATCHDOG: Mutex<Watchdog> = Mutex::new(Watchdog {
        calls: Vec::new(),
        communicators: Vec::new(),
        has_thread: false,
    });
    lock(&WATCHDOG)
}

impl Watchdog {
    /// If the system has no thread to give, the next call tries again.
    fn wake(&mut self) {
        let start = || {
            thread::Builder::new()
                .name("rccl-watchdog".into())
                .spawn(patrol)
        };
        self.has_thread = self.has_thread || start().is_ok();
    }
}

/// Watches a communicator's queued work for as long as it lives.
pub(crate) fn enrol(handle: &Arc<Handle>) {
    let mut watchdog = watchdog();
    watchdog.communicators.push(Arc::downgrade(handle));
    watchdog.wake();
}

/// Runs `call`. If an interruption comes back, the communicators have been given to RCCL.
///
/// # Safety
///
/// The communicators are live, and only `call` uses them. RCCL [`can_interrupt`].
pub(crate) unsafe fn watch<R>(
    communicators: Few<(Parting, Arc<Health>)>,
    deadline: Deadline,
    call: impl FnOnce() -> R,
) -> (R, Option<Interruption>) {
    let caller = thread::current().id();
    {
        let mut watchdog = watchdog();
        watchdog.wake();
        watchdog.calls.push(Watched {
            caller,
            deadline,
            communicators,
            interruption: None,
        });
    }
    let value = call();
    let ours = watchdog()
        .calls
        .extract_if(.., |call| call.caller == caller)
        .next();
    (value, ours.and_then(|ours| ours.interruption))
}

fn patrol() {
    loop {
        thread::sleep(TICK);
        let mut watchdog = watchdog();
        watchdog.communicators.retain(|it| it.strong_count() > 0);
        if watchdog.communicators.is_empty() && watchdog.calls.is_empty() {
            watchdog.has_thread = false;
            return;
        }
        for call in watchdog
            .calls
            .iter_mut()
            .filter(|call| call.interruption.is_none())
        {
            let healths = call.communicators.iter().map(|(_, health)| health);
            let has_failed = healths.clone().any(|health| health.has_failed());
            let cause = call.deadline.check().err();
            if let Some(cause) = cause.or(has_failed.then_some(Error::Aborted)) {
                healths.for_each(|health| health.fail(&cause));
                call.interruption = interrupt(call);
            }
        }
        let communicators = watchdog.communicators.clone();
        drop(watchdog);
        if hip::ensure_callable().is_ok() {
            (communicators.iter().filter_map(Weak::upgrade)).for_each(|handle| handle.patrol());
        }
    }
}

fn interrupt(call: &Watched) -> Option<Interruption> {
    let (hold, held) = mpsc::channel();
    let partings = call
        .communicators
        .iter()
        .map(|(parting, _)| parting.clone());
    // SAFETY: the communicators are live, and the caller of `watch` gives them up. It lets go of
    // the hold only after it has left RCCL.
    let freed = unsafe { release(partings.collect(), Ending::Abort(held)) }?;
    Some(Interruption { hold, freed })
}
