//! What can go wrong in RCCL.

use hip::ErrorKind;
use rccl_sys::ncclResult_t;

/// The result of an RCCL operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed operation. Match on [`kind`](Self::kind) for the common causes.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// RCCL, or one of its functions, is not on this machine.
    #[error(transparent)]
    Load(#[from] rccl_sys::Error),
    /// RCCL reported a failure.
    #[error("{function} failed with {status:?}; set NCCL_DEBUG=WARN for details")]
    #[non_exhaustive]
    Call {
        /// The C function.
        function: &'static str,
        /// What it returned, which may be a value from a newer ROCm.
        status: ncclResult_t,
    },
}

impl Error {
    /// The class of the cause.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Load(error) => error.into(),
            Self::Call { status, .. } => match *status {
                ncclResult_t::ncclInvalidArgument => ErrorKind::InvalidArgument,
                ncclResult_t::ncclInvalidUsage => ErrorKind::InvalidState,
                _ => ErrorKind::Other,
            },
        }
    }
}

pub(crate) fn check(function: &'static str, status: ncclResult_t) -> Result<()> {
    match status {
        ncclResult_t::ncclSuccess => Ok(()),
        _ => Err(Error::Call { function, status }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_keeps_its_function_and_its_status() {
        let known = check("ncclSend", ncclResult_t::ncclInvalidUsage).unwrap_err();
        assert_eq!(known.kind(), ErrorKind::InvalidState);
        let unknown = check("ncclSend", ncclResult_t(99)).unwrap_err().to_string();
        assert!(unknown.starts_with("ncclSend failed with ncclResult_t(99)"));
    }
}
