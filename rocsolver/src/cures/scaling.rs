//! Scaling by powers of two, which rounds nothing.
//!
//! rocSOLVER squares elements to find a norm, multiplies by the reciprocal of a pivot, and compares
//! with absolute tolerances. LAPACK guards each of these. So a matrix is brought to a size at which
//! they work, and its results are brought back. The exponents never leave the GPU.

use std::ops::Neg;

use hip::library::Kernels;
use hip::{Buffer, Grid, SliceMut};
use rocblas::{Field, Matrix, MatrixMut};

use crate::call::Operand::{Read, Write};
use crate::call::{Flat, Part, Routine, each_element, is_double};
use crate::{Algorithm, Outcome, Result};

static KERNELS: Kernels = kernels!("scaling.hip");

/// What a matrix is made ready for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Each column is scaled up, so that no pivot is subnormal.
    Elimination,
    /// Each column is scaled to be reflected.
    Reflection,
    /// The same from the last column, for a QL factorisation.
    ReflectionUpwards,
    /// Each column is scaled to match such a matrix.
    RightHandSides,
    /// The whole is scaled, to be reflected into a tridiagonal matrix.
    Tridiagonal,
    /// The whole is scaled, to be reflected into a bidiagonal matrix.
    Bidiagonal,
    /// The same for the hybrid mode, whose rotations are wrong where they scale their operands.
    HybridBidiagonal,
    /// The whole is scaled, to be rotated or multiplied by itself.
    Rotation,
    /// The whole is scaled if all of its diagonal is far from one, to be factored or inverted.
    Triangle,
    /// The whole is scaled, to be multiplied by a triangle or its inverse.
    Product,
}

/// A power of a scaling, in halves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Power(i32);

impl Power {
    pub(crate) const HALF: Self = Self(1);
    pub(crate) const ONE: Self = Self(2);
    pub(crate) const TWO: Self = Self(4);
}

impl Neg for Power {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

/// What is done to the elements beside scaling them. The flags add up.
struct Treatment;

impl Treatment {
    /// A reflection is not unitary if the square of its vector's length is subnormal. So elements
    /// that are far below a rounding error are lifted to where it is not. And as a NaN in that
    /// vector is overlooked, it fills its column.
    const LIFT: i32 = 1;
    /// Equal rows leave equal rounding errors, which cancel again and again until they are that
    /// small too. So off the diagonal, the last bits are changed in a fixed pattern.
    const DITHER: i32 = 2;
    /// The identity stands in for a matrix that is zero or not finite, on which iterations go on.
    const SPECTRUM: i32 = 4;
    /// The diagonal is the one that ends in the last element.
    const UPWARDS: i32 = 8;
    /// Only what every treatment does: a Hermitian diagonal becomes real, and a NaN fills its member.
    const PLAIN: i32 = 16;
}

/// With no more reflections than this, rounding errors cannot become too small.
const FEW_REFLECTIONS: usize = 4;

impl Purpose {
    pub(crate) fn of_svd(algorithm: Algorithm) -> Self {
        match algorithm {
            Algorithm::Qr => Self::Bidiagonal,
            Algorithm::HybridQr => Self::HybridBidiagonal,
            Algorithm::DivideAndConquer | Algorithm::Jacobi(_) | Algorithm::DivideAndJacobi => {
                Self::Rotation
            }
        }
    }

    /// The exponent that the largest element gets. A larger one leaves more room below it, and a
    /// smaller one more for sums of squares, or for the higher powers in an eigenvalue iteration.
    fn target<T: Field>(self) -> i32 {
        let [single, double] = match self {
            Self::Elimination => [30, 60],
            Self::Reflection
            | Self::ReflectionUpwards
            | Self::RightHandSides
            | Self::Bidiagonal => [40, 470],
            Self::Tridiagonal | Self::HybridBidiagonal => [14, 100],
            Self::Rotation | Self::Triangle | Self::Product => [0, 0],
        };
        if is_double::<T>() { double } else { single }
    }

    fn is_for_spectrum(self) -> bool {
        matches!(
            self,
            Self::Tridiagonal | Self::Bidiagonal | Self::HybridBidiagonal | Self::Rotation
        )
    }

