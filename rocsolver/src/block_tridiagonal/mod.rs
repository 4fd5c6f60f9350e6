//! Systems whose square blocks lie on three diagonals.
//!
//! rocSOLVER takes one layout, so it gets a copy. Rows and columns are scaled by powers of two on
//! the way, since its products lose subnormal numbers.

use std::fmt;

use hip::library::Kernels;
use hip::{Buffer, Grid};

use crate::call::Operand::{Read, Write};
use crate::call::{Dense, Flat, Routine, Scratch, each_element};
use crate::outcome::Meaning;
use crate::{Field, Matrix, MatrixMut, Outcome, Result, Solver};

static KERNELS: Kernels = kernels!("kernels.hip");

/// The LU factors of a block-tridiagonal matrix, or of each member of a batch.
pub struct BlockTridiagonalLu<T: Field> {
    /// The blocks of the diagonal side by side, then the lower ones, and then the upper ones.
    packed: Scratch<T>,
    /// For each member, the powers of two that its rows were divided by, and then its columns.
    exponents: Buffer<i32>,
    side: usize,
    blocks: usize,
    count: usize,
}

impl<T: Field> BlockTridiagonalLu<T> {
    /// The number of rows, and of columns, in a block.
    pub fn block_size(&self) -> usize {
        self.side
    }

    /// The number of rows, and of columns, in the whole matrix.
    pub fn size(&self) -> usize {
        self.side * self.blocks
    }
}

impl<T: Field> fmt::Debug for BlockTridiagonalLu<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            side,
            blocks,
            count,
            ..
        } = self;
        write!(
            f,
            "BlockTridiagonalLu({count} of {blocks} blocks of {side}x{side})"
        )
    }
}

/// The addresses of the lower blocks, the diagonal's and the upper ones.
fn diagonals<T>(packed: Dense, side: usize, blocks: usize) -> [*mut T; 3] {
    [blocks, 0, 2 * blocks - 1].map(|k| packed.member::<T>(0).wrapping_add(k * side * packed.ld))
}

