//! Problems near the smallest normal number, in single precision.
//!
//! rocBLAS's matrix products take subnormal numbers for zero. In a matrix or a result below about
//! 1e-31, those are more than a rounding error.

use hip::Grid;
use hip::library::Kernels;
use rocblas::{Field, Matrix, MatrixMut, Order};

use super::scaling::{Power, Purpose, Scaling};
use crate::call::Operand::{Read, Write};
use crate::call::{Flat, Part, Routine, Scratch, is_double, turned_if};
use crate::{Pivots, Result, Triangle};

static KERNELS: Kernels = kernels!("subnormals.hip");

/// Whether rocSOLVER may use such products on a problem of this size.
pub(crate) fn are_lost<T: Field>(size: usize) -> bool {
    !is_double::<T>() && size > 16
}

/// What a routine makes of a triangle.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Making {
    CholeskyFactor,
    Inverse,
    InverseFromCholesky,
    /// The triangle is the `U`.
    InverseFromLu,
}

/// Has `work` overwrite a scaled triangle of the square `a`, and scales the result back.
pub(crate) fn around_triangle<T: Field, V>(
    routine: Routine<'_>,
    making: Making,
    (mut a, triangle): (MatrixMut<'_, T>, Triangle),
    work: impl FnOnce(MatrixMut<'_, T>) -> Result<V>,
) -> Result<V> {
    if !are_lost::<T>(a.shape()[0]) {
        return work(a);
    }
    let (given, made, power) = match making {
        Making::CholeskyFactor => (Part::Hermitian, Part::Upper, Power::HALF),
        Making::Inverse => (Part::Upper, Part::Upper, -Power::ONE),
        Making::InverseFromCholesky => (Part::Upper, Part::Upper, -Power::TWO),
        Making::InverseFromLu => (Part::Upper, Part::All, -Power::ONE),
    };
    let is_lower = triangle == Triangle::Lower;
    let upper = turned_if(is_lower, &mut a);
    let scaling = Scaling::apply(routine, Purpose::Triangle, upper, given)?;
    let done = work(a.reborrow());
    let (part, power) = match done {
        Ok(_) => (made, power),
        Err(_) => (Part::Upper, Power::ONE),
    };
    scaling.multiply(-power, None, turned_if(is_lower, &mut a), part)?;
    done
}

/// Has `work` multiply `c` by as many reflections as `steps`, which act on its rows or its columns.
pub(crate) fn around_reflections<T: Field>(
    routine: Routine<'_>,
    (mut c, by_rows): (MatrixMut<'_, T>, bool),
    steps: usize,
    work: impl FnOnce(MatrixMut<'_, T>) -> Result<()>,
) -> Result<()> {
    if !are_lost::<T>(steps) {
        return work(c);
    }
    let lines = turned_if(by_rows, &mut c);
    let scaling = Scaling::apply(routine, Purpose::Elimination, lines, Part::All)?;
    let done = work(c.reborrow());
    scaling.undo(turned_if(by_rows, &mut c), Part::All)?;
    done
}

/// What a system is solved with. They are only read, and so cannot be scaled.
pub(crate) enum Factors<'a, T> {
    /// With the distance between the members' pivots, which have been checked against them.
    Lu(Matrix<'a, T>, &'a Pivots, usize),
    Cholesky(Matrix<'a, T>, Triangle),
}

/// Has `solve` overwrite `b` with a solution, and replaces the columns in which it loses digits.
/// The shapes and batches have been checked.
pub(crate) fn around_solution<T: Field>(
    routine: Routine<'_>,
    factors: Factors<'_, T>,
    mut b: MatrixMut<'_, T>,
    solve: impl FnOnce(MatrixMut<'_, T>) -> Result<()>,
) -> Result<()> {
    let shape @ [n, columns] = b.shape();
    if !are_lost::<T>(n) {
        return solve(b);
    }
    let ([lower, upper], pivots, stride, units) = match factors {
        Factors::Lu(lu, pivots, stride) => {
            let by_rows = lu.order() == Order::RowMajor;
            ([lu, lu], pivots.input(), stride, [!by_rows, by_rows])
        }
        Factors::Cholesky(l, Triangle::Lower) => ([l, l.adjoint()], Flat::Absent, 0, [false; 2]),
        Factors::Cholesky(u, Triangle::Upper) => ([u.adjoint(), u], Flat::Absent, 0, [false; 2]),
    };
    let (mut x, mut is_solved) = (
        Scratch::new(routine, shape)?,
        routine.scratch::<i32>(columns)?,
    );
    let grid = Grid::new(is_solved.len().min(1 << 20), 64);
    let matrices = [
        Read(lower),
        Read(upper),
        Read(b.as_matrix()),
        Write(x.view_mut()?),
    ];
    let flats = [pivots, Flat::write(&mut is_solved)?];
    // SAFETY: the factors have the rows of B, which the pivots name. Each column has a mark.
    unsafe {
        routine.launch((&KERNELS, "substitute"), grid, matrices, flats, |launch| {
            launch
                .arg(stride)
                .arg(i32::from(units[0]))
                .arg(i32::from(units[1]));
        })
    }?;
    solve(b.reborrow())?;
    let (matrices, flats) = ([Read(x.view()?), Write(b)], [Flat::read(&is_solved)]);
    // SAFETY: the two have one shape, and each column has a mark.
    unsafe { routine.launch((&KERNELS, "take_solved"), grid, matrices, flats, |_| ()) }
}
