//! A Cholesky factorisation that gives rocSOLVER only blocks whose rows fit one wave, and the
//! last step of an inverse.

use std::ops::Range;
use std::ptr;

use hip::Grid;
use hip::library::Kernels;
use rocblas::sys::{rocblas_diagonal, rocblas_fill, rocblas_operation, rocblas_side};
use rocblas::{Field, Matrix, MatrixMut, Order, Triangle};

use crate::call::Operand::{Read, Write};
use crate::call::{
    Dense, Part, Routine, Scratch, adjoint_if, fill_of, is_complex, memory_of, number, turned_if,
};
use crate::outcome::Meaning;
use crate::{Outcome, Result};

static KERNELS: Kernels = kernels!("cholesky.hip");

/// The smallest wave. Up to this size, too, rocBLAS solves by substitution and inverts nothing.
const BLOCK: usize = 32;

/// The imaginary parts of a Hermitian diagonal do not count, but `herk` would spread a NaN in one.
pub(crate) fn make_diagonal_real<T: Field>(
    routine: Routine<'_>,
    a: MatrixMut<'_, T>,
) -> Result<()> {
    let [n, _] = a.shape();
    if !is_complex::<T>() || n <= BLOCK {
        return Ok(());
    }
    routine.expect("A", a.as_matrix(), [n, n])?;
    let (kernel, grid) = (
        (&KERNELS, "make_diagonal_real"),
        Grid::strided(n * routine.count),
    );
    // SAFETY: the kernel stays on the diagonals of the square view.
    unsafe { routine.launch(kernel, grid, [Write(a)], [], |_| ()) }
}

/// Reads the outcome off the diagonal of a factor. In a large matrix `potf2` takes a NaN for positive.
pub(crate) fn find_bad_pivot<T: Field>(
    routine: Routine<'_>,
    factor: Matrix<'_, T>,
    outcome: &mut Outcome,
) -> Result<()> {
    let (kernel, grid) = ((&KERNELS, "find_bad_pivot"), routine.each_member(64));
    // SAFETY: the kernel reads the diagonals, and each member has an `info`.
    unsafe { routine.launch(kernel, grid, [Read(factor)], [outcome.operand()?], |_| ()) }
}

/// Factors the triangle that `fill` names in the memory of the square `a`.
pub(crate) fn factor<T: Field>(
    routine: Routine<'_>,
    a: MatrixMut<'_, T>,
    fill: rocblas_fill,
) -> Result<Outcome> {
    let ([n, _], order) = (a.shape(), a.as_matrix().order());
    let mut outcome = routine.outcome(Meaning::NotPositiveDefinite)?.succeeded()?;
    routine.strided(a, order, &mut |a| {
        let mut steps = Steps {
            routine,
            a,
            n,
            fill,
            outcome: &mut outcome,
        };
        steps.factor_columns(0..n)
    })?;
    Ok(outcome)
}

/// Turns the inverse of a Cholesky factor into that triangle of its matrix's inverse.
///
/// `potri` does so through a copy whose other half it never writes. A NaN that an earlier call left
/// there in the workspace spoils the result.
pub(crate) fn multiply_by_adjoint<T: Field>(
    routine: Routine<'_>,
    a: MatrixMut<'_, T>,
    triangle: Triangle,
) -> Result<()> {
    let ([n, _], order) = (a.shape(), a.as_matrix().order());
    let fill = fill_of(triangle, order);
    let is_lower = fill == rocblas_fill::rocblas_fill_lower;
    let (turn, one, zero) = (adjoint_if::<T>(is_lower), number::<T>(1.0), T::zeroed());
    routine.strided(memory_of(a), Order::ColumnMajor, &mut |mut a| {
        let mut half = Scratch::new(routine, [n, n])?;
        let (from, mut to) = (turned_if(is_lower, &mut a), half.view_mut()?);
        routine.embed(
            Some(from.as_matrix()),
            Part::Upper,
            0,
            0.0,
            turned_if(is_lower, &mut to),
        )?;
        routine.run([Read(half.view()?), Write(a)], [], |call, [half, a], []| {
            // SAFETY: both are n×n, and no batch of pointers. A factor starts with its real part.
            unsafe {
                typed!(
                    blas!(call),
                    T,
                    syrk / herk,
                    (
                        fill,
                        turn,
                        n,
                        n,
                        ptr::from_ref(&one),
                        half.at,
                        half.ld,
                        half.stride,
                        ptr::from_ref(&zero),
                        a.at,
                        a.ld,
                        a.stride
                    )
                )
            }
        })
    })
}

/// The steps are told for a lower triangle. Those for an upper one are their adjoints.
struct Steps<'a, T> {
    routine: Routine<'a>,
    a: MatrixMut<'a, T>,
    n: usize,
    fill: rocblas_fill,
    outcome: &'a mut Outcome,
}

