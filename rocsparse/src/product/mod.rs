//! Products.

mod batch;
mod binned;
mod dense;
mod gebsr;
mod generic;
mod masked;
mod plan;
mod repeated;
mod sliced;
mod sparse;
mod sparse_batch;
mod symmetric;
mod vector;
mod warm;

pub use masked::RowMask;
pub use plan::SpmvPlan;
pub use repeated::SpgemmPlan;
pub use sparse_batch::SparseBatch;
pub(crate) use warm::Launched;
