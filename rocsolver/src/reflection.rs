//! The unitary factor that a reduction or a QL factorisation leaves as reflections.

use hip::Buffer;
use rocblas::sys::rocblas_fill;
use rocsolver_sys::rocblas_storev;

use crate::call::Operand::Write;
use crate::call::{Flat, Part, Routine, adjoint_if, run_of, side_of};
use crate::cures::subnormals;
use crate::{Apply, Field, MatrixMut, Order, Result, Side};

/// The routine that made the reflections.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    Tridiagonal(rocblas_fill),
    /// Its `Q`, by columns, or its `P`, by rows.
    Bidiagonal(rocblas_storev),
    Ql,
}

/// LAPACK's `tau` for each member of a batch, and what it belongs to.
#[derive(Debug)]
pub(crate) struct Reflections<T: Field> {
    /// As many for each member as the smaller of its sizes.
    pub(crate) scales: Buffer<T>,
    source: Source,
    pub(crate) shape: [usize; 2],
    count: usize,
}

impl<T: Field> Reflections<T> {
    /// Room for those of a matrix of this shape.
    pub(crate) fn new(routine: Routine<'_>, source: Source, shape: [usize; 2]) -> Result<Self> {
        let (stream, count) = (routine.solver.stream(), routine.count);
        Ok(Self {
            scales: stream.zeros(shape[0].min(shape[1]) * count)?,
            source,
            shape,
            count,
        })
    }

    pub(crate) fn steps(&self) -> usize {
        self.shape[0].min(self.shape[1])
    }

    /// The size of the whole factor, and the `k` of the C functions.
    fn sizes(&self) -> [usize; 2] {
        let [m, n] = self.shape;
        match self.source {
            Source::Bidiagonal(rocblas_storev::rocblas_row_wise) => [n, m],
            Source::Bidiagonal(_) | Source::Tridiagonal(_) => [m, n],
            Source::Ql => [m, self.steps()],
        }
    }

    /// Refuses a `q` that has not the factor's length and from `steps` to all of its vectors.
    pub(crate) fn ensure_fits(&self, routine: Routine<'_>, q: &MatrixMut<'_, T>) -> Result<()> {
        let ([size, _], [rows, columns]) = (self.sizes(), q.shape());
        let wanted = match self.source {
            Source::Bidiagonal(rocblas_storev::rocblas_row_wise) => {
                [rows.clamp(self.steps(), size), size]
            }
            _ => [size, columns.clamp(self.steps(), size)],
        };
        routine.expect("the factor", q.as_matrix(), wanted)?;
        routine.expect_count("the reflections", self.count)
    }

    /// Overwrites `q`, which holds the reflections' vectors, with the factor.
    pub(crate) fn form(&mut self, routine: Routine<'_>, q: MatrixMut<'_, T>) -> Result<()> {
        self.ensure_fits(routine, &q)?;
        let ([m, n], [_, k], steps, source) = (q.shape(), self.sizes(), self.steps(), self.source);
        if steps == 0 {
            return routine.embed(None, Part::All, 0, 1.0, q);
        }
        routine.strided(q, Order::ColumnMajor, &mut |q| {
            let scales = Flat::write(&mut self.scales)?;
            routine.run([Write(q)], [scales], |call, [q], [scales]| {
                call.each_member(|index| {
                    let (at, ld) = (q.member::<T>(index), q.ld);
                    let scales = run_of::<T>(scales, steps, index);
                    // SAFETY: the sizes are the view's, and each member has a scale for each step.
                    unsafe {
                        match source {
                            Source::Tridiagonal(fill) => {
                                single_of!(call, T, orgtr / ungtr => (fill, n, at, ld, scales))
                            }
                            Source::Bidiagonal(way) => {
                                single_of!(call, T, orgbr / ungbr => (way, m, n, k, at, ld, scales))
                            }
                            Source::Ql => {
                                by_blocking!(
                                    single!(call),
                                    T,
                                    orgql / ungql | org2l / ung2l,
                                    (m, n, k, at, ld, scales)
                                )
                            }
                        }
                    }
                })
            })
        })
    }

    /// Multiplies `c` by the whole factor or its adjoint. `a` is the matrix that was reflected.
    pub(crate) fn multiply(
        &mut self,
        routine: Routine<'_>,
        (side, apply): (Side, Apply),
        a: MatrixMut<'_, T>,
        c: MatrixMut<'_, T>,
    ) -> Result<()> {
        let ([size, k], [m, n], steps, source) =
            (self.sizes(), c.shape(), self.steps(), self.source);
        let from = side_of(side, Order::ColumnMajor);
        let wanted = match side {
            Side::Left => [size, n],
            Side::Right => [m, size],
        };
        routine.expect("A", a.as_matrix(), self.shape)?;
        routine.expect("C", c.as_matrix(), wanted)?;
        routine.expect_count("the reflections", self.count)?;
        if steps == 0 || c.as_matrix().is_empty() {
            return Ok(());
        }
        let skipped = match source {
            Source::Ql => self.shape[1] - steps,
            _ => 0,
        };
        let turn = adjoint_if::<T>(apply == Apply::Adjoint);
        let mut multiply = |a: MatrixMut<'_, T>, c: MatrixMut<'_, T>| {
            let scales = Flat::write(&mut self.scales)?;
            routine.run([Write(a), Write(c)], [scales], |call, [a, c], [scales]| {
                call.each_member(|index| {
                    let (v, to) = (a.member::<T>(index).wrapping_add(skipped * a.ld), c.member::<T>(index));
                    let scales = run_of::<T>(scales, steps, index);
                    // SAFETY: the sizes are the views', and each member has a scale for each step.
                    unsafe {
                        match source {
                            Source::Tridiagonal(fill) => single_of!(call, T, ormtr / unmtr => (from, fill, turn, m, n, v, a.ld, scales, to, c.ld)),
                            Source::Bidiagonal(way) => single_of!(call, T, ormbr / unmbr => (way, from, turn, m, n, k, v, a.ld, scales, to, c.ld)),
                            Source::Ql => by_blocking!(single!(call), T, ormql / unmql | orm2l / unm2l, (from, turn, m, n, k, v, a.ld, scales, to, c.ld)),
                        }
                    }
                })
            })
        };
        subnormals::around_reflections(routine, (c, side == Side::Right), steps, |mut c| {
            routine.strided(a, Order::ColumnMajor, &mut |mut a| {
                routine.strided(c.reborrow(), Order::ColumnMajor, &mut |c| {
                    multiply(a.reborrow(), c)
                })
            })
        })
    }
}
