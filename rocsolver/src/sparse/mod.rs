//! Sparse factors that are made again for each new set of values.

mod analysis;
mod pattern;

use std::fmt;

use analysis::Analysis;
use hip::library::{Kernels, refuse_capture};
use hip::{Buffer, Grid, Resource, Slice, Stream};
use pattern::{Pattern, places};

use crate::call::Operand::Write;
use crate::call::{Flat, Part, Routine, Scratch, number};
use crate::outcome::Meaning;
use crate::{MatrixMut, Order, Outcome, Real, Result, Solver};

static KERNELS: Kernels = Kernels::new(include_str!("kernels.hip"));

/// How a sparse matrix is factored, and in which order. Element `i` of an order is the row or the
/// column of `A` that comes `i`th.
///
/// No rows are exchanged, so the order must keep the pivots away from zero, and should keep the
/// factors sparse. A solver on the CPU, such as KLU, finds one for the first matrix.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[doc(alias = "rocsolver_rfinfo_mode")]
pub enum SparseMethod<'a> {
    /// `P A Q = L U`, where `L` has ones on its diagonal.
    Lu {
        /// The order of the rows.
        rows: &'a [i32],
        /// The order of the columns.
        columns: &'a [i32],
    },
    /// `Qᵀ A Q = L Lᵀ` for a positive definite matrix, of which only the lower triangle is read.
    Cholesky {
        /// The order of both the rows and the columns.
        order: &'a [i32],
    },
}

/// A square matrix on the GPU in CSR form, counted from zero, whose rows have ascending columns.
#[derive(Debug)]
#[non_exhaustive]
pub struct SparseTriangle<T: Real> {
    /// Where each row starts, and then the number of entries.
    pub offsets: Buffer<i32>,
    /// The column of each entry.
    pub columns: Buffer<i32>,
    /// The value of each entry.
    pub values: Buffer<T>,
}

/// The same for any matrix.
type Csr<T> = SparseTriangle<T>;

impl<T: Real> Csr<T> {
    /// With ones for values.
    fn upload(stream: &Stream, pattern: &Pattern) -> Result<Self> {
        Ok(Self {
            offsets: stream.upload(&pattern.offsets)?,
            columns: stream.upload(&pattern.columns)?,
            values: stream.filled(pattern.columns.len(), number(1.0))?,
        })
    }

    fn blank(stream: &Stream, n: usize, len: usize) -> Result<Self> {
        Ok(Self {
            offsets: stream.zeros(n + 1)?,
            columns: stream.zeros(len)?,
            values: stream.zeros(len)?,
        })
    }
}

/// The factors of a sparse matrix, from [`csrrf`](Solver::csrrf). Their work goes to that solver's
/// stream, and cannot be captured.
#[doc(alias("rocsolver_rfinfo", "cusolverRf"))]
pub struct SparseFactors<T: Real> {
    /// It is first, so that its work is waited for before the rest is dropped.
    analysis: Resource<Analysis>,
    solver: Solver,
    /// The rows and the entries that were given. `a` may have rows of the identity below them.
    size: usize,
    given: usize,
    a: Csr<T>,
    /// `L` without its ones plus `U`, or a Cholesky factor.
    factors: Csr<T>,
    /// The entries of `L`, in the rows that were given.
    lower_len: usize,
    /// The order of the rows, and that of the columns.
    orders: [Buffer<i32>; 2],
    /// The place of each pivot in an LU, or for Cholesky that of its element of `a`.
    diagonal: Buffer<i32>,
    is_lu: bool,
}

