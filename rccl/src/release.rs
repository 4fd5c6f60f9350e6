//! Giving communicators back to RCCL, so that it frees nothing that a kernel still uses.
//!
//! Ranks in one process write straight into each other's buffers, and RCCL frees a rank's as soon
//! as that rank is destroyed or aborted. So they end together: a rank is destroyed only when all
//! have been given up, and an abort of one aborts all.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use hip::{Device, Event, Stream};
use rccl_sys::ncclComm_t;

use crate::Result;
use crate::config::Settings;
use crate::lock::lock;

/// How long an abort waits for the other ranks in the process to stop queuing work. Only one that
/// is lent out by `with_raw` takes more than a round of the watchdog.
const NEIGHBOURS_PATIENCE: Duration = Duration::from_secs(5);

/// The ranks of one communicator that are in this process.
#[derive(Debug, Default)]
pub(crate) struct Household {
    name: u128,
    is_aborted: AtomicBool,
    members: Mutex<Members>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct Members {
    in_use: usize,
    being_freed: usize,
    /// The end of the work of each that is no longer in use.
    ends: Vec<Event>,
}

impl Household {
    /// Adds a rank, which must be [released](release).
    pub(crate) fn enter(name: u128) -> Arc<Self> {
        static ALL: Mutex<Vec<Weak<Household>>> = Mutex::new(Vec::new());
        let mut all = lock(&ALL);
        all.retain(|known| known.strong_count() > 0);
        let is_it = |known: &Arc<Self>| known.name == name && !known.is_aborted();
        let known = all.iter().filter_map(Weak::upgrade).find(is_it);
        let household = known.unwrap_or_else(|| {
            let new = Arc::new(Self {
                name,
                ..Self::default()
            });
            all.push(Arc::downgrade(&new));
            new
        });
        household.change(|members| members.in_use += 1);
        household
    }

    /// Whether any of them has been aborted.
    pub(crate) fn is_aborted(&self) -> bool {
        self.is_aborted.load(SeqCst)
    }

    fn is_single(&self) -> bool {
        let members = lock(&self.members);
        members.in_use + members.being_freed == 1
    }

    fn change(&self, change: impl FnOnce(&mut Members)) {
        change(&mut lock(&self.members));
        self.changed.notify_all();
    }

    fn wait_for_none(&self, patience: Duration, count: impl Fn(&Members) -> usize) {
        let waited =
            (self.changed).wait_timeout_while(lock(&self.members), patience, |it| count(it) > 0);
        drop(waited.unwrap_or_else(PoisonError::into_inner));
    }

    fn ends(&self) -> Vec<Event> {
        lock(&self.members).ends.clone()
    }

