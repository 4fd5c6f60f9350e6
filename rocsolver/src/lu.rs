//! The LU factorisation, and the solutions and inverses that come from it.

use rocblas::sys::rocblas_operation;

use crate::call::Operand::{Read, Write};
use crate::call::{Flat, Routine, memory_of};
use crate::cures::subnormals::{self, Factors, Making};
use crate::outcome::Meaning;
use crate::{
    Blocking, Field, Matrix, MatrixMut, Order, Outcome, Pivots, Result, Solver, Triangle, cures,
};

impl Solver {
    /// Factors `a` in place with partial pivoting.
    ///
    /// A column-major matrix becomes `P L U`, where `L` has ones on its diagonal. A row-major one
    /// becomes the transpose of that: `L U P`, with the ones in `U`. [`getrs`](Self::getrs) and
    /// [`getri`](Self::getri) take either. A [singular](crate::FailureCause::Singular) one is still factored.
    #[doc(alias(
        "rocsolver_sgetrf",
        "rocsolver_dgetrf",
        "rocsolver_cgetrf",
        "rocsolver_zgetrf",
        "lu"
    ))]
    pub fn getrf<T: Field>(&self, a: MatrixMut<'_, T>) -> Result<Outcome<Pivots>> {
        factor(Routine::on(self, "getrf", a.as_matrix())?, a)
    }

    /// As [`getrf`](Self::getrf) with no exchanges, which is stable only for special matrices, such
    /// as diagonally dominant ones.
    #[doc(alias(
        "rocsolver_sgetrf_npvt",
        "rocsolver_dgetrf_npvt",
        "rocsolver_cgetrf_npvt",
        "rocsolver_zgetrf_npvt"
    ))]
    pub fn getrf_npvt<T: Field>(&self, a: MatrixMut<'_, T>) -> Result<Outcome> {
        let routine = Routine::on(self, "getrf_npvt", a.as_matrix())?;
        cures::lu::around(routine, memory_of(a), |a, info| {
            let [m, n] = a.shape();
            routine.run([Write(a)], [info], |call, [a], [info]| {
                // SAFETY: the sizes are the view's, and each member has an `info`.
                unsafe { by_blocking!(forms!(call), T, getrf_npvt | getf2_npvt, (m, n, a.at, a.ld => a.stride, info)) }
            })
        })
    }

    /// Overwrites `b` with the solution of `A X = B`, given the factors of `A`.
    ///
    /// Pass `lu.t()` or `lu.adjoint()` to solve with the transpose or the adjoint. One factored
    /// matrix may serve a whole batch `b`.
    #[doc(alias(
        "rocsolver_sgetrs",
        "rocsolver_dgetrs",
        "rocsolver_cgetrs",
        "rocsolver_zgetrs"
    ))]
    pub fn getrs<T: Field>(
        &self,
        lu: Matrix<'_, T>,
        pivots: &Pivots,
        b: MatrixMut<'_, T>,
    ) -> Result<()> {
        solve(Routine::on(self, "getrs", b.as_matrix())?, lu, pivots, b)
    }

    /// Solves `A X = B`: [`getrf`](Self::getrf) of `a`, then [`getrs`](Self::getrs) of `b`.
    #[doc(alias = "solve")]
    pub fn gesv<T: Field>(
        &self,
        mut a: MatrixMut<'_, T>,
        b: MatrixMut<'_, T>,
    ) -> Result<Outcome<Pivots>> {
        let (routine, [n, _]) = (Routine::on(self, "gesv", a.as_matrix())?, a.shape());
        routine.expect("A", a.as_matrix(), [n, n])?;
        routine.expect("B", b.as_matrix(), [n, b.shape()[1]])?;
        let outcome = factor(routine, a.reborrow())?;
        solve(routine, a.as_matrix(), outcome.unchecked(), b)?;
        Ok(outcome)
    }

    /// Overwrites the factors from [`getrf`](Self::getrf) with the inverse of their matrix.
    #[doc(alias(
        "rocsolver_sgetri",
        "rocsolver_dgetri",
        "rocsolver_cgetri",
        "rocsolver_zgetri",
        "inverse"
    ))]
    pub fn getri<T: Field>(&self, lu: MatrixMut<'_, T>, pivots: &Pivots) -> Result<Outcome> {
        invert(
            Routine::on(self, "getri", lu.as_matrix())?,
            lu,
            Some(pivots),
        )
    }

    /// As [`getri`](Self::getri), for the factors from [`getrf_npvt`](Self::getrf_npvt).
    #[doc(alias(
        "rocsolver_sgetri_npvt",
        "rocsolver_dgetri_npvt",
        "rocsolver_cgetri_npvt",
        "rocsolver_zgetri_npvt"
    ))]
    pub fn getri_npvt<T: Field>(&self, lu: MatrixMut<'_, T>) -> Result<Outcome> {
        invert(Routine::on(self, "getri_npvt", lu.as_matrix())?, lu, None)
    }

    /// As [`getri`](Self::getri), but the inverse goes to `to` and the factors stay.
    #[doc(alias(
        "rocsolver_sgetri_outofplace",
        "rocsolver_dgetri_outofplace",
        "rocsolver_cgetri_outofplace",
        "rocsolver_zgetri_outofplace"
    ))]
    pub fn getri_into<T: Field>(
        &self,
        lu: Matrix<'_, T>,
        pivots: &Pivots,
        to: MatrixMut<'_, T>,
    ) -> Result<Outcome> {
        invert_into(Routine::on(self, "getri_into", lu)?, lu, Some(pivots), to)
    }

    /// As [`getri_npvt`](Self::getri_npvt), but the inverse goes to `to` and the factors stay.
    #[doc(alias(
        "rocsolver_sgetri_npvt_outofplace",
        "rocsolver_dgetri_npvt_outofplace",
        "rocsolver_cgetri_npvt_outofplace",
        "rocsolver_zgetri_npvt_outofplace"
    ))]
    pub fn getri_npvt_into<T: Field>(
        &self,
        lu: Matrix<'_, T>,
        to: MatrixMut<'_, T>,
    ) -> Result<Outcome> {
        invert_into(Routine::on(self, "getri_npvt_into", lu)?, lu, None, to)
    }
}