    fn is_by_columns(self) -> bool {
        !self.is_for_spectrum() && !matches!(self, Self::Triangle | Self::Product)
    }

    fn treatment(self, [m, n]: [usize; 2]) -> i32 {
        let reflects = matches!(
            self,
            Self::Reflection
                | Self::ReflectionUpwards
                | Self::Tridiagonal
                | Self::Bidiagonal
                | Self::HybridBidiagonal
        );
        i32::from(reflects) * Treatment::LIFT
            + i32::from(reflects && m.min(n) > FEW_REFLECTIONS) * Treatment::DITHER
            + i32::from(self.is_for_spectrum()) * Treatment::SPECTRUM
            + i32::from(self == Self::ReflectionUpwards) * Treatment::UPWARDS
            + i32::from(self == Self::Product) * Treatment::PLAIN
    }
}

/// More than any singular value of a matrix that was scaled for this QR iteration.
pub(crate) fn singular_value_bound<T: Field>(algorithm: Algorithm) -> f64 {
    2f64.powi(Purpose::of_svd(algorithm).target::<T>() + 20)
}

/// The powers of two by which the members of a batch, or their columns, were multiplied.
#[derive(Debug)]
pub(crate) struct Scaling<'a> {
    routine: Routine<'a>,
    exponents: Buffer<i32>,
    /// How many each member has.
    each: usize,
    purpose: Purpose,
    target: i32,
}

/// A power of a second scaling. One of columns is applied to as many first rows.
pub(crate) type Other<'a> = Option<(&'a Scaling<'a>, Power)>;

/// The exponents and the `Rule` of a second scaling.
fn arguments(other: Other<'_>) -> (Flat<'_>, [i32; 6]) {
    other.map_or((Flat::Absent, [0; 6]), |(other, power)| {
        let mut rule = other.rule(power);
        rule.swap(0, 1);
        (Flat::read(&other.exponents), rule)
    })
}

impl<'a> Scaling<'a> {
    /// Scales a part of `a`.
    pub(crate) fn apply<T: Field>(
        routine: Routine<'a>,
        purpose: Purpose,
        a: MatrixMut<'_, T>,
        part: Part,
    ) -> Result<Self> {
        Self::apply_after(None, routine, purpose, a, part)
    }

    /// Scales a part of `a` by `other`, and in the same step by what that leaves to do.
    pub(crate) fn apply_after<T: Field>(
        other: Other<'_>,
        routine: Routine<'a>,
        purpose: Purpose,
        a: MatrixMut<'_, T>,
        part: Part,
    ) -> Result<Self> {
        let shape @ [_, columns] = a.shape();
        let each = if purpose.is_by_columns() { columns } else { 1 };
        let mut scaling = Self {
            routine,
            exponents: routine.solver.stream().zeros(each * routine.count)?,
            each,
            purpose,
            target: purpose.target::<T>(),
        };
        match purpose {
            Purpose::Triangle => scaling.measure_diagonal(a.as_matrix(), part)?,
            _ => scaling.measure(other, a.as_matrix(), part)?,
        }
        scaling.scale(Power::ONE, other, a, part, purpose.treatment(shape))?;
        Ok(scaling)
    }

    /// Scales a part of `a` back.
    pub(crate) fn undo<T: Field>(&self, a: MatrixMut<'_, T>, part: Part) -> Result<()> {
        let treatment = self.purpose.treatment(a.shape()) & Treatment::SPECTRUM;
        self.scale(-Power::ONE, None, a, part, treatment)
    }

    /// Multiplies a part of `a` by a power of the scaling, and in the same step by `other`.
    pub(crate) fn multiply<T: Field>(
        &self,
        power: Power,
        other: Other<'_>,
        a: MatrixMut<'_, T>,
        part: Part,
    ) -> Result<()> {
        self.scale(power, other, a, part, 0)
    }

