//! Symmetric and Hermitian eigenproblems.

use hip::SliceMut;
use rocsolver_sys::{rocblas_esort, rocblas_evect};

use crate::call::Operand::Write;
use crate::call::{Flat, Part, Routine, fill_of, number, turned_if};
use crate::cures::jacobi;
use crate::cures::scaling::{Power, Purpose, Scaling};
use crate::hybrid::{self, Iteration};
use crate::outcome::Meaning;
use crate::{
    Algorithm, Field, Hermitian, Jacobi, Matrix, MatrixMut, Order, Outcome, Real, Result, Side,
    Solver, Symmetric, Triangle, cholesky, standard_form,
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
        let ((a, triangle), values) = (a.into_parts(), values.into());
        let (routine, [n, _]) = (Routine::on(self, "heev", a.as_matrix())?, a.shape());
        routine.expect_len("values", values.len(), n)?;
        algorithm.ensure_can_run(routine)?;
        diagonalize(routine, (a, triangle), values, vectors, algorithm)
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
        let matrices = [a.into_parts(), b.into_parts()];
        let routine = Routine::on(self, "hegv", matrices[0].0.as_matrix())?;
        generalised(routine, pencil, matrices, values.into(), vectors, algorithm)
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

/// [`Solver::hegv`], for a routine on the first matrix.
pub(crate) fn generalised<T: Field>(
    routine: Routine<'_>,
    pencil: Pencil,
    [(a, triangle), (mut b, other)]: [(MatrixMut<'_, T>, Triangle); 2],
    mut values: SliceMut<'_, T::Real>,
    vectors: Eigenvectors,
    algorithm: Algorithm,
) -> Result<Outcome> {
    let [n, _] = a.shape();
    routine.expect("B", b.as_matrix(), [n, n])?;
    routine.expect_len("values", values.len(), n)?;
    if triangle != other {
        let reason = format_args!("A stores its {triangle:?} triangle, but B its {other:?}");
        return Err(routine.unsupported(reason));
    }
    algorithm.ensure_can_run(routine)?;
    let mut outcome = routine.outcome(Meaning::Pencil(n))?.succeeded()?;
    if n == 0 || routine.count == 0 {
        return Ok(outcome);
    }
    routine.strided(a, Order::ColumnMajor, &mut |mut a| {
        routine.strided(b.reborrow(), Order::ColumnMajor, &mut |b| {
            let (matrices, values) = (([a.reborrow(), b], triangle), (&mut values).into());
            solve_pencil(
                routine,
                pencil,
                matrices,
                values,
                vectors,
                algorithm,
                &mut outcome,
            )
        })
    })?;
    Ok(outcome)
}

/// [`Solver::heev`] of checked operands.
pub(crate) fn diagonalize<T: Field>(
    routine: Routine<'_>,
    (mut a, triangle): (MatrixMut<'_, T>, Triangle),
    mut values: SliceMut<'_, T::Real>,
    vectors: Eigenvectors,
    algorithm: Algorithm,
) -> Result<Outcome> {
    let [n, _] = a.shape();
    let mut outcome = routine.outcome(Meaning::NotConverged)?.succeeded()?;
    if n == 0 || routine.count == 0 {
        return Ok(outcome);
    }
    let algorithm = match algorithm {
        // rocSOLVER itself turns to plain Jacobi for these, which needs its cures.
        Algorithm::DivideAndJacobi if vectors == Eigenvectors::Skip || n < 16 => {
            Algorithm::Jacobi(Jacobi::default())
        }
        // Its kernel keeps an index and a number for each row in 64 KiB.
        Algorithm::DivideAndJacobi if (n + 1) * (4 + size_of::<T::Real>()) > 1 << 16 => {
            Algorithm::DivideAndConquer
        }
        _ => algorithm,
    };
    let purpose = match algorithm {
        Algorithm::Jacobi(_) => Purpose::Rotation,
        _ => Purpose::Tridiagonal,
    };
    let is_lower = triangle == Triangle::Lower;
    let scaling = Scaling::apply(
        routine,
        purpose,
        turned_if(is_lower, &mut a),
        Part::Hermitian,
    )?;
    let mut work = |a: MatrixMut<'_, T>| {
        let (a, values) = ((a, triangle), (&mut values).into());
        match algorithm {
            Algorithm::Jacobi(limits) if routine.solver.faults.jacobi_races(n) => {
                jacobi::diagonalize(routine, a, values, vectors, limits, &mut outcome)
            }
            _ => iterate(routine, a, values, vectors, algorithm, &mut outcome),
        }
    };
    let done = match vectors {
        // A matrix has the eigenvalues of its transpose.
        Eigenvectors::Skip => work(a.reborrow()),
        Eigenvectors::Overwrite => routine.by_columns(a.reborrow(), &mut work),
    };
    match done {
        Ok(()) => scaling.restore_spectrum::<T>(None, values, &mut outcome)?,
        Err(_) => scaling.undo(turned_if(is_lower, &mut a), Part::Hermitian)?,
    }
    done.map(|()| outcome)
}

fn iterate<T: Field>(
    routine: Routine<'_>,
    (a, triangle): (MatrixMut<'_, T>, Triangle),
    values: SliceMut<'_, T::Real>,
    vectors: Eigenvectors,
    algorithm: Algorithm,
    outcome: &mut Outcome,
) -> Result<()> {
    let ([n, _], fill) = (a.shape(), fill_of(triangle, a.as_matrix().order()));
    let (job, sort) = (vectors.raw(), rocblas_esort::rocblas_esort_ascending);
    let (mut reals, mut sweeps) = (routine.scratch::<T::Real>(n)?, routine.scratch(1)?);
    let iteration = Iteration::of_eigenproblem(vectors == Eigenvectors::Overwrite);
    let on_host = hybrid::wanted(routine, algorithm, iteration)?;
    let flats = [
        Flat::write(values)?,
        Flat::write(&mut reals)?,
        Flat::write(&mut sweeps)?,
        outcome.operand()?,
    ];
    routine.run([Write(a)], flats, |call, [a], [values, reals, sweeps, info]| {
        // SAFETY: the sizes are the square view's. Each member has n values, as many reals for an
        // off-diagonal or a residual, a count of sweeps and an `info`.
        hybrid::around(call, on_host, || unsafe {
            match algorithm {
                Algorithm::Qr | Algorithm::HybridQr => routine!(call, T, syev / heev, (
                    job, fill, n, a.at, a.ld => a.stride, values; n, reals; n, info
                )),
                Algorithm::DivideAndConquer => routine!(call, T, syevd / heevd, (
                    job, fill, n, a.at, a.ld => a.stride, values; n, reals; n, info
                )),
                Algorithm::DivideAndJacobi => routine!(call, T, syevdj / heevdj, (
                    job, fill, n, a.at, a.ld => a.stride, values; n, info
                )),
                Algorithm::Jacobi(jacobi) => routine!(call, T, syevj / heevj, (
                    sort, job, fill, n, a.at, a.ld => a.stride, jacobi.tolerance, reals, jacobi.raw_limit(), sweeps,
                    values; n, info
                )),
            }
        })
    })?;
    match algorithm {
        Algorithm::Jacobi(limits) => jacobi::note_stragglers(routine, &sweeps, limits, outcome),
        _ => Ok(()),
    }
}

/// The steps of rocSOLVER's `hegv`, so that each has its cures. The views are column-major
/// and strided.
fn solve_pencil<T: Field>(
    routine: Routine<'_>,
    pencil: Pencil,
    ([mut a, mut b], triangle): ([MatrixMut<'_, T>; 2], Triangle),
    mut values: SliceMut<'_, T::Real>,
    vectors: Eigenvectors,
    algorithm: Algorithm,
    outcome: &mut Outcome,
) -> Result<()> {
    // With the powers of B's scaling that bring the values and the vectors back.
    let (of_values, of_vectors) = match pencil {
        Pencil::Ax => (Power::ONE, Power::HALF),
        Pencil::Abx => (-Power::ONE, Power::HALF),
        Pencil::Bax => (-Power::ONE, -Power::HALF),
    };
    let [n, _] = a.shape();
    let scale = |purpose, matrix: &mut MatrixMut<'_, T>| {
        let upper = turned_if(triangle == Triangle::Lower, matrix);
        Scaling::apply(routine, purpose, upper, Part::Hermitian)
    };
    let (of_a, of_b) = (
        scale(Purpose::Rotation, &mut a)?,
        scale(Purpose::Triangle, &mut b)?,
    );

    outcome.or_else(
        routine,
        &cholesky::factor(routine, b.reborrow(), triangle)?,
        n,
    )?;
    standard_form::reduce(routine, pencil, [a.reborrow(), b.reborrow()], triangle)?;
    let (standard, found) = ((a.reborrow(), triangle), (&mut values).into());
    outcome.or_else(
        routine,
        &diagonalize(routine, standard, found, vectors, algorithm)?,
        0,
    )?;

    if vectors == Eigenvectors::Overwrite {
        transform_back(
            routine.solver,
            pencil,
            (b.as_matrix(), triangle),
            a.reborrow(),
        )?;
        of_b.multiply(of_vectors, None, a, Part::All)?;
    }
    of_a.restore_spectrum::<T>(Some((&of_b, of_values)), values, outcome)
}

/// Turns the eigenvectors of the standard problem into those of the pencil, given the factor of B.
fn transform_back<T: Field>(
    solver: &Solver,
    pencil: Pencil,
    (factor, triangle): (Matrix<'_, T>, Triangle),
    vectors: MatrixMut<'_, T>,
) -> Result<()> {
    // A single matrix may stand beside a batch of one.
    let vectors = match (vectors.as_matrix().batch_len(), factor.batch_len()) {
        (None, Some(count)) => vectors.batched(count, 0)?,
        _ => vectors,
    };
    let (blas, one, factor) = (
        solver.blas(),
        number::<T>(1.0),
        factor.triangular(triangle)?,
    );
    let [lower, upper] = match triangle {
        Triangle::Lower => [factor, factor.adjoint()],
        Triangle::Upper => [factor.adjoint(), factor],
    };
    Ok(match pencil {
        Pencil::Ax | Pencil::Abx => blas.trsm(Side::Left, one, upper, vectors),
        Pencil::Bax => blas.trmm_in_place(Side::Left, one, lower, vectors),
    }?)
}

fn as_hermitian<T: Real>(a: Symmetric<MatrixMut<'_, T>>) -> Result<Hermitian<MatrixMut<'_, T>>> {
    let (a, triangle) = a.into_parts();
    Ok(a.hermitian(triangle)?)
}
