//! Events.

use super::DriverError;
use crate::driver::inner::{Marker, Queue};
use crate::driver::sys::{CUevent, CUevent_flags, CUresult, CUstream};

/// A new event.
pub fn create(flags: CUevent_flags) -> Result<CUevent, DriverError> {
    Ok(Box::into_raw(Box::new(Marker::new(flags))).cast())
}

/// Marks the point after the stream's work so far.
pub unsafe fn record(event: CUevent, stream: CUstream) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    unsafe { (*event.cast::<Marker>()).record(&Queue::of(stream)?.stream) }
}

/// The milliseconds between two events. It waits for both.
pub unsafe fn elapsed(start: CUevent, end: CUevent) -> Result<f32, DriverError> {
    // SAFETY: the caller's promise.
    unsafe { (*start.cast::<Marker>()).milliseconds_to(&*end.cast()) }
}

/// Fails with `CUDA_ERROR_NOT_READY` until the event is reached.
pub unsafe fn query(event: CUevent) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    let is_done = unsafe { (*event.cast::<Marker>()).is_done()? };
    is_done
        .then_some(())
        .ok_or(DriverError(CUresult::CUDA_ERROR_NOT_READY))
}

/// Waits for it.
pub unsafe fn synchronize(event: CUevent) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    unsafe { (*event.cast::<Marker>()).synchronize() }
}

/// Frees an event from [`create`].
pub unsafe fn destroy(event: CUevent) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    unsafe { crate::status::destroy(event.cast::<Marker>()) }.map_err(DriverError::invalid)
}
