//! The spectra of one real tridiagonal or bidiagonal matrix.

use hip::{Buffer, Slice, SliceMut};
use rocsolver_sys::rocblas_evect;

use crate::call::Operand::{Absent, Write};
use crate::call::{Flat, Part, Routine, Scratch, fill_of, is_complex};
use crate::cures::scaling::{Purpose, Scaling, singular_value_bound};
use crate::hybrid::{self, Iteration};
use crate::outcome::Meaning;
use crate::{Algorithm, Field, MatrixMut, Order, Outcome, Real, Result, Solver, Triangle, ViewMut};

impl Solver {
    /// Overwrites the diagonal of a symmetric tridiagonal matrix with its eigenvalues in ascending
    /// order. `off_diagonal` has one element fewer, and `vectors` gets the eigenvectors as columns.
    ///
    /// It takes no batch, and no Jacobi rotations.
    #[doc(alias("sterf", "steqr", "stedc", "eigh_tridiagonal"))]
    pub fn stev<'a, T: Real>(
        &self,
        diagonal: impl Into<SliceMut<'a, T>>,
        off_diagonal: impl Into<Slice<'a, T>>,
        vectors: Option<MatrixMut<'_, T>>,
        algorithm: Algorithm,
    ) -> Result<Outcome> {
        let (routine, mut diagonal) = (Routine::single(self, "stev"), diagonal.into());
        let n = diagonal.len();
        if let Algorithm::Jacobi(_) | Algorithm::DivideAndJacobi = algorithm {
            return Err(routine.unsupported("rocSOLVER has no Jacobi rotations for it"));
        }
        algorithm.ensure_can_run(routine)?;
        if let Some(vectors) = &vectors {
            routine.expect("the vectors", vectors.as_matrix(), [n, n])?;
        }
        let (mut both, scaling) = scaled(
            routine,
            Purpose::Tridiagonal,
            (&diagonal).into(),
            off_diagonal.into(),
            0,
        )?;
        let mut outcome = routine.outcome(Meaning::NotConverged)?.succeeded()?;
        if n > 0 {
            routine.strided_by_columns(vectors, &mut |vectors| {
                let (d, e) = both.as_slice_mut().split_at_mut(n)?;
                diagonalize(routine, [d, e], vectors, algorithm, &mut outcome)
            })?;
        }
        self.stream().copy(both.slice(..n)?, &mut diagonal)?;
        scaling.restore_spectrum::<T>(None, diagonal, &mut outcome)?;
        Ok(outcome)
    }

    /// Overwrites the diagonal of a square bidiagonal matrix with the `Σ` of `U Σ Vᵀ`, in descending
    /// order. `off_diagonal` has one element fewer, and lies in `triangle`.
    ///
    /// It takes no batch, and only QR iteration.
    #[doc(alias("rocsolver_sbdsqr", "rocsolver_dbdsqr"))]
    pub fn bdsqr<'a, T: Real>(
        &self,
        diagonal: impl Into<SliceMut<'a, T>>,
        off_diagonal: impl Into<Slice<'a, T>>,
        triangle: Triangle,
        u: Option<MatrixMut<'_, T>>,
        vt: Option<MatrixMut<'_, T>>,
        algorithm: Algorithm,
    ) -> Result<Outcome> {
        let (routine, mut diagonal) = (Routine::single(self, "bdsqr"), diagonal.into());
        let n = diagonal.len();
        if !algorithm.is_qr() {
            return Err(routine.unsupported("rocSOLVER has only QR iteration for it"));
        }
        algorithm.ensure_can_run(routine)?;
        for (name, vectors) in [("U", &u), ("Vt", &vt)] {
            if let Some(vectors) = vectors {
                routine.expect(name, vectors.as_matrix(), [n, n])?;
            }
        }
        // One more value, which is the largest, keeps its vectors in the first row and column.
        let extra = usize::from(self.faults.svd_overruns(n));
        let (mut both, scaling) = scaled(
            routine,
            Purpose::of_svd(algorithm),
            (&diagonal).into(),
            off_diagonal.into(),
            extra,
        )?;
        let (size, bound) = (n + extra, singular_value_bound::<T>(algorithm));
        routine.embed(
            None,
            Part::All,
            0,
            bound,
            both.column_major_mut(extra, extra)?,
        )?;

        // rocSOLVER reads past the end of a lower matrix, so it gets the transpose.
        let wanted = match triangle {
            Triangle::Upper => [u, vt],
            Triangle::Lower => [vt.map(MatrixMut::t), u.map(MatrixMut::t)],
        };
        let room = |to: &Option<_>| to.as_ref().map(|_| Scratch::identity(routine, [size; 2]));
        let mut factors = [room(&wanted[0]).transpose()?, room(&wanted[1]).transpose()?];
        let [nu, nv] = factors.each_ref().map(|it| it.as_ref().map_or(0, |_| size));
        let [u, vt] = factors
            .each_mut()
            .map(|it| it.as_mut().map(Scratch::view_mut));
        let matrices = [u.transpose()?, vt.transpose()?].map(|it| it.map_or(Absent, Write));
        let (mut outcome, upper) = (
            routine.outcome(Meaning::NotConverged)?,
            fill_of(Triangle::Upper, Order::ColumnMajor),
        );
        let on_host = hybrid::wanted(routine, algorithm, Iteration::SingularValues)?;
        let (d, e) = both.as_slice_mut().split_at_mut(size)?;
        let flats = [Flat::write(d)?, Flat::write(e)?, outcome.operand()?];
        routine.run::<T, 2, 3>(matrices, flats, |call, [u, v], [d, e, info]| {
            let none = std::ptr::null_mut::<T>();
            // SAFETY: the bands and the factors have this size, and there is an `info`.
            hybrid::around(call, on_host, || unsafe {
                real_single_of!(call, T, bdsqr => (upper, size, nv, nu, 0, d, e, v.at, v.ld, u.at, u.ld, none, 1, info))
            })
        })?;
        for (from, to) in factors.iter().flatten().zip(wanted.into_iter().flatten()) {
            routine.copy(from.view()?.block(extra..size, extra..size)?, to)?;
        }
        self.stream()
            .copy(both.slice(extra..size)?, &mut diagonal)?;
        scaling.restore_spectrum::<T>(None, diagonal, &mut outcome)?;
        Ok(outcome)
    }
}