/// The address of an element of the lower triangle in the first member, or of its mirror image.
fn element<T>(a: Dense, is_lower: bool, i: usize, j: usize) -> *mut T {
    let (row, column) = if is_lower { (i, j) } else { (j, i) };
    a.member::<T>(0).wrapping_add(row + column * a.ld)
}

impl<T: Field> Steps<'_, T> {
    fn is_lower(&self) -> bool {
        self.fill == rocblas_fill::rocblas_fill_lower
    }

    /// Halves the columns, so that most of the work is in large products.
    fn factor_columns(&mut self, columns: Range<usize>) -> Result<()> {
        if columns.len() <= BLOCK {
            self.factor_block(&columns)?;
            return self.solve_below(&columns);
        }
        let middle = columns.start + (columns.len() / 2).next_multiple_of(BLOCK);
        let (left, right) = (columns.start..middle, middle..columns.end);
        self.factor_columns(left.clone())?;
        self.subtract(&left, &right)?;
        self.factor_columns(right)
    }

    fn factor_block(&mut self, columns: &Range<usize>) -> Result<()> {
        let (fill, is_lower, start) = (self.fill, self.is_lower(), columns.start);
        let mut block = self.routine.outcome(Meaning::NotPositiveDefinite)?;
        let flats = [block.operand()?];
        self.routine
            .run([Write(self.a.reborrow())], flats, |call, [a], [info]| {
                let at = element::<T>(a, is_lower, start, start);
                // SAFETY: the block lies in the view, which is no batch of pointers. Each member has an `info`.
                unsafe {
                    routine!(call, T, potrf, (fill, columns.len(), at, a.ld => a.stride, info))
                }
            })?;
        self.outcome.or_else(self.routine, &block, start)
    }

    fn solve_below(&mut self, columns: &Range<usize>) -> Result<()> {
        let (fill, is_lower, below) = (self.fill, self.is_lower(), self.n - columns.end);
        let (side, m, n) = match is_lower {
            true => (rocblas_side::rocblas_side_right, below, columns.len()),
            false => (rocblas_side::rocblas_side_left, columns.len(), below),
        };
        let diagonal = rocblas_diagonal::rocblas_diagonal_non_unit;
        let (adjoint, one) = (adjoint_if::<T>(true), number::<T>(1.0));
        self.routine
            .run([Write(self.a.reborrow())], [], |call, [a], []| {
                let at = |row| element::<T>(a, is_lower, row, columns.start);
                // SAFETY: both blocks lie in the view, and apart. The factor is read before the call returns.
                unsafe {
                    typed!(
                        blas!(call),
                        T,
                        trsm / trsm,
                        (
                            side,
                            fill,
                            adjoint,
                            diagonal,
                            m,
                            n,
                            ptr::from_ref(&one),
                            at(columns.start),
                            a.ld,
                            a.stride,
                            at(columns.end),
                            a.ld,
                            a.stride
                        )
                    )
                }
            })
    }

    /// Takes what the finished columns `left` account for out of their neighbours `right`.
    fn subtract(&mut self, left: &Range<usize>, right: &Range<usize>) -> Result<()> {
        let (fill, is_lower, below) = (self.fill, self.is_lower(), self.n - right.end);
        let (plain, adjoint) = (
            rocblas_operation::rocblas_operation_none,
            adjoint_if::<T>(true),
        );
        let (turns, [m, n], [first, second]) = match is_lower {
            true => (
                [plain, adjoint],
                [below, right.len()],
                [right.end, right.start],
            ),
            false => (
                [adjoint, plain],
                [right.len(), below],
                [right.start, right.end],
            ),
        };
        let (minus_one, one) = (number::<T>(-1.0), number::<T>(1.0));
        self.routine
            .run([Write(self.a.reborrow())], [], |call, [a], []| {
                let at = |row, column| element::<T>(a, is_lower, row, column);
                // SAFETY: both blocks lie in the view, and apart. A factor starts with its real part.
                unsafe {
                    typed!(
                        blas!(call),
                        T,
                        syrk / herk,
                        (
                            fill,
                            turns[0],
                            right.len(),
                            left.len(),
                            ptr::from_ref(&minus_one),
                            at(right.start, left.start),
                            a.ld,
                            a.stride,
                            ptr::from_ref(&one),
                            at(right.start, right.start),
                            a.ld,
                            a.stride
                        )
                    )
                }
            })?;
        self.routine
            .run([Write(self.a.reborrow())], [], |call, [a], []| {
                let at = |row, column| element::<T>(a, is_lower, row, column);
                // SAFETY: the three blocks lie in the view, and apart.
                unsafe {
                    typed!(
                        blas!(call),
                        T,
                        gemm / gemm,
                        (
                            turns[0],
                            turns[1],
                            m,
                            n,
                            left.len(),
                            ptr::from_ref(&minus_one),
                            at(first, left.start),
                            a.ld,
                            a.stride,
                            at(second, left.start),
                            a.ld,
                            a.stride,
                            ptr::from_ref(&one),
                            at(right.end, right.start),
                            a.ld,
                            a.stride
                        )
                    )
                }
            })
    }
}
