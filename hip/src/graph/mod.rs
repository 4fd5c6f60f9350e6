//! Graphs: work that is recorded once and launched many times.

mod ancestry;
mod builder;
mod capture;
mod chain;
mod description;
mod edit;
mod foreign;
mod holdings;
mod inspect;
mod memory_operation;
mod raw;
mod splice;
mod stack;
mod steps;
mod timing;
mod work;

use std::fmt;
use std::sync::{Mutex, MutexGuard};

pub use builder::GraphBuilder;
pub(crate) use capture::Capture;
pub use capture::OpenCapture;
pub use capture::is_capturing;
pub use capture::refuse_capture;
use description::Description;
pub use description::Node;
use holdings::Operands;
pub use inspect::NodeKind;
use raw::RawExec;
use steps::Role;

use crate::library::Abortable;
use crate::runtime::lock;
use crate::stream::Exclusive;
use crate::{Error, Resource, Result, Stream};

/// Recorded work, which one call launches at a fraction of the host's cost. [`Stream::capture`]
/// and [`GraphBuilder`] make one.
///
/// A graph keeps alive every buffer, kernel and plan that it uses, and each launch is ordered as if
/// they were its operands. A launch sees the buffers' contents of that moment, and changes them
/// with no borrow. While a graph holds a buffer, that buffer cannot be moved, frozen, thawed or
/// given away. Dropping a graph waits for its launches.
pub struct Graph {
    stream: Stream,
    state: Resource<Mutex<State>>,
}

/// In the order of dropping.
#[derive(Debug)]
struct State {
    exec: RawExec,
    fit: Fit,
    description: Description,
    /// Worked out again at the first launch after the description's holdings have changed.
    operands: Option<Operands>,
    has_timestamps: bool,
    /// The stream of the last launch, if that has set timestamps which can still be read.
    timed_launcher: Option<Stream>,
}

/// How the executable graph stands to the description.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fit {
    /// It was made from it, and HIP can find the one's nodes in the other.
    Exact,
    /// It does the same work, but was made from another description.
    Equivalent,
    /// It may use what is no longer held, and must not run.
    Stale,
}

fn instantiate(stream: &Stream, description: &Description) -> Result<(RawExec, Fit)> {
    let is_all_on = description.nodes.iter().all(|entry| entry.is_enabled);
    if is_all_on && !crate::runtime::is_before(6, 3) || description.is_chain()? {
        return Ok((RawExec::new(stream, description)?, Fit::Exact));
    }
    let _current = stream.device().enter()?;
    Ok((
        RawExec::new(stream, &description.to_chain()?)?,
        Fit::Equivalent,
    ))
}

impl State {
    fn refresh(&mut self, stream: &Stream) -> Result<()> {
        if self.fit == Fit::Stale {
            (self.exec, self.fit) = instantiate(stream, &self.description)?;
        }
        Ok(())
    }
}

/// How [`Graph::update`] got its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update {
    /// The new work had the same shape, and only parameters were changed. That is the cheap case.
    InPlace,
    /// It had another shape, so the graph was built anew.
    Rebuilt,
}

impl Graph {
    fn new(stream: &Stream, description: Description) -> Result<Self> {
        let (exec, fit) = instantiate(stream, &description)?;
        let state = State {
            exec,
            fit,
            has_timestamps: description.has(Role::Timestamp),
            timed_launcher: None,
            description,
            operands: None,
        };
        Ok(Self {
            stream: stream.clone(),
            state: Resource::new(stream.device(), Mutex::new(state)),
        })
    }

    /// The stream that it was made for.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Queues the recorded work on the graph's own stream.
    ///
    /// # Errors
    ///
    /// If the host has a [view](crate::HostView) of a buffer that the graph uses, or this thread is
    /// capturing.
    #[doc(alias = "hipGraphLaunch")]
    pub fn launch(&self) -> Result<()> {
        self.launch_on(&self.stream)
    }

