//! Incomplete factorisations without fill-in.

use hip::Buffer;
use rocblas::{Field, Triangle, Vector, VectorMut};

use super::iteration::{self, Iteration};
use super::pivot::{Rows, ensure_analysable};
use super::refactor::refactor;
use super::{Boost, Factoriser, Method, TriangularSolver};
use crate::cures::cholesky::Lower;
use crate::cures::{block_cholesky, lu};
use crate::scalar::{is_complex, nearest, one, widen};
use crate::zero_pivot::ZeroPivot;
use crate::{Bsr, Csr, Format, Result, Sparse, SparseMatrix, SparseView, format};

/// The factors of an incomplete factorisation, ready to solve with.
#[derive(Debug)]
pub struct Preconditioner<T: Field> {
    sparse: Sparse,
    factors: Csr<T>,
    /// None for IC(0).
    lu: Option<Factoriser<T>>,
    lower: TriangularSolver<T>,
    upper: TriangularSolver<T>,
}

impl<T: Field> Preconditioner<T> {
    fn of_lu(sparse: &Sparse, (factors, [lower, upper], lu): Factored<T, format::Csr>) -> Self {
        Self {
            sparse: sparse.clone(),
            factors,
            lu: Some(lu),
            lower,
            upper,
        }
    }

    /// For ILU(0), `U` and the part of `L` below its unit diagonal, in one matrix. For IC(0), `L`.
    pub fn factors(&self) -> &Csr<T> {
        &self.factors
    }

    /// Factors another matrix in the same way, with the same boost or tolerance, and keeps the analyses.
    /// It waits for the stream. A graph that holds a [`solve`](Self::solve) has the new factors from
    /// then on.
    ///
    /// `a` may lack entries that the factors have, which then count as zeros. So if the first matrix
    /// had an entry wherever its complete factors have one, this is a direct solver. After an inner
    /// error, or a refusal, the factors are as they were.
    ///
    /// # Errors
    ///
    /// If `a` has an entry where the factors have none. IC(0) ignores those above the diagonal.
    #[doc(alias("csrrf_refactlu", "csrrf_refactchol", "update"))]
    pub fn refactor<'a>(
        &mut self,
        a: impl Into<SparseView<'a, T>>,
    ) -> Result<Result<(), ZeroPivot>> {
        let parts = (self.lu.as_mut(), &self.upper);
        // SAFETY: these were made together, of a square matrix with its whole diagonal.
        unsafe { refactor(&self.sparse, parts, &mut self.factors, a.into()) }
    }

    /// Solves `L U x = b`, where for IC(0) `U` is the adjoint of `L`. It only queues work.
    pub fn solve<'a>(
        &self,
        b: impl Into<Vector<'a, T>>,
        x: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        let stages = [
            (&self.lower, self.factors.view()),
            (&self.upper, self.upper_factor()),
        ];
        solve_twice(&self.sparse, stages, b.into(), x.into())
    }

    /// Approximates [`solve`](Self::solve) with this many sweeps for each triangle: see
    /// [`TriangularSolver::solve_iteratively`]. It is linear in `b`, and waits for the stream.
    pub fn solve_iteratively<'a>(
        &self,
        sweeps: usize,
        b: impl Into<Vector<'a, T>>,
        x: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        let (lower, b, x) = (self.factors.view(), b.into(), x.into());
        let sweeps = self.lower.check_sweeps(sweeps, lower, b, x.as_vector())?;
        let mut between = self.sparse.stream().alloc(lower.shape()[0])?;
        // SAFETY: the lengths have been checked, and each solver was made for its view.
        unsafe {
            self.lower.sweep(sweeps, lower, b, (&mut between).into())?;
            self.upper
                .sweep(sweeps, self.upper_factor(), (&between).into(), x)
        }
    }

    fn upper_factor(&self) -> SparseView<'_, T> {
        match self.lu {
            None => self.factors.adjoint(),
            Some(_) => self.factors.view(),
        }
    }
}

