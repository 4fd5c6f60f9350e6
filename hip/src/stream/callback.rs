//! Host code that runs in stream order.

use std::ffi::c_void;

use hip_sys::{hipError_t, hipStream_t};

use crate::{Result, Stream, runtime};

type Once = Box<dyn FnOnce() + Send>;

/// Host code that a graph may run many times. Its address is what HIP is given.
pub(crate) struct HostFunction(Box<dyn Fn() + Send + Sync>);

impl HostFunction {
    pub(crate) fn new(function: impl Fn() + Send + Sync + 'static) -> Self {
        Self(Box::new(function))
    }

    /// # Safety
    ///
    /// `data` points to a live `HostFunction`.
    pub(crate) unsafe extern "C" fn run(data: *mut c_void) {
        // SAFETY: the caller's promise.
        runtime::in_callback(unsafe { &(*data.cast::<Self>()).0 });
    }
}

/// # Safety
///
/// `data` is from `Box::<Once>::into_raw`, and this is its only call.
unsafe extern "C" fn run_once(_: hipStream_t, _: hipError_t, data: *mut c_void) {
    // SAFETY: the caller's promise.
    runtime::in_callback(unsafe { Box::from_raw(data.cast::<Once>()) });
}

impl Stream {
    /// Runs `callback` once the work queued so far is done. Later work waits until it returns.
    ///
    /// It runs on HIP's own thread, so keep it short. There our calls fail, drops are carried out
    /// by another thread, and a panic is reported and goes no further. After a fault it may never
    /// run.
    ///
    /// # Errors
    ///
    /// In a capture, where [`call_on_host`](Self::call_on_host) serves.
    #[doc(alias = "hipStreamAddCallback")]
    pub fn call_once_on_host(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        self.submit(|op| {
            op.refuse_capture("call_once_on_host")?;
            // If the call fails, this leaks: HIP may have queued the callback all the same.
            let data = Box::into_raw(Box::new(Box::new(callback) as Once)).cast();
            // SAFETY: HIP calls `run_once` at most once.
            unsafe {
                call!(hipStreamAddCallback(
                    op.raw_stream(),
                    Some(run_once),
                    data,
                    0
                ))
            }
        })
    }

    /// As [`call_once_on_host`](Self::call_once_on_host), for a function that a graph can capture
    /// and run at each launch.
    #[doc(alias = "hipLaunchHostFunc")]
    pub fn call_on_host(&self, function: impl Fn() + Send + Sync + 'static) -> Result<()> {
        self.submit(|op| {
            let Some(capture) = op.capture() else {
                return self.call_once_on_host(function);
            };
            let data = capture.holdings().own(HostFunction::new(function));
            // SAFETY: the graph owns the function, and waits for its launches before it drops it.
            unsafe {
                call!(hipLaunchHostFunc(
                    op.raw_stream(),
                    Some(HostFunction::run),
                    data.cast_mut().cast()
                ))
            }
        })
    }
}
