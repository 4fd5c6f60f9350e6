//! What can go wrong, and the one way in which this crate calls rocSPARSE.

use std::fmt;

use hip::ErrorKind;
use rocsparse_sys::rocsparse_status;

use crate::ZeroPivot;

/// Calls a rocSPARSE function, and turns its status and that of its launches into a `Result`.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        hip::checking_launches(|| {
            $crate::error::check(stringify!($function), rocsparse_sys::$function($($argument),*))
        })
    };
}

hip::library_error!(
    "rocSPARSE",
    rocsparse_status,
    kind_of,
    /// A dense view was refused.
    Blas(rocblas::Error),
    /// A [`ZeroPivot`] that the caller passed on with `?`.
    Pivot(ZeroPivot)
);

fn kind_of(status: rocsparse_status) -> ErrorKind {
    match status {
        rocsparse_status::rocsparse_status_memory_error => ErrorKind::OutOfMemory,
        rocsparse_status::rocsparse_status_not_implemented
        | rocsparse_status::rocsparse_status_arch_mismatch => ErrorKind::NotSupported,
        rocsparse_status::rocsparse_status_invalid_size
        | rocsparse_status::rocsparse_status_invalid_value
        | rocsparse_status::rocsparse_status_invalid_pointer => ErrorKind::InvalidArgument,
        _ => ErrorKind::Other,
    }
}

impl Error {
    /// Refuses what is sound mathematics, but what rocSPARSE could do only on a copy, or not at all.
    pub(crate) fn inexpressible(operation: &'static str, reason: impl fmt::Display) -> Self {
        Self::refused(operation, ErrorKind::NotSupported, reason)
    }
}

#[inline]
pub(crate) fn check(
    function: &'static str,
    outcome: Result<rocsparse_status, rocm_loader::Error>,
) -> Result<()> {
    match outcome? {
        rocsparse_status::rocsparse_status_success => Ok(()),
        status => Err(Error::failed(function, status)),
    }
}

/// Refuses a count that leaves no room in an `i32` for the offset after the last.
pub(crate) fn narrow(operation: &'static str, what: &str, count: usize) -> Result<i32> {
    let narrow = i32::try_from(count).ok().filter(|count| *count < i32::MAX);
    narrow.ok_or_else(|| {
        let reason = format_args!("{count} {what} are too many for 32-bit indices");
        Error::inexpressible(operation, reason)
    })
}

/// Refuses a length that is not the one that the other operands call for.
#[inline]
pub(crate) fn ensure_len(
    operation: &'static str,
    name: &str,
    len: usize,
    wanted: usize,
) -> Result<()> {
    if len != wanted {
        let reason = format_args!("{name} has {len} elements, where {wanted} are needed");
        return Err(Error::invalid(operation, reason));
    }
    Ok(())
}

/// Refuses a shape that is not the one that the other operands call for.
#[inline]
pub(crate) fn ensure_shape(
    operation: &'static str,
    name: &str,
    shape @ [rows, columns]: [usize; 2],
    wanted @ [m, n]: [usize; 2],
) -> Result<()> {
    if shape != wanted {
        let reason = format_args!("{name} is {rows}x{columns}, where {m}x{n} is needed");
        return Err(Error::invalid(operation, reason));
    }
    Ok(())
}