impl Solver {
    /// Factors a sparse square matrix, so that later ones with the same pattern can be
    /// [factored](SparseFactors::refactor) quickly. It needs rocSPARSE, and waits for the stream.
    ///
    /// The matrix is in CSR form, counted from zero, and the columns of each row ascend. Its pattern
    /// is on the host, where that of the factors is worked out. The index of a failure is a place in
    /// the order.
    ///
    /// ```no_run
    /// # use rocsolver::*;
    /// # fn run(solver: &Solver, values: [&hip::Buffer<f64>; 2], b: &mut hip::Buffer<f64>) -> Result<()> {
    /// let method = SparseMethod::Lu { rows: &[1, 0], columns: &[0, 1] };
    /// let mut lu = solver.csrrf(method, &[0, 1, 3], &[1, 0, 1], values[0])?.check()?;
    /// lu.refactor(values[1])?.check()?;
    /// lu.solve(b.column_major_mut(2, 1)?)?;
    /// # Ok(())
    /// # }
    /// ```
    #[doc(alias("rocsolver_scsrrf_analysis", "rocsolver_dcsrrf_analysis", "splu"))]
    pub fn csrrf<'v, T: Real>(
        &self,
        method: SparseMethod<'_>,
        offsets: &[i32],
        columns: &[i32],
        values: impl Into<Slice<'v, T>>,
    ) -> Result<Outcome<SparseFactors<T>>> {
        let (routine, stream, values) =
            (Routine::single(self, "csrrf"), self.stream(), values.into());
        refuse_capture(routine.name)?;
        let mut a = Pattern::checked(routine, offsets, columns)?;
        routine.expect_len("values", values.len(), columns.len())?;
        let (size, is_lu) = (a.size(), matches!(method, SparseMethod::Lu { .. }));
        let (factors, orders, diagonal): (_, _, Vec<_>) = match method {
            SparseMethod::Lu { rows, columns } => {
                places(routine, "the order of the rows", rows, size)?;
                let places = places(routine, "the order of the columns", columns, size)?;
                let lu = a.of_lu(routine, rows, &places)?;
                let diagonal = (0..size as i32).map(|i| lu.diagonal(i)).collect();
                (lu, [rows, columns], diagonal)
            }
            SparseMethod::Cholesky { order } => {
                let mut l = a.of_cholesky(routine, &places(routine, "the order", order, size)?)?;
                lengthen(routine, &mut a, &mut l)?;
                (
                    l,
                    [order; 2],
                    order.iter().map(|&i| a.diagonal(i)).collect(),
                )
            }
        };
        ensure_launchable(routine, a.size(), 1)?;
        let lower = |(i, row): (usize, &[i32])| row.partition_point(|&j| j as usize <= i);
        let [rows, columns_order] = orders.map(|order| {
            let added = size as i32..a.size() as i32;
            stream.upload(&Vec::from_iter(order.iter().copied().chain(added)))
        });
        let mut made = SparseFactors {
            analysis: Analysis::new(routine, is_lu)?,
            solver: self.clone(),
            size,
            given: columns.len(),
            a: Csr::upload(stream, &a)?,
            factors: Csr::upload(stream, &factors)?,
            lower_len: factors.rows().take(size).enumerate().map(lower).sum(),
            orders: [rows?, columns_order?],
            diagonal: stream.upload(&diagonal)?,
            is_lu,
        };
        made.analyse(routine)?;
        let outcome = made.factor(routine, values)?;
        Ok(outcome.with(made))
    }
}

/// rocSPARSE gives a row a wave, or a thread for each column rounded up to whole groups, and does not
/// notice that a launch of 2³² threads fails.
fn ensure_launchable(routine: Routine<'_>, rows: usize, columns: usize) -> Result<()> {
    let each = columns.next_multiple_of(columns.clamp(64, 1024).next_power_of_two());
    if u32::try_from(rows.next_multiple_of(16).saturating_mul(each)).is_err() {
        let reason = format_args!("{rows} rows by {columns} columns are too many for rocSPARSE");
        return Err(routine.unsupported(reason));
    }
    Ok(())
}

/// rocSPARSE's Cholesky kernel keeps a row in a hash table. It can loop forever if the longest row
/// fills that, and before 4.6 has no table for 513 to 1,024 entries. So rows of the identity are added
/// to the matrix, of which the last has a longer row of zeros in the factor.
fn lengthen(routine: Routine<'_>, a: &mut Pattern, factor: &mut Pattern) -> Result<()> {
    let wanted = match factor.rows().map(<[_]>::len).max().unwrap_or(0) {
        512..=1024 => 1025,
        longest @ (32 | 64 | 128 | 256) => longest as i32 + 1,
        _ => return Ok(()),
    };
    let (size, last) = (a.size() as i32, (a.size() as i32).max(wanted - 1));
    for i in size..=last {
        a.push_row(routine, [i])?;
        factor.push_row(routine, if i == last { i + 1 - wanted } else { i }..=i)?;
    }
    Ok(())
}

