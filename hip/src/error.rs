//! What can go wrong.

use std::ffi::CStr;
use std::fmt;

use hip_sys::{hipError_t, hiprtcResult};
use rocm_loader::{Diagnosis, Machine};

use crate::text::text_at;

/// The result of a HIP operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed or refused operation. Match on [`kind`](Self::kind) for the common causes.
#[derive(Clone)]
#[non_exhaustive]
pub enum Error {
    /// HIP, or one of its functions, is not on this machine.
    Load(rocm_loader::Error),
    /// HIP reported a failure.
    #[non_exhaustive]
    Call {
        /// The C function.
        function: &'static str,
        /// What it returned, which may be a value from a newer ROCm.
        status: hipError_t,
    },
    /// HIP finds no GPU at all.
    #[non_exhaustive]
    NoGpu {
        /// What HIP returned.
        status: hipError_t,
        /// Why, and what to do about it.
        diagnosis: Diagnosis,
    },
    /// hipRTC reported a failure.
    #[non_exhaustive]
    Compiler {
        /// The C function.
        function: &'static str,
        /// What it returned, which may be a value from a newer ROCm.
        status: hiprtcResult,
        /// The compiler's messages, if it gave any.
        log: String,
    },
    /// The operation was refused before HIP saw it.
    #[non_exhaustive]
    Refused {
        /// The name of our function.
        operation: &'static str,
        /// The class of the cause.
        kind: ErrorKind,
        /// The cause, with the offending values.
        reason: String,
    },
}

/// The cause of an error, in the same terms for HIP and the libraries built on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No usable copy of the library was found.
    NotInstalled,
    /// The installed version is too old for this, or too new to be called safely.
    #[doc(alias = "MissingSymbol")]
    UnsupportedVersion,
    /// There is no usable GPU, or none with that number.
    NoDevice,
    /// Device or host memory ran out.
    OutOfMemory,
    /// The GPU or the library cannot do this.
    NotSupported,
    /// An argument is out of range, or does not fit the others.
    InvalidArgument,
    /// The operation is not allowed at this time or place, such as in a forked child.
    InvalidState,
    /// A kernel or a copy crashed. The device is lost to this process.
    Fault,
    /// A wait with a timeout ran out of time.
    TimedOut,
    /// A kernel's source does not compile or link.
    Compilation,
    /// Anything else.
    Other,
    /// Only root may read or change this.
    NeedsRoot,
    /// The GPU or the library is in use.
    Busy,
}

impl From<&rocm_loader::Error> for ErrorKind {
    fn from(error: &rocm_loader::Error) -> Self {
        match error.kind() {
            rocm_loader::ErrorKind::MissingSymbol | rocm_loader::ErrorKind::TooNew => {
                Self::UnsupportedVersion
            }
            _ => Self::NotInstalled,
        }
    }
}

impl Error {
    /// The class of the cause.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Load(error) => error.into(),
            Self::Call { status, .. } => kind_of(*status),
            Self::NoGpu { .. } => ErrorKind::NoDevice,
            Self::Compiler { status, .. } => match *status {
                hiprtcResult::HIPRTC_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
                _ => ErrorKind::Compilation,
            },
            Self::Refused { kind, .. } => *kind,
        }
    }

    /// The status that HIP returned, if it was HIP that failed.
    pub fn status(&self) -> Option<hipError_t> {
        match self {
            Self::Call { status, .. } | Self::NoGpu { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// The cause and the cure, if the fault is in the machine's set-up.
    pub fn diagnosis(&self) -> Option<Diagnosis> {
        match self {
            Self::Load(error) => Some(error.diagnosis()),
            Self::NoGpu { diagnosis, .. } => Some(diagnosis.clone()),
            _ => None,
        }
    }

    #[cold]
    pub(crate) fn no_gpu(status: hipError_t) -> Self {
        let diagnosis = Machine::current().why_no_gpu();
        Self::NoGpu { status, diagnosis }
    }

    /// HIP's own words for the status, such as "out of memory", if it was HIP that failed.
    #[doc(alias = "hipGetErrorString")]
    pub fn description(&self) -> Option<&'static str> {
        crate::ensure_callable().ok()?;
        // SAFETY: HIP answers any number with a constant C string, or with null.
        unsafe {
            let text = hip_sys::hipGetErrorString(self.status()?).ok()?;
            (!text.is_null())
                .then(|| CStr::from_ptr(text))?
                .to_str()
                .ok()
        }
    }

    #[cold]
    pub(crate) fn refused(
        operation: &'static str,
        kind: ErrorKind,
        reason: impl fmt::Display,
    ) -> Self {
        Self::Refused {
            operation,
            kind,
            reason: reason.to_string(),
        }
    }

    pub(crate) fn invalid(operation: &'static str, reason: impl fmt::Display) -> Self {
        Self::refused(operation, ErrorKind::InvalidArgument, reason)
    }

    /// Lets one status pass as a success.
    pub(crate) fn unless(self, status: hipError_t) -> Result<()> {
        if self.status() == Some(status) {
            Ok(())
        } else {
            Err(self)
        }
    }

    pub(crate) fn is_out_of_memory(&self) -> bool {
        self.kind() == ErrorKind::OutOfMemory
    }

    pub(crate) fn not_now(operation: &'static str, reason: impl fmt::Display) -> Self {
        Self::refused(operation, ErrorKind::InvalidState, reason)
    }
}

impl From<rocm_loader::Error> for Error {
    fn from(error: rocm_loader::Error) -> Self {
        Self::Load(error)
    }
}

// By hand, since a derive would bring in a parser that takes as long to build as this crate.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load(error) => error.fmt(f),
            Self::Call { function, status } => {
                write!(f, "{function} failed with {status:?}{}", advice(*status))
            }
            Self::NoGpu { diagnosis, .. } => write!(f, "no AMD GPU is usable: {diagnosis}"),
            Self::Compiler {
                function,
                status,
                log,
            } => {
                let (status, colon) = (
                    compiler_status_name(*status),
                    if log.is_empty() { "" } else { ":\n" },
                );
                write!(f, "{function} failed with {status}{colon}{log}")
            }
            Self::Refused {
                operation, reason, ..
            } => write!(f, "{operation}: {reason}"),
        }
    }
}

