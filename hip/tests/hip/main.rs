//! The safe API on a GPU, real or simulated. One program, since HIP takes a while to start.

mod buffers;
mod caches;
mod capture;
mod devices;
mod host_memory;
mod ordering;
mod pitched;
mod streams;
mod support;
