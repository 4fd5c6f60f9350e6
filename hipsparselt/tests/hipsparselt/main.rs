//! hipSPARSELt's own kernels, against CPU references.

mod case;
mod products;
mod pruning;
mod refusals;
