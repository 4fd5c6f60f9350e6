//! The singular value decomposition.

use hip::SliceMut;
use rocsolver_sys::{rocblas_svect, rocblas_workmode};

use crate::call::Operand::{Absent, Strided, Write};
use crate::call::{Flat, Part, Routine};
use crate::cures::scaling::{Purpose, Scaling};
use crate::cures::{gram_svd, padding};
use crate::hybrid::{self, Iteration};
use crate::outcome::Meaning;
use crate::{Algorithm, Field, MatrixMut, Order, Outcome, Result, Solver};

/// `U` and `Vᴴ`, where they are wanted.
pub(crate) type Vectors<'a, T> = [Option<MatrixMut<'a, T>>; 2];

impl Solver {
    /// Decomposes an m×n `a`, which is destroyed, as `U Σ Vᴴ`.
    ///
    /// With k the smaller size, `values` gets k for each member in turn, in descending order. The
    /// shapes of `u` and `vh` say which vectors are wanted: m×k and k×n for the thin factors, or
    /// m×m and n×n for the full ones. Where k is zero, nothing is written.
    #[doc(alias(
        "rocsolver_sgesvd",
        "rocsolver_dgesvd",
        "rocsolver_cgesvd",
        "rocsolver_zgesvd"
    ))]
    #[doc(alias("gesdd", "gesvdj", "svd"))]
    pub fn gesvd<'v, T: Field>(
        &self,
        a: MatrixMut<'_, T>,
        values: impl Into<SliceMut<'v, T::Real>>,
        u: Option<MatrixMut<'_, T>>,
        vh: Option<MatrixMut<'_, T>>,
        algorithm: Algorithm,
    ) -> Result<Outcome> {
        let (routine, [m, n]) = (Routine::on(self, "gesvd", a.as_matrix())?, a.shape());
        let (k, values) = (m.min(n), values.into());
        routine.expect_len("values", values.len(), k)?;
        if let Some(u) = &u {
            let columns = if u.shape()[1] == m { m } else { k };
            routine.expect("U", u.as_matrix(), [m, columns])?;
        }
        if let Some(vh) = &vh {
            let rows = if vh.shape()[0] == n { n } else { k };
            routine.expect("Vh", vh.as_matrix(), [rows, n])?;
        }
        algorithm.ensure_can_run(routine)?;
        in_either_order(routine, a, values, [u, vh], algorithm)
    }
}

/// [`Solver::gesvd`] of checked operands.
pub(crate) fn in_either_order<T: Field>(
    routine: Routine<'_>,
    a: MatrixMut<'_, T>,
    values: SliceMut<'_, T::Real>,
    [u, vh]: Vectors<'_, T>,
    algorithm: Algorithm,
) -> Result<Outcome> {
    if values.is_empty() {
        return routine.outcome(Meaning::NotConverged)?.succeeded();
    }
    match a.as_matrix().order() {
        Order::ColumnMajor => decompose(routine, a, values, [u, vh], algorithm),
        Order::RowMajor => {
            let turned = [vh.map(MatrixMut::t), u.map(MatrixMut::t)];
            decompose(routine, a.t(), values, turned, algorithm)
        }
    }
}

fn job<T: Field>(vectors: Option<&MatrixMut<'_, T>>, k: usize) -> rocblas_svect {
    match vectors.map(MatrixMut::shape) {
        None => rocblas_svect::rocblas_svect_none,
        Some([rows, columns]) if rows.min(columns) > k => rocblas_svect::rocblas_svect_all,
        Some(_) => rocblas_svect::rocblas_svect_singular,
    }
}

/// For a column-major `a`, and checked shapes.
fn decompose<T: Field>(
    routine: Routine<'_>,
    mut a: MatrixMut<'_, T>,
    mut values: SliceMut<'_, T::Real>,
    vectors: Vectors<'_, T>,
    algorithm: Algorithm,
) -> Result<Outcome> {
    let [m, n] = a.shape();
    let purpose = Purpose::of_svd(algorithm);
    let scaling = Scaling::apply(routine, purpose, a.reborrow(), Part::All)?;
    let (scaled, found) = (a.reborrow(), (&mut values).into());
    let mut done = match algorithm.is_qr() {
        true if routine.solver.faults.svd_overruns(m.min(n)) => {
            padding::decompose(routine, scaled, found, vectors, algorithm)
        }
        true => iterate(routine, scaled, found, vectors, algorithm),
        false => gram_svd::decompose(routine, scaled, found, vectors, algorithm),
    };
    match &mut done {
        Ok(outcome) => scaling.restore_spectrum::<T>(None, values, outcome)?,
        Err(_) => scaling.undo(a, Part::All)?,
    }
    done
}

/// QR iteration, for a column-major `a` and checked shapes.
pub(crate) fn iterate<T: Field>(
    routine: Routine<'_>,
    mut a: MatrixMut<'_, T>,
    mut values: SliceMut<'_, T::Real>,
    [u, mut vh]: Vectors<'_, T>,
    algorithm: Algorithm,
) -> Result<Outcome> {
    let [m, n] = a.shape();
    let k = m.min(n);
    let (left, right) = (job(u.as_ref(), k), job(vh.as_ref(), k));
    let mut off_diagonal = routine.scratch::<T::Real>(k)?;
    let mut outcome = routine.outcome(Meaning::NotConverged)?;
    let on_host = hybrid::wanted(routine, algorithm, Iteration::SingularValues)?;
    let mode = rocblas_workmode::rocblas_outofplace;
    routine.strided_by_columns(u, &mut |mut u| {
        routine.strided_by_columns(vh.as_mut().map(MatrixMut::reborrow), &mut |vh| {
            let flats = [
                Flat::write(&mut values)?,
                Flat::write(&mut off_diagonal)?,
                outcome.operand()?,
            ];
            let u = u.as_mut().map(MatrixMut::reborrow);
            let matrices = [
                Write(a.reborrow()),
                u.map_or(Absent, Strided),
                vh.map_or(Absent, Strided),
            ];
            routine.run(
                matrices,
                flats,
                |call, [a, u, v], [values, off_diagonal, info]| {
                    // SAFETY: the sizes and jobs are the views'. Each member has an `info`, k values,
                    // and k elements off the diagonal, of which rocSOLVER reads one more than it needs.
                    hybrid::around(call, on_host, || unsafe {
                        routine!(call, T, gesvd, (
                            left, right, m, n, a.at, a.ld => a.stride, values; k,
                            u.at, u.ld; u.stride, v.at, v.ld; v.stride, off_diagonal; k, mode, info
                        ))
                    })
                },
            )
        })
    })?;
    Ok(outcome)
}
