//! rocSOLVER's hybrid modes, in which the CPU iterates. A mode belongs to the rocBLAS handle, so
//! it is set for one call only.

use hip::Version;
use hip::library::between_captures;
use rocsolver_sys::{rocsolver_alg_mode, rocsolver_function};

use crate::call::{Call, Routine};
use crate::{Algorithm, Result};

/// A QR iteration that has a hybrid mode.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Iteration {
    SingularValues,
    Eigenvalues,
    Eigenvectors,
}

impl Iteration {
    pub(crate) fn of_eigenproblem(has_vectors: bool) -> Self {
        match has_vectors {
            true => Self::Eigenvectors,
            false => Self::Eigenvalues,
        }
    }
}

/// The function whose mode `algorithm` changes, if it is hybrid. Refuses a version that lacks it.
pub(crate) fn wanted(
    routine: Routine<'_>,
    algorithm: Algorithm,
    iteration: Iteration,
) -> Result<Option<rocsolver_function>> {
    if algorithm != Algorithm::HybridQr {
        return Ok(None);
    }
    let (function, [minor, patch]) = match iteration {
        Iteration::SingularValues => (rocsolver_function::rocsolver_function_bdsqr, [28, 0]),
        Iteration::Eigenvalues => (rocsolver_function::rocsolver_function_sterf, [28, 2]),
        Iteration::Eigenvectors => (rocsolver_function::rocsolver_function_steqr, [30, 0]),
    };
    let (first, version) = (Version::new(3, minor, patch), routine.solver.faults.version);
    if version < first {
        return Err(routine.unsupported(format_args!(
            "this hybrid mode needs rocSOLVER {first}, and {version} is loaded"
        )));
    }
    Ok(Some(function))
}

/// Makes a call with `function` in its hybrid mode, and then puts back the mode that it had.
pub(crate) fn around(
    Call { handle, .. }: Call,
    function: Option<rocsolver_function>,
    enqueue: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let Some(function) = function else {
        return enqueue();
    };
    let mut before = rocsolver_alg_mode::rocsolver_alg_mode_gpu;
    // SAFETY: the handle is locked, and rocSOLVER writes one mode.
    unsafe { call!(rocsolver_get_alg_mode(handle, function, &raw mut before))? };
    // SAFETY: the handle is locked.
    let set = |mode| unsafe { call!(rocsolver_set_alg_mode(handle, function, mode)) };
    set(rocsolver_alg_mode::rocsolver_alg_mode_hybrid)?;
    // It allocates and frees by itself.
    let done = between_captures("a hybrid iteration", enqueue);
    done.and(set(before))
}
