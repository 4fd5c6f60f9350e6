//! The ways around hipSPARSELt's faults. `docs/libraries/hipsparselt.md` has the table.

mod catalogue;
mod prune;

pub(crate) use catalogue::ensure_catalogue;
pub(crate) use prune::{is_finite, prune_rows};

/// The kernels compare the bits of `beta` with zero, and with -0 keep a NaN.
pub(crate) fn without_negative_zero(beta: f32) -> f32 {
    beta + 0.0
}

/// The kernels read the places of a whole step of the sum, also where a row ends before that. So the
/// last row's lie past the compressed matrix. This is a byte for each 8 terms of a step of 2,048.
pub(crate) const OVERREAD_BYTES: usize = 256;
