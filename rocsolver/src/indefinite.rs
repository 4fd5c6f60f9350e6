//! The factorisation of a symmetric indefinite matrix, and the solutions that come from it.

use hip::Buffer;

use crate::call::Routine;
use crate::cures::bunch_kaufman;
use crate::outcome::Meaning;
use crate::{Field, Matrix, MatrixMut, Outcome, Result, Solver, Symmetric, Triangle};

/// The exchanges and the blocks that [`sytrf`](Solver::sytrf) chose in each member of a batch.
///
/// They cannot be written to, and fit only a matrix of the size and triangle that they were made for.
#[derive(Debug)]
pub struct BlockPivots {
    /// LAPACK's `ipiv`.
    indices: Buffer<i32>,
    size: usize,
    count: usize,
    triangle: Triangle,
}

/// What [`sytrf`](Solver::sytrf) did at one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BlockPivot {
    /// The row and column that took its place, from zero. The two rows of a block name the same
    /// one, which took the place of the lower row for `L`, and of the upper row for `U`.
    pub row: usize,
    /// Whether it is part of a 2×2 block of `D`.
    pub is_paired: bool,
}

impl BlockPivots {
    /// The number of members, which is one for what was no batch.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Waits, and gives one for each row of each member in turn.
    pub fn to_vec(&self) -> Result<Vec<BlockPivot>> {
        let read = |index: i32| BlockPivot {
            row: index.unsigned_abs().saturating_sub(1) as usize,
            is_paired: index < 0,
        };
        Ok(self.indices.to_vec()?.into_iter().map(read).collect())
    }
}

impl Solver {
    /// Overwrites the stored triangle of a symmetric matrix with its factors, in LAPACK's form:
    /// `A = L D Lᵀ` for the lower, and `A = U D Uᵀ` for the upper. `D` has blocks of one or two rows.
    ///
    /// A complex matrix is not conjugated. A [singular](crate::FailureCause::Singular) one is still
    /// factored.
    #[doc(alias("rocsolver_ssytrf", "rocsolver_dsytrf", "ldl", "bunch_kaufman"))]
    pub fn sytrf<T: Field>(&self, a: Symmetric<MatrixMut<'_, T>>) -> Result<Outcome<BlockPivots>> {
        let (a, triangle) = a.into_parts();
        factor(Routine::on(self, "sytrf", a.as_matrix())?, a, triangle)
    }

    /// Overwrites `b` with the solution of `A X = B`, given the factors from [`sytrf`](Self::sytrf).
    /// One factored matrix may serve a whole batch `b`.
    pub fn sytrs<T: Field>(
        &self,
        factors: Symmetric<Matrix<'_, T>>,
        pivots: &BlockPivots,
        b: MatrixMut<'_, T>,
    ) -> Result<()> {
        let routine = Routine::on(self, "sytrs", b.as_matrix())?;
        solve(routine, factors.into_parts(), pivots, b)
    }

    /// Solves `A X = B`: [`sytrf`](Self::sytrf) of `a`, then [`sytrs`](Self::sytrs) of `b`.
    pub fn sysv<T: Field>(
        &self,
        a: Symmetric<MatrixMut<'_, T>>,
        b: MatrixMut<'_, T>,
    ) -> Result<Outcome<BlockPivots>> {
        let (mut a, triangle) = a.into_parts();
        let routine = Routine::on(self, "sysv", a.as_matrix())?;
        routine.expect("B", b.as_matrix(), [a.shape()[0], b.shape()[1]])?;
        let outcome = factor(routine, a.reborrow(), triangle)?;
        solve(routine, (a.as_matrix(), triangle), outcome.unchecked(), b)?;
        Ok(outcome)
    }
}

fn factor<T: Field>(
    routine: Routine<'_>,
    a: MatrixMut<'_, T>,
    triangle: Triangle,
) -> Result<Outcome<BlockPivots>> {
    let [size, _] = a.shape();
    let (mut indices, mut outcome) = (routine.scratch(size)?, routine.outcome(Meaning::Singular)?);
    bunch_kaufman::factor(routine, (a, triangle), &mut indices, &mut outcome)?;
    Ok(outcome.with(BlockPivots {
        indices,
        size,
        count: routine.count,
        triangle,
    }))
}

fn solve<T: Field>(
    routine: Routine<'_>,
    (factors, triangle): (Matrix<'_, T>, Triangle),
    pivots: &BlockPivots,
    b: MatrixMut<'_, T>,
) -> Result<()> {
    let ([n, _], count) = (factors.shape(), factors.batch().count());
    routine.expect_input("A", factors, [n, n])?;
    routine.expect("B", b.as_matrix(), [n, b.shape()[1]])?;
    let (made, size, half) = (pivots.count, pivots.size, pivots.triangle);
    if (made, size, half) != (count, n, triangle) {
        return Err(routine.invalid(format_args!(
            "the pivots are for {made} {half:?} of {size}x{size}, not for {count} {triangle:?} of {n}x{n}"
        )));
    }
    // SAFETY: the shapes and batches agree, and each factored member has n pivots.
    unsafe { bunch_kaufman::solve(routine, (factors, triangle), &pivots.indices, b) }
}
