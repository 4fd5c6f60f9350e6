//! Reductions to real tridiagonal and bidiagonal matrices, by reflections.

use std::fmt;

use hip::{Buffer, Slice};
use rocsolver_sys::rocblas_storev;

use crate::call::Operand::Write;
use crate::call::{Flat, Part, Routine, fill_of, turned_if};
use crate::cures::scaling::{Purpose, Scaling};
use crate::outcome::Meaning;
use crate::reflection::{Reflections, Source};
use crate::{Apply, Field, Hermitian, Matrix, MatrixMut, Order, Result, Side, Solver, Triangle};

/// A diagonal and the one beside it, for each member in turn.
pub(crate) struct Bands<T: Field> {
    pub(crate) diagonal: Buffer<T::Real>,
    pub(crate) off_diagonal: Buffer<T::Real>,
}

impl<T: Field> fmt::Debug for Bands<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bands({} on the diagonals)", self.diagonal.len())
    }
}

impl<T: Field> Bands<T> {
    fn new(routine: Routine<'_>, size: usize) -> Result<Self> {
        Ok(Self {
            diagonal: routine.scratch(size)?,
            off_diagonal: routine.scratch(size.saturating_sub(1))?,
        })
    }

    pub(crate) fn scale_back(&mut self, routine: Routine<'_>, scaling: &Scaling<'_>) -> Result<()> {
        let mut unread = routine.outcome(Meaning::NotConverged)?;
        scaling.restore_spectrum::<T>(None, (&mut self.diagonal).into(), &mut unread)?;
        scaling.restore_spectrum::<T>(None, (&mut self.off_diagonal).into(), &mut unread)
    }
}

/// The real symmetric `T` of `A = Q T Qᴴ`, and with the reduced matrix the `Q`.
#[derive(Debug)]
pub struct Tridiagonal<T: Field> {
    pub(crate) bands: Bands<T>,
    pub(crate) q: Reflections<T>,
}

/// The real `B` of `A = Q B Pᴴ`, and with the reduced matrix the `Q` and the `P`.
#[derive(Debug)]
pub struct Bidiagonal<T: Field> {
    pub(crate) bands: Bands<T>,
    q: Reflections<T>,
    p: Reflections<T>,
}

impl<T: Field> Tridiagonal<T> {
    /// Its n elements, for each member in turn.
    pub fn diagonal(&self) -> Slice<'_, T::Real> {
        self.bands.diagonal.as_slice()
    }

    /// The n − 1 elements beside the diagonal, for each member in turn.
    pub fn off_diagonal(&self) -> Slice<'_, T::Real> {
        self.bands.off_diagonal.as_slice()
    }
}

impl<T: Field> Bidiagonal<T> {
    /// As many elements as the smaller size of `A`, for each member in turn.
    pub fn diagonal(&self) -> Slice<'_, T::Real> {
        self.bands.diagonal.as_slice()
    }

    /// The elements beside the diagonal, which are one fewer, for each member in turn.
    pub fn off_diagonal(&self) -> Slice<'_, T::Real> {
        self.bands.off_diagonal.as_slice()
    }

    /// Where those lie: below the diagonal for a wide `A`, and otherwise above it.
    pub fn triangle(&self) -> Triangle {
        match self.q.shape {
            [m, n] if m < n => Triangle::Lower,
            _ => Triangle::Upper,
        }
    }

    fn reflections(&mut self, factor: Side) -> &mut Reflections<T> {
        match factor {
            Side::Left => &mut self.q,
            Side::Right => &mut self.p,
        }
    }
}

impl Solver {
    /// Reduces a Hermitian or real symmetric matrix to `Q T Qᴴ`. Its stored triangle then holds `Q`
    /// in the form that [`orgtr`](Self::orgtr) and [`ormtr`](Self::ormtr) take, but not `T`.
    #[doc(alias("rocsolver_ssytrd", "rocsolver_dsytrd", "rocsolver_chetrd", "sytrd"))]
    pub fn hetrd<T: Field>(&self, a: Hermitian<MatrixMut<'_, T>>) -> Result<Tridiagonal<T>> {
        let (a, triangle) = a.into_parts();
        let routine = Routine::on(self, "hetrd", a.as_matrix())?;
        let (mut reduced, scaling) = tridiagonalize(routine, a, triangle)?;
        reduced.bands.scale_back(routine, &scaling)?;
        Ok(reduced)
    }

    /// Writes the `Q` of [`hetrd`](Self::hetrd) to `q`, given the matrix `a` that it reduced.
    #[doc(alias("rocsolver_sorgtr", "rocsolver_dorgtr", "ungtr"))]
    pub fn orgtr<T: Field>(
        &self,
        a: Matrix<'_, T>,
        reduced: &mut Tridiagonal<T>,
        q: MatrixMut<'_, T>,
    ) -> Result<()> {
        form(Routine::on(self, "orgtr", a)?, a, &mut reduced.q, q)
    }

    /// As [`ormqr`](Self::ormqr), for the `Q` of [`hetrd`](Self::hetrd).
    #[doc(alias("rocsolver_sormtr", "rocsolver_dormtr", "unmtr"))]
    pub fn ormtr<T: Field>(
        &self,
        side: Side,
        apply: Apply,
        a: MatrixMut<'_, T>,
        reduced: &mut Tridiagonal<T>,
        c: MatrixMut<'_, T>,
    ) -> Result<()> {
        let routine = Routine::on(self, "ormtr", a.as_matrix())?;
        reduced.q.multiply(routine, (side, apply), a, c)
    }

