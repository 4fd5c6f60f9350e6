//! The safe API against the real RCCL. Results are compared with sums made on the CPU.

mod collectives;
mod communicators;
mod disagreements;
mod extras;
mod failures;
mod old_versions;
mod ordering;
mod processes;
mod reductions;
mod refusals;
mod support;
mod version;
