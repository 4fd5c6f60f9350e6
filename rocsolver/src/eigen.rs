//! Symmetric and Hermitian eigenproblems.

use hip::SliceMut;
use rocsolver_sys::{rocblas_eform, rocblas_esort, rocblas_evect};

use crate::algorithm::Progress;
use crate::call::Operand::Write;
use crate::call::{Flat, Routine, fill_of};
use crate::outcome::Meaning;
use crate::{
    Algorithm, Field, Hermitian, MatrixMut, Order, Outcome, Real, Result, Solver, Symmetric,
};

/// Whether eigenvectors are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Eigenvectors {
    /// Only the values are found, and the stored triangle is destroyed.
    Skip,
    /// They overwrite the whole matrix as its columns, in the order of the values.
    Overwrite,
}

/// The form of a generalised eigenproblem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias("itype", "rocblas_eform"))]
pub enum Pencil {
    /// `A x = λ B x`.
    Ax,
    /// `A B x = λ x`.
    Abx,
    /// `B A x = λ x`.
    Bax,
}

impl Eigenvectors {
    fn raw(self) -> rocblas_evect {
        match self {
            Self::Skip => rocblas_evect::rocblas_evect_none,
            Self::Overwrite => rocblas_evect::rocblas_evect_original,
        }
    }
}

