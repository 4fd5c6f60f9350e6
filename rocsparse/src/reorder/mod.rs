//! New orders of rows and columns.

mod colouring;
mod permutation;

pub use colouring::Colouring;
pub use permutation::Permutation;
