//! The singular value decomposition.

use hip::SliceMut;
use rocsolver_sys::{rocblas_svect, rocblas_workmode};

use crate::algorithm::Progress;
use crate::call::Operand::{Strided, Write};
use crate::call::{Flat, Routine};
use crate::outcome::Meaning;
use crate::{Algorithm, Field, MatrixMut, Order, Outcome, Result, Solver};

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
        match a.as_matrix().order() {
            Order::ColumnMajor => decompose(routine, a, values, u, vh, algorithm),
            Order::RowMajor => {
                let (u, vh) = (vh.map(MatrixMut::t), u.map(MatrixMut::t));
                decompose(routine, a.t(), values, u, vh, algorithm)
            }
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
    u: Option<MatrixMut<'_, T>>,
    mut vh: Option<MatrixMut<'_, T>>,
    algorithm: Algorithm,
) -> Result<Outcome> {
    let [m, n] = a.shape();
    let k = m.min(n);
    let (left, right) = (job(u.as_ref(), k), job(vh.as_ref(), k));
    let mut progress = Progress::new::<T>(routine, algorithm, k)?;
    let mut outcome = routine.outcome(Meaning::NotConverged)?;
    if k == 0 {
        // rocSOLVER would leave `info` as it found it.
        return outcome.succeeded();
    }
    let mode = rocblas_workmode::rocblas_outofplace;
    routine.strided_by_columns(u, &mut |mut u| {
        routine.strided_by_columns(vh.as_mut().map(MatrixMut::reborrow), &mut |vh| {
            let [reals, sweeps] = progress.operands()?;
let flats = [Flat::write(&mut values)?, reals, sweeps, outcome.operand()?];
            let u = u.as_mut().map(MatrixMut::reborrow);
            let matrices = [Write(a.reborrow()), Strided(u), Strided(vh)];
            routine.run(matrices, flats, |call, [a, u, v], [values, reals, sweeps, info]| {
                // SAFETY: the sizes and jobs are the views'. Each member has k values, an `info`,
                // and the room for the progress of this algorithm.
                unsafe {
                    match algorithm {
                        Algorithm::Qr => routine!(call, T, gesvd, (
                            left, right, m, n, a.at, a.ld => a.stride, values; k,
                            u.at, u.ld; u.stride, v.at, v.ld; v.stride, reals; k, mode, info
                        )),
                        Algorithm::DivideAndConquer => routine!(call, T, gesdd, (
                            left, right, m, n, a.at, a.ld => a.stride, values; k,
                            u.at, u.ld; u.stride, v.at, v.ld; v.stride, info
                        )),
                        Algorithm::Jacobi(jacobi) => routine!(call, T, gesvdj, (
                            left, right, m, n, a.at, a.ld => a.stride, jacobi.tolerance, reals, jacobi.raw_limit(), sweeps,
                            values; k, u.at, u.ld; u.stride, v.at, v.ld; v.stride, info
                        )),
                    }
                }
            })
        })
    })?;
    Ok(outcome.watching(progress))
}
