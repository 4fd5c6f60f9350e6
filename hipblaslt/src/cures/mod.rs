//! The ways around hipBLASLt's faults. `docs/libraries/hipblaslt.md` has the table.

mod activation;
mod amax;
mod sums;
#[cfg(all(test, feature = "f16"))]
mod tests;

pub(crate) use activation::{Afterwards, Operands};
pub(crate) use sums::sum_lines;

/// The kernels compare the bits of `beta` with zero, and with -0 keep a NaN.
pub(crate) fn without_negative_zero<T: PartialEq + From<u8>>(beta: T) -> T {
    if beta == 0.into() { 0.into() } else { beta }
}
