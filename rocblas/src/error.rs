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

hip::library_error!("rocBLAS", rocblas_status, kind_of);

fn kind_of(status: rocblas_status) -> ErrorKind {
    match status {
        rocblas_status::rocblas_status_memory_error => ErrorKind::OutOfMemory,
        rocblas_status::rocblas_status_not_implemented
        | rocblas_status::rocblas_status_excluded_from_build
        | rocblas_status::rocblas_status_arch_mismatch => ErrorKind::NotSupported,
        rocblas_status::rocblas_status_invalid_size
        | rocblas_status::rocblas_status_invalid_value
        | rocblas_status::rocblas_status_invalid_pointer => ErrorKind::InvalidArgument,
        _ => ErrorKind::Other,
    }
}

impl Error {
    /// Turns what a C function on a rocBLAS handle returned into a `Result`, for
    /// [`Blas::with_raw`](crate::Blas::with_raw) and its like.
    pub fn check(
        function: &'static str,
        outcome: Result<rocblas_status, rocblas_sys::Error>,
    ) -> Result<()> {
        check(function, outcome)
    }

    /// Refuses what is sound mathematics, but what rocBLAS could do only on a copy.
    pub(crate) fn inexpressible(operation: &'static str, reason: impl fmt::Display) -> Self {
        Self::refused(operation, ErrorKind::NotSupported, reason)
    }
}

#[inline]
pub(crate) fn check(
    function: &'static str,
    outcome: Result<rocblas_status, rocm_loader::Error>,
) -> Result<()> {
    match outcome? {
        // With too little workspace for the fastest kernel, the result is still right.
        rocblas_status::rocblas_status_success | rocblas_status::rocblas_status_perf_degraded => {
            Ok(())
        }
        // These two answer a query for the workspace's size.
        rocblas_status::rocblas_status_size_increased
        | rocblas_status::rocblas_status_size_unchanged => Ok(()),
        status => Err(Error::failed(function, status)),
    }
}