    fn wait_for_work(&self) {
        for end in self.ends() {
            // A wait of `hip`'s would take for itself the news that work was cut short.
            while matches!(end.is_done(), Ok(false)) {
                thread::sleep(Duration::from_millis(1));
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Raw(pub(crate) ncclComm_t);

// SAFETY: any thread may use a communicator, one at a time.
unsafe impl Send for Raw {}

/// A communicator on its way back.
#[derive(Clone)]
pub(crate) struct Parting {
    pub(crate) raw: Raw,
    pub(crate) device: Device,
    /// Where its latest work was queued, behind all the earlier.
    pub(crate) stream: Option<Stream>,
    pub(crate) household: Arc<Household>,
    /// RCCL points into them.
    pub(crate) settings: Arc<Settings>,
}

impl Parting {
    fn leave(&self, end: Option<Event>) {
        self.household.change(|members| {
            members.in_use -= 1;
            members.being_freed += 1;
            members.ends.extend(end);
        });
    }

    /// Keeps its GPU busy until its neighbours' work has ended, which holds up RCCL's `hipFree`.
    fn hold_up_frees(&self) -> hip::Result<Stream> {
        let stream = self.device.create_stream()?;
        (self.household.ends().iter()).try_for_each(|end| stream.wait_event(end))?;
        Ok(stream)
    }

    /// Makes a call on its GPU, unless the process is exiting. There is nobody to tell of a failure.
    fn attempt(&self, call: impl FnOnce() -> Result<()>) -> bool {
        self.device.with_current(call).is_ok()
    }
}

pub(crate) enum Ending {
    Destroy,
    /// No call that is under way loses its communicator before the sender of this is dropped.
    Abort(Receiver<()>),
}

/// Ends communicators on another thread, since RCCL takes no deadline for that. What is returned
/// disconnects when they have been freed, or wait for other ranks in this process to be given up.
///
/// # Safety
///
/// The communicators are live, and nothing uses them any more, or after an abort's hold has ended.
/// There is a hold only if they are interruptible.
pub(crate) unsafe fn release(partings: Vec<Parting>, ending: Ending) -> Option<Receiver<()>> {
    let (done, released) = mpsc::channel();
    let leaked = Vec::from_iter(partings.iter().map(|it| it.settings.clone()));
    if let Ending::Abort(_) = ending {
        partings
            .iter()
            .for_each(|it| it.household.is_aborted.store(true, SeqCst));
    }
    let end = move || {
        let mut done = Some(done);
        // SAFETY: the caller's promise.
        unsafe {
            match ending {
                Ending::Destroy => partings.iter().for_each(|it| destroy(it, &mut done)),
                Ending::Abort(hold) => abort(&partings, &hold),
            }
        }
        partings
            .iter()
            .for_each(|it| it.household.change(|members| members.being_freed -= 1));
        // The last rank's owner may end the process next.
        (partings.iter()).for_each(|it| {
            it.household
                .wait_for_none(Duration::MAX, |it| it.being_freed)
        });
    };
    let thread = thread::Builder::new().name("rccl-release".into());
    // Without a thread the communicators leak.
    thread
        .spawn(end)
        .inspect_err(|_| std::mem::forget(leaked))
        .ok()?;
    Some(released)
}

/// # Safety
///
/// As for [`release`], and its work has ended.
unsafe fn destroy(parting: &Parting, done: &mut Option<Sender<()>>) {
    let household = &parting.household;
    parting.leave(None);
    done.take_if(|_| lock(&household.members).in_use > 0);
    household.wait_for_none(Duration::MAX, |members| members.in_use);
    household.wait_for_work();
    // SAFETY: the caller's promise, and no neighbour has a kernel left.
    parting.attempt(|| unsafe { call!(ncclCommDestroy(parting.raw.0)) });
}

/// # Safety
///
/// As for [`release`].
unsafe fn abort(partings: &[Parting], hold: &Receiver<()>) {
    // Inside a group an abort stops the kernels, but keeps the communicator until the group's end.
    let grouped = partings.iter().find(|it| it.settings.is_interruptible);
    // SAFETY: it has no arguments.
    if grouped.is_some_and(|it| !it.attempt(|| unsafe { call!(ncclGroupStart()) })) {
        return partings.iter().for_each(|it| it.leave(None));
    }
    let stop = || {
        for parting in partings {
            // SAFETY: the caller's promise, and a call that is under way ends before the group does.
            parting.attempt(|| unsafe { call!(ncclCommAbort(parting.raw.0)) });
        }
    };
    // A thread that waits for a stream may hold HIP's lock on it until the kernels stop. So they
    // are stopped before an event is recorded there, unless that would free what a neighbour uses.
    let stops_first = grouped.is_some() || partings.iter().all(|it| it.household.is_single());
    if stops_first {
        stop();
    }
    for parting in partings {
        let end = parting.stream.as_ref().map(Stream::record_event);
        parting.leave(end.and_then(Result::ok));
    }
    (partings.iter()).for_each(|it| {
        it.household
            .wait_for_none(NEIGHBOURS_PATIENCE, |it| it.in_use)
    });
    let _busy = Vec::from_iter(partings.iter().map(Parting::hold_up_frees));
    if !stops_first {
        stop();
    }
    let _ = hold.recv();
    partings.iter().for_each(|it| it.household.wait_for_work());
    // SAFETY: the group above is open, and no call is under way any more.
    grouped.map(|it| it.attempt(|| unsafe { call!(ncclGroupEnd()) }));
}
