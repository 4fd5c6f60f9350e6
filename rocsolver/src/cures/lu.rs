//! LU factorisations: rocSOLVER's made right, and one whose panels a kernel of ours eliminates.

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
                typed!(forms_64!(call), T, getrf / getrf, (m, n, a.at, a.ld => a.stride, pivots; m.min(n), info))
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
    let mut eliminate = |a: MatrixMut<'_, T>, first: usize, end: usize| {
        let grid = routine.each_member((m - first).min(256).next_power_of_two());
        let flats = [pivots.output()?, outcome.operand()?];
        // SAFETY: the columns are among the steps, and each member has their pivots and an `info`.
        unsafe {
            routine.launch((&KERNELS, "eliminate"), grid, [Write(a)], flats, |launch| {
                launch.arg(first as i32).arg(end as i32);
            })
        }
    };
    if steps <= 2 * PANEL {
        eliminate(a, 0, steps)?;
        return Ok(outcome);
    }
    // In a large matrix the updates are most of the work, and wider panels need half as many.
    let panel = if steps > 512 { 2 * PANEL } else { PANEL };
    // The products would lose subnormal numbers.
    around(routine, a, |a, _| {
        routine.strided(a, Order::ColumnMajor, &mut |mut a| {
            (0..steps).step_by(panel).try_for_each(|first| {
                let end = steps.min(first + panel);
                eliminate(a.reborrow(), first, end)?;
                update_rest(routine, a.reborrow(), first, end)
            })
        })
    })
}

fn update_rest<T: Field>(
    routine: Routine<'_>,
    a: MatrixMut<'_, T>,
    first: usize,
    end: usize,
) -> Result<()> {
    let ([m, n], plain) = (a.shape(), rocblas_operation::rocblas_operation_none);
    let (minus_one, one) = (number::<T>(-1.0), number::<T>(1.0));
    routine.run([Write(a)], [], |call, [a], []| {
        let at = |i: usize, j: usize| a.member::<T>(0).wrapping_add(i + j * a.ld);
        // SAFETY: the three blocks lie apart in the view, which is no batch of pointers.
        unsafe {
            typed!(
                blas!(call),
                T,
                gemm / gemm,
                (
                    plain,
                    plain,
                    m - end,
                    n - end,
                    end - first,
                    ptr::from_ref(&minus_one),
                    at(end, first),
                    a.ld,
                    a.stride,
                    at(first, end),
                    a.ld,
                    a.stride,
                    ptr::from_ref(&one),
                    at(end, end),
                    a.ld,
                    a.stride
                )
            )
        }
    })
}
