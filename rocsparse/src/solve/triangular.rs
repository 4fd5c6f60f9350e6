//! Solves with one triangle of a CSR, COO or BSR matrix.

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use hip::library::refuse_capture;
use hip::{Buffer, Op};
use rocblas::{Factor, Field, MatrixMut, Triangle, Vector, VectorMut};
use rocsparse_sys::{rocsparse_handle, rocsparse_operation};

use super::analysis::Analysis;
use super::calls::{Calls, Sides};
use super::diagonal;
use super::pivot::{ensure_analysable, ensure_launchable};
use super::wide_calls::WideCalls;
use crate::cures::pivots::System;
use crate::cures::{crowded_rows, zero_beta};
use crate::dense::{Layout, check_vector};
use crate::descriptor::{Diagonal, PLAIN, Properties};
use crate::error::narrow;
use crate::matrix::{Indices, Kind, Pattern, Raw};
use crate::scalar::one;
use crate::zero_pivot::ZeroPivot;
use crate::{Error, ErrorKind, Result, Sparse, SparseView};

/// The order in which the rows of a triangle can be solved. It serves any values with those indices.
#[derive(Debug)]
pub struct TriangularSolver<T> {
    sparse: Sparse,
    pattern: Arc<Pattern>,
    operation: rocsparse_operation,
    part: (Triangle, Diagonal),
    properties: Properties,
    /// Those of COO's rows, with which it is solved as CSR.
    offsets: Option<Indices>,
    /// The positions of a stored diagonal among the values.
    diagonal: Option<Indices>,
    for_vectors: Analysis,
    workspace_bytes: usize,
    /// rocSPARSE analyses one way for a matrix of a single column, and another for the rest.
    for_matrices: [OnceLock<Analysis>; 2],
    columns_at_once: OnceLock<usize>,
    for_sweeps: OnceLock<Analysis>,
    element: PhantomData<T>,
}

enum EitherCalls<'a, T> {
    Narrow(Calls<'a, T>),
    Wide(WideCalls<'a, T>),
}

/// Calls a method that both kinds of calls have.
macro_rules! either {
    ($calls:expr, $method:ident $arguments:tt) => {
        match $calls {
            EitherCalls::Narrow(calls) => calls.$method $arguments,
            EitherCalls::Wide(calls) => calls.$method $arguments,
        }
    };
}

impl Sparse {
    /// Analyses a triangle of a square [`Csr`](crate::Csr), [`Coo`](crate::Coo) or [`Bsr`](crate::Bsr)
    /// matrix for solves on this handle's stream. The first two may have 64-bit indices. Elements
    /// outside the triangle are ignored, also within a block.
    ///
    /// `triangle` is a half of `a` as it is given, so the upper one of `l.t()` is the lower one of
    /// `l`. The inner error is a row that lacks its diagonal entry.
    #[doc(alias("csrsv_analysis", "csrsv_buffer_size", "bsrsv_analysis"))]
    pub fn triangular_solver<'a, T: Field>(
        &self,
        a: impl Into<SparseView<'a, T>>,
        triangle: Triangle,
        diagonal: Diagonal,
    ) -> Result<Result<TriangularSolver<T>, ZeroPivot>> {
        let a = a.into();
        ensure_analysable("triangular_solver", a)?;
        let offsets = diagonal::offsets_of(self.stream(), a.pattern)?;
        let of_rows = offsets.as_ref().unwrap_or(&a.pattern.major);
        let positions = match diagonal {
            Diagonal::Unit => None,
            Diagonal::Stored => {
                // SAFETY: it is square, and these are its offsets.
                match unsafe { diagonal::positions(self.stream(), a.pattern, of_rows)? } {
                    Ok(positions) => Some(positions),
                    Err(missing) => return Ok(Err(missing)),
                }
            }
        };
        // SAFETY: it has just been checked, and the positions are those of its diagonal.
        unsafe { TriangularSolver::analysed(self, a, triangle, offsets, positions).map(Ok) }
    }
}

