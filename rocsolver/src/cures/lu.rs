//! LU factorisations: rocSOLVER's made right, and one whose panels a kernel of ours eliminates.

use std::ops::Range;
use std::ptr;

use hip::Grid;
use hip::library::Kernels;
use rocblas::sys::rocblas_operation;
use rocblas::{Field, MatrixMut, Order};

use super::scaling::{Purpose, Scaling};
use crate::call::Operand::{Read, Write};
use crate::call::{Flat, Routine, number};
use crate::outcome::Meaning;
use crate::{Outcome, Pivots, Result};

static KERNELS: Kernels = kernels!("lu.hip");

const PANEL: usize = 16;

/// One block of threads eliminates a panel of ours. rocSOLVER launches three kernels for each column
/// instead, which spread a taller one over the GPU.
pub(crate) const TALLEST_PANEL: usize = 8192;

/// Up to this many steps, launches cost more than narrow products do.
const SMALL: usize = 512;

/// Has `getrf` factor the column-major `a` at a safe scale, given room for an `info` of each member.
///
/// That is then read off the diagonal. In a wide matrix rocSOLVER looks for pivots past the last
/// row, and a pivot may also vanish when it is scaled back.
pub(crate) fn around<T: Field>(
    routine: Routine<'_>,
    mut a: MatrixMut<'_, T>,
    getrf: impl FnOnce(MatrixMut<'_, T>, Flat<'_>) -> Result<()>,
) -> Result<Outcome> {
    let mut outcome = routine.outcome(Meaning::Singular)?;
    Scaling::around(routine, Purpose::Elimination, a.reborrow(), |a| {
        getrf(a, outcome.operand()?)
    })?;
    let (kernel, grid) = ((&KERNELS, "find_zero_pivot"), routine.each_member(64));
    // SAFETY: the kernel reads the diagonals, and each member has an `info`.
    unsafe {
        routine.launch(
            kernel,
            grid,
            [Read(a.as_matrix())],
            [outcome.operand()?],
            |_| (),
        )
    }?;
    Ok(outcome)
}

/// As [`factor`], by rocSOLVER's functions for 64-bit sizes.
pub(crate) fn factor_in_64_bits<T: Field>(
    routine: Routine<'_>,
    a: MatrixMut<'_, T>,
    pivots: &mut Pivots,
) -> Result<Outcome> {
    let ([m, n], stream) = (a.shape(), routine.solver.stream());
    // Valid from the start, as rocSOLVER does not notice a kernel that failed to launch.
    let mut wide = stream.filled(m.min(n) * routine.count, 1i64)?;
    let mut unread = routine.scratch::<i64>(1)?;
    let outcome = around(routine, a, |a, _| {
        let flats = [Flat::write(&mut wide)?, Flat::write(&mut unread)?];
        routine.run([Write(a)], flats, |call, [a], [pivots, info]| {
            // SAFETY: the sizes are the view's, and each member has its pivots and an `info`.
            unsafe {
                by_blocking!(forms_64!(call), T, getrf | getf2, (m, n, a.at, a.ld => a.stride, pivots; m.min(n), info))
            }
        })
    })?;
    let (flats, len) = ([Flat::read(&wide), pivots.output()?], wide.len());
    // SAFETY: both hold the steps of each member, and the rows that they name fit 32 bits.
    unsafe {
        routine.launch::<f32, 0, 2>(
            (&KERNELS, "narrow"),
            Grid::strided(len),
            [],
            flats,
            |launch| {
                launch.arg(len);
            },
        )
    }?;
    Ok(outcome)
}

/// Factors the column-major `a`, for whose shape and batch `pivots` were made.
pub(crate) fn factor<T: Field>(
    routine: Routine<'_>,
    a: MatrixMut<'_, T>,
    pivots: &mut Pivots,
) -> Result<Outcome> {
    let [m, n] = a.shape();
    let steps = m.min(n);
    let mut outcome = routine.outcome(Meaning::Singular)?.succeeded()?;
    if steps == 0 {
        return Ok(outcome);
    }
    let mut work = |a: MatrixMut<'_, T>| {
        let mut lu = Elimination {
            routine,
            a,
            pivots,
            outcome: &mut outcome,
        };
        if steps <= 2 * PANEL {
            return lu.eliminate(&(0..steps), &(0..n));
        }
        if steps > SMALL {
            lu.halve(0..steps)?;
            return lu.solve(0..steps, &(steps..n));
        }
        (0..steps).step_by(PANEL).try_for_each(|first| {
            let panel = first..steps.min(first + PANEL);
            lu.eliminate(&panel, &(0..n))?;
            lu.subtract(panel.end..m, &panel, &(panel.end..n))
        })
    };
    if steps <= 2 * PANEL {
        work(a)?;
        return Ok(outcome);
    }
    // The products would lose subnormal numbers.
    around(routine, a, |a, _| {
        routine.strided(a, Order::ColumnMajor, &mut work)
    })
}

