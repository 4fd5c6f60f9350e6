//! What can go wrong, and the one way in which this crate calls rocFFT.

use std::fmt;

use hip::ErrorKind;
use rocfft_sys::rocfft_status;

/// Calls a rocFFT function, and turns its status into a `Result`.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::error::check(stringify!($function), rocfft_sys::$function($($argument),*))
    };
}

/// The result of a rocFFT operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed or refused operation. Match on [`kind`](Self::kind) for the common causes.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// HIP failed, or rocFFT or one of its functions is not on this machine.
    #[error(transparent)]
    Hip(#[from] hip::Error),
    /// rocFFT reported a failure.
    #[error("{function} failed with {status:?}")]
    #[non_exhaustive]
    Call {
        /// The C function.
        function: &'static str,
        /// What it returned, which may be a value from a newer ROCm.
        status: rocfft_status,
    },
    /// The operation was refused before rocFFT saw it.
    #[error("{operation}: {reason}")]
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

impl Error {
    /// The cause and the cure, if the fault is in the machine's set-up.
    pub fn diagnosis(&self) -> Option<hip::Diagnosis> {
        match self {
            Self::Hip(error) => error.diagnosis(),
            _ => None,
        }
    }

    /// The class of the cause.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Hip(error) => error.kind(),
            Self::Refused { kind, .. } => *kind,
            Self::Call { status, .. } => match *status {
                rocfft_status::rocfft_status_invalid_arg_value
                | rocfft_status::rocfft_status_invalid_dimensions
                | rocfft_status::rocfft_status_invalid_array_type
                | rocfft_status::rocfft_status_invalid_strides
                | rocfft_status::rocfft_status_invalid_distance
                | rocfft_status::rocfft_status_invalid_offset => ErrorKind::InvalidArgument,
                _ => ErrorKind::Other,
            },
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
}

/// Shows the message, since this is what `unwrap` and a `main` that returns an error print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({self})", self.kind())
    }
}

#[inline]
pub(crate) fn check(
    function: &'static str,
    outcome: Result<rocfft_status, rocm_loader::Error>,
) -> Result<()> {
    match outcome.map_err(hip::Error::from)? {
        rocfft_status::rocfft_status_success => Ok(()),
        status => {
            hip::clear_last_error();
            Err(Error::Call { function, status })
        }
    }
}
