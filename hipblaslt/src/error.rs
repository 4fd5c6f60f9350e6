//! What can go wrong, and the one way in which this crate calls hipBLASLt.

hip::library::error! {
    library: "hipBLASLt",
    functions: hipblaslt_sys,
    status: hipblaslt_sys::hipblasStatus_t,
    success: HIPBLAS_STATUS_SUCCESS,
    kinds: {
        OutOfMemory: HIPBLAS_STATUS_ALLOC_FAILED,
        NotSupported: HIPBLAS_STATUS_NOT_SUPPORTED
            | HIPBLAS_STATUS_ARCH_MISMATCH,
        InvalidArgument: HIPBLAS_STATUS_INVALID_VALUE
            | HIPBLAS_STATUS_INVALID_ENUM,
    },
    wraps: {
        /// A view does not fit its buffer.
        Blas(rocblas::Error),
    },
}

/// Refuses operands that disagree.
pub(crate) fn invalid(reason: impl std::fmt::Display) -> Error {
    Error::invalid("matmul", reason)
}

/// Refuses what is sound mathematics, but what hipBLASLt cannot do.
pub(crate) fn unsupported(reason: impl std::fmt::Display) -> Error {
    Error::unsupported("matmul", reason)
}

#[cold]
pub(crate) fn no_kernel(problem: &crate::problem::Problem) -> Error {
    let [a, b, _, d] = problem.matrices.map(|layout| layout.element);
    let bias = (problem.bias).map_or(String::new(), |bias| format!(" in {bias:?}"));
    let alpha = if problem.has_alpha_vector {
        " and a vector of alphas"
    } else {
        ""
    };
    unsupported(format_args!(
        "on {}, hipBLASLt has no kernel for {a:?} times {b:?} to {d:?} with {:?}{bias}{alpha}",
        problem.device, problem.epilogue
    ))
}
