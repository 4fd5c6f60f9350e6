//! AMD's kernels, against dense arithmetic on the CPU.

#[macro_use]
mod support;

mod cures;
mod edges;
mod formats;
mod graphs;
mod hard;
mod products;
mod refusals;
mod solves;
#[cfg(feature = "sprs")]
mod sprs;
