//! What can go wrong, and the one way in which this crate calls MIOpen.

hip::library::error! {
    library: "MIOpen",
    functions: miopen_sys,
    status: miopen_sys::miopenStatus_t,
    success: miopenStatusSuccess,
    kinds: {
        OutOfMemory: miopenStatusAllocFailed,
        NotSupported: miopenStatusNotImplemented
            | miopenStatusUnsupportedOp,
        InvalidArgument: miopenStatusBadParm
            | miopenStatusInvalidValue,
    },
    around: crate::error::compiling,
}

/// Most of MIOpen's functions compile a kernel when they first meet a problem.
#[inline]
pub(crate) fn compiling<R>(call: impl FnOnce() -> R) -> R {
    let _compiling = hip::library::may_compile(rocm_loader::Library::Miopen);
    call()
}
