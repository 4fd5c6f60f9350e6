//! Dense linear algebra, on rocBLAS.
//!
//! A compute type or math mode that allows less precision gets the full precision of `f32`.

mod handle;
mod product;
pub mod result;
pub mod safe;
pub mod sys;

pub use safe::*;