    /// Scales the columns of `a` for `factor`, and then those of the triangular factor back. If that
    /// could not be queued, all of `a` is scaled back, so that the call can be made again.
    pub(crate) fn around<T: Field>(
        routine: Routine<'a>,
        purpose: Purpose,
        mut a: MatrixMut<'_, T>,
        factor: impl FnOnce(MatrixMut<'_, T>) -> Result<()>,
    ) -> Result<()> {
        let scaling = Self::apply(routine, purpose, a.reborrow(), Part::All)?;
        let done = factor(a.reborrow());
        let part = match (&done, purpose) {
            (Err(_), _) => Part::All,
            (Ok(()), Purpose::ReflectionUpwards) => Part::Trailing,
            (Ok(()), _) => Part::Upper,
        };
        scaling.undo(a, part)?;
        done
    }

    /// Scales eigenvalues or singular values back, and by `other`. A member that was not finite
    /// fails, with NaNs.
    pub(crate) fn restore_spectrum<T: Field>(
        &self,
        other: Other<'_>,
        values: SliceMut<'_, T::Real>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let (len, rule, (others, other)) = (values.len(), self.rule(-Power::ONE), arguments(other));
        let each = len / self.routine.count.max(1);
        let exponents = Flat::read(&self.exponents);
        let flats = [Flat::write(values)?, outcome.operand()?, exponents, others];
        let (kernel, grid) = ((&KERNELS, "restore_spectrum"), Grid::strided(len));
        // SAFETY: the members share the values evenly, and each has an `info` and its exponents.
        unsafe {
            self.routine
                .launch::<T, 0, 4>(kernel, grid, [], flats, |launch| {
                    launch.arg(rule).arg(other).arg(each).arg(len);
                })
        }
    }

    /// `Rule` of `scaling.hip`.
    fn rule(&self, Power(halves): Power) -> [i32; 6] {
        let across = i32::from(self.purpose.is_by_columns());
        let least = match self.purpose {
            Purpose::Elimination => 0,
            _ => i32::MIN,
        };
        [0, across, self.each as i32, self.target, least, halves]
    }

    /// Refuses a view for which there are too few exponents.
    fn ensure_covers<T: Field>(&self, a: Matrix<'_, T>) -> Result<()> {
        let [m, n] = a.shape();
        let columns = if self.purpose.is_by_columns() {
            self.each
        } else {
            n
        };
        self.routine.expect("a scaled matrix", a, [m, columns])
    }

    fn measure<T: Field>(&mut self, other: Other<'_>, a: Matrix<'_, T>, part: Part) -> Result<()> {
        self.ensure_covers(a)?;
        let (rule, (others, other)) = (self.rule(Power::ONE), arguments(other));
        let flats = [Flat::write(&mut self.exponents)?, others];
        let (kernel, grid) = ((&KERNELS, "measure"), each_element(a));
        // SAFETY: each element has an exponent, and the kernel checks the reach of the others.
        unsafe {
            self.routine
                .launch(kernel, grid, [Read(a)], flats, |launch| {
                    launch.arg(rule).arg(other).arg(part as i32);
                })
        }
    }

    fn measure_diagonal<T: Field>(&mut self, a: Matrix<'_, T>, part: Part) -> Result<()> {
        self.routine.expect("a triangle", a, [a.shape()[0]; 2])?;
        let flats = [Flat::write(&mut self.exponents)?];
        let (kernel, grid) = ((&KERNELS, "measure_diagonal"), self.routine.each_member(64));
        // SAFETY: the view is square, and each member has an exponent.
        unsafe {
            self.routine
                .launch(kernel, grid, [Read(a)], flats, |launch| {
                    launch.arg(part as i32);
                })
        }
    }

    fn scale<T: Field>(
        &self,
        power: Power,
        other: Other<'_>,
        a: MatrixMut<'_, T>,
        part: Part,
        treatment: i32,
    ) -> Result<()> {
        self.ensure_covers(a.as_matrix())?;
        let (rule, (others, other)) = (self.rule(power), arguments(other));
        let flats = [Flat::read(&self.exponents), others];
        let (kernel, grid) = ((&KERNELS, "scale"), each_element(a.as_matrix()));
        // SAFETY: each element has an exponent, and the kernel checks the reach of the others.
        unsafe {
            self.routine
                .launch(kernel, grid, [Write(a)], flats, |launch| {
                    launch.arg(rule).arg(other).arg(part as i32).arg(treatment);
                })
        }
    }
}
