//! The safe API, through the real library.

#![cfg(target_os = "linux")]

mod any_gpu;
mod other_versions;
mod simulated;
