//! The one way in which this crate calls HIP.

use std::ffi::CString;
use std::fmt;

use hip_sys::hipError_t;

use crate::{Error, Result};

/// Calls a HIP function unless this thread must not, and turns its status into a `Result`.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        match $crate::runtime::ensure_callable() {
            Ok(()) => $crate::call::check(stringify!($function), hip_sys::$function($($argument),*)),
            Err(error) => Err(error),
        }
    };
}

/// Like `call!`, for a function that answers through one pointer, written `out`.
macro_rules! fetch {
    ($function:ident(out $(, $after:expr)* $(,)?)) => {{
        let mut value = ::std::mem::zeroed();
        call!($function(&raw mut value $(, $after)*)).map(|()| value)
    }};
    ($function:ident($before:expr, out $(, $after:expr)* $(,)?)) => {{
        let mut value = ::std::mem::zeroed();
        call!($function($before, &raw mut value $(, $after)*)).map(|()| value)
    }};
}

pub(crate) type Outcome = Result<hipError_t, rocm_loader::Error>;

#[inline]
pub(crate) fn check(function: &'static str, outcome: Outcome) -> Result<()> {
    match outcome {
        Ok(hipError_t::hipSuccess) => Ok(()),
        failed => Err(failure(function, failed)),
    }
}

#[cold]
fn failure(function: &'static str, outcome: Outcome) -> Error {
    match outcome {
        Ok(status) => {
            clear_last_error();
            match status {
                hipError_t::hipErrorNoDevice | hipError_t::hipErrorInsufficientDriver => {
                    Error::no_gpu(status)
                }
                _ => Error::Call { function, status },
            }
        }
        Err(error) => Error::Load(error),
    }
}

/// Clears this thread's last HIP error, for crates that wrap a library and have handled its failure.
///
/// ROCm 7 keeps a failure for the next library that looks, which takes it for its own. This crate
/// clears its failures by itself.
#[doc(alias = "hipGetLastError")]
#[inline]
pub fn clear_last_error() {
    if crate::ensure_callable().is_ok() {
        // SAFETY: it takes no arguments, and changes only this thread's error slot.
        let _ = unsafe { hip_sys::hipGetLastError() };
    }
}

/// This thread's last HIP failure, which is how a `<<<...>>>` launch in C++ reports. It stays set.
///
/// ROCm 6 forgets it at the next call that succeeds, so ask at once.
#[doc(alias = "hipPeekAtLastError")]
#[inline]
pub fn peek_last_error() -> Result<()> {
    crate::ensure_callable()?;
    // SAFETY: it takes no arguments.
    match unsafe { hip_sys::hipPeekAtLastError()? } {
        hipError_t::hipSuccess => Ok(()),
        status => Err(Error::Call {
            function: "an earlier call",
            status,
        }),
    }
}

/// Runs `call`, which is into a library that does not look at the outcome of its `<<<...>>>`
/// launches, and fails if one of those did. A kernel that could not be loaded is the usual cause.
///
/// It clears this thread's last HIP error. On ROCm 6 it sees only the library's last HIP call.
#[inline]
pub fn checking_launches<R, E: From<Error>>(call: impl FnOnce() -> Result<R, E>) -> Result<R, E> {
    clear_last_error();
    let value = call()?;
    // Libraries leave other statuses behind when they probe, as for the kind of a pointer.
    match peek_last_error().map_err(|error| error.status()) {
        Err(Some(
            status @ (hipError_t::hipErrorOutOfMemory
            | hipError_t::hipErrorInvalidConfiguration
            | hipError_t::hipErrorInvalidDeviceFunction
            | hipError_t::hipErrorInvalidImage
            | hipError_t::hipErrorInvalidKernelFile
            | hipError_t::hipErrorNoBinaryForGpu
            | hipError_t::hipErrorSharedObjectInitFailed
            | hipError_t::hipErrorLaunchOutOfResources
            | hipError_t::hipErrorLaunchFailure),
        )) => Err(failure("a library's kernel launch", Ok(status)).into()),
        _ => Ok(value),
    }
}

/// Reads the result of a query, for which "not ready" is an answer.
pub(crate) fn readiness(query: Result<()>) -> Result<bool> {
    match query {
        Ok(()) => Ok(true),
        Err(error) if error.status() == Some(hipError_t::hipErrorNotReady) => Ok(false),
        Err(error) => Err(error),
    }
}

/// A user's text for C. An error calls it `what`.
pub(crate) fn c_string(
    operation: &'static str,
    what: &str,
    text: impl Into<Vec<u8>>,
) -> Result<CString> {
    CString::new(text).map_err(|error| {
        let reason = format_args!("{what} has a NUL at byte {}", error.nul_position());
        Error::invalid(operation, reason)
    })
}

/// A HIP handle or device address, which unlike a plain pointer may cross threads.
#[repr(transparent)]
pub(crate) struct Handle<T>(pub(crate) *mut T);

// SAFETY: Rust code never follows the pointer through this type, and HIP's objects are not tied
// to the thread that made them.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: a shared handle gives out only the pointer's value.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
