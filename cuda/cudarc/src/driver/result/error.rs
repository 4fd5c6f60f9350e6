//! The driver's error, and CUDA's status for each of HIP's failures.

use std::ffi::{CStr, CString};
use std::fmt::Display;
use std::sync::Mutex;

use hip::ErrorKind;
use hip::sys::hipError_t;

use crate::driver::sys::CUresult;
use crate::status::{Told, lock};

/// What the causes of [`DriverError`] are kept under.
pub(crate) const ERRORS: &str = module_path!();

status_error!(
    /// A failure of the driver.
    DriverError(CUresult),
    CUDA_SUCCESS
);

/// Calls a function of HIP that has no safe form.
macro_rules! hip_call {
    ($function:ident($($argument:expr),*)) => {
        match hip::ensure_callable() {
            Ok(()) => DriverError::check(stringify!($function), hip::sys::$function($($argument),*)),
            Err(error) => Err($crate::status::FromCause::from_cause(error)),
        }
    };
}
pub(crate) use hip_call;

impl DriverError {
    pub(crate) fn invalid(cause: impl Display) -> Self {
        Self::because(CUresult::CUDA_ERROR_INVALID_VALUE, cause)
    }

    pub(crate) fn unsupported(what: impl Display) -> Self {
        let cause = format_args!("not supported on ROCm: {what}");
        Self::because(CUresult::CUDA_ERROR_NOT_SUPPORTED, cause)
    }

    pub(crate) fn check(
        function: &str,
        outcome: Result<hipError_t, hip::loader::Error>,
    ) -> Result<(), Self> {
        match outcome.map_err(hip::Error::from).told()? {
            hipError_t::hipSuccess => Ok(()),
            status => {
                hip::clear_last_error();
                let ours = twin_of(status).unwrap_or(CUresult::CUDA_ERROR_UNKNOWN);
                Err(Self::because(
                    ours,
                    format_args!("{function} failed with {status:?}"),
                ))
            }
        }
    }

    /// The status's name, such as `CUDA_ERROR_OUT_OF_MEMORY`.
    pub fn error_name(&self) -> Result<&CStr, Self> {
        Ok(kept(format!("{:?}", self.0)))
    }

    /// The status in words, such as `out of memory`. Printing the error gives its cause too.
    pub fn error_string(&self) -> Result<&CStr, Self> {
        let name = format!("{:?}", self.0).to_lowercase();
        let words = name
            .trim_start_matches("cuda_")
            .trim_start_matches("error_");
        Ok(kept(words.replace('_', " ")))
    }
}

/// There are two texts for each status, so this leaks little.
fn kept(text: String) -> &'static CStr {
    static TEXTS: Mutex<Vec<&CStr>> = Mutex::new(Vec::new());
    let (text, mut texts) = (CString::new(text).unwrap_or_default(), lock(&TEXTS));
    let known = texts.iter().copied().find(|known| **known == *text);
    known.unwrap_or_else(|| texts.push_mut(Box::leak(text.into_boxed_c_str())))
}

fn twin_of(status: hipError_t) -> Option<CUresult> {
    Some(match status {
        hipError_t::hipErrorInvalidValue => CUresult::CUDA_ERROR_INVALID_VALUE,
        hipError_t::hipErrorOutOfMemory => CUresult::CUDA_ERROR_OUT_OF_MEMORY,
        hipError_t::hipErrorInvalidDevice => CUresult::CUDA_ERROR_INVALID_DEVICE,
        hipError_t::hipErrorIllegalAddress => CUresult::CUDA_ERROR_ILLEGAL_ADDRESS,
        hipError_t::hipErrorAssert => CUresult::CUDA_ERROR_ASSERT,
        hipError_t::hipErrorUnsupportedLimit => CUresult::CUDA_ERROR_UNSUPPORTED_LIMIT,
        hipError_t::hipErrorLaunchOutOfResources => CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
        _ => return None,
    })
}

impl crate::status::FromCause<hip::Error> for DriverError {
    #[cold]
    fn from_cause(error: hip::Error) -> Self {
        let by_kind = match error.kind() {
            ErrorKind::NotInstalled | ErrorKind::NoDevice => CUresult::CUDA_ERROR_NO_DEVICE,
            ErrorKind::UnsupportedVersion => CUresult::CUDA_ERROR_SYSTEM_DRIVER_MISMATCH,
            ErrorKind::OutOfMemory => CUresult::CUDA_ERROR_OUT_OF_MEMORY,
            ErrorKind::NotSupported => CUresult::CUDA_ERROR_NOT_SUPPORTED,
            ErrorKind::InvalidArgument => CUresult::CUDA_ERROR_INVALID_VALUE,
            ErrorKind::InvalidState if hip::is_any_thread_capturing() => {
                CUresult::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
            }
            ErrorKind::InvalidState => CUresult::CUDA_ERROR_ILLEGAL_STATE,
            ErrorKind::Fault => CUresult::CUDA_ERROR_LAUNCH_FAILED,
            ErrorKind::TimedOut => CUresult::CUDA_ERROR_TIMEOUT,
            ErrorKind::Compilation => CUresult::CUDA_ERROR_INVALID_PTX,
            _ => CUresult::CUDA_ERROR_UNKNOWN,
        };
        let twin = error.status().filter(|_| error.diagnosis().is_none());
        Self::because(twin.and_then(twin_of).unwrap_or(by_kind), error)
    }
}
