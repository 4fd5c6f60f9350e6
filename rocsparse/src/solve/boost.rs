//! What takes the place of small pivots in ILU(0).

use rocblas::Field;

use crate::scalar::{nearest, widen};
use crate::{Error, Result};

/// A rule by which ILU(0) goes on past a pivot that is zero or small.
///
/// The factors are then those of a matrix with another element at that place of its diagonal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Boost<T> {
    pub(crate) tolerance: f64,
    pub(crate) value: T,
}

impl<T: Field> Boost<T> {
    /// Makes `value` of each pivot whose magnitude is at most `tolerance`, which is rounded to the
    /// precision of `T`.
    pub fn new(tolerance: f64, value: T) -> Self {
        Self { tolerance, value }
    }

    pub(super) fn check(&self, routine: &'static str) -> Result<()> {
        let (tolerance, value) = (self.tolerance, widen(self.value));
        if tolerance < 0.0 || tolerance.is_nan() {
            let reason = format_args!("the tolerance is {tolerance}, where zero or more is needed");
            return Err(Error::invalid(routine, reason));
        }
        if !value.is_finite() || value.norm() == 0.0 {
            let reason = format_args!("the new pivot is {value}, which is zero or not finite");
            return Err(Error::invalid(routine, reason));
        }
        Ok(())
    }

    /// The tolerance and the value. C reads the real part of the first, which is at its address.
    pub(super) fn numbers(&self) -> [T; 2] {
        [nearest(self.tolerance.into()), self.value]
    }
}
