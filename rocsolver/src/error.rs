//! What can go wrong.

use hip::ErrorKind;
use rocblas::sys::rocblas_status;

use crate::Failure;

hip::library_error!(
    "rocSOLVER",
    rocblas_status,
    kind_of,
    /// A view was refused, or rocBLAS failed.
    Blas(rocblas::Error),
    /// The routine ran, but a matrix has no such result.
    Numerical(Failure)
);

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
    /// Takes back the failure of a function of ours, which came through rocBLAS's handle.
    pub(crate) fn reclaimed(self) -> Self {
        match self {
            Self::Blas(rocblas::Error::Hip(error)) => Self::Hip(error),
            Self::Blas(rocblas::Error::Call {
                function, status, ..
            }) if function.starts_with("rocsolver") => Self::Call { function, status },
            other => other,
        }
    }
}
