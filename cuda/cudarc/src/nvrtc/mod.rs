//! Compiling CUDA source at run time, with hipRTC.

pub mod result;
pub mod safe;
pub mod sys;

pub use safe::*;
