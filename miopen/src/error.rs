//! What can go wrong, and the one way in which this crate calls MIOpen.

use hip::ErrorKind;
use miopen_sys::miopenStatus_t;

/// Calls an MIOpen function, and turns its status into a `Result`.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::error::check(stringify!($function), miopen_sys::$function($($argument),*))
    };
}

hip::library_error!("MIOpen", miopenStatus_t, kind_of);

fn kind_of(status: miopenStatus_t) -> ErrorKind {
    match status {
        miopenStatus_t::miopenStatusAllocFailed => ErrorKind::OutOfMemory,
        miopenStatus_t::miopenStatusNotImplemented | miopenStatus_t::miopenStatusUnsupportedOp => {
            ErrorKind::NotSupported
        }
        miopenStatus_t::miopenStatusBadParm | miopenStatus_t::miopenStatusInvalidValue => {
            ErrorKind::InvalidArgument
        }
        _ => ErrorKind::Other,
    }
}

pub(crate) fn check(
    function: &'static str,
    outcome: Result<miopenStatus_t, rocm_loader::Error>,
) -> Result<()> {
    match outcome? {
        miopenStatus_t::miopenStatusSuccess => Ok(()),
        status => Err(Error::failed(function, status)),
    }
}
