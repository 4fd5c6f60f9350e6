//! What can go wrong in AMD SMI.

use std::ffi::CStr;
use std::fmt;

use amdsmi_sys::amdsmi_status_t as Status;
use rocm_loader::Diagnosis;

use crate::Version;

/// The result of an AMD SMI operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed operation. Match on [`kind`](Self::kind) for the common causes.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// AMD SMI, or one of its functions, is not on this machine.
    #[error(transparent)]
    Load(#[from] amdsmi_sys::Error),
    /// AMD SMI reported a failure.
    #[error("{function} failed with {status:?}")]
    #[non_exhaustive]
    Call {
        /// The C function.
        function: &'static str,
        /// What it returned, which may be a value from a newer ROCm.
        status: Status,
    },
    /// AMD SMI does not start, as it cannot reach the driver or a GPU.
    #[error("no AMD GPU is usable: {diagnosis}")]
    #[non_exhaustive]
    NoGpu {
        /// What `amdsmi_init` returned.
        status: Status,
        /// Why, and what to do about it.
        diagnosis: Diagnosis,
    },
    /// Only root may do this.
    #[error("{function} needs root")]
    #[non_exhaustive]
    NeedsRoot {
        /// The C function.
        function: &'static str,
    },
    /// The function's types may differ in the installed version, so it was not called.
    #[error("unsupported version: {function} {}", crate::version::obstacle(*oldest, *found))]
    #[non_exhaustive]
    UnsupportedVersion {
        /// The C function.
        function: &'static str,
        /// The oldest major version in which it can be called.
        oldest: u32,
        /// The installed version.
        found: Version,
    },
    /// The call succeeded, with no value or with one that these bindings do not know.
    #[error("the GPU reports no {what}")]
    #[non_exhaustive]
    NoValue {
        /// What was asked for.
        what: &'static str,
    },
    /// No GPU is at this address.
    #[error("there is no GPU at {0}")]
    NoGpuAt(crate::PciAddress),
    /// An argument was refused before AMD SMI saw it.
    #[error("{reason}")]
    #[non_exhaustive]
    Refused {
        /// The cause, with the offending values.
        reason: String,
    },
    /// The process already has an [`Events`](crate::Events).
    #[error("this process is already listening for events")]
    AlreadyListening,
    /// HIP reported a failure.
    #[cfg(feature = "hip")]
    #[error(transparent)]
    Hip(#[from] hip::Error),
}

/// The cause of an [`Error`]. A name that `hip::ErrorKind` has too means the same there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No usable copy of the library was found.
    NotInstalled,
    /// The GPU's kernel driver is not loaded, or there is no such GPU.
    NoDevice,
    /// Only root may read or change this.
    NeedsRoot,
    /// These bindings cannot make this call in the installed version.
    UnsupportedVersion,
    /// The GPU or the library is in use.
    Busy,
    /// Memory or another resource ran out.
    OutOfMemory,
    /// The GPU or the library cannot do this.
    NotSupported,
    /// An argument is out of range.
    InvalidArgument,
    /// Anything else.
    Other,
}

impl Error {
    /// The cause and the cure, if the fault is in the machine's set-up.
    pub fn diagnosis(&self) -> Option<Diagnosis> {
        match self {
            Self::Load(error) => Some(error.diagnosis()),
            Self::NoGpu { diagnosis, .. } => Some(diagnosis.clone()),
            #[cfg(feature = "hip")]
            Self::Hip(error) => error.diagnosis(),
            _ => None,
        }
    }

