//! The Cholesky factorisation, and the solutions and inverses that come from a triangle.

use rocblas::sys::rocblas_diagonal;

use crate::call::Operand::{Read, Write};
use crate::call::{Part, Routine, fill_of, turned_if};
use crate::cures::scaling::{Power, Purpose, Scaling};
use crate::cures::subnormals::{self, Factors, Making};
use crate::outcome::Meaning;
use crate::{
    Blocking, Field, Hermitian, Matrix, MatrixMut, Order, Outcome, Result, Solver, Triangle,
    Triangular, cures,
};

impl Solver {
    /// Overwrites the stored triangle of a positive definite matrix with its factor: `A = L Lᴴ` for
    /// the lower, and `A = Uᴴ U` for the upper.
    #[doc(alias(
        "rocsolver_spotrf",
        "rocsolver_dpotrf",
        "rocsolver_cpotrf",
        "rocsolver_zpotrf",
        "cholesky"
    ))]
    pub fn potrf<T: Field>(&self, a: Hermitian<MatrixMut<'_, T>>) -> Result<Outcome> {
        let (a, triangle) = a.into_parts();
        factor(Routine::on(self, "potrf", a.as_matrix())?, a, triangle)
    }

    /// Overwrites `b` with the solution of `A X = B`, given the factor from [`potrf`](Self::potrf).
    /// One factor may serve a whole batch `b`. A unit diagonal is refused.
    #[doc(alias(
        "rocsolver_spotrs",
        "rocsolver_dpotrs",
        "rocsolver_cpotrs",
        "rocsolver_zpotrs"
    ))]
    pub fn potrs<T: Field>(
        &self,
        factor: Triangular<Matrix<'_, T>>,
        b: MatrixMut<'_, T>,
    ) -> Result<()> {
        let routine = Routine::on(self, "potrs", b.as_matrix())?;
        let (factor, triangle) = parts_of(routine, factor)?;
        solve(routine, factor, triangle, b)
    }

    /// Solves `A X = B`: [`potrf`](Self::potrf) of `a`, then [`potrs`](Self::potrs) of `b`.
    pub fn posv<T: Field>(
        &self,
        a: Hermitian<MatrixMut<'_, T>>,
        b: MatrixMut<'_, T>,
    ) -> Result<Outcome> {
        let (mut a, triangle) = a.into_parts();
        let routine = Routine::on(self, "posv", a.as_matrix())?;
        routine.expect("B", b.as_matrix(), [a.shape()[0], b.shape()[1]])?;
        let outcome = factor(routine, a.reborrow(), triangle)?;
        solve(routine, a.as_matrix(), triangle, b)?;
        Ok(outcome)
    }

    /// Overwrites the factor from [`potrf`](Self::potrf) with that triangle of its matrix's inverse.
    #[doc(alias(
        "rocsolver_spotri",
        "rocsolver_dpotri",
        "rocsolver_cpotri",
        "rocsolver_zpotri"
    ))]
    pub fn potri<T: Field>(&self, factor: Triangular<MatrixMut<'_, T>>) -> Result<Outcome> {
        let (a, triangle) = factor.into_parts();
        let routine = Routine::on(self, "potri", a.as_matrix())?;
        subnormals::around_triangle(
            routine,
            Making::InverseFromCholesky,
            (a, triangle),
            |mut a| {
                let outcome = invert(routine, a.reborrow(), triangle, false)?;
                cures::cholesky::multiply_by_adjoint(routine, a, triangle)?;
                Ok(outcome)
            },
        )
    }

    /// Inverts a triangular matrix in place.
    #[doc(alias(
        "rocsolver_strtri",
        "rocsolver_dtrtri",
        "rocsolver_ctrtri",
        "rocsolver_ztrtri"
    ))]
    pub fn trtri<T: Field>(&self, a: Triangular<MatrixMut<'_, T>>) -> Result<Outcome> {
        let (is_unit, (a, triangle)) = (a.has_unit_diagonal(), a.into_parts());
        let routine = Routine::on(self, "trtri", a.as_matrix())?;
        let work = |a: MatrixMut<'_, T>| invert(routine, a, triangle, is_unit);
        match is_unit {
            true => work(a),
            false => subnormals::around_triangle(routine, Making::Inverse, (a, triangle), work),
        }
    }

    /// Overwrites a triangle with that of its product with its adjoint: `U Uᴴ` for the upper, and
    /// `Lᴴ L` for the lower. A unit diagonal is refused.
    #[doc(alias(
        "rocsolver_slauum",
        "rocsolver_dlauum",
        "rocsolver_clauum",
        "rocsolver_zlauum"
    ))]
    pub fn lauum<T: Field>(&self, a: Triangular<MatrixMut<'_, T>>) -> Result<()> {
        let (mut a, triangle) = parts_of(Routine::single(self, "lauum"), a)?;
        let routine = Routine::on(self, "lauum", a.as_matrix())?;
        let ([n, _], order) = (a.shape(), a.as_matrix().order());
        let (fill, is_lower) = (fill_of(triangle, order), triangle == Triangle::Lower);
        let upper = turned_if(is_lower, &mut a);
        let scaling = Scaling::apply(routine, Purpose::Product, upper, Part::Upper)?;
        let done = routine.strided(a.reborrow(), order, &mut |a| {
            routine.run([Write(a)], [], |call, [a], []| {
                // SAFETY: the sizes are the square view's.
                call.each_member(|index| unsafe {
                    single_of!(call, T, lauum / lauum => (fill, n, a.member::<T>(index), a.ld))
                })
            })
        });
        let power = if done.is_ok() { Power::TWO } else { Power::ONE };
        scaling.multiply(-power, None, turned_if(is_lower, &mut a), Part::Upper)?;
        done
    }
}

