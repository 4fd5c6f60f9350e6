//! The QR factorisation and least squares.
//!
//! The QR of a row-major matrix is the LQ of the columns in its memory.

use hip::{Buffer, Slice};

use crate::call::Operand::Write;
use crate::call::{Flat, Routine, adjoint_if, in_memory, run_of, side_of};
use crate::cures::scaling::{Purpose, Scaling};
use crate::cures::{least_squares, subnormals};
use crate::outcome::Meaning;
use crate::{Field, MatrixMut, Order, Outcome, Result, Side, Solver};

/// With the part of a matrix below its diagonal, the `Q` that [`geqrf`](Solver::geqrf) found.
///
/// Routines borrow them mutably, since rocSOLVER changes them meanwhile and then restores them.
#[derive(Debug)]
#[doc(alias = "tau")]
pub struct Reflectors<T: Field> {
    scales: Buffer<T>,
    shape: [usize; 2],
    order: Order,
    count: usize,
}

/// Which matrix [`ormqr`](Solver::ormqr) multiplies by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Apply {
    /// `Q` itself.
    Q,
    /// Its adjoint, which is its inverse.
    Adjoint,
}

impl<T: Field> Reflectors<T> {
    /// The number of reflections in each member: the smaller of its two sizes.
    pub fn steps(&self) -> usize {
        self.shape[0].min(self.shape[1])
    }

    /// LAPACK's `tau`, for each member in turn. Those of a row-major matrix are conjugated.
    pub fn scales(&self) -> Slice<'_, T> {
        self.scales.as_slice()
    }
}