fn factor<T: Field>(routine: Routine<'_>, a: MatrixMut<'_, T>) -> Result<Outcome<Pivots>> {
    let a = memory_of(a);
    let mut pivots = Pivots::blank(routine, a.shape())?;
    let is_theirs =
        a.shape()[0] > cures::lu::TALLEST_PANEL || routine.solver.blocking == Blocking::Unblocked;
    let outcome = match is_theirs && routine.solver.faults.has_sound_lu() {
        true => cures::lu::factor_in_64_bits(routine, a, &mut pivots)?,
        false => cures::lu::factor(routine, a, &mut pivots)?,
    };
    Ok(outcome.with(pivots))
}

fn invert<T: Field>(
    routine: Routine<'_>,
    lu: MatrixMut<'_, T>,
    pivots: Option<&Pivots>,
) -> Result<Outcome> {
    let [n, _] = lu.shape();
    routine.expect("A", lu.as_matrix(), [n, n])?;
    if let Some(pivots) = pivots {
        pivots.stride_for(routine, n, routine.count)?;
    }
    let upper = (memory_of(lu), Triangle::Upper);
    subnormals::around_triangle(routine, Making::InverseFromLu, upper, |lu| {
        match routine.count > 0 && routine.solver.faults.inverse_races(n) {
            true => cures::padding::invert(routine, lu, pivots),
            false => invert_as_it_is(routine, lu, pivots),
        }
    })
}

