//! Every operation against the CPU, mostly as ndarray computes it.

mod expressions;
mod functions;
mod indexing;
mod large;
mod ordering;
mod reductions;
mod refusals;
mod scans;
mod selections;
mod sorts;
mod support;
mod views;
#[cfg(target_os = "linux")]
mod work;
