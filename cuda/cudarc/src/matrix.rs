//! What cuBLAS and cuBLASLt share: their enums and statuses, and matrices given by an address.

#![allow(missing_docs, non_camel_case_types)]

use hip::library::LibraryError;
use hip::{ErrorKind, SliceMut};
use rocblas::{Element, Error, Matrix, MatrixMut, View, ViewMut};

use crate::driver::inner::Queue;

pub use cudaDataType_t as cudaDataType;

c_enums! {
    cudaDataType_t {
        CUDA_R_32F = 0,
        CUDA_R_64F = 1,
        CUDA_R_16F = 2,
        CUDA_R_8I = 3,
        CUDA_R_32I = 10,
        CUDA_R_16BF = 14,
        CUDA_R_8F_E4M3 = 28,
        CUDA_R_8F_E5M2 = 29,
    }
    cublasComputeType_t {
        CUBLAS_COMPUTE_16F = 64,
        CUBLAS_COMPUTE_16F_PEDANTIC = 65,
        CUBLAS_COMPUTE_32F = 68,
        CUBLAS_COMPUTE_32F_PEDANTIC = 69,
        CUBLAS_COMPUTE_64F = 70,
        CUBLAS_COMPUTE_64F_PEDANTIC = 71,
        CUBLAS_COMPUTE_32I = 72,
        CUBLAS_COMPUTE_32I_PEDANTIC = 73,
        CUBLAS_COMPUTE_32F_FAST_16F = 74,
        CUBLAS_COMPUTE_32F_FAST_16BF = 75,
        CUBLAS_COMPUTE_32F_FAST_TF32 = 77,
    }
    cublasOperation_t {
        CUBLAS_OP_N = 0,
        CUBLAS_OP_T = 1,
        CUBLAS_OP_C = 2,
    }
}

/// The status, which each of the two libraries has as a type of its own.
macro_rules! cublas_status {
    () => {
        c_enums! {
            cublasStatus_t {
                CUBLAS_STATUS_SUCCESS = 0,
                CUBLAS_STATUS_NOT_INITIALIZED = 1,
                CUBLAS_STATUS_ALLOC_FAILED = 3,
                CUBLAS_STATUS_INVALID_VALUE = 7,
                CUBLAS_STATUS_ARCH_MISMATCH = 8,
                CUBLAS_STATUS_MAPPING_ERROR = 11,
                CUBLAS_STATUS_EXECUTION_FAILED = 13,
                CUBLAS_STATUS_INTERNAL_ERROR = 14,
                CUBLAS_STATUS_NOT_SUPPORTED = 15,
            }
        }
    };
}

macro_rules! cublas_error {
    ($(#[$doc:meta])* $($from:ty),*) => {
        status_error!($(#[$doc])* CublasError(cublasStatus_t), CUBLAS_STATUS_SUCCESS);

        $(impl $crate::status::FromCause<$from> for CublasError {
            fn from_cause(error: $from) -> Self {
                use hip::ErrorKind::*;
                let status = match error.kind() {
                    NotInstalled | NoDevice | UnsupportedVersion => {
                        cublasStatus_t::CUBLAS_STATUS_NOT_INITIALIZED
                    }
                    OutOfMemory => cublasStatus_t::CUBLAS_STATUS_ALLOC_FAILED,
                    InvalidArgument => cublasStatus_t::CUBLAS_STATUS_INVALID_VALUE,
                    NotSupported => cublasStatus_t::CUBLAS_STATUS_NOT_SUPPORTED,
                    _ => cublasStatus_t::CUBLAS_STATUS_EXECUTION_FAILED,
                };
                Self::because(status, error)
            }
        })*

        impl $crate::status::FromCause<$crate::driver::DriverError> for CublasError {
            fn from_cause(error: $crate::driver::DriverError) -> Self {
                Self::because(cublasStatus_t::CUBLAS_STATUS_EXECUTION_FAILED, error)
            }
        }
    };
}
pub(crate) use {cublas_error, cublas_status};

pub(crate) fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::refused("cuBLAS", ErrorKind::InvalidArgument, cause)
}

pub(crate) fn unsupported(what: impl std::fmt::Display) -> Error {
    let cause = format_args!("not supported on ROCm: {what}");
    Error::refused("cuBLAS", ErrorKind::NotSupported, cause)
}

/// A size or stride, which C gives with a sign.
#[inline]
pub(crate) fn size(name: &str, value: impl Into<i64>) -> Result<usize, Error> {
    let value = value.into();
    usize::try_from(value).map_err(|_| invalid(format_args!("{name} is {value}")))
}

/// Matrices at a fixed distance from each other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    shape: [usize; 2],
    strides: [usize; 2],
    count: usize,
    distance: usize,
}

impl Layout {
    /// One matrix that has `shape` once it is transposed if asked, and is stored by columns.
    #[inline]
    pub(crate) fn new(shape: [usize; 2], leading: usize, is_transposed: bool) -> Self {
        Self {
            shape,
            strides: if is_transposed {
                [leading, 1]
            } else {
                [1, leading]
            },
            count: 1,
            distance: 0,
        }
    }

    #[inline]
    pub(crate) fn batched(self, count: usize, distance: usize) -> Self {
        Self {
            count,
            distance,
            ..self
        }
    }

    /// How many elements it spans.
    #[inline]
    pub(crate) fn extent(self) -> usize {
        let sizes = [self.shape[0], self.shape[1], self.count];
        let strides = [self.strides[0], self.strides[1], self.distance];
        let reach = |axis: usize| (sizes[axis] - 1).saturating_mul(strides[axis]);
        match sizes.contains(&0) {
            true => 0,
            false => (0..3).map(reach).fold(1, usize::saturating_add),
        }
    }

    /// Fails unless it lies within `len` elements.
    pub(crate) fn ensure_within(self, name: &str, len: usize) -> Result<(), Error> {
        match self.extent() {
            extent if extent <= len => Ok(()),
            extent => Err(invalid(format_args!(
                "{name} needs {extent} elements but has {len}"
            ))),
        }
    }

    #[inline]
    unsafe fn elements<T: Element>(
        self,
        queue: &Queue,
        start: *const T,
    ) -> Result<SliceMut<'_, T>, Error> {
        let len = self.extent();
        if len > 0 && (start.is_null() || len > isize::MAX as usize / size_of::<T>()) {
            return Err(invalid(format_args!(
                "there cannot be {len} elements at {start:p}"
            )));
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { queue.at(start.expose_provenance() as u64, len) })
    }

    /// # Safety
    ///
    /// Such matrices lie at `start`, and are unraced until the work on them is done.
    #[inline]
    pub(crate) unsafe fn read<T: Element>(
        self,
        queue: &Queue,
        start: *const T,
    ) -> Result<Matrix<'_, T>, Error> {
        // SAFETY: the caller's promise.
        let elements = unsafe { self.elements(queue, start)? }.into_slice();
        let matrix = elements.strided(self.shape, self.strides)?;
        match self.count {
            1 => Ok(matrix),
            count => matrix.batched(count, self.distance),
        }
    }

    /// # Safety
    ///
    /// As for [`read`](Self::read).
    #[inline]
    pub(crate) unsafe fn write<T: Element>(
        self,
        queue: &Queue,
        start: *mut T,
    ) -> Result<MatrixMut<'_, T>, Error> {
        // SAFETY: the caller's promise.
        let matrix =
            unsafe { self.elements(queue, start)? }.strided_mut(self.shape, self.strides)?;
        match self.count {
            1 => Ok(matrix),
            count => matrix.batched(count, self.distance),
        }
    }
}
