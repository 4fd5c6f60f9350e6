//! Graphs.

use hip::Graph;

use std::sync::Arc;

use super::{CudaStream, DriverError};
use crate::driver::result;
use crate::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode, CUstreamCaptureStatus};
use crate::status::Told;

/// Captured work. It keeps alive the slices and modules that it uses, and a copy of what was uploaded.
#[derive(Debug)]
pub struct CudaGraph {
    graph: Graph,
    stream: Arc<CudaStream>,
}

impl CudaStream {
    /// Records this thread's later work on the stream, in place of running it. In every mode other
    /// threads go on as usual, and this thread's work on another stream is an error.
    pub fn begin_capture(&self, _mode: CUstreamCaptureMode) -> Result<(), DriverError> {
        self.ready()?;
        self.queue.begin_capture()
    }

    /// Ends this thread's capture. What was allocated in it serves every launch.
    pub fn end_capture(
        self: &Arc<Self>,
        flags: CUgraphInstantiate_flags,
    ) -> Result<Option<CudaGraph>, DriverError> {
        use CUgraphInstantiate_flags as Flags;
        let has = |flag: Flags| flags.0 & flag.0 != 0;
        let graph = self.queue.end_capture()?;
        self.context().check_err()?;
        if has(Flags::CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) {
            return Err(DriverError::invalid(
                "a kernel cannot launch a graph on an AMD GPU",
            ));
        } else if has(Flags::CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) {
            graph.upload().told()?;
        }
        let stream = self.clone();
        Ok(Some(CudaGraph { graph, stream }))
    }

    /// Whether this thread is capturing it.
    pub fn capture_status(&self) -> Result<CUstreamCaptureStatus, DriverError> {
        Ok(result::stream::capture_status(&self.queue))
    }
}

impl CudaGraph {
    /// Queues its work on the stream that it was captured from.
    pub fn launch(&self) -> Result<(), DriverError> {
        self.graph.launch_on(self.stream.ready()?).told()
    }

    /// Prepares it, so that the first launch is no slower than the rest.
    pub fn upload(&self) -> Result<(), DriverError> {
        self.graph.upload().told()
    }
}
