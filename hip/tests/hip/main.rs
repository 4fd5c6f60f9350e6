//! The safe API on a GPU, real or simulated. One program, since HIP takes a while to start.

mod allocators;
mod buffers;
mod cache_bound;
#[cfg(target_os = "linux")]
mod cache_checks;
mod caches;
mod capture;
mod devices;
mod exhaustion;
mod graph_builder;
mod graph_edits;
mod graph_foreign;
mod graph_semaphores;
mod host_memory;
mod images;
mod interop;
mod kernels;
mod library;
mod long_graphs;
mod model;
mod ordering;
mod pitched;
mod process;
mod streams;
mod support;
mod versions;
