//! The first steps of a reduction to tridiagonal or bidiagonal form.

use std::fmt;

use hip::{Buffer, Grid, Slice};

use super::{KERNELS, clear_above};
use crate::call::Operand::{Read, Write};
use crate::call::{Flat, Part, Routine, Scratch, fill_of, run_of};
use crate::cures::scaling::{Purpose, Scaling};
use crate::reduction::Bands;
use crate::{Field, Hermitian, Matrix, Order, Result, Side, Solver, Triangle};

/// The first k steps of a reduction `Qᴴ A P`, from [`latrd`](Solver::latrd) or
/// [`labrd`](Solver::labrd).
///
/// `Q` is the product of the k reflections `I - τ v vᴴ` on the left, from the first to the last, and
/// `P` of those on the right. Past its first k rows and columns, `Qᴴ A P` is `A - V Yᴴ - X Uᴴ`:
///
/// | | left | right |
/// | --- | --- | --- |
/// | [`vectors`](Self::vectors) | `V` | `U` |
/// | [`updates`](Self::updates) | `Y` | `X` |
///
/// For a Hermitian matrix the two sides are the same.
pub struct Panel<T: Field> {
    bands: Bands<T>,
    left: Half<T>,
    right: Option<Half<T>>,
}

/// What belongs to the reflections of one side.
struct Half<T: Field> {
    vectors: Scratch<T>,
    scales: Buffer<T>,
    updates: Scratch<T>,
}

impl<T: Field> Half<T> {
    /// For `k` reflections of the columns of a matrix with this shape.
    fn new(routine: Routine<'_>, [m, n]: [usize; 2], k: usize) -> Result<Self> {
        Ok(Self {
            vectors: Scratch::new(routine, [m, k])?,
            scales: routine.scratch(k)?,
            // rocSOLVER leaves some of it unwritten.
            updates: Scratch::identity(routine, [n, k])?,
        })
    }

    /// Takes the vectors from the first columns of `reduced`, in which they start `offset` rows
    /// below the diagonal.
    fn finish(
        &mut self,
        routine: Routine<'_>,
        reduced: Matrix<'_, T>,
        offset: usize,
        scaling: &Scaling<'_>,
    ) -> Result<()> {
        routine.copy(reduced, self.vectors.view_mut()?)?;
        clear_above(routine, self.vectors.view_mut()?, offset, true)?;
        clear_above(routine, self.updates.view_mut()?, 1, false)?;
        scaling.undo(self.updates.view_mut()?, Part::All)
    }
}

impl<T: Field> Panel<T> {
    fn half(&self, side: Side) -> &Half<T> {
        match (side, &self.right) {
            (Side::Right, Some(right)) => right,
            _ => &self.left,
        }
    }

    /// The first k elements of the reduced matrix's diagonal, for each member in turn.
    pub fn diagonal(&self) -> Slice<'_, T::Real> {
        self.bands.diagonal.as_slice()
    }

    /// The k elements beside those, for each member in turn. They lie below the diagonal for a wide
    /// `A`, and otherwise above it.
    pub fn off_diagonal(&self) -> Slice<'_, T::Real> {
        self.bands.off_diagonal.as_slice()
    }

    /// The vectors of one side's reflections as k columns, with their ones and zeros.
    pub fn vectors(&self, side: Side) -> Result<Matrix<'_, T>> {
        self.half(side).vectors.view()
    }

    /// The k of `τ` on one side, for each member in turn.
    pub fn scales(&self, side: Side) -> Slice<'_, T> {
        self.half(side).scales.as_slice()
    }

    /// The k columns by which one side's vectors are multiplied to update the rest of `A`.
    pub fn updates(&self, side: Side) -> Result<Matrix<'_, T>> {
        self.half(side).updates.view()
    }
}

impl<T: Field> fmt::Debug for Panel<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Panel").field(&self.bands).finish()
    }
}

