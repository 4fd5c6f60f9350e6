//! What can go wrong, and the one way in which this crate calls hipSPARSELt.

hip::library::error! {
    library: "hipSPARSELt",
    functions: hipsparselt_sys,
    status: hipsparselt_sys::hipsparseStatus_t,
    success: HIPSPARSE_STATUS_SUCCESS,
    kinds: {
        OutOfMemory: HIPSPARSE_STATUS_ALLOC_FAILED,
        NotSupported: HIPSPARSE_STATUS_NOT_SUPPORTED
            | HIPSPARSE_STATUS_ARCH_MISMATCH,
        InvalidArgument: HIPSPARSE_STATUS_INVALID_VALUE,
    },
    wraps: {
        /// A view does not fit its buffer.
        Blas(rocblas::Error),
    },
}
