//! Graphs: work that is recorded once and launched many times.

mod capture;
mod holdings;
mod raw;

use std::fmt;
use std::sync::Mutex;

pub(crate) use capture::{Capture, ensure_not_capturing};
use hip_sys::{hipError_t, hipGraph_t, hipGraphExec_t};
use holdings::{Holdings, Operands};
use raw::{RawExec, RawGraph};

use crate::runtime::lock;
use crate::stream::Exclusive;
use crate::{Error, Resource, Result, Stream};

/// Recorded work, which one call launches at a fraction of the host's cost. [`Stream::capture`]
/// makes one.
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
    raw: RawGraph,
    operands: Operands,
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
    fn new(stream: &Stream, raw: RawGraph, holdings: Holdings) -> Result<Self> {
        let state = State {
            exec: RawExec::new(stream, &raw)?,
            raw,
            operands: Operands::new(holdings, stream),
        };
        Ok(Self {
            stream: stream.clone(),
            state: Resource::new(stream.device(), Mutex::new(state)),
        })
    }

    /// The stream that it was captured on.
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
        ensure_not_capturing("launch")?;
        let state = lock(&self.state);
        let _gates = Exclusive::new(&state.operands.gates)?;
        stream.submit(|op| {
            op.keep(&self.state)?;
            state.operands.order(op)?;
            // SAFETY: all that the graph uses is alive and ordered, and the lock keeps it to us.
            unsafe { call!(hipGraphLaunch(state.exec.as_raw(), op.raw_stream())) }
        })
    }

    /// Prepares the graph on the GPU, so that the first launch is no slower than the rest.
    #[doc(alias = "hipGraphUpload")]
    pub fn upload(&self) -> Result<()> {
        self.stream.submit(|op| {
            op.refuse_capture("upload")?;
            let state = lock(op.keep(&self.state)?);
            // SAFETY: the graph is live, and nothing of it runs.
            unsafe { call!(hipGraphUpload(state.exec.as_raw(), op.raw_stream())) }
        })
    }

    /// Replaces the recorded work with what `record` queues, as in [`Stream::capture`].
    ///
    /// It waits for earlier launches. If `record` fails, the graph stays as it was.
    #[doc(alias = "hipGraphExecUpdate")]
    pub fn update<R, E: From<Error>>(
        &mut self,
        record: impl FnOnce() -> Result<R, E>,
    ) -> Result<(Update, R), E> {
        let (raw, holdings, value) = capture::record(&self.stream, record)?;
        Ok((self.replace(raw, holdings)?, value))
    }

    fn replace(&mut self, raw: RawGraph, holdings: Holdings) -> Result<Update> {
        self.state.wait_for_users()?;
        let _current = self.stream.device().enter()?;
        let mut state = lock(&self.state);
        // An update that fails half way leaves some nodes with the new buffers, so hold both sets.
        let mut both = std::mem::take(&mut state.operands.holdings);
        both.include(&holdings);
        state.operands = Operands::new(both, &self.stream);

        let mut culprit = std::ptr::null_mut();
        // SAFETY: both graphs are ours and idle, and HIP writes one node and one result.
        let updated = unsafe {
            let mut result = std::mem::zeroed();
            call!(hipGraphExecUpdate(
                state.exec.as_raw(),
                raw.as_raw(),
                &raw mut culprit,
                &raw mut result
            ))
        };
        let update = match updated {
            Ok(()) => Update::InPlace,
            Err(error) if error.status() == Some(hipError_t::hipErrorGraphExecUpdateFailure) => {
                state.exec = RawExec::new(&self.stream, &raw)?;
                Update::Rebuilt
            }
            Err(error) => return Err(error),
        };
        state.raw = raw;
        state.operands = Operands::new(holdings, &self.stream);
        Ok(update)
    }

    /// HIP's handles of the graph's description and of its executable form. They are valid until
    /// the graph is dropped or updated.
    pub fn as_raw(&self) -> (hipGraph_t, hipGraphExec_t) {
        let state = lock(&self.state);
        (state.raw.as_raw(), state.exec.as_raw())
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph({:?})", self.stream)
    }
}