/// The factors of an incomplete factorisation in blocks, ready to solve with.
#[derive(Debug)]
pub struct BlockPreconditioner<T: Field> {
    sparse: Sparse,
    factors: Bsr<T>,
    /// None for IC(0).
    lu: Option<Factoriser<T>>,
    /// Those of a complex Cholesky factor, since a solve can only transpose blocks.
    conjugates: Option<Buffer<T>>,
    solvers: [TriangularSolver<T>; 2],
}

impl<T: Field> BlockPreconditioner<T> {
    fn of_lu(sparse: &Sparse, (factors, solvers, lu): Factored<T, format::Bsr>) -> Self {
        Self {
            sparse: sparse.clone(),
            factors,
            lu: Some(lu),
            conjugates: None,
            solvers,
        }
    }

    /// For ILU(0), `U` and the part of `L` below its unit diagonal, in one matrix. For IC(0), `L`.
    pub fn factors(&self) -> &Bsr<T> {
        &self.factors
    }

    /// As [`Preconditioner::refactor`], for a matrix with the same size of block.
    pub fn refactor<'a>(
        &mut self,
        a: impl Into<SparseView<'a, T>>,
    ) -> Result<Result<(), ZeroPivot>> {
        let (stream, parts) = (self.sparse.stream(), (self.lu.as_mut(), &self.solvers[1]));
        // SAFETY: these were made together, of a square matrix with its whole diagonal.
        let outcome = unsafe { refactor(&self.sparse, parts, &mut self.factors, a.into())? };
        if let Some(conjugates) = &mut self.conjugates {
            stream.copy_from_host(&conjugated(&self.factors.values().to_vec()?), conjugates)?;
        }
        Ok(outcome)
    }

    /// Solves `L U x = b`, where for IC(0) `U` is the adjoint of `L`. It only queues work.
    pub fn solve<'a>(
        &self,
        b: impl Into<Vector<'a, T>>,
        x: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        let upper = match (&self.lu, &self.conjugates) {
            (Some(_), _) => self.factors.view(),
            (None, None) => self.factors.t(),
            (None, Some(values)) => self.factors.view_with(values)?.t(),
        };
        let stages = [
            (&self.solvers[0], self.factors.view()),
            (&self.solvers[1], upper),
        ];
        solve_twice(&self.sparse, stages, b.into(), x.into())
    }
}

/// Factors, with the solvers of their lower and their upper triangle, and what made them.
type Factored<T, F> = (SparseMatrix<T, F>, [TriangularSolver<T>; 2], Factoriser<T>);

fn conjugated<T: Field>(values: &[T]) -> Vec<T> {
    values.iter().map(|&it| nearest(widen(it).conj())).collect()
}

