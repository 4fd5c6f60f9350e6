//! Householder reflections, one at a time and in blocks.
//!
//! rocSOLVER writes to the vectors and the scales meanwhile, so it gets copies.

use hip::{Slice, SliceMut};
use rocsolver_sys::rocblas_storev;

use super::{Direction, clear_above};
use crate::call::Operand::Write;
use crate::call::{
    Flat, Part, Routine, Scratch, adjoint_if, in_memory, run_of, side_of, turned_if,
};
use crate::cures::scaling::{Purpose, Scaling};
use crate::cures::subnormals;
use crate::{Apply, Field, Matrix, MatrixMut, Order, Result, Side, Solver, View};

const BY_COLUMNS: rocblas_storev = rocblas_storev::rocblas_column_wise;

impl Solver {
    /// Finds the reflection `H = I - τ v vᴴ` whose adjoint leaves of the column `x` only a real first
    /// element. That overwrites the first element, and `v` the rest: its own first element is one.
    ///
    /// `x` is a matrix of one column, and `scale` gets the `τ` of each member.
    #[doc(alias(
        "rocsolver_slarfg",
        "rocsolver_dlarfg",
        "rocsolver_clarfg",
        "rocsolver_zlarfg"
    ))]
    pub fn larfg<'s, T: Field>(
        &self,
        x: MatrixMut<'_, T>,
        scale: impl Into<SliceMut<'s, T>>,
    ) -> Result<()> {
        let (routine, mut scale) = (Routine::on(self, "larfg", x.as_matrix())?, scale.into());
        let (n, order) = (x.shape()[0].max(1), x.as_matrix().order());
        routine.expect("x", x.as_matrix(), [n, 1])?;
        routine.expect_len("scale", scale.len(), 1)?;
        Scaling::around(routine, Purpose::Reflection, x, |x| {
            routine.strided(x, order, &mut |x| {
                let step = if n > 1 { x.as_matrix().strides()[0] } else { 1 };
                routine.run([Write(x)], [Flat::write(&mut scale)?], |call, [x], [scale]| {
                    call.each_member(|index| {
                        let (first, scale) = (x.member::<T>(index), run_of::<T>(scale, 1, index));
                        // SAFETY: the length and the step are the view's, and each member has a scale.
                        unsafe { single_of!(call, T, larfg / larfg => (n, first, first.wrapping_add(step), step, scale)) }
                    })
                })
            })
        })
    }

    /// Multiplies `c` by the reflection of [`larfg`](Self::larfg) or its adjoint. The first element of
    /// the column `v` is taken to be one, and `scale` has the `τ` of each member.
    #[doc(alias(
        "rocsolver_slarf",
        "rocsolver_dlarf",
        "rocsolver_clarf",
        "rocsolver_zlarf"
    ))]
    pub fn larf<'s, T: Field>(
        &self,
        side: Side,
        apply: Apply,
        v: Matrix<'_, T>,
        scale: impl Into<Slice<'s, T>>,
        c: MatrixMut<'_, T>,
    ) -> Result<()> {
        let (routine, scale) = (Routine::on(self, "larf", c.as_matrix())?, scale.into());
        routine.expect("v", v, [length(side, &c), 1])?;
        routine.expect_len("scale", scale.len(), 1)?;
        if c.as_matrix().is_empty() || routine.count == 0 {
            return Ok(());
        }
        let order = c.as_matrix().order();
        let mut v = for_order(routine, v, order)?;
        clear_above(routine, v.view_mut()?, 0, true)?;
        let scale = scale.column_major(1, 1)?.batched(routine.count, 1)?;
        let scale = if apply == Apply::Q {
            scale
        } else {
            scale.adjoint()
        };
        let (mut scale, side) = (Scratch::copy_of(routine, scale)?, side_of(side, order));
        routine.strided(c, order, &mut |c| {
            let [m, n] = in_memory(c.as_matrix());
            let matrices = [v.view_mut()?, scale.view_mut()?, c].map(Write);
            routine.run(matrices, [], |call, all @ [.., c], []| {
                call.each_member(|index| {
                    let [v, scale, to] = all.map(|it| it.member::<T>(index));
                    // SAFETY: the sizes are the views', and the vector is packed.
                    unsafe {
                        single_of!(call, T, larf / larf => (side, m, n, v, 1, scale, to, c.ld))
                    }
                })
            })
        })
    }

    /// Gathers k reflections into one block, `H = I - V T Vᴴ`, and writes the k×k `T` to `t`.
    ///
    /// The columns of `v` are their vectors, and `scales` has k of `τ` for each member in turn. For
    /// vectors in rows, pass `v.adjoint()`. The ones and zeros of `V` are not read:
    ///
    /// | `direction` | `H` | `V` has | `T` is |
    /// | --- | --- | --- | --- |
    /// | `Forward` | `H₁ ⋯ Hₖ`, as from `geqrf` | ones on the diagonal, and zeros above | upper triangular |
    /// | `Backward` | `Hₖ ⋯ H₁`, as from `geqlf` | ones on the diagonal that ends in its last element, and zeros below | lower triangular |
    #[doc(alias(
        "rocsolver_slarft",
        "rocsolver_dlarft",
        "rocsolver_clarft",
        "rocsolver_zlarft"
    ))]
    pub fn larft<'s, T: Field>(
        &self,
        direction: Direction,
        v: Matrix<'_, T>,
        scales: impl Into<Slice<'s, T>>,
        mut t: MatrixMut<'_, T>,
    ) -> Result<()> {
        let (routine, scales) = (Routine::on(self, "larft", v)?, scales.into());
        let [n, k] = v.shape();
        ensure_tall(routine, v)?;
        routine.expect("T", t.as_matrix(), [k, k])?;
        routine.expect_len("scales", scales.len(), k)?;
        if scales.is_empty() {
            return Ok(());
        }
        let scales = scales.column_major(k, 1)?.batched(routine.count, k)?;
        let (mut v, mut scales) = (
            Scratch::copy_of(routine, v)?,
            Scratch::copy_of(routine, scales)?,
        );
        let (mut found, way) = (Scratch::identity(routine, [k, k])?, direction.raw());
        let matrices = [v.view_mut()?, scales.view_mut()?, found.view_mut()?].map(Write);
        routine.run(matrices, [], |call, all, []| {
            call.each_member(|index| {
                let [v, scales, t] = all.map(|it| it.member::<T>(index));
                // SAFETY: the three are packed, and have these sizes.
                unsafe { single_of!(call, T, larft / larft => (way, BY_COLUMNS, n, k, v, n, scales, t, k)) }
            })
        })?;
        let (is_lower, mut found) = (direction == Direction::Backward, found.view_mut()?);
        let (from, to) = (turned_if(is_lower, &mut found), turned_if(is_lower, &mut t));
        routine.embed(Some(from.as_matrix()), Part::Upper, 0, 0.0, to)
    }

    /// Multiplies `c` by the block of reflections from [`larft`](Self::larft), or by its adjoint. One
    /// block may serve a whole batch.
    #[doc(alias(
        "rocsolver_slarfb",
        "rocsolver_dlarfb",
        "rocsolver_clarfb",
        "rocsolver_zlarfb"
    ))]
    pub fn larfb<T: Field>(
        &self,
        side: Side,
        apply: Apply,
        direction: Direction,
        v: Matrix<'_, T>,
        t: Matrix<'_, T>,
        c: MatrixMut<'_, T>,
    ) -> Result<()> {
        let (routine, [_, k]) = (Routine::on(self, "larfb", c.as_matrix())?, v.shape());
        routine.expect_input("V", v, [length(side, &c), k])?;
        ensure_tall(routine, v)?;
        routine.expect_input("T", t, [k, k])?;
        if k == 0 || c.as_matrix().is_empty() || routine.count == 0 {
            return Ok(());
        }
        let (order, way) = (c.as_matrix().order(), direction.raw());
        let (mut v, mut t) = (for_order(routine, v, order)?, for_order(routine, t, order)?);
        let turn = adjoint_if::<T>((apply == Apply::Adjoint) == (order == Order::ColumnMajor));
        let (by_rows, from, size) = (side == Side::Right, side_of(side, order), length(side, &c));
        // Unlike `ormqr`, it uses matrix products however few the reflections are.
        subnormals::around_reflections(routine, (c, by_rows), usize::MAX, |c| {
            routine.strided(c, order, &mut |c| {
                let [m, n] = in_memory(c.as_matrix());
                let matrices = [v.view_mut()?, t.view_mut()?, c].map(Write);
                routine.run(matrices, [], |call, all @ [.., c], []| {
                    call.each_member(|index| {
                        let [v, t, to] = all.map(|it| it.member::<T>(index));
                        // SAFETY: the sizes are the views', and V and T are packed.
                        unsafe { single_of!(call, T, larfb / larfb => (from, turn, way, BY_COLUMNS, m, n, k, v, size, t, k, to, c.ld)) }
                    })
                })
            })
        })
    }
}

/// Of the vectors that reflect `c` from this side.
fn length<T: Field>(side: Side, c: &MatrixMut<'_, T>) -> usize {
    c.shape()[usize::from(side == Side::Right)]
}

fn ensure_tall<T: Field>(routine: Routine<'_>, v: Matrix<'_, T>) -> Result<()> {
    let [n, k] = v.shape();
    if k > n {
        let reason = format_args!("V is {n}x{k}, and so has more vectors than rows");
        return Err(routine.invalid(reason));
    }
    Ok(())
}

/// A copy for a product with a matrix of this order. The memory of a row-major one is its
/// transpose, which the conjugate vectors reflect.
fn for_order<T: Field>(routine: Routine<'_>, v: Matrix<'_, T>, order: Order) -> Result<Scratch<T>> {
    match order {
        Order::ColumnMajor => Scratch::copy_of(routine, v),
        Order::RowMajor => Scratch::copy_of(routine, v.t().adjoint()),
    }
}
