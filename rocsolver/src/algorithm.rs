//! The ways to find eigenvalues and singular values.

use crate::Result;
use crate::call::Routine;
use hip::library::refuse_capture;

/// How a spectrum is found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Algorithm {
    /// QR iteration, as in `heev`, `hegv` and `gesvd`. For an SVD it suits a large matrix with many
    /// small singular values best.
    Qr,
    /// Divide and conquer, as in `heevd`, `hegvd` and `gesdd`.
    DivideAndConquer,
    /// Jacobi rotations, as in `heevj`, `hegvj` and `gesvdj`.
    Jacobi(Jacobi),
    /// QR iteration in rocSOLVER's hybrid mode: the CPU finds the rotations, and the GPU applies
    /// them. It waits for the stream. An SVD needs ROCm 6.4, eigenvalues 6.4.2 and eigenvectors 7.0.
    #[doc(alias("rocsolver_set_alg_mode", "rocsolver_alg_mode_hybrid"))]
    HybridQr,
    /// Divide and conquer whose pieces are solved by Jacobi rotations, as in `heevdj` and `hegvdj`.
    /// It needs ROCm 6.1. Below 16 rows, and for eigenvalues alone, it is plain Jacobi.
    #[doc(alias("syevdj", "heevdj", "sygvdj", "hegvdj"))]
    DivideAndJacobi,
}

/// When Jacobi's iteration stops. The default is at the type's precision, or after 100 sweeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Jacobi {
    pub(crate) tolerance: f64,
    pub(crate) max_sweeps: u16,
}

impl Default for Jacobi {
    fn default() -> Self {
        Self {
            tolerance: 0.0,
            max_sweeps: 100,
        }
    }
}

impl Jacobi {
    /// Stops when what is off the diagonal is this small beside the matrix. Zero stands for the
    /// type's precision.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Gives up after this many sweeps, as [not converged](crate::FailureCause::NotConverged).
    #[must_use]
    pub fn max_sweeps(self, max_sweeps: u16) -> Self {
        Self { max_sweeps, ..self }
    }

    /// For a small matrix, rocSOLVER reports success even when it runs out of sweeps. So it is
    /// allowed one more, and has failed if it took that.
    pub(crate) fn raw_limit(self) -> i32 {
        i32::from(self.max_sweeps) + 1
    }
}

impl Algorithm {
    pub(crate) fn is_qr(self) -> bool {
        matches!(self, Self::Qr | Self::HybridQr)
    }

    /// Checks its settings. It may look at its progress from the host, which a graph cannot.
    pub(crate) fn ensure_can_run(self, routine: Routine<'_>) -> Result<()> {
        refuse_capture(routine.name)?;
        match self {
            Self::Jacobi(Jacobi {
                tolerance,
                max_sweeps,
            }) if !(tolerance.is_finite() && tolerance >= 0.0 && max_sweeps > 0) => {
                Err(routine.invalid(format_args!(
                    "Jacobi's iteration cannot stop at a tolerance of {tolerance} or after {max_sweeps} sweeps"
                )))
            }
            _ => Ok(()),
        }
    }
}
