//! The ways around rocSPARSE's faults. `docs/libraries/rocsparse.md` has the table.
//!
//! All versions need them, but for the rows that [`cholesky`] adds before rocSPARSE 4.6, and
//! [`skipped_rows`], which is for those before 4.2.

pub(crate) mod adaptive;
pub(crate) mod bands;
pub(crate) mod block_cholesky;
pub(crate) mod cholesky;
pub(crate) mod crowded_rows;
pub(crate) mod first_row;
pub(crate) mod iterated;
pub(crate) mod lu;
pub(crate) mod pivots;
pub(crate) mod skipped_rows;
pub(crate) mod zero_beta;

use hip::library::Kernels;

pub(crate) static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("../search.hip"),
    include_str!("kernels.hip")
));
