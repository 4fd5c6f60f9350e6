//! Captures a wait for a word or a write of one. HIP would run those of a stream at once.

use std::ptr::{null, null_mut};

use hip_sys::{
    hipBatchMemOpNodeParams, hipStreamBatchMemOpParams, hipStreamUpdateCaptureDependenciesFlags,
};

use super::capture::Capture;
use crate::{Device, Result};

/// HIP keeps a pointer to a node's operations, and reads them at each launch.
struct Kept(hipStreamBatchMemOpParams);

// SAFETY: it is plain data that nothing writes, and the host follows none of its addresses.
unsafe impl Send for Kept {}
// SAFETY: the same.
unsafe impl Sync for Kept {}

impl Capture {
    /// Adds `operation` after all that has been captured.
    ///
    /// # Safety
    ///
    /// `device` is the stream's, and may do the operation for as long as the graph lives.
    #[expect(deprecated, reason = "the node names a context")]
    pub(crate) unsafe fn add_memory_operation(
        &self,
        device: Device,
        operation: hipStreamBatchMemOpParams,
    ) -> Result<()> {
        let (stream, kept) = (self.raw_stream(), self.holdings().own(Kept(operation)));
        let (mut status, mut graph, mut last, mut count) =
            (Default::default(), null_mut(), null(), 0);
        let replace = hipStreamUpdateCaptureDependenciesFlags::hipStreamSetCaptureDependencies;
        // SAFETY: the stream is ours, and the graph holds `kept`. HIP's list has `count` entries, and
        // lasts until the dependencies change.
        unsafe {
            let parameters = hipBatchMemOpNodeParams {
                ctx: fetch!(hipDevicePrimaryCtxRetain(out, device.as_raw()))?,
                count: 1,
                paramArray: (&raw const (*kept).0).cast_mut(),
                flags: 0,
            };
            call!(hipStreamGetCaptureInfo_v2(
                stream,
                &raw mut status,
                null_mut(),
                &raw mut graph,
                &raw mut last,
                &raw mut count
            ))?;
            let mut node = fetch!(hipGraphAddBatchMemOpNode(
                out,
                graph,
                last,
                count,
                &raw const parameters
            ))?;
            call!(hipStreamUpdateCaptureDependencies(
                stream,
                &raw mut node,
                1,
                replace.0
            ))
        }
    }
}