impl Solver {
    /// Factors a block-tridiagonal matrix with no exchanges, which is stable only for special
    /// matrices, such as diagonally dominant ones. The operands are only read.
    ///
    /// `diagonal` has `k` square blocks of `s` rows, either stacked (`k s` by `s`) or side by side
    /// (`s` by `k s`). `lower` and `upper` have the `k - 1` blocks below and above those, in the same
    /// way. So an array of row-major blocks is a row-major stack, and one of column-major blocks is a
    /// column-major matrix of blocks side by side.
    ///
    /// The index of a [zero pivot](crate::FailureCause::Singular) is its row in the whole matrix.
    #[doc(alias(
        "rocsolver_sgeblttrf_npvt",
        "rocsolver_dgeblttrf_npvt",
        "rocsolver_cgeblttrf_npvt",
        "rocsolver_zgeblttrf_npvt",
        "block_thomas"
    ))]
    pub fn geblttrf_npvt<T: Field>(
        &self,
        lower: Matrix<'_, T>,
        diagonal: Matrix<'_, T>,
        upper: Matrix<'_, T>,
    ) -> Result<Outcome<BlockTridiagonalLu<T>>> {
        let routine = Routine::on(self, "geblttrf_npvt", diagonal)?;
        let [rows, columns] = diagonal.shape();
        let (side, length) = (rows.min(columns), rows.max(columns));
        if side > 0 && length % side != 0 {
            return Err(routine.invalid(format_args!(
                "the diagonal is {rows}x{columns}, which is no line of {side}x{side} blocks"
            )));
        }
        let (blocks, is_stacked) = (length.checked_div(side).unwrap_or(0), rows >= columns);
        let (n, beside) = (side * blocks, side * blocks.saturating_sub(1));
        for (name, matrix) in [("the lower diagonal", lower), ("the upper diagonal", upper)] {
            let wanted = match is_stacked {
                _ if beside == 0 && matrix.is_empty() => matrix.shape(),
                true => [beside, side],
                false => [side, beside],
            };
            routine.expect(name, matrix, wanted)?;
        }
        let shape = match routine.count {
            0 => [0, 0],
            _ => [side, n + 2 * beside],
        };
        let mut lu = BlockTridiagonalLu {
            packed: Scratch::new(routine, shape)?,
            exponents: routine.scratch(2 * n)?,
            side,
            blocks,
            count: routine.count,
        };
        let mut outcome = routine.outcome(Meaning::Singular)?.succeeded()?;
        if n == 0 || routine.count == 0 {
            return Ok(outcome.with(lu));
        }

        let sizes = [side as u32, blocks as u32, is_stacked.into()];
        for of_columns in [0u32, 1] {
            let (matrices, flats) = (
                [lower, diagonal, upper].map(Read),
                [Flat::write(&mut lu.exponents)?],
            );
            let grid = Grid::strided(n * routine.count);
            // SAFETY: the shapes and batches agree, and each row and column has an exponent.
            unsafe {
                routine.launch((&KERNELS, "measure"), grid, matrices, flats, |launch| {
                    launch
                        .arg(sizes[0])
                        .arg(sizes[1])
                        .arg(sizes[2])
                        .arg(of_columns);
                })
            }?;
        }
        let (grid, flats) = (each_element(lu.packed.view()?), [Flat::read(&lu.exponents)]);
        let matrices = [
            Read(lower),
            Read(diagonal),
            Read(upper),
            Write(lu.packed.view_mut()?),
        ];
        // SAFETY: as before, and the copy has room for each block.
        unsafe {
            routine.launch((&KERNELS, "pack"), grid, matrices, flats, |launch| {
                launch.arg(sizes[0]).arg(sizes[1]).arg(sizes[2]);
            })
        }?;
        routine.run([Write(lu.packed.view_mut()?)], [outcome.operand()?], |call, [all], [info]| {
            let ([a, b, c], Dense { ld, stride, .. }) = (diagonals::<T>(all, side, blocks), all);
            // SAFETY: the three lie apart in the copy, and each member has an `info`.
            unsafe {
                single_of!(call, T, geblttrf_npvt_strided_batched / geblttrf_npvt_strided_batched => (
                    side, blocks, a, ld, stride, b, ld, stride, c, ld, stride, info, call.count
                ))
            }
        })?;
        Ok(outcome.with(lu))
    }

    /// Overwrites `b` with the solution of `A X = B`, given the factors from
    /// [`geblttrf_npvt`](Self::geblttrf_npvt). `b` has the rows of the whole matrix.
    ///
    /// One factored matrix may serve a whole batch `b`.
    #[doc(alias(
        "rocsolver_sgeblttrs_npvt",
        "rocsolver_dgeblttrs_npvt",
        "rocsolver_cgeblttrs_npvt",
        "rocsolver_zgeblttrs_npvt"
    ))]
    pub fn geblttrs_npvt<T: Field>(
        &self,
        lu: &BlockTridiagonalLu<T>,
        b: MatrixMut<'_, T>,
    ) -> Result<()> {
        let routine = Routine::on(self, "geblttrs_npvt", b.as_matrix())?;
        let (side, blocks, n, [_, columns]) = (lu.side, lu.blocks, lu.size(), b.shape());
        routine.expect("B", b.as_matrix(), [n, columns])?;
        let factors = lu.packed.view()?;
        routine.expect_input("A", factors, factors.shape())?;
        if n == 0 || columns == 0 || routine.count == 0 {
            return Ok(());
        }
        let step = if lu.count == 1 { 0 } else { 2 * n };
        let mut x = Scratch::new(routine, [side, blocks * columns])?;
        let mut of_sides = routine.scratch::<i32>(columns)?;

        let grid = Grid::new(of_sides.len().min(1 << 20), n.next_power_of_two().min(256));
        let matrices = [Read(b.as_matrix()), Write(x.view_mut()?)];
        let flats = [Flat::read(&lu.exponents), Flat::write(&mut of_sides)?];
        // SAFETY: the copy has the elements of B, whose rows and columns each have an exponent.
        unsafe {
            routine.launch((&KERNELS, "pack_sides"), grid, matrices, flats, |launch| {
                launch.arg(step);
            })
        }?;
        routine.run([Read(factors), Write(x.view_mut()?)], [], |call, [all, x], []| {
            let ([a, b, c], Dense { ld, stride, .. }) = (diagonals::<T>(all, side, blocks), all);
            // SAFETY: the sizes are those of the two copies, and the factors are only read.
            unsafe {
                single_of!(call, T, geblttrs_npvt_strided_batched / geblttrs_npvt_strided_batched => (
                    side, blocks, columns, a, ld, stride, b, ld, stride, c, ld, stride, x.at, x.ld, x.stride, call.count
                ))
            }
        })?;
        let (grid, flats) = (
            each_element(b.as_matrix()),
            [Flat::read(&lu.exponents), Flat::read(&of_sides)],
        );
        // SAFETY: as for the copy in the other direction.
        unsafe {
            routine.launch(
                (&KERNELS, "unpack_sides"),
                grid,
                [Write(b), Read(x.view()?)],
                flats,
                |launch| {
                    launch.arg(step);
                },
            )
        }
    }
}
