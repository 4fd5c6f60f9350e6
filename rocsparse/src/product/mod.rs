//! Products.

mod dense;
mod generic;
mod plan;
mod sparse;
mod vector;

pub use plan::SpmvPlan;
