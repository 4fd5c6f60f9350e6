//! Work that can be cut short, and keeping the host from taking what it left for a result.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};
use std::{array, iter, ptr};

use crate::id::{Id, new_id};
use crate::raw_event::RawEvent;
use crate::runtime::lock;
use crate::stream::{Queue, open_streams};
use crate::{Device, Error, ErrorKind, Result, Stream};

/// A series of operations that other processes take part in and that may be cut short, such as a
/// communicator's collectives. Clones name the same series.
///
/// [`Op::note_abortable`](crate::Op::note_abortable) adds an operation. If the series
/// [fails](Self::fail) while one is unfinished,
///
/// - each read of what that was to write is an error, until it has been overwritten;
/// - the next wait for each stream of the GPU is an error, since later work may have used it,
///   unless the program has been [told](Self::note_told) before that wait began.
#[derive(Clone, Debug)]
pub struct Abortable(Arc<Series>);

#[derive(Debug)]
struct Series {
    device: Device,
    turn: Mutex<()>,
    progress: Mutex<Progress>,
    /// The number of the last operation that is known to be whole. A failure freezes it.
    whole: AtomicU64,
    failure: OnceLock<Error>,
    told: OnceLock<Id>,
}

/// Two events serve any number of operations, since only the oldest wait matters.
#[derive(Debug, Default)]
struct Progress {
    count: u64,
    /// Stays put until it is reached.
    watched: Option<Mark>,
    /// When the watch of that one began.
    since: Option<Instant>,
    /// Moves on with each later operation.
    latest: Option<Mark>,
    spare: Option<RawEvent>,
}

/// The end of an operation.
#[derive(Debug)]
struct Mark {
    number: u64,
    stream: Arc<Queue>,
    event: RawEvent,
}

impl Abortable {
    /// A series on this GPU, with no operation yet.
    pub fn new(device: Device) -> Self {
        Self(Arc::new(Series {
            device,
            turn: Mutex::default(),
            progress: Mutex::default(),
            whole: AtomicU64::new(0),
            failure: OnceLock::new(),
            told: OnceLock::new(),
        }))
    }

    /// Keeps other threads from adding to these series, as a graph's launch does too. Take it
    /// before [`Stream::submit`](crate::Stream::submit).
    pub fn take_turns<'a>(series: impl Iterator<Item = &'a Self> + Clone) -> impl Sized {
        // One order for all threads, so that two cannot hold each other up.
        let after = |last: *const Series| {
            let later = series.clone().filter(|it| Arc::as_ptr(&it.0) > last);
            later.min_by_key(|it| Arc::as_ptr(&it.0))
        };
        let in_order = iter::successors(after(ptr::null()), |last| after(Arc::as_ptr(&last.0)));
        let mut turns = in_order.map(|series| lock(&series.0.turn));
        // A machine's GPUs need no heap.
        let first: [Option<MutexGuard<'a, ()>>; 8] = array::from_fn(|_| turns.next());
        (first, Vec::from_iter(turns))
    }

    /// How long the oldest unfinished operation has been waited for, if there is one. It does not
    /// wait.
    pub fn waiting_time(&self) -> Result<Option<Duration>> {
        crate::ensure_callable()?;
        self.catch_up(&mut lock(&self.0.progress))
    }

    fn catch_up(&self, progress: &mut Progress) -> Result<Option<Duration>> {
        while let Some(mark) = progress.watched.as_ref().filter(|_| !self.has_failed()) {
            if mark.stream.while_open(|_| mark.event.is_done())? == Some(false) {
                return Ok(progress.since.map(|since| since.elapsed()));
            }
            self.0.whole.store(mark.number, SeqCst);
            progress.spare = progress.watched.take().map(|mark| mark.event);
            (progress.watched, progress.since) = (progress.latest.take(), Some(Instant::now()));
        }
        Ok(None)
    }

    /// Says that the unfinished operations are about to be cut short, and why. Only the first
    /// failure counts.
    pub fn fail(&self, kind: ErrorKind, cause: impl std::fmt::Display) {
        let reason = format_args!(
            "work was cut short, so what it wrote or led to is no result until it is overwritten: \
             {cause}"
        );
        let error = Error::refused("wait", kind, reason);
        let progress = &mut *lock(&self.0.progress);
        let _ = self.catch_up(progress);
        if self.0.failure.set(error).is_ok() && progress.watched.is_some() {
            self.raise_alarms([&progress.watched, &progress.latest].into_iter().flatten());
        }
    }

    fn raise_alarms<'a>(&self, marks: impl Iterator<Item = &'a Mark>) {
        let mut streams = open_streams(Some(self.0.device));
        // A borrowed stream is not among them.
        marks.for_each(|mark| mark.stream.add_to(&mut streams));
        streams.iter().for_each(|stream| stream.alarms.raise(self));
    }

    /// Whether it has failed. A graph's launch that goes wrong half way makes it fail too.
    #[inline]
    pub fn has_failed(&self) -> bool {
        self.0.failure.get().is_some()
    }

    /// Says that the program knows of the failure, as when it has been returned as an error.
    pub fn note_told(&self) {
        if self.has_failed() {
            self.0.told.get_or_init(new_id);
        }
    }

    /// Adds an operation that ends at the present end of `stream`, and returns its number. The
    /// stream's GPU is current.
    pub(crate) fn add(&self, stream: &Stream) -> Result<u64> {
        let progress = &mut *lock(&self.0.progress);
        let reused = progress.latest.take().map(|mark| mark.event);
        let event = reused.or(progress.spare.take());
        let event = event.map_or_else(RawEvent::untimed, Ok)?;
        // SAFETY: the stream is live, and the event is asked only while its queue is open.
        unsafe { event.record(stream.as_raw())? };
        progress.count += 1;
        let mark = Mark {
            number: progress.count,
            stream: stream.queue().clone(),
            event,
        };
        if self.has_failed() {
            self.raise_alarms([&mark].into_iter());
        }
        match progress.watched {
            None => (progress.watched, progress.since) = (Some(mark), Some(Instant::now())),
            Some(_) => progress.latest = Some(mark),
        }
        Ok(progress.count)
    }

    /// Whether an operation is known to be whole, or the error if it never will be.
    pub(crate) fn is_whole(&self, number: u64) -> Result<bool> {
        match (self.0.failure.get(), number <= self.0.whole.load(SeqCst)) {
            (Some(error), false) => Err(error.clone()),
            (_, is_whole) => Ok(is_whole),
        }
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The failures that a stream's waits report, each with the time of the first that did.
#[derive(Debug, Default)]
pub(crate) struct Alarms(Mutex<Vec<(Abortable, Option<Id>)>>);

impl Alarms {
    fn raise(&self, series: &Abortable) {
        let mut alarms = lock(&self.0);
        alarms.retain(|(series, heard)| heard.is_none() && series.0.told.get().is_none());
        alarms.push((series.clone(), None));
    }

    pub(crate) fn clear(&self) {
        lock(&self.0).clear();
    }

    /// Fails over an alarm that nobody had heard of when a wait `began`.
    pub(crate) fn check(&self, began: Id) -> Result<()> {
        for (series, heard) in lock(&self.0).iter_mut() {
            let mut news = heard.iter().chain(series.0.told.get());
            if let (true, Some(error)) = (news.all(|&time| time > began), series.0.failure.get()) {
                heard.get_or_insert_with(new_id);
                return Err(error.clone());
            }
        }
        Ok(())
    }
}