/// A scaled copy of the two bands, as the columns of a matrix whose first `extra` rows are zero.
fn scaled<'a, T: Real>(
    routine: Routine<'a>,
    purpose: Purpose,
    diagonal: Slice<'_, T>,
    off_diagonal: Slice<'_, T>,
    extra: usize,
) -> Result<(Buffer<T>, Scaling<'a>)> {
    let (stream, size) = (routine.solver.stream(), diagonal.len() + extra);
    routine.expect_len(
        "off_diagonal",
        off_diagonal.len(),
        diagonal.len().saturating_sub(1),
    )?;
    let mut both = stream.zeros(2 * size)?;
    stream.copy(diagonal, both.slice_mut(extra..size)?)?;
    let start = size + extra;
    stream.copy(
        off_diagonal,
        both.slice_mut(start..start + off_diagonal.len())?,
    )?;
    let bands = both.column_major_mut(size, 2)?;
    routine.expect("the bands", bands.as_matrix(), [size, 2])?;
    let scaling = Scaling::apply(
        routine,
        purpose,
        bands.block_mut(extra..size, 0..2)?,
        Part::All,
    )?;
    Ok((both, scaling))
}

/// Diagonalises one scaled tridiagonal matrix that is not empty. `vectors` is column-major.
/// Complex ones are found by divide and conquer.
pub(crate) fn diagonalize<T: Field>(
    routine: Routine<'_>,
    [diagonal, off_diagonal]: [SliceMut<'_, T::Real>; 2],
    mut vectors: Option<MatrixMut<'_, T>>,
    algorithm: Algorithm,
    outcome: &mut Outcome,
) -> Result<()> {
    let (n, has_vectors) = (diagonal.len(), vectors.is_some());
    routine.expect_len("off_diagonal", off_diagonal.len().min(n - 1), n - 1)?;
    if let Some(vectors) = &mut vectors {
        routine.expect("the vectors", vectors.as_matrix(), [n, n])?;
        // rocSOLVER does not write the vector of a matrix with one row.
        routine.embed(None, Part::All, 0, 1.0, vectors.reborrow())?;
    }
    let on_host = hybrid::wanted(routine, algorithm, Iteration::of_eigenproblem(has_vectors))?;
    let job = rocblas_evect::rocblas_evect_tridiagonal;
    let flats = [
        Flat::write(diagonal)?,
        Flat::write(off_diagonal)?,
        outcome.operand()?,
    ];
    routine.run(
        [vectors.map_or(Absent, Write)],
        flats,
        |call, [z], [d, e, info]| {
            // SAFETY: the bands and the vectors have this size, and there is an `info`.
            hybrid::around(call, on_host, || unsafe {
                match (has_vectors, algorithm.is_qr() && !is_complex::<T>()) {
                    (false, _) => real_single_of!(call, T, sterf => (n, d, e, info)),
                    (true, true) => {
                        real_single_of!(call, T, steqr => (job, n, d, e, z.at, z.ld, info))
                    }
                    (true, false) => {
                        single_of!(call, T, stedc / stedc => (job, n, d, e, z.at, z.ld, info))
                    }
                }
            })
        },
    )
}
