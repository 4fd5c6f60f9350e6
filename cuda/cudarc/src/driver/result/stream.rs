//! Streams.

use std::ffi::c_void;
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::{Arc, Mutex};

use hip::{Device, Priority};

use super::DriverError;
use crate::driver::inner::{Marker, Queue};
use crate::driver::sys::{CUevent, CUevent_wait_flags, CUresult, CUstream, CUstreamCaptureStatus};
use crate::status::{Told, lock};

/// Those that a program holds by their handles.
static CREATED: Mutex<Vec<Arc<Queue>>> = Mutex::new(Vec::new());

/// How a stream stands to the null stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamKind {
    /// It takes turns with it.
    Default,
    /// It runs beside it.
    NonBlocking,
}

/// The null stream.
pub fn null() -> CUstream {
    null_mut()
}

/// A new stream on the current device.
pub fn create(kind: StreamKind) -> Result<CUstream, DriverError> {
    create_with_priority(kind, 0)
}

/// As [`create`]. Lower numbers come first, and a blocking stream can only have 0.
pub fn create_with_priority(kind: StreamKind, priority: i32) -> Result<CUstream, DriverError> {
    let device = Queue::current_device()?;
    let queue = match kind {
        StreamKind::NonBlocking => non_blocking(device, priority)?,
        StreamKind::Default if priority == 0 => Queue::blocking(device)?,
        StreamKind::Default => {
            return Err(DriverError::unsupported(
                "a blocking stream with a priority",
            ));
        }
    };
    Ok(lock(&CREATED).push_mut(queue).handle())
}

pub(crate) fn non_blocking(device: Device, priority: i32) -> Result<Arc<Queue>, DriverError> {
    Queue::new(
        match priority {
            ..0 => device.create_stream_with_priority(Priority::High),
            0 => device.create_stream(),
            1.. => device.create_stream_with_priority(Priority::Low),
        }
        .told()?,
    )
}

/// The numbers of the least and the greatest priority.
pub fn get_priority_range() -> Result<(i32, i32), DriverError> {
    super::init().map(|()| (1, -1))
}

/// Waits for its work.
pub unsafe fn synchronize(stream: CUstream) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    unsafe { Queue::of(stream) }?.synchronize()
}

/// Destroys a stream from [`create`], once its work is done.
pub unsafe fn destroy(stream: CUstream) -> Result<(), DriverError> {
    let is_it = |queue: &mut Arc<Queue>| queue.stream.as_raw() == stream.cast();
    let queue = lock(&CREATED).extract_if(.., is_it).next();
    queue.map(drop).ok_or_else(|| {
        let cause = format_args!("{stream:p} is not from result::stream::create");
        DriverError::because(CUresult::CUDA_ERROR_INVALID_HANDLE, cause)
    })
}

/// Makes its later work wait for an event.
pub unsafe fn wait_event(
    stream: CUstream,
    event: CUevent,
    _flags: CUevent_wait_flags,
) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    unsafe { (*event.cast::<Marker>()).hold_back(&Queue::of(stream)?.stream) }
}

/// Queues a call on the host.
pub unsafe fn launch_host_function(
    stream: CUstream,
    func: unsafe extern "C" fn(*mut c_void),
    arg: *mut c_void,
) -> Result<(), DriverError> {
    let arg = arg.expose_provenance();
    // SAFETY: the caller's promise.
    unsafe {
        let call = move || func(with_exposed_provenance_mut(arg));
        Queue::of(stream)?.stream.call_on_host(call).told()
    }
}

/// Whether this thread is capturing it.
pub unsafe fn is_capturing(stream: CUstream) -> Result<CUstreamCaptureStatus, DriverError> {
    // SAFETY: the caller's promise.
    Ok(capture_status(&*unsafe { Queue::of(stream) }?))
}

pub(crate) fn capture_status(queue: &Queue) -> CUstreamCaptureStatus {
    match queue.stream.is_capturing() {
        true => CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_ACTIVE,
        false => CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE,
    }
}
