//! What can go wrong, and the one way in which this crate calls rocFFT.

use hip::ErrorKind;
use rocfft_sys::rocfft_status;

/// Calls a rocFFT function, and turns its status into a `Result`.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::error::check(stringify!($function), rocfft_sys::$function($($argument),*))
    };
}

hip::library_error!("rocFFT", rocfft_status, kind_of);

fn kind_of(status: rocfft_status) -> ErrorKind {
    match status {
        rocfft_status::rocfft_status_invalid_arg_value
        | rocfft_status::rocfft_status_invalid_dimensions
        | rocfft_status::rocfft_status_invalid_array_type
        | rocfft_status::rocfft_status_invalid_strides
        | rocfft_status::rocfft_status_invalid_distance
        | rocfft_status::rocfft_status_invalid_offset => ErrorKind::InvalidArgument,
        _ => ErrorKind::Other,
    }
}

#[inline]
pub(crate) fn check(
    function: &'static str,
    outcome: Result<rocfft_status, rocm_loader::Error>,
) -> Result<()> {
    match outcome? {
        rocfft_status::rocfft_status_success => Ok(()),
        status => Err(Error::failed(function, status)),
    }
}