impl std::error::Error for Error {}

/// Shows the message, since this is what `unwrap` and a `main` that returns an error print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({self})", self.kind())
    }
}

/// The failure of a method that consumes its value. The value comes back, so nothing is lost.
///
/// `?` turns it into the [`Error`] alone.
#[non_exhaustive]
pub struct Rejected<T> {
    /// What was handed in, unchanged.
    pub value: T,
    /// Why it was not taken.
    pub error: Error,
}

impl<T> Rejected<T> {
    /// Hands `value` back, for the reason in `error`.
    pub fn new(value: T, error: Error) -> Self {
        Self { value, error }
    }

    /// Keeps the error and converts the value, for a type that wraps the one that was refused.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Rejected<U> {
        Rejected::new(convert(self.value), self.error)
    }

    /// Pairs `value` with an outcome, whichever way that went.
    pub(crate) fn unless<R>(outcome: Result<R>, value: T) -> Result<(R, T), Self> {
        match outcome {
            Ok(result) => Ok((result, value)),
            Err(error) => Err(Self { value, error }),
        }
    }
}

impl<T> From<Rejected<T>> for Error {
    fn from(rejected: Rejected<T>) -> Self {
        rejected.error
    }
}

impl<T> fmt::Debug for Rejected<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<T> fmt::Display for Rejected<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<T> std::error::Error for Rejected<T> {}

fn kind_of(status: hipError_t) -> ErrorKind {
    match status {
        hipError_t::hipErrorOutOfMemory => ErrorKind::OutOfMemory,
        hipError_t::hipErrorNoDevice
        | hipError_t::hipErrorInvalidDevice
        | hipError_t::hipErrorInsufficientDriver => ErrorKind::NoDevice,
        hipError_t::hipErrorNotSupported
        | hipError_t::hipErrorNoBinaryForGpu
        | hipError_t::hipErrorUnsupportedLimit
        | hipError_t::hipErrorPeerAccessUnsupported => ErrorKind::NotSupported,
        hipError_t::hipErrorInvalidValue
        | hipError_t::hipErrorInvalidConfiguration
        | hipError_t::hipErrorInvalidPitchValue
        | hipError_t::hipErrorInvalidImage
        | hipError_t::hipErrorCooperativeLaunchTooLarge => ErrorKind::InvalidArgument,
        hipError_t::hipErrorIllegalAddress
        | hipError_t::hipErrorLaunchFailure
        | hipError_t::hipErrorAssert
        | hipError_t::hipErrorECCNotCorrectable => ErrorKind::Fault,
        _ => ErrorKind::Other,
    }
}

fn advice(status: hipError_t) -> &'static str {
    match kind_of(status) {
        ErrorKind::Fault => ": earlier work crashed on the GPU",
        _ => "",
    }
}

/// hipRTC's own name for a status, which covers those of a newer ROCm too.
fn compiler_status_name(status: hiprtcResult) -> String {
    // SAFETY: hipRTC takes any number, and returns a static string.
    let name = unsafe { hip_sys::hiprtcGetErrorString(status).map(|name| text_at(name)) };
    name.ok()
        .filter(|name| name.starts_with("HIPRTC_"))
        .unwrap_or_else(|| format!("{status:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_from_a_newer_rocm_is_kept_as_a_number() {
        let status = hipError_t(4321);
        let error = Error::Call {
            function: "hipMalloc",
            status,
        };
        assert_eq!(
            (error.kind(), error.status()),
            (ErrorKind::Other, Some(status))
        );
        assert_eq!(error.to_string(), "hipMalloc failed with hipError_t(4321)");
    }
}