    /// Queues the recorded work on any stream of its GPU, fenced against the graph's own.
    pub fn launch_on(&self, stream: &Stream) -> Result<()> {
        crate::ensure_callable()?;
        refuse_capture("launch")?;
        Exclusive::ensure_none_is_shared()?;
        let state = &mut *lock(&self.state);
        state.refresh(&self.stream)?;
        let operands = &*(state.operands)
            .get_or_insert_with(|| Operands::new(&state.description.holdings(), &self.stream));
        let _turns = Abortable::take_turns(operands.series());
        let _gates = Exclusive::new(&operands.gates)?;
        state.exec.was_launched = true;
        stream
            .submit(|op| {
                op.keep(&self.state)?;
                operands.order(op)?;
                // SAFETY: all that the graph uses is alive and ordered, and the lock keeps it to us.
                operands.replay(stream, || unsafe { state.exec.launch(op.raw_stream()) })
            })
            .inspect(|()| state.timed_launcher = state.has_timestamps.then(|| stream.clone()))
            .inspect_err(|_| state.timed_launcher = None)
    }

    /// Prepares the graph on the GPU, so that the first launch is no slower than the rest.
    #[doc(alias = "hipGraphUpload")]
    pub fn upload(&self) -> Result<()> {
        self.stream.submit(|op| {
            op.refuse_capture("upload")?;
            let mut state = lock(op.keep(&self.state)?);
            state.refresh(&self.stream)?;
            // SAFETY: the graph is live, and nothing of it runs.
            unsafe { call!(hipGraphUpload(state.exec.as_raw(), op.raw_stream())) }
        })
    }

    /// Replaces the recorded work with what `record` queues, as in [`Stream::capture`].
    ///
    /// It waits for earlier launches. If `record` fails, the graph stays as it was.
    /// Otherwise its [`Node`]s are no longer valid.
    #[doc(alias = "hipGraphExecUpdate")]
    pub fn update<R, E: From<Error>>(
        &mut self,
        record: impl FnOnce() -> Result<R, E>,
    ) -> Result<(Update, R), E> {
        let (new, value) = capture::record(&self.stream, record)?;
        let stream = self.stream.clone();
        let update = self.change_idle(|state| {
            let mut update = Update::Rebuilt;
            if state.fit != Fit::Stale && state.description.can_update_to(&new)? {
                // An update that fails half way leaves some nodes with the new buffers.
                state.fit = Fit::Stale;
                if state.exec.update(&new.raw)? {
                    (state.fit, update) = (Fit::Equivalent, Update::InPlace);
                }
            }
            if update == Update::Rebuilt {
                (state.exec, state.fit) = instantiate(&stream, &new)?;
            }
            (state.description, state.operands) = (new, None);
            state.has_timestamps = false;
            Ok(update)
        })?;
        Ok((update, value))
    }

    /// A graph of the same work on the same buffers, which can be changed apart from this one. A
    /// [`Node`] of either names its twin in the other.
    #[doc(alias("hipGraphClone", "hipGraphNodeFindInClone"))]
    pub fn try_clone(&self) -> Result<Self> {
        let description = self.read(|original| {
            let mut clone = original.try_clone()?;
            clone.renew_timestamps().map(|()| clone)
        })?;
        Self::new(&self.stream, description)
    }

    fn lock(&self) -> Result<MutexGuard<'_, State>> {
        crate::ensure_callable()?;
        Ok(lock(&self.state))
    }

    fn lock_as_child_on(&self, stream: &Stream) -> Result<MutexGuard<'_, State>> {
        if self.stream != *stream {
            let reason = format_args!("{self:?} cannot be a child in a graph of {stream:?}");
            return Err(Error::invalid("child", reason));
        }
        let state = self.lock()?;
        match state.has_timestamps {
            true => Err(Error::invalid("child", "a child cannot have timestamps")),
            false => Ok(state),
        }
    }

    fn read<R>(&self, read: impl FnOnce(&Description) -> Result<R>) -> Result<R> {
        let _current = self.stream.device().enter()?;
        read(&self.lock()?.description)
    }

    /// Runs `change` once all launches are done.
    fn change_idle<R>(&mut self, change: impl FnOnce(&mut State) -> Result<R>) -> Result<R> {
        self.state.wait_for_users()?;
        let _current = self.stream.device().enter()?;
        let mut state = self.lock()?;
        state.timed_launcher = None;
        change(&mut state)
    }

    /// As [`change_idle`](Self::change_idle), and leaves the graph ready to launch.
    fn change(&mut self, change: impl FnOnce(&mut State) -> Result<()>) -> Result<()> {
        let stream = self.stream.clone();
        self.change_idle(|state| change(state).and_then(|()| state.refresh(&stream)))
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph({:?})", self.stream)
    }
}