/// A factorisation under way. Each range lies in `a`, which is column-major.
struct Elimination<'a, T> {
    routine: Routine<'a>,
    a: MatrixMut<'a, T>,
    pivots: &'a mut Pivots,
    outcome: &'a mut Outcome,
}

fn halves(range: &Range<usize>) -> [Range<usize>; 2] {
    let middle = range.start + (range.len() / 2).next_multiple_of(PANEL);
    [range.start..middle, middle..range.end]
}

fn bounds(range: &Range<usize>) -> [i32; 2] {
    [range.start as i32, range.end as i32]
}

impl<T: Field> Elimination<'_, T> {
    /// Factors these columns by halves, so that most of the work is in large products.
    fn halve(&mut self, columns: Range<usize>) -> Result<()> {
        if columns.len() <= PANEL {
            self.eliminate(&columns, &columns)?;
            return self.exchange_beside(&columns);
        }
        let ([left, right], [m, _]) = (halves(&columns), self.a.shape());
        self.halve(left.clone())?;
        self.solve(left.clone(), &right)?;
        self.subtract(left.end..m, &left, &right)?;
        self.halve(right)
    }

    /// Factors a panel. Within `reach` it also exchanges the rows, and finishes those of `U`.
    fn eliminate(&mut self, panel: &Range<usize>, reach: &Range<usize>) -> Result<()> {
        let threads = (self.a.shape()[0] - panel.start).min(256);
        let grid = self.routine.each_member(threads.next_power_of_two());
        let (kernel, a) = ((&KERNELS, "eliminate"), [Write(self.a.reborrow())]);
        let flats = [self.pivots.output()?, self.outcome.operand()?];
        // SAFETY: the panel is among the steps, and each member has their pivots and an `info`.
        unsafe {
            self.routine.launch(kernel, grid, a, flats, |launch| {
                launch.arg(bounds(panel)).arg(bounds(reach));
            })
        }
    }

    /// Makes a panel's exchanges in all other columns.
    fn exchange_beside(&mut self, panel: &Range<usize>) -> Result<()> {
        let grid = Grid::strided(self.a.shape()[1] * self.routine.count);
        let (kernel, a) = ((&KERNELS, "exchange_beside"), [Write(self.a.reborrow())]);
        let flats = [self.pivots.input()];
        // SAFETY: the panel is among the steps, whose pivots name rows of the view.
        unsafe {
            self.routine.launch(kernel, grid, a, flats, |launch| {
                launch.arg(bounds(panel));
            })
        }
    }

    /// Makes these rows of `U` in `columns`. rocBLAS's `trsm` would invert blocks of `L`, which is
    /// less stable.
    fn solve(&mut self, rows: Range<usize>, columns: &Range<usize>) -> Result<()> {
        if rows.len() > PANEL {
            let [upper, lower] = halves(&rows);
            self.solve(upper.clone(), columns)?;
            self.subtract(lower.clone(), &upper, columns)?;
            return self.solve(lower, columns);
        }
        let grid = Grid::strided(columns.len() * self.routine.count);
        let (kernel, a) = ((&KERNELS, "finish_rows"), [Write(self.a.reborrow())]);
        // SAFETY: the rows are among the steps, and the columns in the view.
        unsafe {
            self.routine.launch(kernel, grid, a, [], |launch| {
                launch.arg(bounds(&rows)).arg(bounds(columns));
            })
        }
    }

    /// Takes what the finished `steps` account for out of a block that lies past them both ways.
    fn subtract(
        &mut self,
        rows: Range<usize>,
        steps: &Range<usize>,
        columns: &Range<usize>,
    ) -> Result<()> {
        let plain = rocblas_operation::rocblas_operation_none;
        let (minus_one, one) = (number::<T>(-1.0), number::<T>(1.0));
        let (minus_one, one) = (ptr::from_ref(&minus_one), ptr::from_ref(&one));
        let (m, n, k) = (rows.len(), columns.len(), steps.len());
        self.routine
            .run([Write(self.a.reborrow())], [], |call, [a], []| {
                let at = |i: &Range<usize>, j: &Range<usize>| {
                    a.member::<T>(0).wrapping_add(i.start + j.start * a.ld)
                };
                // SAFETY: the three blocks lie apart in the view, which is no batch of pointers.
                unsafe {
                    typed!(
                        blas!(call),
                        T,
                        gemm / gemm,
                        (
                            plain,
                            plain,
                            m,
                            n,
                            k,
                            minus_one,
                            at(&rows, steps),
                            a.ld,
                            a.stride,
                            at(steps, columns),
                            a.ld,
                            a.stride,
                            one,
                            at(&rows, columns),
                            a.ld,
                            a.stride
                        )
                    )
                }
            })
    }
}