impl Solver {
    /// Finds the eigenvalues of `a` in ascending order. `values` has n for each member in turn.
    #[doc(alias("rocsolver_cheev", "rocsolver_zheev", "heevd", "heevj", "eigh"))]
    pub fn heev<'v, T: Field>(
        &self,
        a: Hermitian<MatrixMut<'_, T>>,
        values: impl Into<SliceMut<'v, T::Real>>,
        vectors: Eigenvectors,
        algorithm: Algorithm,
    ) -> Result<Outcome> {
        let ((a, triangle), mut values) = (a.into_parts(), values.into());
        let (routine, [n, _]) = (Routine::on(self, "heev", a.as_matrix())?, a.shape());
        routine.expect_len("values", values.len(), n)?;
        let mut progress = Progress::new::<T>(routine, algorithm, n)?;
        let (job, mut outcome) = (vectors.raw(), routine.outcome(Meaning::NotConverged)?);
        let mut work = |a: MatrixMut<'_, T>| {
            let fill = fill_of(triangle, a.as_matrix().order());
            let [reals, sweeps] = progress.operands()?;
            let flats = [Flat::write(&mut values)?, reals, sweeps, outcome.operand()?];
            let sort = rocblas_esort::rocblas_esort_ascending;
            routine.run([Write(a)], flats, |call, [a], [values, reals, sweeps, info]| {
                // SAFETY: the sizes are the square view's. Each member has n values, an `info`, and
                // the room for the progress of this algorithm.
                unsafe {
                    match algorithm {
                        Algorithm::Qr => routine!(call, T, syev / heev, (
                            job, fill, n, a.at, a.ld => a.stride, values; n, reals; n, info
                        )),
                        Algorithm::DivideAndConquer => routine!(call, T, syevd / heevd, (
                            job, fill, n, a.at, a.ld => a.stride, values; n, reals; n, info
                        )),
                        Algorithm::Jacobi(jacobi) => routine!(call, T, syevj / heevj, (
                            sort, job, fill, n, a.at, a.ld => a.stride, jacobi.tolerance, reals, jacobi.raw_limit(), sweeps,
                            values; n, info
                        )),
                    }
                }
            })
        };
        match vectors {
            // A matrix has the eigenvalues of its transpose.
            Eigenvectors::Skip => work(a)?,
            Eigenvectors::Overwrite => routine.by_columns(a, &mut work)?,
        }
        Ok(outcome.watching(progress))
    }

    /// [`heev`](Self::heev) under its name for real matrices.
    #[doc(alias("rocsolver_ssyev", "rocsolver_dsyev", "syevd", "syevj"))]
    pub fn syev<'v, T: Real>(
        &self,
        a: Symmetric<MatrixMut<'_, T>>,
        values: impl Into<SliceMut<'v, T>>,
        vectors: Eigenvectors,
        algorithm: Algorithm,
    ) -> Result<Outcome> {
        self.heev(as_hermitian(a)?, values, vectors, algorithm)
    }

    /// As [`heev`](Self::heev), for a generalised problem whose `b` is positive definite. Both
    /// store the same triangle, and that of `b` is destroyed.
    #[doc(alias("rocsolver_chegv", "rocsolver_zhegv", "hegvd", "hegvj"))]
    pub fn hegv<'v, T: Field>(
        &self,
        pencil: Pencil,
        a: Hermitian<MatrixMut<'_, T>>,
        b: Hermitian<MatrixMut<'_, T>>,
        values: impl Into<SliceMut<'v, T::Real>>,
        vectors: Eigenvectors,
        algorithm: Algorithm,
    ) -> Result<Outcome> {
        let ((a, triangle), (mut b, other), mut values) =
            (a.into_parts(), b.into_parts(), values.into());
        let (routine, [n, _]) = (Routine::on(self, "hegv", a.as_matrix())?, a.shape());
        routine.expect("B", b.as_matrix(), [n, n])?;
        routine.expect_len("values", values.len(), n)?;
        if triangle != other {
            let reason = format_args!("A stores its {triangle:?} triangle, but B its {other:?}");
            return Err(routine.unsupported(reason));
        }
        let form = match pencil {
            Pencil::Ax => rocblas_eform::rocblas_eform_ax,
            Pencil::Abx => rocblas_eform::rocblas_eform_abx,
            Pencil::Bax => rocblas_eform::rocblas_eform_bax,
        };
        let (job, fill) = (vectors.raw(), fill_of(triangle, Order::ColumnMajor));
        let mut progress = Progress::new::<T>(routine, algorithm, n)?;
        let mut outcome = routine.outcome(Meaning::Pencil(n))?;
        routine.by_columns(a, &mut |mut a| {
            routine.by_columns(b.reborrow(), &mut |b| {
                let [reals, sweeps] = progress.operands()?;
                let flats = [Flat::write(&mut values)?, reals, sweeps, outcome.operand()?];
                let matrices = [Write(a.reborrow()), Write(b)];
                routine.run(matrices, flats, |call, [a, b], [values, reals, sweeps, info]| {
                    // SAFETY: the sizes are the square views'. Each member has n values, an `info`,
                    // and the room for the progress of this algorithm.
                    unsafe {
                        match algorithm {
                            Algorithm::Qr => routine!(call, T, sygv / hegv, (
                                form, job, fill, n, a.at, a.ld => a.stride, b.at, b.ld => b.stride,
                                values; n, reals; n, info
                            )),
                            Algorithm::DivideAndConquer => routine!(call, T, sygvd / hegvd, (
                                form, job, fill, n, a.at, a.ld => a.stride, b.at, b.ld => b.stride,
                                values; n, reals; n, info
                            )),
                            Algorithm::Jacobi(jacobi) => routine!(call, T, sygvj / hegvj, (
                                form, job, fill, n, a.at, a.ld => a.stride, b.at, b.ld => b.stride,
                                jacobi.tolerance, reals, jacobi.raw_limit(), sweeps, values; n, info
                            )),
                        }
                    }
                })
            })
        })?;
        Ok(outcome.watching(progress))
    }

    /// [`hegv`](Self::hegv) under its name for real matrices.
    #[doc(alias("rocsolver_ssygv", "rocsolver_dsygv", "sygvd", "sygvj"))]
    pub fn sygv<'v, T: Real>(
        &self,
        pencil: Pencil,
        a: Symmetric<MatrixMut<'_, T>>,
        b: Symmetric<MatrixMut<'_, T>>,
        values: impl Into<SliceMut<'v, T>>,
        vectors: Eigenvectors,
        algorithm: Algorithm,
    ) -> Result<Outcome> {
        self.hegv(
            pencil,
            as_hermitian(a)?,
            as_hermitian(b)?,
            values,
            vectors,
            algorithm,
        )
    }
}

fn as_hermitian<T: Real>(a: Symmetric<MatrixMut<'_, T>>) -> Result<Hermitian<MatrixMut<'_, T>>> {
    let (a, triangle) = a.into_parts();
    Ok(a.hermitian(triangle)?)
}
