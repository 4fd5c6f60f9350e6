//! Products.

mod dense;
mod plan;
mod sparse;

pub use plan::SpmvPlan;
