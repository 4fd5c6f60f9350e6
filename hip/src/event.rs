//! Events: points in a stream's work.

use std::ffi::c_uint;
use std::sync::Arc;
use std::time::Duration;

use hip_sys::{hipEvent_t, hipStream_t, ihipEvent_t};

use crate::call::{Handle, readiness};
use crate::{Error, Result, Stream, runtime};

/// A HIP event that we own, on the device that was current when it was made.
#[derive(Debug)]
pub(crate) struct RawEvent(Handle<ihipEvent_t>);

impl RawEvent {
    pub(crate) fn untimed() -> Result<Self> {
        Self::new(hip_sys::hipEventDisableTiming)
    }

    fn new(flags: c_uint) -> Result<Self> {
        // A thread that waits for it sleeps, where by default it would spin.
        let flags = flags | hip_sys::hipEventBlockingSync;
        // SAFETY: HIP writes one handle.
        unsafe { fetch!(hipEventCreateWithFlags(out, flags)) }.map(|raw| Self(Handle(raw)))
    }

    /// # Safety
    ///
    /// `stream` is alive, and stays so until this event's last query or wait: HIP looks at it then.
    pub(crate) unsafe fn record(&self, stream: hipStream_t) -> Result<()> {
        // SAFETY: we own the event, and the caller vouches for the stream.
        unsafe { call!(hipEventRecord(self.0.0, stream)) }
    }

    /// Makes the later work of `stream` wait for the last record.
    ///
    /// # Safety
    ///
    /// `stream` is alive.
    pub(crate) unsafe fn hold_back(&self, stream: hipStream_t) -> Result<()> {
        // SAFETY: we own the event, and the caller vouches for the stream.
        unsafe { call!(hipStreamWaitEvent(stream, self.0.0, 0)) }
    }

    pub(crate) fn is_done(&self) -> Result<bool> {
        // SAFETY: we own the event, and whoever recorded it keeps its stream alive.
        readiness(unsafe { call!(hipEventQuery(self.0.0)) })
    }

    pub(crate) fn synchronize(&self) -> Result<()> {
        // SAFETY: as in `is_done`.
        unsafe { call!(hipEventSynchronize(self.0.0)) }
    }
}

impl Drop for RawEvent {
    fn drop(&mut self) {
        let raw = self.0;
        runtime::release(move || {
            let raw = raw;
            // SAFETY: we own the event. HIP keeps what queued waits still need of it.
            let _ = unsafe { call!(hipEventDestroy(raw.0)) };
        });
    }
}

/// A point in a stream's work, which is reached when everything queued before it is done.
///
/// An event is recorded once, when it is made. Clones name the same point.
#[derive(Clone, Debug)]
pub struct Event(Arc<Recorded>);

#[derive(Debug)]
struct Recorded {
    raw: RawEvent,
    is_timed: bool,
    stream: Stream,
}

impl Stream {
    /// Marks the point after the work queued so far.
    #[doc(alias("hipEventRecord", "hipEventCreateWithFlags"))]
    pub fn record_event(&self) -> Result<Event> {
        Event::record(self, false)
    }

    /// As [`record_event`](Self::record_event), with a timestamp for [`Event::elapsed_since`].
    pub fn record_timed_event(&self) -> Result<Event> {
        Event::record(self, true)
    }

    /// Makes this stream's later work wait for `event`. The host goes on.
    #[doc(alias = "hipStreamWaitEvent")]
    pub fn wait_event(&self, event: &Event) -> Result<()> {
        // SAFETY: the stream is the operation's own.
        self.submit(|op| unsafe { event.0.raw.hold_back(op.raw_stream()) })
    }
}

impl Event {
    fn record(stream: &Stream, is_timed: bool) -> Result<Self> {
        stream.submit(|op| {
            let raw = match is_timed {
                true => RawEvent::new(hip_sys::hipEventDefault)?,
                false => RawEvent::untimed()?,
            };
            // SAFETY: the event keeps its stream alive.
            unsafe { raw.record(op.raw_stream())? };
            Ok(Self(Arc::new(Recorded {
                raw,
                is_timed,
                stream: stream.clone(),
            })))
        })
    }

    /// The stream that it was recorded on.
    pub fn stream(&self) -> &Stream {
        &self.0.stream
    }

    /// Whether the point has been reached. It does not wait.
    #[doc(alias = "hipEventQuery")]
    pub fn is_done(&self) -> Result<bool> {
        self.0.raw.is_done()
    }

    /// Blocks until the point is reached.
    #[doc(alias = "hipEventSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        self.0.raw.synchronize()
    }

    /// The GPU's time from `start` to this event, or zero if `start` came later. It waits for both.
    ///
    /// # Errors
    ///
    /// Unless both come from [`Stream::record_timed_event`] on one GPU.
    #[doc(alias = "hipEventElapsedTime")]
    pub fn elapsed_since(&self, start: &Self) -> Result<Duration> {
        let devices = (start.stream().device(), self.stream().device());
        if !(self.0.is_timed && start.0.is_timed) {
            let reason = "both events must come from record_timed_event";
            return Err(Error::invalid("elapsed_since", reason));
        } else if devices.0 != devices.1 {
            let reason = format_args!("the events are on {} and {}", devices.0, devices.1);
            return Err(Error::invalid("elapsed_since", reason));
        }
        start.synchronize()?;
        self.synchronize()?;
        // SAFETY: both events are alive, and HIP writes one float.
        let milliseconds =
            unsafe { fetch!(hipEventElapsedTime(out, start.as_raw(), self.as_raw()))? };
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    /// HIP's handle, which is valid for as long as this event lives. Do not record it again.
    pub fn as_raw(&self) -> hipEvent_t {
        self.0.raw.0.0
    }
}