impl<T: Real> SparseFactors<T> {
    /// The number of rows, and of columns.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Factors the matrix that has these values at the same places. It does not wait.
    #[doc(alias("rocsolver_scsrrf_refactlu", "rocsolver_dcsrrf_refactlu"))]
    #[doc(alias("rocsolver_scsrrf_refactchol", "rocsolver_dcsrrf_refactchol"))]
    pub fn refactor<'v>(&mut self, values: impl Into<Slice<'v, T>>) -> Result<Outcome> {
        let (solver, values) = (self.solver.clone(), values.into());
        let routine = Routine::single(&solver, "SparseFactors::refactor");
        refuse_capture(routine.name)?;
        routine.expect_len("values", values.len(), self.given)?;
        self.factor(routine, values)
    }

    /// Overwrites `b` with the solution of `A X = B`.
    #[doc(alias("rocsolver_scsrrf_solve", "rocsolver_dcsrrf_solve"))]
    pub fn solve(&self, b: MatrixMut<'_, T>) -> Result<()> {
        let (routine, [_, columns]) = (
            Routine::single(&self.solver, "SparseFactors::solve"),
            b.shape(),
        );
        refuse_capture(routine.name)?;
        routine.expect("B", b.as_matrix(), [self.size, columns])?;
        if b.as_matrix().is_empty() {
            return Ok(());
        }
        let ([n, len], raw) = (self.sizes(), self.analysis.raw());
        ensure_launchable(routine, n, columns)?;
        let mut solve = |b: MatrixMut<'_, T>| {
            routine.run([Write(b)], self.inputs(), |call, [b], [offsets, indices, values, p, q]| {
                // SAFETY: these are the analysed factors and orders, which are only read. B has their rows.
                unsafe { real_single_of!(call, T, csrrf_solve => (n, columns, len, offsets, indices, values, p, q, b.at, b.ld, raw)) }
            })
        };
        if n == self.size {
            return routine.strided(b, Order::ColumnMajor, &mut solve);
        }
        let mut longer = Scratch::new(routine, [n, columns])?;
        routine.embed(Some(b.as_matrix()), Part::All, 0, 0.0, longer.view_mut()?)?;
        solve(longer.view_mut()?)?;
        routine.copy(longer.view()?, b)
    }

    /// Copies of `L` and, for an LU, of `U`. Both have their diagonals.
    #[doc(alias("rocsolver_scsrrf_splitlu", "rocsolver_dcsrrf_splitlu"))]
    pub fn triangles(&self) -> Result<(SparseTriangle<T>, Option<SparseTriangle<T>>)> {
        let routine = Routine::single(&self.solver, "SparseFactors::triangles");
        refuse_capture(routine.name)?;
        let (stream, n, [_, len]) = (self.solver.stream(), self.size, self.sizes());
        let mut l = Csr::blank(stream, n, self.lower_len)?;
        if !self.is_lu {
            stream.copy(self.factors.offsets.slice(..=n)?, &mut l.offsets)?;
            stream.copy(
                self.factors.columns.slice(..self.lower_len)?,
                &mut l.columns,
            )?;
            stream.copy(self.factors.values.slice(..self.lower_len)?, &mut l.values)?;
            return Ok((l, None));
        }
        let mut u = Csr::blank(stream, n, len + n - self.lower_len)?;
        let [offsets, columns, values, ..] = self.inputs();
        let flats = [
            offsets,
            columns,
            values,
            Flat::write(&mut l.offsets)?,
            Flat::write(&mut l.columns)?,
            Flat::write(&mut l.values)?,
            Flat::write(&mut u.offsets)?,
            Flat::write(&mut u.columns)?,
            Flat::write(&mut u.values)?,
        ];
        routine.run::<T, 0, 9>([], flats, |call, [], [t0, t1, t2, l0, l1, l2, u0, u1, u2]| {
            // SAFETY: the factors are only read, and each triangle has room for its entries.
            unsafe { real_single_of!(call, T, csrrf_splitlu => (n, len, t0, t1, t2, l0, l1, l2, u0, u1, u2)) }
        })?;
        Ok((l, Some(u)))
    }

    /// The rows and the entries of the factors, as rocSOLVER has them.
    fn sizes(&self) -> [usize; 2] {
        [self.orders[0].len(), self.factors.values.len()]
    }

    fn inputs(&self) -> [Flat<'_>; 5] {
        let (factors, [p, q]) = (&self.factors, self.orders.each_ref().map(Flat::read));
        let [offsets, columns] = [&factors.offsets, &factors.columns].map(Flat::read);
        [offsets, columns, Flat::read(&factors.values), p, q]
    }

    fn analyse(&self, routine: Routine<'_>) -> Result<()> {
        let ([n, len], raw) = (self.sizes(), self.analysis.raw());
        // rocSPARSE solves for one column with another analysis than for several.
        for columns in [2, 1] {
            let mut b = Scratch::<T>::identity(routine, [n, columns])?;
            routine.run([Write(b.view_mut()?)], self.inputs(), |call, [b], [t0, t1, t2, p, q]| {
                // SAFETY: the pattern and the orders are checked, and only read. So is the first matrix,
                // for which the factors stand in. It allocates and copies by itself.
                hip::library::between_captures(routine.name, || unsafe {
                    real_single_of!(call, T, csrrf_analysis => (n, columns, len, t0, t1, t2, len, t0, t1, t2, p, q, b.at, b.ld, raw))
                })
            })?;
        }
        Ok(())
    }

    fn factor(&mut self, routine: Routine<'_>, values: Slice<'_, T>) -> Result<Outcome> {
        let ([n, len], raw, is_lu) = (self.sizes(), self.analysis.raw(), self.is_lu);
        let (a, factors, [p, q]) = (&mut self.a, &mut self.factors, &self.orders);
        (routine.solver.stream()).copy(values, a.values.slice_mut(..self.given)?)?;
        let flats = [
            Flat::read(&a.offsets),
            Flat::read(&a.columns),
            Flat::read(&a.values),
            Flat::read(&factors.offsets),
            Flat::read(&factors.columns),
            Flat::write(&mut factors.values)?,
            Flat::read(p),
            Flat::read(q),
        ];
        let given = a.values.len();
        routine.run::<T, 0, 8>([], flats, |call, [], [a0, a1, a2, t0, t1, t2, p, q]| {
            // SAFETY: the patterns and the orders are checked, and the factors' is the analysed one.
            unsafe {
                match is_lu {
                    true => real_single_of!(call, T, csrrf_refactlu => (n, given, a0, a1, a2, len, t0, t1, t2, p, q, raw)),
                    false => real_single_of!(call, T, csrrf_refactchol => (n, given, a0, a1, a2, len, t0, t1, t2, q, raw)),
                }
            }
        })?;

        // rocSOLVER does not tell of a bad pivot.
        let (name, meaning) = match is_lu {
            true => ("find_bad_lu_pivot", Meaning::Singular),
            false => ("find_bad_cholesky_pivot", Meaning::NotPositiveDefinite),
        };
        let (mut outcome, size) = (routine.outcome(meaning)?.succeeded()?, self.size);
        let flats = [
            Flat::read(&factors.offsets),
            Flat::read(&factors.values),
            Flat::read(&a.values),
            Flat::read(&self.diagonal),
            outcome.operand()?,
        ];
        // SAFETY: each given row has entries, and a place in the values that its kernel looks at.
        unsafe {
            routine.launch::<T, 0, 5>((&KERNELS, name), Grid::strided(size), [], flats, |launch| {
                launch.arg(size);
            })
        }?;
        Ok(outcome)
    }
}

impl<T: Real> fmt::Debug for SparseFactors<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (n, [_, len]) = (self.size, self.sizes());
        write!(f, "SparseFactors({n}x{n}, {len} entries)")
    }
}
