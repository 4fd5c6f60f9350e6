//! Streams.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{CudaContext, CudaEvent, DriverError};
use crate::driver::inner::Queue;
use crate::driver::sys;
use crate::status::Told;

/// A queue of work that runs in order.
#[derive(Debug)]
pub struct CudaStream {
    pub(crate) queue: Arc<Queue>,
    context: Arc<CudaContext>,
    is_counted: bool,
}

impl PartialEq for CudaStream {
    fn eq(&self, other: &Self) -> bool {
        self.queue.stream == other.queue.stream
    }
}

impl Eq for CudaStream {}

impl Drop for CudaStream {
    fn drop(&mut self) {
        (self.context.stream_count).fetch_sub(self.is_counted.into(), Relaxed);
    }
}

impl CudaStream {
    pub(super) fn new(
        context: &Arc<CudaContext>,
        queue: Arc<Queue>,
        is_counted: bool,
    ) -> Arc<Self> {
        context.stream_count.fetch_add(is_counted.into(), Relaxed);
        Arc::new(Self {
            queue,
            context: context.clone(),
            is_counted,
        })
    }

    /// The stream to queue work on, unless an earlier failure is still to be told.
    #[inline]
    pub(crate) fn ready(&self) -> Result<&hip::Stream, DriverError> {
        self.context.check_err()?;
        self.queue.failure.take()?;
        Ok(&self.queue.stream)
    }

    /// A new stream that waits for this one's work so far.
    pub fn fork(&self) -> Result<Arc<Self>, DriverError> {
        let stream = self.context.new_stream()?;
        stream.join(self).map(|()| stream)
    }

    /// Its `hipStream_t`. In a capture that is another than usual, so ask again after one begins.
    pub fn cu_stream(&self) -> sys::CUstream {
        let handle = self.queue.handle();
        if handle.is_null() {
            // The null stream is the current device's.
            self.context.record_err(self.context.bind_to_thread());
        }
        handle
    }

    /// Its context.
    #[inline]
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// Waits for its work.
    pub fn synchronize(&self) -> Result<(), DriverError> {
        self.context.check_err()?;
        self.queue.synchronize()
    }

    /// A new event at the point after its work so far.
    pub fn record_event(
        &self,
        flags: Option<sys::CUevent_flags>,
    ) -> Result<CudaEvent, DriverError> {
        let event = self.context.new_event(flags)?;
        event.record(self).map(|()| event)
    }

    /// Makes its later work wait for an event.
    pub fn wait(&self, event: &CudaEvent) -> Result<(), DriverError> {
        event.marker.hold_back(self.ready()?)
    }

    /// Makes its later work wait for that of `other` so far.
    pub fn join(&self, other: &Self) -> Result<(), DriverError> {
        match self == other {
            true => Ok(()),
            false => Ok(self.ready()?.wait_for(other.ready()?).told()?),
        }
    }
}
