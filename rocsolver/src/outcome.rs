//! What a routine found out about its matrices, which stays on the GPU until it is asked for.

use hip::library::Kernels;
use hip::{Buffer, Grid, Slice};

use crate::call::{Flat, Routine};
use crate::{Failure, FailureCause, Result};

static KERNELS: Kernels = Kernels::new(
    "template <class> __global__ void or_else(int* info, const int* later, int offset, size_t count) {
        for (size_t b = first_index(); b < count; b += index_step()) {
            if (info[b] == 0 && later[b] != 0) info[b] = later[b] + offset;
        }
    }",
);

/// Whether a queued routine succeeded for each member of its batch, and the value that it made.
///
/// Nothing waits for the GPU until [`check`](Self::check) or [`failures`](Self::failures). To drop
/// one unread is a warning:
///
/// ```compile_fail
/// #![deny(unused_must_use)]
/// # use rocsolver::*;
/// fn factor(solver: &Solver, a: MatrixMut<f32>) -> Result<()> {
///     solver.getrf(a)?;
///     Ok(())
/// }
/// ```
#[derive(Debug)]
#[must_use = "a matrix may have been singular or not converged: call `check`, or `ignore_failures`"]
pub struct Outcome<V = ()> {
    value: V,
    routine: &'static str,
    info: Buffer<i32>,
    meaning: Meaning,
}

/// How to read a routine's `info`, where that is not zero.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Meaning {
    Singular,
    NotPositiveDefinite,
    RankDeficient,
    NotConverged,
    /// Of a generalised eigenproblem of this size.
    Pencil(usize),
}

impl Outcome {
    pub(crate) fn new(routine: &'static str, info: Buffer<i32>, meaning: Meaning) -> Self {
        Self {
            value: (),
            routine,
            info,
            meaning,
        }
    }

    pub(crate) fn operand(&mut self) -> Result<Flat<'_>> {
        Flat::write(&mut self.info)
    }

    /// With no failure so far.
    pub(crate) fn succeeded(mut self) -> Result<Self> {
        self.info.stream().clone().fill(&mut self.info, 0)?;
        Ok(self)
    }

    /// Gives the members that have not failed yet the failures of a later step, plus `offset`.
    pub(crate) fn or_else(
        &mut self,
        routine: Routine<'_>,
        later: &Outcome,
        offset: usize,
    ) -> Result<()> {
        let count = self.info.len().min(later.info.len());
        let flats = [self.operand()?, Flat::read(&later.info)];
        let (kernel, grid) = ((&KERNELS, "or_else"), Grid::strided(count));
        // SAFETY: both have `count` codes.
        unsafe {
            routine.launch::<f32, 0, 2>(kernel, grid, [], flats, |launch| {
                launch.arg(offset as i32).arg(count);
            })
        }
    }

    pub(crate) fn with<V>(self, value: V) -> Outcome<V> {
        Outcome {
            value,
            routine: self.routine,
            info: self.info,
            meaning: self.meaning,
        }
    }
}

impl<V> Outcome<V> {
    /// Waits for the routine, and gives its value if every member succeeded.
    ///
    /// # Errors
    ///
    /// [`Error::Numerical`](crate::Error::Numerical) with the first member that did not.
    pub fn check(self) -> Result<V> {
        match self.failures()?.first() {
            Some(&failure) => Err(failure.into()),
            None => Ok(self.value),
        }
    }

    /// Waits for the routine, and lists the members that failed. The others' results are good.
    ///
    /// An outcome from a capture tells of the graph's latest launch, and means nothing before the
    /// first.
    pub fn failures(&self) -> Result<Vec<Failure>> {
        let codes = self.info.to_vec()?;
        let failure = |(member, code): (usize, i32)| {
            let index = (code.unsigned_abs() as usize).checked_sub(1)?;
            let cause = match self.meaning {
                // Only the choice of a part of a spectrum gives a negative code.
                _ if code < 0 => FailureCause::NoRoom { count: index + 1 },
                Meaning::Singular => FailureCause::Singular { index },
                Meaning::NotPositiveDefinite => FailureCause::NotPositiveDefinite { index },
                Meaning::RankDeficient => FailureCause::RankDeficient { index },
                Meaning::Pencil(n) if index >= n => {
                    FailureCause::NotPositiveDefinite { index: index - n }
                }
                Meaning::Pencil(_) | Meaning::NotConverged => FailureCause::NotConverged,
            };
            Some(Failure {
                routine: self.routine,
                member,
                cause,
            })
        };
        Ok(codes.into_iter().enumerate().filter_map(failure).collect())
    }

    /// Lends the value without waiting, to queue more work now and check later. Work on a failed
    /// member is safe, and its result meaningless.
    pub fn unchecked(&self) -> &V {
        &self.value
    }

    /// Gives the value without waiting, and gives up knowing whether it is good.
    pub fn ignore_failures(self) -> V {
        self.value
    }

    /// LAPACK's `info` for each member, for a kernel of your own. Zero is success.
    pub fn info(&self) -> Slice<'_, i32> {
        self.info.as_slice()
    }
}
