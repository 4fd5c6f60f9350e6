//! What can go wrong, and the one way in which this crate calls rocBLAS.

use std::fmt;

use hip::ErrorKind;
use rocblas_sys::rocblas_status;

/// Calls a rocBLAS function, and turns its status into a `Result`.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::error::check(stringify!($function), rocblas_sys::$function($($argument),*))
    };
}

/// The result of a rocBLAS operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed or refused operation. Match on [`kind`](Self::kind) for the common causes.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// HIP failed, or rocBLAS or one of its functions is not on this machine.
    #[error(transparent)]
    Hip(#[from] hip::Error),
    /// This build of rocBLAS has no kernels for the GPU, and would abort the process.
    #[error("{0}")]
    NoKernels(hip::Diagnosis),
    /// rocBLAS reported a failure.
    #[error("{function} failed with {status:?}")]
    #[non_exhaustive]
    Call {
        /// The C function.
        function: &'static str,
        /// What it returned, which may be a value from a newer ROCm.
        status: rocblas_status,
    },
    /// The operation was refused before rocBLAS saw it.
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
            Self::NoKernels(diagnosis) => Some(diagnosis.clone()),
            _ => None,
        }
    }

    /// The class of the cause.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Hip(error) => error.kind(),
            Self::NoKernels(_) => ErrorKind::NotSupported,
            Self::Refused { kind, .. } => *kind,
            Self::Call { status, .. } => match *status {
                rocblas_status::rocblas_status_memory_error => ErrorKind::OutOfMemory,
                rocblas_status::rocblas_status_not_implemented
                | rocblas_status::rocblas_status_excluded_from_build
                | rocblas_status::rocblas_status_arch_mismatch => ErrorKind::NotSupported,
                rocblas_status::rocblas_status_invalid_size
                | rocblas_status::rocblas_status_invalid_value
                | rocblas_status::rocblas_status_invalid_pointer => ErrorKind::InvalidArgument,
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

    /// Refuses what is sound mathematics, but what rocBLAS could do only on a copy.
    pub(crate) fn inexpressible(operation: &'static str, reason: impl fmt::Display) -> Self {
        Self::refused(operation, ErrorKind::NotSupported, reason)
    }

    pub(crate) fn is_out_of_memory(&self) -> bool {
        self.kind() == ErrorKind::OutOfMemory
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
    outcome: Result<rocblas_status, rocm_loader::Error>,
) -> Result<()> {
    match outcome.map_err(hip::Error::from)? {
        // With too little workspace for the fastest kernel, the result is still right.
        rocblas_status::rocblas_status_success | rocblas_status::rocblas_status_perf_degraded => {
            Ok(())
        }
        // These two answer a query for the workspace's size.
        rocblas_status::rocblas_status_size_increased
        | rocblas_status::rocblas_status_size_unchanged => Ok(()),
        status => {
            hip::clear_last_error();
            Err(Error::Call { function, status })
        }
    }
}
