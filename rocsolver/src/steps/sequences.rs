//! Sequences of exchanges and of plane rotations.

use hip::Slice;
use rocsolver_sys::rocblas_pivot;

use super::Direction;
use crate::call::Operand::Write;
use crate::call::{Flat, Routine, in_memory, run_of, side_of};
use crate::{Field, MatrixMut, Order, Pivots, Result, Side, Solver};

/// The two rows or columns that rotation `i` of [`lasr`](Solver::lasr) mixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "rocblas_pivot")]
pub enum Planes {
    /// `i` and `i + 1`.
    Neighbours,
    /// The first, and `i + 1`.
    WithFirst,
    /// `i`, and the last.
    WithLast,
}

impl Solver {
    /// Makes the exchanges of [`getrf`](Self::getrf) in the rows of `a`, or backwards undoes them.
    /// Pass `a.t()` for its columns. The pivots of one matrix may serve a whole batch.
    #[doc(alias(
        "rocsolver_slaswp",
        "rocsolver_dlaswp",
        "rocsolver_claswp",
        "rocsolver_zlaswp"
    ))]
    pub fn laswp<T: Field>(
        &self,
        pivots: &Pivots,
        direction: Direction,
        a: MatrixMut<'_, T>,
    ) -> Result<()> {
        let (routine, [m, n]) = (Routine::on(self, "laswp", a.as_matrix())?, a.shape());
        let (each, steps) = (pivots.stride_for_rows(routine, m)?, pivots.steps());
        if steps == 0 {
            return Ok(());
        }
        let way = if direction == Direction::Forward {
            1
        } else {
            -1
        };
        routine.strided(a, Order::ColumnMajor, &mut |a| {
            routine.run([Write(a)], [pivots.input()], |call, [a], [rows]| {
                call.each_member(|index| {
                    let (at, rows) = (a.member::<T>(index), run_of::<i32>(rows, each, index));
                    // SAFETY: the sizes are the view's. The pivots name its rows, and are only read.
                    unsafe {
                        single_of!(call, T, laswp / laswp => (n, at, a.ld, 1, steps, rows, way))
                    }
                })
            })
        })
    }

    /// Rotates pairs of rows of `a` (from the left) or pairs of columns (from the right). It needs
    /// ROCm 6.4.
    ///
    /// A rotation turns the pair `x`, `y` into `c x + s y`, `c y - s x`. Each member has one fewer
    /// of them than it has such rows or columns, in turn in `cosines` and `sines`.
    #[doc(alias(
        "rocsolver_slasr",
        "rocsolver_dlasr",
        "rocsolver_clasr",
        "rocsolver_zlasr"
    ))]
    pub fn lasr<'r, T: Field>(
        &self,
        side: Side,
        planes: Planes,
        direction: Direction,
        cosines: impl Into<Slice<'r, T::Real>>,
        sines: impl Into<Slice<'r, T::Real>>,
        a: MatrixMut<'_, T>,
    ) -> Result<()> {
        let routine = Routine::on(self, "lasr", a.as_matrix())?;
        let (cosines, sines, order) = (cosines.into(), sines.into(), a.as_matrix().order());
        let each = a.shape()[usize::from(side == Side::Right)].saturating_sub(1);
        routine.expect_len("cosines", cosines.len(), each)?;
        routine.expect_len("sines", sines.len(), each)?;
        let (side, way) = (side_of(side, order), direction.raw());
        let planes = match planes {
            Planes::Neighbours => rocblas_pivot::rocblas_pivot_variable,
            Planes::WithFirst => rocblas_pivot::rocblas_pivot_top,
            Planes::WithLast => rocblas_pivot::rocblas_pivot_bottom,
        };
        routine.strided(a, order, &mut |a| {
            let ([m, n], flats) = (in_memory(a.as_matrix()), [cosines, sines].map(Flat::read));
            routine.run([Write(a)], flats, |call, [a], flats| {
                call.each_member(|index| {
                    let [c, s] = flats.map(|flat| run_of::<T::Real>(flat, each, index));
                    // SAFETY: the sizes are the view's. Each member has its rotations, which are only read.
                    unsafe { single_of!(call, T, lasr / lasr => (side, planes, way, m, n, c, s, a.member::<T>(index), a.ld)) }
                })
            })
        })
    }
}