impl<T: Field> TriangularSolver<T> {
    /// # Safety
    ///
    /// `a` is square, and CSR or BSR with 32-bit indices. `diagonal` has the positions of its whole
    /// diagonal, unless that is unit.
    pub(super) unsafe fn new(
        sparse: &Sparse,
        a: SparseView<'_, T>,
        triangle: Triangle,
        diagonal: Option<&[i32]>,
    ) -> Result<Self> {
        let diagonal = diagonal.map(|at| Indices::freeze(sparse.stream().upload(at)?));
        // SAFETY: the caller's promise.
        unsafe { Self::analysed(sparse, a, triangle, None, diagonal.transpose()?) }
    }

    /// # Safety
    ///
    /// As for [`new`](Self::new), in either width. With the `offsets` of its rows, `a` may be COO.
    unsafe fn analysed(
        sparse: &Sparse,
        a: SparseView<'_, T>,
        triangle: Triangle,
        offsets: Option<Indices>,
        diagonal: Option<Indices>,
    ) -> Result<Self> {
        let operation = a.operation_of_solve("triangular_solver")?;
        let stored = match (triangle, a.is_transposed) {
            (Triangle::Lower, false) | (Triangle::Upper, true) => Triangle::Lower,
            _ => Triangle::Upper,
        };
        let kind = diagonal
            .as_ref()
            .map_or(Diagonal::Unit, |_| Diagonal::Stored);
        let mut solver = Self {
            sparse: sparse.clone(),
            pattern: a.pattern.clone(),
            operation,
            properties: Properties::triangular(stored, kind)?,
            part: (stored, kind),
            for_vectors: Analysis::empty(sparse, a, offsets.as_ref(), (stored, kind))?,
            offsets,
            diagonal,
            workspace_bytes: 0,
            for_matrices: Default::default(),
            columns_at_once: OnceLock::new(),
            for_sweeps: OnceLock::new(),
            element: PhantomData,
        };
        solver.workspace_bytes = sparse.run(|handle, op| {
            let values = op.read(a.values)?;
            // SAFETY: the caller's promise.
            unsafe {
                either!(
                    solver.calls(handle, op, &solver.for_vectors, values)?,
                    analyse()
                )
            }
        })?;
        Ok(solver)
    }

    fn offsets(&self) -> &Indices {
        self.offsets.as_ref().unwrap_or(&self.pattern.major)
    }