impl Solver {
    /// Factors `a` as `Q R`. `R` overwrites its upper triangle, and the rest holds `Q` in the form
    /// that [`orgqr`](Self::orgqr) and [`ormqr`](Self::ormqr) take. Factor `a.t()` for an LQ.
    #[doc(alias(
        "rocsolver_sgeqrf",
        "rocsolver_dgeqrf",
        "rocsolver_cgeqrf",
        "rocsolver_zgeqrf",
        "gelqf",
        "qr"
    ))]
    pub fn geqrf<T: Field>(&self, a: MatrixMut<'_, T>) -> Result<Reflectors<T>> {
        let routine = Routine::on(self, "geqrf", a.as_matrix())?;
        let (shape, order, [m, n]) = (a.shape(), a.as_matrix().order(), in_memory(a.as_matrix()));
        let mut scales = routine.scratch(m.min(n))?;
        Scaling::around(routine, Purpose::Reflection, a, |a| {
            routine.run([Write(a)], [Flat::write(&mut scales)?], |call, [a], [scales]| {
                // SAFETY: the sizes are the view's, and each member has its scales.
                unsafe {
                    match order {
                        Order::ColumnMajor => by_blocking!(forms!(call), T, geqrf | geqr2, (m, n, a.at, a.ld => a.stride, scales; m.min(n))),
                        Order::RowMajor => by_blocking!(forms!(call), T, gelqf | gelq2, (m, n, a.at, a.ld => a.stride, scales; m.min(n))),
                    }
                }
            })
        })?;
        Ok(Reflectors {
            scales,
            shape,
            order,
            count: routine.count,
        })
    }

    /// Overwrites `q` with the leading columns of `Q`, for real and complex types.
    ///
    /// `q` has as many rows as the factored matrix, and starts with that matrix's first
    /// [`steps`](Reflectors::steps) columns. With no more it becomes the thin `Q`, and if it is
    /// square the full one.
    #[doc(alias(
        "rocsolver_sorgqr",
        "rocsolver_dorgqr",
        "rocsolver_cungqr",
        "rocsolver_zungqr",
        "ungqr"
    ))]
    pub fn orgqr<T: Field>(
        &self,
        q: MatrixMut<'_, T>,
        reflectors: &mut Reflectors<T>,
    ) -> Result<()> {
        let routine = Routine::on(self, "orgqr", q.as_matrix())?;
        let ([m, _], k, order) = (reflectors.shape, reflectors.steps(), reflectors.order);
        let n = q.shape()[1].clamp(k, m);
        routine.expect("Q", q.as_matrix(), [m, n])?;
        routine.expect_count("the reflectors", reflectors.count)?;
        routine.strided(q, order, &mut |q| {
            let scales = Flat::write(&mut reflectors.scales)?;
            routine.run([Write(q)], [scales], |call, [q], [scales]| {
                call.each_member(|index| {
                    let (at, scales) = (q.member::<T>(index), run_of::<T>(scales, k, index));
                    // SAFETY: the sizes are the view's. Each member has `k` scales.
                    unsafe {
                        match order {
                            Order::ColumnMajor => by_blocking!(
                                single!(call),
                                T,
                                orgqr / ungqr | org2r / ung2r,
                                (m, n, k, at, q.ld, scales)
                            ),
                            Order::RowMajor => by_blocking!(
                                single!(call),
                                T,
                                orglq / unglq | orgl2 / ungl2,
                                (n, m, k, at, q.ld, scales)
                            ),
                        }
                    }
                })
            })
        })
    }

    /// Multiplies `c` by the full `Q` or its adjoint without forming it, for real and complex types.
    ///
    /// `qr` is the factored matrix. rocSOLVER writes to it meanwhile, and then restores it.
    #[doc(alias(
        "rocsolver_sormqr",
        "rocsolver_dormqr",
        "rocsolver_cunmqr",
        "rocsolver_zunmqr",
        "unmqr"
    ))]
    pub fn ormqr<T: Field>(
        &self,
        side: Side,
        apply: Apply,
        qr: MatrixMut<'_, T>,
        reflectors: &mut Reflectors<T>,
        c: MatrixMut<'_, T>,
    ) -> Result<()> {
        let routine = Routine::on(self, "ormqr", qr.as_matrix())?;
        let ([size, _], k, order) = (reflectors.shape, reflectors.steps(), reflectors.order);
        routine.expect("A", qr.as_matrix(), reflectors.shape)?;
        let wanted = match side {
            Side::Left => [size, c.shape()[1]],
            Side::Right => [c.shape()[0], size],
        };
        routine.expect("C", c.as_matrix(), wanted)?;
        routine.expect_count("the reflectors", reflectors.count)?;
        let (by_rows, side) = (side == Side::Right, side_of(side, order));
        let turn = adjoint_if::<T>(apply == Apply::Adjoint);
        let mut multiply = |qr: MatrixMut<'_, T>, c: MatrixMut<'_, T>| {
            let ([m, n], scales) = (
                in_memory(c.as_matrix()),
                Flat::write(&mut reflectors.scales)?,
            );
            routine.run([Write(qr), Write(c)], [scales], |call, [a, c], [scales]| {
                call.each_member(|index| {
                    let (from, to) = (a.member::<T>(index), c.member::<T>(index));
                    let scales = run_of::<T>(scales, k, index);
                    // SAFETY: the sizes are the views'. Each member has `k` scales.
                    unsafe {
                        match order {
                            Order::ColumnMajor => by_blocking!(
                                single!(call),
                                T,
                                ormqr / unmqr | orm2r / unm2r,
                                (side, turn, m, n, k, from, a.ld, scales, to, c.ld)
                            ),
                            Order::RowMajor => by_blocking!(
                                single!(call),
                                T,
                                ormlq / unmlq | orml2 / unml2,
                                (side, turn, m, n, k, from, a.ld, scales, to, c.ld)
                            ),
                        }
                    }
                })
            })
        };
        subnormals::around_reflections(routine, (c, by_rows), k, |mut c| {
            routine.strided(qr, order, &mut |mut qr| {
                routine.strided(c.reborrow(), order, &mut |c| multiply(qr.reborrow(), c))
            })
        })
    }

    /// Solves `A X = B` for an m×n `a` of full rank, which is destroyed: by least squares if it is
    /// tall, and for the shortest `X` if it is wide.
    ///
    /// `b` has as many rows as the larger size. Its first m hold `B`, and its first n get `X`.
    #[doc(alias(
        "rocsolver_sgels",
        "rocsolver_dgels",
        "rocsolver_cgels",
        "rocsolver_zgels",
        "lstsq"
    ))]
    pub fn gels<T: Field>(&self, mut a: MatrixMut<'_, T>, b: MatrixMut<'_, T>) -> Result<Outcome> {
        let routine = Routine::on(self, "gels", a.as_matrix())?;
        let ([m, n], [_, columns]) = (in_memory(a.as_matrix()), b.shape());
        routine.expect("B", b.as_matrix(), [m.max(n), columns])?;
        // The adjoint of a row-major matrix's memory is its conjugate.
        let by_rows = a.as_matrix().order() == Order::RowMajor;
        let (turn, mut outcome) = (
            adjoint_if::<T>(by_rows),
            routine.outcome(Meaning::RankDeficient)?,
        );
        routine.conjugated_if(by_rows, b, &mut |b| {
            least_squares::around(routine, a.reborrow(), b, |a, b| {
                routine.run([Write(a), Write(b)], [outcome.operand()?], |call, [a, b], [info]| {
                    // SAFETY: the sizes are the views', and each member has an `info`.
                    unsafe {
                        routine!(call, T, gels, (turn, m, n, columns, a.at, a.ld => a.stride, b.at, b.ld => b.stride, info))
                    }
                })
            })
        })?;
        Ok(outcome)
    }
}
