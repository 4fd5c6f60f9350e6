//! What can go wrong in AMD SMI.

use amdsmi_sys::amdsmi_status_t as Status;

/// The result of an AMD SMI operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed operation. Match on [`kind`](Self::kind) for the common causes.
#[derive(Clone, Debug, thiserror::Error)]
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
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No usable copy of the library was found.
    NotInstalled,
    /// The installed version lacks the function.
    MissingSymbol,
    /// The GPU's kernel driver is not loaded.
    NoDevice,
    /// The user may not read or change this.
    PermissionDenied,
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
    /// The class of the cause.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Load(error) if error.symbol().is_some() => ErrorKind::MissingSymbol,
            Self::Load(_) => ErrorKind::NotInstalled,
            Self::Call { status, .. } => kind_of(*status),
        }
    }
}

fn kind_of(status: Status) -> ErrorKind {
    match status {
        Status::AMDSMI_STATUS_DRIVER_NOT_LOADED => ErrorKind::NoDevice,
        Status::AMDSMI_STATUS_NO_PERM => ErrorKind::PermissionDenied,
        Status::AMDSMI_STATUS_OUT_OF_RESOURCES => ErrorKind::OutOfMemory,
        Status::AMDSMI_STATUS_NOT_SUPPORTED | Status::AMDSMI_STATUS_NOT_YET_IMPLEMENTED => {
            ErrorKind::NotSupported
        }
        Status::AMDSMI_STATUS_INVAL | Status::AMDSMI_STATUS_INPUT_OUT_OF_BOUNDS => {
            ErrorKind::InvalidArgument
        }
        _ => ErrorKind::Other,
    }
}

pub(crate) fn check(function: &'static str, status: Status) -> Result<()> {
    if status == Status::AMDSMI_STATUS_SUCCESS {
        return Ok(());
    }
    Err(Error::Call { function, status })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statuses_are_classed_and_unknown_ones_kept() {
        let error = |status| check("amdsmi_init", status).unwrap_err();
        assert_eq!(
            error(Status::AMDSMI_STATUS_NO_PERM).kind(),
            ErrorKind::PermissionDenied
        );
        assert_eq!(error(Status(999)).kind(), ErrorKind::Other);
        assert_eq!(
            error(Status(999)).to_string(),
            "amdsmi_init failed with amdsmi_status_t(999)"
        );
    }
}