    fn calls<'env>(
        &'env self,
        handle: rocsparse_handle,
        op: &mut Op<'env>,
        analysis: &'env Analysis,
        values: *const T,
    ) -> Result<EitherCalls<'env, T>> {
        let (sparse, on_a) = (&self.sparse, self.operation);
        let major = self.offsets().read_in(op)?.cast();
        Ok(match analysis {
            Analysis::Narrow(info) => EitherCalls::Narrow(Calls {
                sparse,
                handle,
                on_a,
                part: self.properties.as_raw(),
                info: op.keep(info)?.as_raw(),
                pattern: Raw {
                    major,
                    ..self.pattern.read_in(op)?
                },
                block: (self.pattern.kind == Kind::Bsr).then_some(self.pattern.block),
                values,
            }),
            Analysis::Wide(descriptor) => {
                // The descriptor has the addresses of the indices, but their use must be ordered.
                self.pattern.minor.read_in(op)?;
                let (a, rows) = (op.keep(descriptor)?.as_raw(), self.pattern.shape[0]);
                if self.pattern.value_count() > 0 {
                    // SAFETY: the handle's lock guards the descriptor, which only notes the address.
                    unsafe { cast_call!(rocsparse_spmat_set_values => (a, values))? };
                }
                EitherCalls::Wide(WideCalls {
                    sparse,
                    handle,
                    on_a,
                    a,
                    rows,
                    values,
                })
            }
        })
    }

    /// Solves `A x = alpha b`, where `A` has the indices and the transposition that were analysed.
    ///
    /// It does not wait, so it cannot report a zero on the diagonal. That row of `x` is then NaN, as
    /// is each that depends on it. See [`zero_pivot`](Self::zero_pivot).
    #[doc(alias("csrsv_solve", "bsrsv_solve", "rocsparse_spsv"))]
    pub fn solve<'a>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: impl Into<SparseView<'a, T>>,
        b: impl Into<Vector<'a, T>>,
        x: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        let (a, b, x) = (a.into(), b.into(), x.into());
        a.ensure_analysed("solve", &self.pattern, self.operation)?;
        check_vector("solve", "b", b, a.shape()[0])?;
        check_vector("solve", "x", x.as_vector(), a.shape()[0])?;
        self.sparse
            .with_factors("solve", [alpha.into()], |handle, op, [alpha]| {
                let (values, b, x) = (op.read(a.values)?, b.read_in(op)?, x.write_in(op)?);
                let copy = (self.diagonal.as_ref())
                    .map(|rows| self.sparse.stream().alloc::<T>(rows.len()));
                let copy = copy.transpose()?;
                let prepared = copy.as_ref().map_or(b.cast_mut(), Buffer::as_raw);
                // SAFETY: where there is a diagonal, that is a fresh vector like `b`.
                let scaled = unsafe { self.prepare(op, values, b, prepared, 1, [1, 0])? };
                let (values, b) = (scaled.as_ref().map_or(values, |it| it.as_raw()), prepared);
                let calls = self.calls(handle, op, &self.for_vectors, values)?;
                // SAFETY: the analysis is of these checked indices, and the lengths agree.
                unsafe { either!(calls, solve(alpha, b, x, self.workspace_bytes)) }
            })
    }

    /// Approximates the solution of `A x = b` by `sweeps` steps of Jacobi's iteration from zero, for
    /// CSR and COO. Each step is a product with `A`, in which no row waits for another.
    ///
    /// It is exact once there are as many sweeps as rows in the longest chain of dependencies, and
    /// near that much sooner if the diagonal dominates. It waits for the stream.
    #[doc(alias(
        "csritsv_solve",
        "csritsv_solve_ex",
        "csritsv_analysis",
        "rocsparse_spitsv"
    ))]
    pub fn solve_iteratively<'a>(
        &self,
        sweeps: usize,
        a: impl Into<SparseView<'a, T>>,
        b: impl Into<Vector<'a, T>>,
        x: impl Into<VectorMut<'a, T>>,
    ) -> Result<Result<(), ZeroPivot>> {
        let (a, b, x) = (a.into(), b.into(), x.into());
        let sweeps = self.check_sweeps(sweeps, a, b, x.as_vector())?;
        // rocSPARSE would do nothing, and report success.
        match self.zero_pivot(a)? {
            Some(zero) => Ok(Err(zero)),
            // SAFETY: they have just been checked.
            None => unsafe { self.sweep(sweeps, a, b, x) }.map(Ok),
        }
    }

    pub(super) fn check_sweeps(
        &self,
        sweeps: usize,
        a: SparseView<'_, T>,
        b: Vector<'_, T>,
        x: Vector<'_, T>,
    ) -> Result<i32> {
        const NAME: &str = "solve_iteratively";
        refuse_capture(NAME)?;
        if a.pattern.kind == Kind::Bsr {
            let reason = "it takes a Csr or a Coo matrix, not a Bsr; see `to_csr`";
            return Err(Error::unsupported(NAME, reason));
        }
        a.ensure_analysed(NAME, &self.pattern, self.operation)?;
        check_vector(NAME, "b", b, a.shape()[0])?;
        check_vector(NAME, "x", x, a.shape()[0])?;
        if sweeps == 0 {
            return Err(Error::invalid(
                NAME,
                "there are 0 sweeps, where 1 or more are needed",
            ));
        }
        narrow(NAME, "sweeps", sweeps)
    }

    /// The caller knows that no pivot is zero.
    ///
    /// # Safety
    ///
    /// The operands would pass [`check_sweeps`](Self::check_sweeps).
    pub(super) unsafe fn sweep<'a>(
        &self,
        sweeps: i32,
        a: SparseView<'a, T>,
        b: Vector<'a, T>,
        x: VectorMut<'a, T>,
    ) -> Result<()> {
        let (sparse, stream, [rows, _]) = (&self.sparse, self.sparse.stream(), a.shape());
        if rows == 0 {
            return Ok(());
        }
        // This is the identity, for which rocSPARSE would do nothing.
        if a.values.is_empty() {
            return self.solve(one::<T>(), a, b, x);
        }
        let info = match self.for_sweeps.get() {
            Some(info) => info,
            None => {
                let info = Analysis::empty(sparse, a, self.offsets.as_ref(), self.part)?;
                sparse.run(|handle, op| {
                    let values = op.read(a.values)?;
                    // SAFETY: the caller's promise, and a solver has all of a stored diagonal.
                    unsafe { either!(self.calls(handle, op, &info, values)?, analyse_sweeps()) }
                })?;
                self.for_sweeps.get_or_init(|| info)
            }
        };
        sparse.run(|handle, op| {
            let (values, b, x) = (op.read(a.values)?, b.read_in(op)?, x.write_in(op)?);
            let copy = (self.diagonal.as_ref())
                .map(|_| stream.alloc::<T>(rows))
                .transpose()?;
            let prepared = copy.as_ref().map_or(b.cast_mut(), Buffer::as_raw);
            // SAFETY: the analysis is of these checked indices, and the lengths agree. Where there
            // is a diagonal, `prepared` is a fresh vector like `b`.
            unsafe {
                zero_beta::clear(stream, T::zeroed().into(), x, rows)?;
                let scaled = self.prepare(op, values, b, prepared, 1, [1, 0])?;
                let values = scaled.as_ref().map_or(values, |it| it.as_raw());
                either!(
                    self.calls(handle, op, info, values)?,
                    sweep(sweeps, prepared, x)
                )
            }
        })
    }

    /// Solves `A X = alpha B`, and overwrites `B` with `X`. See [`solve`](Self::solve).
    ///
    /// The first call with one column, and the first with more, analyse once more. They wait for the
    /// stream, and cannot be captured.
    #[doc(alias("csrsm_solve", "bsrsm_solve", "csrsm_analysis", "rocsparse_spsm"))]
    pub fn solve_matrix<'a>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: impl Into<SparseView<'a, T>>,
        mut b: MatrixMut<'a, T>,
    ) -> Result<()> {
        const NAME: &str = "solve_matrix";
        let (alpha, a, [rows, columns]) = (alpha.into(), a.into(), b.shape());
        a.ensure_analysed(NAME, &self.pattern, self.operation)?;
        Layout::of(NAME, "B", b.as_matrix(), [a.shape()[0], columns])?;
        if b.as_matrix().is_empty() {
            return Ok(());
        }
        // A row of blocks has at least four threads for each column.
        let threads = if self.pattern.kind == Kind::Bsr { 4 } else { 1 };
        ensure_launchable(NAME, threads * rows, columns)?;
        let step = self.columns_at_once(columns)?;
        (0..columns).step_by(step).try_for_each(|first| {
            let group = b
                .reborrow()
                .block_mut(0..rows, first..columns.min(first + step))?;
            self.solve_columns(alpha, a, group)
        })
    }

    /// How many of so many right-hand sides one call can take. There are some, and rows too.
    fn columns_at_once(&self, columns: usize) -> Result<usize> {
        let is_transposed = self.operation != PLAIN;
        let is_upper = (self.part.0 == Triangle::Upper) != is_transposed;
        if columns == 1 || !is_upper || self.pattern.kind == Kind::Bsr {
            return Ok(columns);
        }
        if let Some(&most) = self.columns_at_once.get() {
            return Ok(most.min(columns));
        }
        refuse_capture("the first solve_matrix")?;
        let (stream, offsets) = (self.sparse.stream(), self.offsets());
        // SAFETY: it is square, and these are its offsets.
        let most = unsafe {
            crowded_rows::columns_at_once(stream, &self.pattern, offsets, is_transposed)?
        };
        Ok(columns.min(*self.columns_at_once.get_or_init(|| most)))
    }

    /// `a` is what was analysed, and `b` has passed the checks of `solve_matrix`.
    fn solve_columns<'a>(
        &self,
        alpha: Factor<'a, T>,
        a: SparseView<'a, T>,
        b: MatrixMut<'a, T>,
    ) -> Result<()> {
        const NAME: &str = "solve_matrix";
        let (sparse, layout) = (
            &self.sparse,
            Layout::of(NAME, "B", b.as_matrix(), b.shape())?,
        );
        let (columns, strides) = (layout.shape[1], b.as_matrix().strides());
        let sides = |at| Sides { layout, at };
        let kept = &self.for_matrices[usize::from(columns > 1)];
        let info = match kept.get() {
            Some(info) => info,
            None => {
                refuse_capture("the first solve_matrix")?;
                self.ensure_knows_orders(NAME)?;
                let info = Analysis::empty(sparse, a, self.offsets.as_ref(), self.part)?;
                let (b, alpha) = (b.as_matrix(), one::<T>());
                sparse.run(|handle, op| {
                    let (values, b) = (op.read(a.values)?, sides(b.read_in(op)?.cast_mut()));
                    // SAFETY: the indices are checked, and the shapes agree.
                    unsafe {
                        either!(
                            self.calls(handle, op, &info, values)?,
                            analyse_for(&raw const alpha, b)
                        )
                    }
                })?;
                kept.get_or_init(|| info)
            }
        };
        sparse.with_factors(NAME, [alpha], |handle, op, [alpha]| {
            let (values, b) = (op.read(a.values)?, b.write_in(op)?);
            // SAFETY: `B` is writable, and has this layout.
            let scaled = unsafe { self.prepare(op, values, b, b, columns as usize, strides)? };
            let values = scaled.as_ref().map_or(values, |it| it.as_raw());
            // SAFETY: the analysis is of these checked indices and such a `B`.
            unsafe {
                either!(
                    self.calls(handle, op, info, values)?,
                    solve_for(alpha, sides(b))
                )
            }
        })
    }

    /// The generic solve of a matrix heeds the order of `B` from rocSPARSE 3.2 on.
    fn ensure_knows_orders(&self, routine: &'static str) -> Result<()> {
        let version = self.sparse.version()?;
        if self.pattern.major.is_wide() && !version.is_at_least(3, 2) {
            let reason =
                format_args!("64-bit indices need rocSPARSE 3.2 (ROCm 6.2), and this is {version}");
            return Err(Error::refused(
                routine,
                ErrorKind::UnsupportedVersion,
                reason,
            ));
        }
        Ok(())
    }

    /// See [`System::prepare`], which a unit diagonal does not need.
    ///
    /// # Safety
    ///
    /// As for that, if the diagonal is stored.
    unsafe fn prepare<'env>(
        &'env self,
        op: &mut Op<'env>,
        values: *const T,
        sides: *const T,
        prepared: *mut T,
        columns: usize,
        strides: [usize; 2],
    ) -> Result<Option<Buffer<T>>> {
        let Some(diagonal) = &self.diagonal else {
            return Ok(None);
        };
        let system = System {
            rows: diagonal.len(),
            value_count: self.pattern.value_count(),
            index_type: diagonal.kernel_type(),
            offsets: self.offsets().read_in(op)?,
            indices: self.pattern.minor.read_in(op)?,
            block: self.pattern.block,
            is_transposed: self.operation != PLAIN,
            diagonal: diagonal.read_in(op)?,
            values,
            sides,
            columns,
            strides,
        };
        // SAFETY: the caller's promise.
        unsafe { system.prepare(self.sparse.stream(), prepared) }
    }

    /// The first zero on the stored diagonal of `a`, with which a solve has no meaning. It waits for
    /// the stream.
    #[doc(alias = "csrsv_zero_pivot")]
    pub fn zero_pivot<'a>(&self, a: impl Into<SparseView<'a, T>>) -> Result<Option<ZeroPivot>> {
        let a = a.into();
        refuse_capture("zero_pivot")?;
        a.ensure_analysed("zero_pivot", &self.pattern, self.operation)?;
        let Some(positions) = &self.diagonal else {
            return Ok(None);
        };
        // SAFETY: the positions are from the pattern of these values.
        unsafe { diagonal::first_zero(self.sparse.stream(), positions, a.values) }
    }
}
