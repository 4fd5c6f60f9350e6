//! Products.

mod batch;
mod dense;
mod generic;
mod plan;
mod repeated;
mod sparse;
mod vector;

pub use plan::SpmvPlan;
pub use repeated::SpgemmPlan;