fn invert_into<T: Field>(
    routine: Routine<'_>,
    lu: Matrix<'_, T>,
    pivots: Option<&Pivots>,
    to: MatrixMut<'_, T>,
) -> Result<Outcome> {
    let [n, _] = lu.shape();
    routine.expect("A", lu, [n, n])?;
    routine.expect("the inverse", to.as_matrix(), [n, n])?;
    let step = pivots.map_or(Ok(0), |pivots| pivots.stride_for(routine, n, routine.count))?;
    let (lu, to) = match lu.order() {
        Order::ColumnMajor => (lu, to),
        Order::RowMajor => (lu.t(), to.t()),
    };
    let mut outcome = routine.outcome(Meaning::Singular)?;
    routine.by_columns(to, &mut |mut to| {
        // Only a copy can be scaled or conjugated.
        if subnormals::are_lost::<T>(n) || lu.is_conjugated() {
            routine.copy(lu, to.reborrow())?;
            outcome = invert(routine, to, pivots)?;
            return Ok(());
        }
        let flats = [pivots.map_or(Flat::Absent, Pivots::input), outcome.operand()?];
        routine.run([Read(lu), Write(to)], flats, |call, [a, c], [rows, info]| {
            // SAFETY: the sizes are the views'. The pivots name their rows. They and A are only read.
            unsafe {
                match pivots {
                    Some(_) => routine!(call, T, getri_outofplace, (n, a.at, a.ld => a.stride, rows; step, c.at, c.ld => c.stride, info)),
                    None => routine!(call, T, getri_npvt_outofplace, (n, a.at, a.ld => a.stride, c.at, c.ld => c.stride, info)),
                }
            }
        })
    })?;
    Ok(outcome)
}

/// For a square `lu`.
pub(crate) fn invert_as_it_is<T: Field>(
    routine: Routine<'_>,
    lu: MatrixMut<'_, T>,
    pivots: Option<&Pivots>,
) -> Result<Outcome> {
    let [n, _] = lu.shape();
    let step = pivots.map_or(Ok(0), |pivots| pivots.stride_for(routine, n, routine.count))?;
    let mut outcome = routine.outcome(Meaning::Singular)?;
    let flats = [
        pivots.map_or(Flat::Absent, Pivots::input),
        outcome.operand()?,
    ];
    routine.run([Write(lu)], flats, |call, [a], [rows, info]| {
        // SAFETY: the sizes are the view's. The pivots name its rows, and are only read.
        unsafe {
            match pivots {
                Some(_) => routine!(call, T, getri, (n, a.at, a.ld => a.stride, rows; step, info)),
                None => routine!(call, T, getri_npvt, (n, a.at, a.ld => a.stride, info)),
            }
        }
    })?;
    Ok(outcome)
}

fn solve<T: Field>(
    routine: Routine<'_>,
    lu: Matrix<'_, T>,
    pivots: &Pivots,
    b: MatrixMut<'_, T>,
) -> Result<()> {
    let ([n, _], [_, columns]) = (lu.shape(), b.shape());
    routine.expect_input("A", lu, [n, n])?;
    routine.expect("B", b.as_matrix(), [n, columns])?;
    let step = pivots.stride_for(routine, n, lu.batch().count())?;
    let (turn, conjugate) = match (lu.order(), lu.is_conjugated()) {
        (Order::ColumnMajor, conjugate) => (rocblas_operation::rocblas_operation_none, conjugate),
        (Order::RowMajor, false) => (rocblas_operation::rocblas_operation_transpose, false),
        (Order::RowMajor, true) => (
            rocblas_operation::rocblas_operation_conjugate_transpose,
            false,
        ),
    };
    subnormals::around_solution(routine, Factors::Lu(lu, pivots, step), b, |b| {
        routine.conjugated_if(conjugate, b, &mut |b| {
        routine.run([Read(lu), Write(b)], [pivots.input()], |call, [a, b], [pivots]| {
            // SAFETY: the sizes are the views', the pivots name rows of B, and A is only read.
            unsafe {
                routine!(call, T, getrs, (turn, n, columns, a.at, a.ld => a.stride, pivots; step, b.at, b.ld => b.stride))
            }
        })
    })
    })
}
