//! What can go wrong, and the one way in which this crate calls hipBLASLt.

use hip::ErrorKind;
use hipblaslt_sys::hipblasStatus_t as Status;

/// Calls a hipBLASLt function, and turns its status into a `Result`.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::error::check(stringify!($function), hipblaslt_sys::$function($($argument),*))
    };
}

hip::library_error!(
    "hipBLASLt",
    Status,
    kind_of,
    /// A view does not fit its buffer.
    Blas(rocblas::Error)
);

fn kind_of(status: Status) -> ErrorKind {
    match status {
        Status::HIPBLAS_STATUS_ALLOC_FAILED => ErrorKind::OutOfMemory,
        Status::HIPBLAS_STATUS_NOT_SUPPORTED | Status::HIPBLAS_STATUS_ARCH_MISMATCH => {
            ErrorKind::NotSupported
        }
        Status::HIPBLAS_STATUS_INVALID_VALUE | Status::HIPBLAS_STATUS_INVALID_ENUM => {
            ErrorKind::InvalidArgument
        }
        _ => ErrorKind::Other,
    }
}

#[inline]
pub(crate) fn check(
    function: &'static str,
    outcome: Result<Status, hipblaslt_sys::Error>,
) -> Result<()> {
    match outcome? {
        Status::HIPBLAS_STATUS_SUCCESS => Ok(()),
        status => Err(Error::failed(function, status)),
    }
}

/// Refuses operands that disagree.
pub(crate) fn invalid(reason: impl std::fmt::Display) -> Error {
    Error::invalid("matmul", reason)
}

/// Refuses what is sound mathematics, but what hipBLASLt cannot do.
pub(crate) fn unsupported(reason: impl std::fmt::Display) -> Error {
    Error::refused("matmul", ErrorKind::NotSupported, reason)
}
