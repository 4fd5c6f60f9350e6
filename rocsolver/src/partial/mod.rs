//! Parts of a spectrum.
//!
//! rocSOLVER's own routines for this lose or add eigenvalues that are equal. So all values are
//! found, which is cheap, and the part is taken from those.

mod subset;

use hip::SliceMut;
use subset::Selection;
pub use subset::{Counts, Subset};

use crate::call::{Routine, Scratch};
use crate::cures::bisection::{self, Spectrum};
use crate::outcome::Meaning;
use crate::reduction::{bidiagonalize, tridiagonalize};
use crate::{
    Algorithm, Apply, Eigenvectors, Field, Hermitian, MatrixMut, Outcome, Pencil, Result, Side,
    Solver, Triangle, banded, eigen, svd,
};

impl Solver {
    /// Finds some eigenvalues of a Hermitian or real symmetric `a`, in ascending order. All of `a`
    /// is destroyed.
    ///
    /// `values` has the same room for each member in turn, and `vectors` as many columns.
    ///
    /// ```no_run
    /// # use rocsolver::*;
    /// # fn lowest(solver: &Solver, a: Hermitian<MatrixMut<f64>>) -> Result<()> {
    /// let mut values = solver.stream().alloc(3)?;
    /// solver.heevx(a, 0..3, &mut values, None)?.check()?;
    /// # Ok(()) }
    /// ```
    #[doc(alias(
        "rocsolver_ssyevx",
        "rocsolver_dsyevx",
        "syevx",
        "syevdx",
        "heevdx",
        "stebz"
    ))]
    pub fn heevx<'v, T: Field>(
        &self,
        a: Hermitian<MatrixMut<'_, T>>,
        subset: impl Into<Subset>,
        values: impl Into<SliceMut<'v, T::Real>>,
        vectors: Option<MatrixMut<'_, T>>,
    ) -> Result<Outcome<Counts>> {
        let (a, triangle) = a.into_parts();
        let routine = Routine::on(self, "heevx", a.as_matrix())?;
        eigenpairs(
            routine,
            (a, triangle),
            subset.into(),
            values.into(),
            vectors,
        )
    }

    /// As [`heevx`](Self::heevx), for the generalised problem of [`hegv`](Self::hegv), whose cost it
    /// has.
    #[doc(alias("rocsolver_ssygvx", "rocsolver_dsygvx", "sygvx", "sygvdx", "hegvdx"))]
    pub fn hegvx<'v, T: Field>(
        &self,
        pencil: Pencil,
        a: Hermitian<MatrixMut<'_, T>>,
        b: Hermitian<MatrixMut<'_, T>>,
        subset: impl Into<Subset>,
        values: impl Into<SliceMut<'v, T::Real>>,
        vectors: Option<MatrixMut<'_, T>>,
    ) -> Result<Outcome<Counts>> {
        let ((mut a, triangle), values) = (a.into_parts(), values.into());
        let (routine, [n, _]) = (Routine::on(self, "hegvx", a.as_matrix())?, a.shape());
        let mut selection = Selection::<T>::new(routine, subset.into(), n, values.len())?;
        selection.expect_columns("the vectors", n, vectors.as_ref())?;
        let job = match vectors {
            Some(_) => Eigenvectors::Overwrite,
            None => Eigenvectors::Skip,
        };
        let (matrices, all) = ([(a.reborrow(), triangle), b.into_parts()], selection.all());
        let algorithm = Algorithm::DivideAndConquer;
        let mut outcome = eigen::generalised(routine, pencil, matrices, all, job, algorithm)?;
        selection.choose(values, &mut outcome)?;
        if let Some(vectors) = vectors {
            selection.take_columns(a.as_matrix(), vectors)?;
        }
        Ok(outcome.with(selection.into_counts()))
    }

    /// Finds some singular values of an m×n `a`, which is destroyed, in descending order.
    ///
    /// `values` has room for r of each member in turn, `u` is m×r and `vh` is r×n. With either of
    /// these it costs what [`gesvd`](Self::gesvd) does by `algorithm`. Values alone come from
    /// bisection.
    #[doc(alias("rocsolver_sgesvdx", "rocsolver_dgesvdx", "bdsvdx", "svds"))]
    pub fn gesvdx<'v, T: Field>(
        &self,
        a: MatrixMut<'_, T>,
        subset: impl Into<Subset>,
        values: impl Into<SliceMut<'v, T::Real>>,
        u: Option<MatrixMut<'_, T>>,
        vh: Option<MatrixMut<'_, T>>,
        algorithm: Algorithm,
    ) -> Result<Outcome<Counts>> {
        let routine = Routine::on(self, "gesvdx", a.as_matrix())?;
        let vectors = [u, vh.map(MatrixMut::t)];
        triplets(routine, a, subset.into(), values.into(), vectors, algorithm)
    }
}

