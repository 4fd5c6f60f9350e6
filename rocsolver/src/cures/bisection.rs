//! Bisection in a kernel of ours, with a thread for each value.
//!
//! rocSOLVER's `stebz` follows intervals and not places, so it loses or adds values that are equal.

use hip::library::Kernels;
use hip::{Grid, SliceMut};
use rocblas::Field;

use crate::Result;
use crate::call::{Flat, Routine};
use crate::reduction::Bands;

static KERNELS: Kernels = kernels!("bisection.hip");

/// What is found of two bands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spectrum {
    /// Of the symmetric tridiagonal matrix, in ascending order.
    Eigenvalues,
    /// Of the bidiagonal matrix, in descending order.
    SingularValues,
}

/// Finds all values of scaled matrices, to a rounding error of the largest.
pub(crate) fn find<T: Field>(
    routine: Routine<'_>,
    spectrum: Spectrum,
    bands: &Bands<T>,
    values: SliceMut<'_, T::Real>,
) -> Result<()> {
    let len = bands.diagonal.len();
    let n = len / routine.count.max(1);
    routine.expect_len("values", values.len(), n)?;
    routine.expect_len(
        "off_diagonal",
        bands.off_diagonal.len(),
        n.saturating_sub(1),
    )?;
    let flats = [
        Flat::read(&bands.diagonal),
        Flat::read(&bands.off_diagonal),
        Flat::write(values)?,
    ];
    // SAFETY: each member has n values, and bands of n and n - 1.
    unsafe {
        routine.launch::<T, 0, 3>(
            (&KERNELS, "bisect"),
            Grid::strided(len),
            [],
            flats,
            |launch| {
                launch.arg(n).arg(len);
                launch.arg(i32::from(spectrum == Spectrum::SingularValues));
            },
        )
    }
}
