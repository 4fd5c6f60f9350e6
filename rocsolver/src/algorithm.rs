//! The ways to find eigenvalues and singular values.

use hip::Buffer;
use rocblas::Field;

use crate::Result;
use crate::call::{Flat, Routine, is_double};

/// How a spectrum is found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Algorithm {
    /// QR iteration, as in `heev`, `hegv` and `gesvd`. For an SVD it is the one that finds small
    /// singular values accurately.
    Qr,
    /// Divide and conquer, as in `heevd`, `hegvd` and `gesdd`.
    DivideAndConquer,
    /// Jacobi rotations, as in `heevj`, `hegvj` and `gesvdj`.
    Jacobi(Jacobi),
}

/// When Jacobi's iteration stops. The default is at the type's precision, or after 100 sweeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Jacobi {
    pub(crate) tolerance: f64,
    max_sweeps: u16,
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
    /// allowed one more, and [`Progress`] sees whether it took that.
    pub(crate) fn raw_limit(self) -> i32 {
        i32::from(self.max_sweeps) + 1
    }
}

/// What an algorithm writes beside its results.
#[derive(Debug)]
pub(crate) struct Progress {
    /// The off-diagonal of a reduced matrix, or Jacobi's residual, in the matrix's precision.
    reals: Buffer<u8>,
    sweeps: Buffer<i32>,
    is_double: bool,
    algorithm: Algorithm,
}

impl Progress {
    /// Checks the algorithm's settings, and makes room for a spectrum of `len` values.
    pub(crate) fn new<T: Field>(
        routine: Routine<'_>,
        algorithm: Algorithm,
        len: usize,
    ) -> Result<Self> {
        routine.refuse_capture()?;
        let (stream, real) = (routine.solver.stream(), size_of::<T::Real>());
        let (reals, sweeps) = match algorithm {
            Algorithm::Jacobi(Jacobi {
                tolerance,
                max_sweeps,
            }) => {
                if !(tolerance.is_finite() && tolerance >= 0.0 && max_sweeps > 0) {
                    return Err(routine.invalid(format_args!(
                        "Jacobi's iteration cannot stop at a tolerance of {tolerance} or after {max_sweeps} sweeps"
                    )));
                }
                (
                    stream.zeros(real * routine.count)?,
                    stream.zeros(routine.count)?,
                )
            }
            _ => (routine.scratch(real * len)?, routine.scratch(0)?),
        };
        Ok(Self {
            reals,
            sweeps,
            is_double: is_double::<T>(),
            algorithm,
        })
    }

    pub(crate) fn operands(&mut self) -> Result<[Flat<'_>; 2]> {
        Ok([
            Flat::write(&mut self.reals)?,
            Flat::write(&mut self.sweeps)?,
        ])
    }

    /// Waits, and lists the members that did not converge whatever their `info` says.
    pub(crate) fn stragglers(&self) -> Result<Vec<usize>> {
        let Algorithm::Jacobi(jacobi) = self.algorithm else {
            return Ok(Vec::new());
        };
        let (reals, sweeps) = (self.reals.as_slice(), self.sweeps.to_vec()?);
        let residuals = match self.is_double {
            true => reals.cast::<f64>()?.to_vec()?,
            false => reals
                .cast::<f32>()?
                .to_vec()?
                .into_iter()
                .map(f64::from)
                .collect(),
        };
        let is_short = |&member: &usize| {
            sweeps[member] >= jacobi.raw_limit() || !residuals[member].is_finite()
        };
        Ok((0..sweeps.len()).filter(is_short).collect())
    }
}
