//! The safe API on a GPU, real or simulated. One program, since HIP takes a while to start.

mod buffers;
mod devices;
mod ordering;
mod support;