/// Refuses a unit diagonal.
pub(crate) fn parts_of<M>(routine: Routine<'_>, factor: Triangular<M>) -> Result<(M, Triangle)> {
    if factor.has_unit_diagonal() {
        return Err(routine.unsupported("the factor's diagonal must be the stored one"));
    }
    Ok(factor.into_parts())
}

fn invert<T: Field>(
    routine: Routine<'_>,
    a: MatrixMut<'_, T>,
    triangle: Triangle,
    is_unit: bool,
) -> Result<Outcome> {
    let diagonal = match is_unit {
        true => rocblas_diagonal::rocblas_diagonal_unit,
        false => rocblas_diagonal::rocblas_diagonal_non_unit,
    };
    let (fill, [n, _]) = (fill_of(triangle, a.as_matrix().order()), a.shape());
    let mut outcome = routine.outcome(Meaning::Singular)?;
    routine.run([Write(a)], [outcome.operand()?], |call, [a], [info]| {
        // SAFETY: the sizes are the square view's, and each member has an `info`.
        unsafe { routine!(call, T, trtri, (fill, diagonal, n, a.at, a.ld => a.stride, info)) }
    })?;
    Ok(outcome)
}

pub(crate) fn factor<T: Field>(
    routine: Routine<'_>,
    mut a: MatrixMut<'_, T>,
    triangle: Triangle,
) -> Result<Outcome> {
    let (fill, [n, _]) = (fill_of(triangle, a.as_matrix().order()), a.shape());
    cures::cholesky::make_diagonal_real(routine, a.reborrow())?;
    let races = match routine.solver.blocking {
        Blocking::Automatic => routine.solver.faults.cholesky_races(n),
        Blocking::Unblocked => (routine.solver.faults).unblocked_cholesky_races(n, size_of::<T>()),
    };
    subnormals::around_triangle(routine, Making::CholeskyFactor, (a, triangle), |mut a| {
        if races {
            return cures::cholesky::factor(routine, a, fill);
        }
        let mut outcome = routine.outcome(Meaning::NotPositiveDefinite)?;
        routine.run([Write(a.reborrow())], [outcome.operand()?], |call, [a], [info]| {
            // SAFETY: the sizes are the square view's, and each member has an `info`.
            unsafe { by_blocking!(forms!(call), T, potrf | potf2, (fill, n, a.at, a.ld => a.stride, info)) }
        })?;
        if routine.solver.blocking == Blocking::Unblocked {
            cures::cholesky::find_bad_pivot(routine, a.as_matrix(), &mut outcome)?;
        }
        Ok(outcome)
    })
}

fn solve<T: Field>(
    routine: Routine<'_>,
    factor: Matrix<'_, T>,
    triangle: Triangle,
    b: MatrixMut<'_, T>,
) -> Result<()> {
    let ([n, _], [_, columns]) = (factor.shape(), b.shape());
    routine.expect_input("A", factor, [n, n])?;
    routine.expect("B", b.as_matrix(), [n, columns])?;
    let fill = fill_of(triangle, factor.order());
    // Read by columns, a row-major factor is that of the conjugate of A.
    let conjugate = (factor.order() == Order::RowMajor) != factor.is_conjugated();
    subnormals::around_solution(routine, Factors::Cholesky(factor, triangle), b, |b| {
        routine.conjugated_if(conjugate, b, &mut |b| {
        routine.run([Read(factor), Write(b)], [], |call, [a, b], []| {
            // SAFETY: the sizes are the views', and A is only read.
            unsafe { routine!(call, T, potrs, (fill, n, columns, a.at, a.ld => a.stride, b.at, b.ld => b.stride)) }
        })
    })
    })
}
