//! The ways around hipSPARSELt's faults. `docs/libraries/hipsparselt.md` has the table.

mod catalogue;
mod prune;

use crate::descriptor::Layout;

pub(crate) use catalogue::ensure_catalogue;
pub(crate) use prune::{is_finite, prune_rows};

/// The kernels compare the bits of `beta` with zero, and with -0 keep a NaN.
pub(crate) fn without_negative_zero(beta: f32) -> f32 {
    beta + 0.0
}

/// How far the kernels may read past a compressed matrix, which ends with a byte for each 8 terms.
///
/// They read a whole step of the sum, of up to 2,048 terms, also where a row ends before that. In a
/// batch they also read a whole tile, of up to 512 rows.
pub(crate) fn overread_bytes(a: Layout) -> usize {
    const STEP: usize = 2048 / 8;
    let [rows, columns] = a.shape;
    match a.distinct_members() {
        1 => STEP,
        _ => STEP * rows + 512 * (columns / 8),
    }
}