fn solve_twice<T: Field>(
    sparse: &Sparse,
    [(first, lower), (second, upper)]: [(&TriangularSolver<T>, SparseView<'_, T>); 2],
    b: Vector<'_, T>,
    x: VectorMut<'_, T>,
) -> Result<()> {
    let mut between = sparse.stream().alloc(lower.shape()[0])?;
    first.solve(one::<T>(), lower, b, &mut between)?;
    second.solve(one::<T>(), upper, &between, x)
}

impl Sparse {
    /// ILU(0): the `L` and `U` whose product agrees with `a` at its entries, and that have no others.
    #[doc(alias("csrilu0", "csrilu0_analysis", "csrilu0_zero_pivot"))]
    pub fn ilu0<T: Field>(&self, a: &Csr<T>) -> Result<Result<Preconditioner<T>, ZeroPivot>> {
        Ok((self.incomplete_lu("ilu0", a, None, None)?).map(|lu| Preconditioner::of_lu(self, lu)))
    }

    /// Approximates [`ilu0`](Self::ilu0) by sweeps that update all entries at once, so that no row
    /// waits for another. A few are enough if the diagonal dominates, and on other matrices they may
    /// diverge. It needs ROCm 6.4.
    ///
    /// At each entry, `L U` differs from `a` by at most `tolerance` times the greatest magnitude in
    /// that row of `a`. A complex matrix with a value outside 2^±24, or 2^±240 in double precision,
    /// is judged with its rows and columns scaled to about one.
    ///
    /// Sweeps come in pairs, so an odd `max_sweeps` counts as one more. The inner error is a pivot
    /// that is missing, or that they leave at zero.
    ///
    /// # Errors
    ///
    /// If a value is not finite, or if the sweeps do not reach the tolerance.
    #[doc(alias(
        "csritilu0_compute_ex",
        "csritilu0_preprocess",
        "csritilu0_buffer_size",
        "parilu"
    ))]
    pub fn ilu0_iteratively<T: Field>(
        &self,
        a: &Csr<T>,
        tolerance: f64,
        max_sweeps: usize,
    ) -> Result<Result<Preconditioner<T>, ZeroPivot>> {
        let iteration = Iteration::new(tolerance, max_sweeps)?;
        let factored = self.incomplete_lu(iteration::NAME, a, None, Some(iteration))?;
        Ok(factored.map(|lu| Preconditioner::of_lu(self, lu)))
    }

    /// As [`ilu0`](Self::ilu0), where `boost` replaces small pivots. The inner error is then only
    /// a missing one.
    ///
    /// # Errors
    ///
    /// A complex matrix is refused if a pivot is outside 2^±48, or if a value is above that range or
    /// not finite. In double precision it is 2^±480.
    #[doc(alias = "csrilu0_numeric_boost")]
    pub fn ilu0_boosted<T: Field>(
        &self,
        a: &Csr<T>,
        boost: Boost<T>,
    ) -> Result<Result<Preconditioner<T>, ZeroPivot>> {
        let factored = self.incomplete_lu("ilu0_boosted", a, Some(boost), None)?;
        Ok(factored.map(|lu| Preconditioner::of_lu(self, lu)))
    }

    /// As [`ilu0`](Self::ilu0), where each element of each block is an entry.
    #[doc(alias("bsrilu0", "bsrilu0_analysis"))]
    pub fn ilu0_bsr<T: Field>(
        &self,
        a: &Bsr<T>,
    ) -> Result<Result<BlockPreconditioner<T>, ZeroPivot>> {
        let factored = self.incomplete_lu("ilu0_bsr", a, None, None)?;
        Ok(factored.map(|lu| BlockPreconditioner::of_lu(self, lu)))
    }

    /// As [`ilu0_boosted`](Self::ilu0_boosted), where each element of each block is an entry.
    #[doc(alias = "bsrilu0_numeric_boost")]
    pub fn ilu0_bsr_boosted<T: Field>(
        &self,
        a: &Bsr<T>,
        boost: Boost<T>,
    ) -> Result<Result<BlockPreconditioner<T>, ZeroPivot>> {
        let factored = self.incomplete_lu("ilu0_bsr_boosted", a, Some(boost), None)?;
        Ok(factored.map(|lu| BlockPreconditioner::of_lu(self, lu)))
    }

    fn incomplete_lu<T: Field, F: Format>(
        &self,
        routine: &'static str,
        a: &SparseMatrix<T, F>,
        boost: Option<Boost<T>>,
        iteration: Option<Iteration>,
    ) -> Result<Result<Factored<T, F>, ZeroPivot>> {
        boost.map_or(Ok(()), |boost| boost.check(routine))?;
        ensure_analysable(routine, a.view())?;
        let rows = Rows::of(self, a.view())?;
        let diagonal = match rows.diagonal(a.pattern.block) {
            Ok(diagonal) => diagonal,
            Err(missing) => return Ok(Err(missing)),
        };
        let mut factoriser = Factoriser::new(self, Method::Lu, boost)?;
        factoriser.iteration = iteration;
        let mut factors = a.with_values_on(self.stream(), a.values())?;
        // SAFETY: it is square, and these are the positions of its whole diagonal.
        let (lower, upper) = unsafe {
            lu::factor(routine, self, &mut factoriser, &mut factors)?;
            (
                TriangularSolver::new(self, factors.view(), Triangle::Lower, None)?,
                TriangularSolver::new(self, factors.view(), Triangle::Upper, Some(&diagonal))?,
            )
        };
        Ok(match upper.zero_pivot(&factors)? {
            Some(zero) => Err(zero),
            None => Ok((factors, [lower, upper], factoriser)),
        })
    }

    /// IC(0) of a Hermitian matrix: the `L` whose product with its adjoint agrees with `a` at the
    /// entries of its lower triangle, and that has no others. The upper triangle is ignored.
    #[doc(alias("csric0", "csric0_analysis", "csric0_zero_pivot"))]
    pub fn ic0<T: Field>(&self, a: &Csr<T>) -> Result<Result<Preconditioner<T>, ZeroPivot>> {
        ensure_analysable("ic0", a.view())?;
        let rows = Rows::of(self, a.view())?;
        let triangle = match rows.diagonal(1) {
            Ok(diagonal) => Lower::of(&rows, &diagonal, &self.stream().download(a.values())?),
            Err(missing) => return Ok(Err(missing)),
        };
        let values = match triangle.checked_factor(self)? {
            Ok(values) => values,
            Err(fault) => return Ok(Err(fault)),
        };
        let Rows { offsets, columns } = &triangle.rows;
        let factors = Csr::from_host(self.stream(), a.shape(), offsets, columns, &values)?;
        let diagonal: Vec<_> = offsets[1..].iter().map(|end| end - 1).collect();
        // SAFETY: it is square, and each row ends on the diagonal.
        let (lower, upper) = unsafe {
            (
                TriangularSolver::new(self, factors.view(), Triangle::Lower, Some(&diagonal))?,
                TriangularSolver::new(self, factors.adjoint(), Triangle::Upper, Some(&diagonal))?,
            )
        };
        Ok(Ok(Preconditioner {
            sparse: self.clone(),
            factors,
            lu: None,
            lower,
            upper,
        }))
    }

    /// As [`ic0`](Self::ic0), where each element of each block is an entry. The factor's diagonal
    /// blocks have zeros above their diagonals.
    #[doc(alias("bsric0", "bsric0_analysis"))]
    pub fn ic0_bsr<T: Field>(
        &self,
        a: &Bsr<T>,
    ) -> Result<Result<BlockPreconditioner<T>, ZeroPivot>> {
        ensure_analysable("ic0_bsr", a.view())?;
        let (stream, side, whole) = (self.stream(), a.block_size(), Rows::of(self, a.view())?);
        if let Err(missing) = whole.diagonal(side) {
            return Ok(Err(missing));
        }
        // SAFETY: it is square, and has its diagonal blocks.
        let factored = unsafe { block_cholesky::factor(self, &whole, a.view())? };
        let found = factored.and_then(|(rows, values)| Ok((rows.diagonal(side)?, rows, values)));
        let (diagonal, Rows { offsets, columns }, values) = match found {
            Ok(found) => found,
            Err(fault) => return Ok(Err(fault)),
        };
        let factors = Bsr::from_host(stream, a.shape(), side, &offsets, &columns, &values)?;
        let conjugates = is_complex::<T>().then(|| stream.upload(&conjugated(&values)));
        // SAFETY: it is square, and these are the positions of its whole diagonal.
        let solvers = unsafe {
            [
                TriangularSolver::new(self, factors.view(), Triangle::Lower, Some(&diagonal))?,
                TriangularSolver::new(self, factors.t(), Triangle::Upper, Some(&diagonal))?,
            ]
        };
        Ok(Ok(BlockPreconditioner {
            sparse: self.clone(),
            factors,
            lu: None,
            conjugates: conjugates.transpose()?,
            solvers,
        }))
    }
}
