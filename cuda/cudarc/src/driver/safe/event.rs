//! Events.

use std::sync::Arc;

use super::{CudaContext, CudaStream, DriverError};
use crate::driver::inner::Marker;
use crate::driver::sys;

/// A point in a stream's work.
#[derive(Debug)]
pub struct CudaEvent {
    /// Boxed, so that its handle stays the same.
    pub(super) marker: Box<Marker>,
    context: Arc<CudaContext>,
}

impl CudaContext {
    /// An event that has not been recorded. By default it has no timestamp.
    pub fn new_event(
        self: &Arc<Self>,
        flags: Option<sys::CUevent_flags>,
    ) -> Result<CudaEvent, DriverError> {
        let flags = flags.unwrap_or(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING);
        Ok(CudaEvent::new(self, Marker::new(flags)))
    }
}

impl CudaEvent {
    pub(super) fn new(context: &Arc<CudaContext>, marker: Marker) -> Self {
        Self {
            marker: Box::new(marker),
            context: context.clone(),
        }
    }

    /// Its handle for this crate's raw functions.
    pub fn cu_event(&self) -> sys::CUevent {
        (&raw const *self.marker).cast_mut().cast()
    }

    /// Its context.
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// Moves it to the point after the stream's work so far.
    pub fn record(&self, stream: &CudaStream) -> Result<(), DriverError> {
        if self.context != *stream.context() {
            let cause = "the event and the stream are on different GPUs";
            return Err(DriverError::because(
                sys::CUresult::CUDA_ERROR_INVALID_CONTEXT,
                cause,
            ));
        }
        self.marker.record(stream.ready()?)
    }

    /// Waits for it.
    pub fn synchronize(&self) -> Result<(), DriverError> {
        self.context.check_err()?;
        self.marker.synchronize()
    }

    /// Waits for both, and tells the milliseconds from this event to `end`.
    pub fn elapsed_ms(&self, end: &Self) -> Result<f32, DriverError> {
        self.marker.milliseconds_to(&end.marker)
    }

    /// Whether it has been reached, with no error.
    pub fn is_complete(&self) -> bool {
        self.try_is_complete() == Ok(true)
    }

    /// Whether it has been reached.
    pub fn try_is_complete(&self) -> Result<bool, DriverError> {
        self.marker.is_done()
    }
}
