//! Collectives across GPUs, on RCCL. The ranks compare their calls, and no wait is without a deadline.

mod call;
pub mod result;
pub mod safe;
pub mod sys;

pub use safe::*;
