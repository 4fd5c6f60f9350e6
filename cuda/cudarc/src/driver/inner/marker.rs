//! The event behind a `CUevent`. HIP's safe events are recorded once, so this holds the latest.

use std::sync::Mutex;

use hip::{Event, Stream};

use crate::driver::DriverError;
use crate::driver::sys::{CUevent_flags, CUresult};
use crate::status::{Told, lock};

#[derive(Debug)]
pub(crate) struct Marker {
    is_timed: bool,
    latest: Mutex<Record>,
}

#[derive(Clone, Debug)]
enum Record {
    Never,
    At(Event),
    InCapture(Stream),
}

impl Marker {
    pub(crate) fn new(flags: CUevent_flags) -> Self {
        Self {
            is_timed: flags != CUevent_flags::CU_EVENT_DISABLE_TIMING,
            latest: Mutex::new(Record::Never),
        }
    }

    /// One that a timed launch has recorded.
    pub(crate) fn at(event: Event) -> Self {
        Self {
            is_timed: true,
            latest: Mutex::new(Record::At(event)),
        }
    }

    pub(crate) fn record(&self, stream: &Stream) -> Result<(), DriverError> {
        let record = match (stream.is_capturing(), self.is_timed) {
            (true, _) => Record::InCapture(stream.clone()),
            (false, true) => Record::At(stream.record_timed_event().told()?),
            (false, false) => Record::At(stream.record_event().told()?),
        };
        let _earlier = std::mem::replace(&mut *lock(&self.latest), record);
        Ok(())
    }

    fn event(&self) -> Result<Option<Event>, DriverError> {
        match &*lock(&self.latest) {
            Record::Never => Ok(None),
            Record::At(event) => Ok(Some(event.clone())),
            Record::InCapture(_) => Err(DriverError::because(
                CUresult::CUDA_ERROR_CAPTURED_EVENT,
                "the event was recorded in a capture, which holds the work of one stream only",
            )),
        }
    }

    pub(crate) fn hold_back(&self, stream: &Stream) -> Result<(), DriverError> {
        if matches!(&*lock(&self.latest), Record::InCapture(own) if own == stream) {
            return Ok(());
        }
        (self.event()?)
            .map_or(Ok(()), |event| stream.wait_event(&event))
            .told()
    }

    pub(crate) fn is_done(&self) -> Result<bool, DriverError> {
        self.event()?
            .map_or(Ok(true), |event| event.is_done())
            .told()
    }

    pub(crate) fn synchronize(&self) -> Result<(), DriverError> {
        self.event()?
            .map_or(Ok(()), |event| event.synchronize())
            .told()
    }

    /// Negative if `end` came first.
    pub(crate) fn milliseconds_to(&self, end: &Self) -> Result<f32, DriverError> {
        let (Some(start), Some(end)) = (self.event()?, end.event()?) else {
            let cause = "an event has not been recorded";
            return Err(DriverError::because(
                CUresult::CUDA_ERROR_INVALID_HANDLE,
                cause,
            ));
        };
        let (forward, back) = (
            end.elapsed_since(&start).told()?,
            start.elapsed_since(&end).told()?,
        );
        Ok((forward.as_secs_f32() - back.as_secs_f32()) * 1e3)
    }
}
