//! What can go wrong, and the one way in which this crate calls rocSPARSE.

hip::library::error! {
    library: "rocSPARSE",
    functions: rocsparse_sys,
    status: rocsparse_sys::rocsparse_status,
    success: rocsparse_status_success,
    kinds: {
        OutOfMemory: rocsparse_status_memory_error,
        NotSupported: rocsparse_status_not_implemented
            | rocsparse_status_arch_mismatch,
        InvalidArgument: rocsparse_status_invalid_size
            | rocsparse_status_invalid_value
            | rocsparse_status_invalid_pointer,
    },
    wraps: {
        /// A dense view was refused.
        Blas(rocblas::Error),
        /// A [`ZeroPivot`](crate::ZeroPivot) that the caller passed on with `?`.
        Pivot(crate::ZeroPivot),
    },
    around: hip::checking_launches,
}

/// As `cast_call!`, for the functions of ROCm 7, whose last argument is for a report that 4.2 never makes.
macro_rules! unreported {
    ($name:ident => ($($argument:expr),*)) => {
        cast_call!($name => ($($argument,)* ::std::ptr::null_mut::<()>()))
    };
}

/// Gives the descriptor of such a function its options, each of which has the type that C takes.
macro_rules! set_inputs {
    ($set:ident($handle:expr, $raw:expr): $input:ident::{$($name:ident = $value:expr),*}) => {$({
        let value = $value;
        unreported!($set => ($handle, $raw, $input::$name, &raw const value, size_of_val(&value)))?;
    })*};
}

/// Refuses a count that leaves no room in an `i32` for the offset after the last.
pub(crate) fn narrow(operation: &'static str, what: &str, count: usize) -> Result<i32> {
    let narrow = i32::try_from(count).ok().filter(|count| *count < i32::MAX);
    narrow.ok_or_else(|| {
        let reason = format_args!("{count} {what} are too many for 32-bit indices");
        Error::unsupported(operation, reason)
    })
}

/// Refuses a count for which a kernel cannot have a thread each. With 64-bit indices too, some take
/// a thread's number in 32 bits for an index.
pub(crate) fn widely(operation: &'static str, what: &str, count: usize) -> Result<()> {
    if count as u64 > (1 << 32) - 2048 {
        let reason = format_args!("{count} {what} are too many for rocSPARSE's kernels");
        return Err(Error::unsupported(operation, reason));
    }
    Ok(())
}
