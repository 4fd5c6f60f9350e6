//! Random numbers, on rocRAND. A seed gives other numbers than on NVIDIA's GPUs.

pub mod result;
pub mod safe;
pub mod sys;

pub use safe::*;