    /// The class of the cause.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Load(error) => match error.kind() {
                rocm_loader::ErrorKind::MissingSymbol | rocm_loader::ErrorKind::TooNew => {
                    ErrorKind::UnsupportedVersion
                }
                _ => ErrorKind::NotInstalled,
            },
            Self::Call { status, .. } => kind_of(*status),
            Self::NeedsRoot { .. } => ErrorKind::NeedsRoot,
            Self::UnsupportedVersion { .. } => ErrorKind::UnsupportedVersion,
            Self::NoValue { .. } => ErrorKind::NotSupported,
            Self::NoGpu { .. } | Self::NoGpuAt(_) => ErrorKind::NoDevice,
            Self::Refused { .. } => ErrorKind::InvalidArgument,
            Self::AlreadyListening => ErrorKind::Busy,
            #[cfg(feature = "hip")]
            Self::Hip(error) => match error.kind() {
                hip::ErrorKind::NotInstalled => ErrorKind::NotInstalled,
                hip::ErrorKind::UnsupportedVersion => ErrorKind::UnsupportedVersion,
                hip::ErrorKind::NoDevice => ErrorKind::NoDevice,
                hip::ErrorKind::OutOfMemory => ErrorKind::OutOfMemory,
                hip::ErrorKind::NotSupported => ErrorKind::NotSupported,
                hip::ErrorKind::InvalidArgument => ErrorKind::InvalidArgument,
                _ => ErrorKind::Other,
            },
        }
    }

    /// What the C function returned, if one has failed.
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Call { status, .. } | Self::NoGpu { status, .. } => Some(*status),
            Self::NeedsRoot { .. } => Some(Status::AMDSMI_STATUS_NO_PERM),
            _ => None,
        }
    }

    /// The library's own words for the [`status`](Self::status).
    #[doc(alias = "amdsmi_status_code_to_string")]
    pub fn description(&self) -> Option<&'static str> {
        let (status, mut text) = (self.status()?, std::ptr::null());
        // SAFETY: the function needs no initialisation, and gives a static string.
        unsafe {
            let found = amdsmi_sys::amdsmi_status_code_to_string(status, &mut text).ok()?;
            (found == Status::AMDSMI_STATUS_SUCCESS && !text.is_null())
                .then(|| CStr::from_ptr(text))?
                .to_str()
                .ok()
        }
    }

    pub(crate) fn is(&self, status: Status) -> bool {
        self.status() == Some(status)
    }

    pub(crate) fn wants_more_room(&self) -> bool {
        self.is(Status::AMDSMI_STATUS_OUT_OF_RESOURCES)
            || self.is(Status::AMDSMI_STATUS_INSUFFICIENT_SIZE)
    }
}

/// Shows the message, since this is what `unwrap` and a `main` that returns an error print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({self})", self.kind())
    }
}

fn kind_of(status: Status) -> ErrorKind {
    match status {
        Status::AMDSMI_STATUS_DRIVER_NOT_LOADED => ErrorKind::NoDevice,
        Status::AMDSMI_STATUS_BUSY => ErrorKind::Busy,
        Status::AMDSMI_STATUS_OUT_OF_RESOURCES => ErrorKind::OutOfMemory,
        Status::AMDSMI_STATUS_NOT_SUPPORTED
        | Status::AMDSMI_STATUS_NOT_YET_IMPLEMENTED
        | Status::AMDSMI_STATUS_NO_ENERGY_DRV
        | Status::AMDSMI_STATUS_NO_HSMP_DRV
        | Status::AMDSMI_STATUS_NO_HSMP_SUP
        | Status::AMDSMI_STATUS_NO_HSMP_MSG_SUP => ErrorKind::NotSupported,
        Status::AMDSMI_STATUS_INVAL | Status::AMDSMI_STATUS_INPUT_OUT_OF_BOUNDS => {
            ErrorKind::InvalidArgument
        }
        _ => ErrorKind::Other,
    }
}

pub(crate) fn check(function: &'static str, status: Status) -> Result<()> {
    match status {
        Status::AMDSMI_STATUS_SUCCESS => Ok(()),
        Status::AMDSMI_STATUS_NO_PERM => Err(Error::NeedsRoot { function }),
        _ => Err(Error::Call { function, status }),
    }
}

/// Returns an [`Error::Refused`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::Refused { reason: format!($($message)+) });
        }
    };
}
pub(crate) use ensure;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statuses_are_classed_and_unknown_ones_kept() {
        let error = |status| check("amdsmi_init", status).unwrap_err();
        assert_eq!(
            error(Status::AMDSMI_STATUS_NO_PERM).kind(),
            ErrorKind::NeedsRoot
        );
        assert_eq!(error(Status(999)).kind(), ErrorKind::Other);
        assert_eq!(
            error(Status(999)).to_string(),
            "amdsmi_init failed with amdsmi_status_t(999)"
        );
    }

    #[test]
    #[cfg(feature = "hip")]
    fn an_error_of_hip_keeps_its_kind() {
        let error = Error::from("nowhere".parse::<hip::PciAddress>().unwrap_err());
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert_eq!(format!("{error:?}"), format!("InvalidArgument({error})"));
    }
}