    /// Reduces `a` to `Q B Pᴴ`. It then holds `Q` and `P` in the form that [`orgbr`](Self::orgbr) and
    /// [`ormbr`](Self::ormbr) take, but not `B`.
    #[doc(alias(
        "rocsolver_sgebrd",
        "rocsolver_dgebrd",
        "rocsolver_cgebrd",
        "rocsolver_zgebrd"
    ))]
    pub fn gebrd<T: Field>(&self, a: MatrixMut<'_, T>) -> Result<Bidiagonal<T>> {
        let routine = Routine::on(self, "gebrd", a.as_matrix())?;
        let (mut reduced, scaling) = bidiagonalize(routine, a)?;
        reduced.bands.scale_back(routine, &scaling)?;
        Ok(reduced)
    }

    /// Writes the factor on one side of `B` to `to`, given the m×n matrix `a` that
    /// [`gebrd`](Self::gebrd) reduced: `Q` for the left, and `Pᴴ` for the right.
    ///
    /// With k the smaller size, `to` is m×k or k×n for a thin factor, and square for a full one.
    #[doc(alias("rocsolver_sorgbr", "rocsolver_dorgbr", "ungbr"))]
    pub fn orgbr<T: Field>(
        &self,
        factor: Side,
        a: Matrix<'_, T>,
        reduced: &mut Bidiagonal<T>,
        to: MatrixMut<'_, T>,
    ) -> Result<()> {
        let routine = Routine::on(self, "orgbr", a)?;
        form(routine, a, reduced.reflections(factor), to)
    }

    /// As [`ormqr`](Self::ormqr), for the factor on one side of the `B` of [`gebrd`](Self::gebrd):
    /// `Q` for the left, and `P` for the right.
    #[doc(alias("rocsolver_sormbr", "rocsolver_dormbr", "unmbr"))]
    pub fn ormbr<T: Field>(
        &self,
        factor: Side,
        side: Side,
        apply: Apply,
        a: MatrixMut<'_, T>,
        reduced: &mut Bidiagonal<T>,
        c: MatrixMut<'_, T>,
    ) -> Result<()> {
        let routine = Routine::on(self, "ormbr", a.as_matrix())?;
        (reduced.reflections(factor)).multiply(routine, (side, apply), a, c)
    }
}

fn form<T: Field>(
    routine: Routine<'_>,
    a: Matrix<'_, T>,
    reflections: &mut Reflections<T>,
    mut q: MatrixMut<'_, T>,
) -> Result<()> {
    routine.expect("A", a, reflections.shape)?;
    reflections.ensure_fits(routine, &q)?;
    routine.embed(Some(a), Part::All, 0, 0.0, q.reborrow())?;
    reflections.form(routine, q)
}

/// Scales the square `a`, and reduces that.
pub(crate) fn tridiagonalize<'a, T: Field>(
    routine: Routine<'a>,
    mut a: MatrixMut<'_, T>,
    triangle: Triangle,
) -> Result<(Tridiagonal<T>, Scaling<'a>)> {
    let (shape @ [n, _], fill) = (a.shape(), fill_of(triangle, Order::ColumnMajor));
    let mut bands = Bands::new(routine, n)?;
    let mut q = Reflections::new(routine, Source::Tridiagonal(fill), shape)?;
    let upper = turned_if(triangle == Triangle::Lower, &mut a);
    let scaling = Scaling::apply(routine, Purpose::Tridiagonal, upper, Part::Hermitian)?;
    let done = routine.by_columns(a.reborrow(), &mut |a| {
        let flats = [
            Flat::write(&mut bands.diagonal)?,
            Flat::write(&mut bands.off_diagonal)?,
            Flat::write(&mut q.scales)?,
        ];
        routine.run([Write(a)], flats, |call, [a], [d, e, scales]| {
            // SAFETY: the sizes are the square view's, and each member has its bands and scales.
            unsafe {
                by_blocking!(forms!(call), T, sytrd / hetrd | sytd2 / hetd2, (fill, n, a.at, a.ld => a.stride, d; n, e; n.saturating_sub(1), scales; n))
            }
        })
    });
    if done.is_err() {
        scaling.undo(
            turned_if(triangle == Triangle::Lower, &mut a),
            Part::Hermitian,
        )?;
    }
    done.map(|()| (Tridiagonal { bands, q }, scaling))
}

/// Scales `a`, and reduces that.
pub(crate) fn bidiagonalize<'a, T: Field>(
    routine: Routine<'a>,
    mut a: MatrixMut<'_, T>,
) -> Result<(Bidiagonal<T>, Scaling<'a>)> {
    let shape @ [m, n] = a.shape();
    let (k, room) = (m.min(n), |way| {
        Reflections::new(routine, Source::Bidiagonal(way), shape)
    });
    let mut bands = Bands::new(routine, k)?;
    let mut q = room(rocblas_storev::rocblas_column_wise)?;
    let mut p = room(rocblas_storev::rocblas_row_wise)?;
    let scaling = Scaling::apply(routine, Purpose::Bidiagonal, a.reborrow(), Part::All)?;
    let done = routine.by_columns(a.reborrow(), &mut |a| {
        let flats = [
            Flat::write(&mut bands.diagonal)?,
            Flat::write(&mut bands.off_diagonal)?,
            Flat::write(&mut q.scales)?,
            Flat::write(&mut p.scales)?,
        ];
        routine.run([Write(a)], flats, |call, [a], [d, e, left, right]| {
            // SAFETY: the sizes are the view's, and each member has its bands and scales.
            unsafe {
                by_blocking!(forms!(call), T, gebrd | gebd2, (m, n, a.at, a.ld => a.stride, d; k, e; k.saturating_sub(1), left; k, right; k))
            }
        })
    });
    if done.is_err() {
        scaling.undo(a, Part::All)?;
    }
    done.map(|()| (Bidiagonal { bands, q, p }, scaling))
}
