//! Matrix products with a fused bias and activation, on hipBLASLt.
//!
//! hipBLASLt has kernels for only some types and orders, which differ by GPU. Any other is
//! `CUBLAS_STATUS_NOT_SUPPORTED`.

mod log;
mod product;
pub mod result;
pub mod safe;
pub mod sys;

pub use safe::*;