impl Solver {
    /// Takes the first `steps` of a reduction to tridiagonal form, which must be fewer than the rows
    /// of `a`. That is only read: `her2k` with the panel gives the rest of the matrix.
    #[doc(alias(
        "rocsolver_slatrd",
        "rocsolver_dlatrd",
        "rocsolver_clatrd",
        "rocsolver_zlatrd"
    ))]
    pub fn latrd<T: Field>(&self, a: Hermitian<Matrix<'_, T>>, steps: usize) -> Result<Panel<T>> {
        let (a, triangle) = a.into_parts();
        let (routine, shape @ [n, _], k) = (Routine::on(self, "latrd", a)?, a.shape(), steps);
        let (mut bands, mut half) = (bands(routine, shape, k)?, Half::new(routine, shape, k)?);
        if k == 0 {
            // rocSOLVER refuses the addresses of empty outputs.
            return Ok(Panel {
                bands,
                left: half,
                right: None,
            });
        }
        let lower = if triangle == Triangle::Lower {
            a
        } else {
            a.adjoint()
        };
        let mut copy = Scratch::copy_of(routine, lower)?;
        let upper = copy.view_mut()?.t();
        let scaling = Scaling::apply(routine, Purpose::Tridiagonal, upper, Part::Hermitian)?;
        let fill = fill_of(Triangle::Lower, Order::ColumnMajor);
        let matrices = [copy.view_mut()?, half.updates.view_mut()?].map(Write);
        let flats = [
            Flat::write(&mut bands.off_diagonal)?,
            Flat::write(&mut half.scales)?,
        ];
        routine.run(matrices, flats, |call, matrices, [e, scales]| {
            call.each_member(|index| {
                let [a, w] = matrices.map(|it| it.member::<T>(index));
                let (e, scales) = (
                    run_of::<T::Real>(e, k, index),
                    run_of::<T>(scales, k, index),
                );
                // SAFETY: the matrices are packed. For a lower triangle it writes k numbers to each run.
                unsafe { single_of!(call, T, latrd / latrd => (fill, n, k, a, n, e, scales, w, n)) }
            })
        })?;
        half.finish(routine, copy.view()?, 1, &scaling)?;
        let (kernel, grid) = (
            (&KERNELS, "take_diagonal"),
            Grid::strided(k * routine.count),
        );
        let matrices = [Read(copy.view()?.block(0..k, 0..k)?)];
        // SAFETY: the block is square, and each member has a number for each of its rows.
        unsafe {
            routine.launch(
                kernel,
                grid,
                matrices,
                [Flat::write(&mut bands.diagonal)?],
                |_| (),
            )
        }?;
        bands.scale_back(routine, &scaling)?;
        Ok(Panel {
            bands,
            left: half,
            right: None,
        })
    }

    /// Takes the first `steps` of a reduction to bidiagonal form, which must be fewer than the rows
    /// and than the columns of `a`. That is only read: two `gemm` with the panel give the rest.
    #[doc(alias(
        "rocsolver_slabrd",
        "rocsolver_dlabrd",
        "rocsolver_clabrd",
        "rocsolver_zlabrd"
    ))]
    pub fn labrd<T: Field>(&self, a: Matrix<'_, T>, steps: usize) -> Result<Panel<T>> {
        let (routine, shape @ [m, n], k) = (Routine::on(self, "labrd", a)?, a.shape(), steps);
        let mut bands = bands(routine, shape, k)?;
        let (mut left, mut right) = (
            Half::new(routine, shape, k)?,
            Half::new(routine, [n, m], k)?,
        );
        let mut copy = Scratch::copy_of(routine, a)?;
        let scaling = Scaling::apply(routine, Purpose::Bidiagonal, copy.view_mut()?, Part::All)?;
        let matrices = [&mut copy, &mut right.updates, &mut left.updates].map(Scratch::view_mut);
        let [a, x, y] = matrices;
        let flats = [
            Flat::write(&mut bands.diagonal)?,
            Flat::write(&mut bands.off_diagonal)?,
            Flat::write(&mut left.scales)?,
            Flat::write(&mut right.scales)?,
        ];
        routine.run([a?, x?, y?].map(Write), flats, |call, matrices, [d, e, q, p]| {
            call.each_member(|index| {
                let [a, x, y] = matrices.map(|it| it.member::<T>(index));
                let [d, e] = [d, e].map(|flat| run_of::<T::Real>(flat, k, index));
                let [q, p] = [q, p].map(|flat| run_of::<T>(flat, k, index));
                // SAFETY: the matrices are packed, and each run has k numbers.
                unsafe { single_of!(call, T, labrd / labrd => (m, n, k, a, m, d, e, q, p, x, m, y, n)) }
            })
        })?;
        left.finish(routine, copy.view()?, usize::from(m < n), &scaling)?;
        right.finish(
            routine,
            copy.view()?.adjoint(),
            usize::from(m >= n),
            &scaling,
        )?;
        bands.scale_back(routine, &scaling)?;
        Ok(Panel {
            bands,
            left,
            right: Some(right),
        })
    }
}

/// Room for the bands of so many steps, if the matrix is larger.
fn bands<T: Field>(routine: Routine<'_>, [m, n]: [usize; 2], steps: usize) -> Result<Bands<T>> {
    if steps >= m.min(n) {
        let reason = format_args!("{steps} steps leave nothing of a {m}x{n} matrix");
        return Err(routine.invalid(reason));
    }
    Ok(Bands {
        diagonal: routine.scratch(steps)?,
        off_diagonal: routine.scratch(steps)?,
    })
}
