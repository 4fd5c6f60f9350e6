//! Incomplete factorisations without fill-in.

use rocblas::{Field, Triangle, Vector, VectorMut};

use super::pivot::{Rows, ensure_analysable};
use super::{AFRESH, AUTO, TriangularSolver};
use crate::cures::cholesky::Lower;
use crate::cures::lu;
use crate::descriptor::{BY_ROWS, Info, Properties};
use crate::matrix::{Kind, Raw};
use crate::scalar::one;
use crate::zero_pivot::ZeroPivot;
use crate::{Bsr, Csr, Format, Result, Sparse, SparseMatrix, SparseView};

/// The factors of an incomplete factorisation, ready to solve with.
#[derive(Debug)]
pub struct Preconditioner<T: Field> {
    sparse: Sparse,
    factors: Csr<T>,
    method: Method,
    lower: TriangularSolver<T>,
    upper: TriangularSolver<T>,
}

impl<T: Field> Preconditioner<T> {
    /// For ILU(0), `U` and the part of `L` below its unit diagonal, in one matrix. For IC(0), `L`.
    pub fn factors(&self) -> &Csr<T> {
        &self.factors
    }

    /// Solves `L U x = b`, where for IC(0) `U` is the adjoint of `L`. It only queues work.
    pub fn solve<'a>(
        &self,
        b: impl Into<Vector<'a, T>>,
        x: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        let upper = match self.method {
            Method::Cholesky => self.factors.adjoint(),
            Method::Lu => self.factors.view(),
        };
        let stages = [(&self.lower, self.factors.view()), (&self.upper, upper)];
        solve_twice(&self.sparse, stages, b.into(), x.into())
    }
}

/// The factors of an incomplete factorisation in blocks, ready to solve with.
#[derive(Debug)]
pub struct BlockPreconditioner<T: Field> {
    sparse: Sparse,
    factors: Bsr<T>,
    solvers: [TriangularSolver<T>; 2],
}

impl<T: Field> BlockPreconditioner<T> {
    /// `U` and the part of `L` below its unit diagonal, in one matrix.
    pub fn factors(&self) -> &Bsr<T> {
        &self.factors
    }

    /// Solves `L U x = b`. It only queues work.
    pub fn solve<'a>(
        &self,
        b: impl Into<Vector<'a, T>>,
        x: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        let stages = self
            .solvers
            .each_ref()
            .map(|solver| (solver, self.factors.view()));
        solve_twice(&self.sparse, stages, b.into(), x.into())
    }
}

/// Factors, with the solvers of their lower and their upper triangle.
type Factored<T, F> = (SparseMatrix<T, F>, [TriangularSolver<T>; 2]);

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
        Ok(self
            .incomplete_lu("ilu0", a)?
            .map(|(factors, [lower, upper])| Preconditioner {
                sparse: self.clone(),
                factors,
                method: Method::Lu,
                lower,
                upper,
            }))
    }

    /// As [`ilu0`](Self::ilu0), where each element of each block is an entry.
    #[doc(alias("bsrilu0", "bsrilu0_analysis"))]
    pub fn ilu0_bsr<T: Field>(
        &self,
        a: &Bsr<T>,
    ) -> Result<Result<BlockPreconditioner<T>, ZeroPivot>> {
        Ok(self
            .incomplete_lu("ilu0_bsr", a)?
            .map(|(factors, solvers)| BlockPreconditioner {
                sparse: self.clone(),
                factors,
                solvers,
            }))
    }

    fn incomplete_lu<T: Field, F: Format>(
        &self,
        routine: &'static str,
        a: &SparseMatrix<T, F>,
    ) -> Result<Result<Factored<T, F>, ZeroPivot>> {
        ensure_analysable(routine, a.view())?;
        let rows = Rows::of(self, a.view())?;
        let diagonal = match rows.diagonal(a.pattern.block) {
            Ok(diagonal) => diagonal,
            Err(missing) => return Ok(Err(missing)),
        };
        let mut factors = a.with_values_on(self.stream(), a.values())?;
        // SAFETY: it is square, and these are the positions of its whole diagonal.
        let (lower, upper) = unsafe {
            lu::factor(self, &rows, &mut factors)?;
            (
                TriangularSolver::new(self, factors.view(), Triangle::Lower, None)?,
                TriangularSolver::new(self, factors.view(), Triangle::Upper, Some(&diagonal))?,
            )
        };
        Ok(match upper.zero_pivot(&factors)? {
            Some(zero) => Err(zero),
            None => Ok((factors, [lower, upper])),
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
        let values = triangle.factor(self)?;
        if let Some(fault) = triangle.first_not_positive(&values) {
            return Ok(Err(fault));
        }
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
            method: Method::Cholesky,
            lower,
            upper,
        }))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Method {
    Lu,
    Cholesky,
}

/// Overwrites `a` with its factors.
///
/// # Safety
///
/// It is a square CSR matrix, or for LU a BSR one, and has its whole diagonal.
pub(crate) unsafe fn factorise<T: Field, F: Format>(
    sparse: &Sparse,
    method: Method,
    a: &mut SparseMatrix<T, F>,
) -> Result<()> {
    macro_rules! either {
        ($lu:ident | $cholesky:ident $arguments:tt) => {
            match method {
                Method::Lu => typed!(T, $lu $arguments),
                Method::Cholesky => typed!(real T, $cholesky $arguments),
            }
        };
    }
    let (info, properties) = (Info::empty(sparse)?, Properties::general()?);
    sparse.with_raw(|handle, op| {
        let Raw {
            m,
            nnz,
            major,
            minor,
            ..
        } = a.pattern.read_in(op)?;
        let (values, info) = (op.write(&mut a.values)?, op.keep(&info)?.as_raw());
        let (general, side, mut bytes) = (properties.as_raw(), a.pattern.block, 0usize);
        if F::KIND == Kind::Bsr {
            macro_rules! in_blocks {
                ($name:ident => ($($rest:expr),*)) => {
                    cast_typed!(T, $name => (handle, BY_ROWS, m, nnz, general, values, major, minor, side, info, $($rest),*))
                };
            }
            // SAFETY: the indices are checked, the diagonal is whole, and the workspace has its size.
            return unsafe {
                in_blocks!(bsrilu0_buffer_size => (&raw mut bytes))?;
                let workspace = sparse.workspace(bytes)?;
                sparse.allocating(|| in_blocks!(bsrilu0_analysis => (AFRESH, AUTO, workspace.as_raw())))?;
                in_blocks!(bsrilu0 => (AUTO, workspace.as_raw()))
            };
        }
        // SAFETY: the indices are checked, the diagonal is whole, and the workspace has its size.
        unsafe {
            either!(
                csrilu0_buffer_size
                    | csric0_buffer_size(
                        handle,
                        m,
                        nnz,
                        general,
                        values.cast(),
                        major,
                        minor,
                        info,
                        &raw mut bytes
                    )
            )?;
            let workspace = sparse.workspace(bytes)?;
            let workspace = workspace.as_raw().cast();
            sparse.allocating(|| {
                either!(
                    csrilu0_analysis
                        | csric0_analysis(
                            handle,
                            m,
                            nnz,
                            general,
                            values.cast(),
                            major,
                            minor,
                            info,
                            AFRESH,
                            AUTO,
                            workspace
                        )
                )
            })?;
            either!(
                csrilu0
                    | csric0(
                        handle,
                        m,
                        nnz,
                        general,
                        values.cast(),
                        major,
                        minor,
                        info,
                        AUTO,
                        workspace
                    )
            )
        }
    })
}
