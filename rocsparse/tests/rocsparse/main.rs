//! AMD's kernels, against dense arithmetic on the CPU.

#[macro_use]
mod support;

mod batches;
mod cures;
mod edges;
mod ell;
mod factors;
mod formats;
mod graphs;
mod hard;
mod interop;
mod layouts;
mod products;
mod pruning;
mod refactor;
mod refusals;
mod repeated;
mod solves;
#[cfg(feature = "sprs")]
mod sprs;
mod wide_solves;
