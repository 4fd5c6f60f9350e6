//! Owners of HIP's two graph objects.

use hip_sys::{hipGraph_t, hipGraphExec, hipGraphExec_t, ihipGraph};

use crate::call::Handle;
use crate::{Error, Result, Stream, runtime};

/// The nodes and edges of a graph. HIP does not lock it, so its owner must.
#[derive(Debug)]
pub(super) struct RawGraph(Handle<ihipGraph>);

impl RawGraph {
    /// # Safety
    ///
    /// The graph is live, and now ours to destroy.
    pub(super) unsafe fn new(raw: hipGraph_t) -> Self {
        Self(Handle(raw))
    }

    pub(super) fn as_raw(&self) -> hipGraph_t {
        self.0.0
    }
}

impl Drop for RawGraph {
    fn drop(&mut self) {
        let raw = self.0;
        runtime::release(move || {
            let raw = raw;
            // SAFETY: we own the graph.
            let _ = unsafe { call!(hipGraphDestroy(raw.0)) };
        });
    }
}

/// A graph that is ready to launch. It must be dropped only after its launches are done.
#[derive(Debug)]
pub(super) struct RawExec(Handle<hipGraphExec>);

impl RawExec {
    pub(super) fn new(stream: &Stream, graph: &RawGraph) -> Result<Self> {
        let device = stream.device();
        let _current = device.enter()?;
        // SAFETY: the graph is live, and HIP writes one handle.
        let instantiate =
            || unsafe { fetch!(hipGraphInstantiateWithFlags(out, graph.as_raw(), 0)) };
        device
            .retry_after_trim(Error::is_out_of_memory, instantiate)
            .map(|raw| Self(Handle(raw)))
    }

    pub(super) fn as_raw(&self) -> hipGraphExec_t {
        self.0.0
    }
}

impl Drop for RawExec {
    fn drop(&mut self) {
        let raw = self.0;
        runtime::release_draining(move || {
            let raw = raw;
            // SAFETY: we own it, and its launches are done.
            let _ = unsafe { call!(hipGraphExecDestroy(raw.0)) };
        });
    }
}
