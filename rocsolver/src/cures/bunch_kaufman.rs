//! Bunch and Kaufman's factorisation, in kernels of ours that take one block of threads for each
//! member, as rocSOLVER's do.
//!
//! The waves of rocSOLVER's can choose different pivots, and a NaN leads them out of the matrix.

use hip::library::Kernels;
use hip::{Buffer, Grid};
use rocblas::{Field, Matrix, MatrixMut, Triangle};

use crate::call::Operand::{Read, Write};
use crate::call::{Flat, Routine};
use crate::{Outcome, Result};

static KERNELS: Kernels = kernels!("bunch_kaufman.hip");

fn threads_for(rows: usize) -> usize {
    rows.min(256).next_power_of_two()
}

/// What `sytrf` does.
pub(crate) fn factor<T: Field>(
    routine: Routine<'_>,
    (a, triangle): (MatrixMut<'_, T>, Triangle),
    pivots: &mut Buffer<i32>,
    outcome: &mut Outcome,
) -> Result<()> {
    let [n, _] = a.shape();
    routine.expect("A", a.as_matrix(), [n, n])?;
    routine.expect_len("pivots", pivots.len(), n)?;
    let grid = routine.each_member(threads_for(n));
    let flats = [Flat::write(pivots)?, outcome.operand()?];
    // SAFETY: the view is square, and each member has n pivots and an `info`.
    unsafe {
        routine.launch((&KERNELS, "factor"), grid, [Write(a)], flats, |launch| {
            launch.arg(i32::from(triangle == Triangle::Upper));
        })
    }
}

/// What `sytrs` does. It keeps within `b` whatever the pivots hold.
///
/// # Safety
///
/// `factors` is square with the rows of `b`. It has one member or those of `b`, and pivots for each.
pub(crate) unsafe fn solve<T: Field>(
    routine: Routine<'_>,
    (factors, triangle): (Matrix<'_, T>, Triangle),
    pivots: &Buffer<i32>,
    b: MatrixMut<'_, T>,
) -> Result<()> {
    let [n, columns] = b.shape();
    let grid = Grid::new((columns * routine.count).min(1 << 20), threads_for(n));
    let (matrices, flats) = ([Read(factors), Write(b)], [Flat::read(pivots)]);
    // SAFETY: the caller's promise.
    unsafe {
        routine.launch((&KERNELS, "solve"), grid, matrices, flats, |launch| {
            launch.arg(i32::from(triangle == Triangle::Upper));
        })
    }
}