fn eigenpairs<T: Field>(
    routine: Routine<'_>,
    (mut a, triangle): (MatrixMut<'_, T>, Triangle),
    subset: Subset,
    values: SliceMut<'_, T::Real>,
    vectors: Option<MatrixMut<'_, T>>,
) -> Result<Outcome<Counts>> {
    let ([n, _], algorithm) = (a.shape(), Algorithm::DivideAndConquer);
    let mut selection = Selection::<T>::new(routine, subset, n, values.len())?;
    selection.expect_columns("the vectors", n, vectors.as_ref())?;
    algorithm.ensure_can_run(routine)?;
    let mut outcome = routine.outcome(Meaning::NotConverged)?.succeeded()?;
    match vectors {
        None => {
            let (reduced, scaling) = tridiagonalize(routine, a, triangle)?;
            bisection::find(
                routine,
                Spectrum::Eigenvalues,
                &reduced.bands,
                selection.all(),
            )?;
            scaling.restore_spectrum::<T>(None, selection.all(), &mut outcome)?;
            selection.choose(values, &mut outcome)?;
        }
        // Only the chosen vectors are transformed back.
        Some(mut vectors) if routine.count == 1 && n > 0 => {
            let (mut reduced, scaling) = tridiagonalize(routine, a.reborrow(), triangle)?;
            let mut all = Scratch::new(routine, [n, n])?;
            (routine.solver.stream()).copy(&reduced.bands.diagonal, selection.all())?;
            let bands = [selection.all(), (&mut reduced.bands.off_diagonal).into()];
            banded::diagonalize(
                routine,
                bands,
                Some(all.view_mut()?),
                algorithm,
                &mut outcome,
            )?;
            scaling.restore_spectrum::<T>(None, selection.all(), &mut outcome)?;
            selection.choose(values, &mut outcome)?;
            selection.take_columns(all.view()?, vectors.reborrow())?;
            (reduced.q).multiply(routine, (Side::Left, Apply::Q), a, vectors)?;
        }
        // Those steps have no batched forms.
        Some(vectors) => {
            let (matrix, job) = ((a.reborrow(), triangle), Eigenvectors::Overwrite);
            outcome = eigen::diagonalize(routine, matrix, selection.all(), job, algorithm)?;
            selection.choose(values, &mut outcome)?;
            selection.take_columns(a.as_matrix(), vectors)?;
        }
    }
    Ok(outcome.with(selection.into_counts()))
}

/// The vectors of both sides are columns here.
fn triplets<T: Field>(
    routine: Routine<'_>,
    a: MatrixMut<'_, T>,
    subset: Subset,
    values: SliceMut<'_, T::Real>,
    [u, v]: [Option<MatrixMut<'_, T>>; 2],
    algorithm: Algorithm,
) -> Result<Outcome<Counts>> {
    let [m, n] = a.shape();
    let k = m.min(n);
    let mut selection = Selection::<T>::new(routine, subset, k, values.len())?;
    selection.expect_columns("U", m, u.as_ref())?;
    selection.expect_columns("the transpose of Vh", n, v.as_ref())?;
    algorithm.ensure_can_run(routine)?;
    let room = |wanted: &Option<_>, shape| wanted.as_ref().map(|_| Scratch::new(routine, shape));
    let mut left = room(&u, [m, k]).transpose()?;
    let mut right = room(&v, [k, n]).transpose()?;
    let mut outcome = routine.outcome(Meaning::NotConverged)?.succeeded()?;
    if u.is_none() && v.is_none() {
        let (reduced, scaling) = bidiagonalize(routine, a)?;
        bisection::find(
            routine,
            Spectrum::SingularValues,
            &reduced.bands,
            selection.all(),
        )?;
        scaling.restore_spectrum::<T>(None, selection.all(), &mut outcome)?;
    } else {
        let [left, right] = [&mut left, &mut right].map(|it| it.as_mut().map(Scratch::view_mut));
        let factors = [left.transpose()?, right.transpose()?];
        outcome = svd::in_either_order(routine, a, selection.all(), factors, algorithm)?;
    }
    selection.choose(values, &mut outcome)?;
    if let Some((from, to)) = left.zip(u) {
        selection.take_columns(from.view()?, to)?;
    }
    if let Some((from, to)) = right.zip(v) {
        selection.take_columns(from.view()?.t(), to)?;
    }
    Ok(outcome.with(selection.into_counts()))
}
