//! cudarc 0.19's API on AMD GPUs, as a thin layer over the ROCm bindings.
//!
//! ```toml
//! [patch.crates-io]
//! cudarc = { git = "URL" }
//! ```
//!
//! Names and signatures are cudarc's, and so is their meaning unless an item says otherwise. What is
//! not here does not compile. The manual's page on candle and cudarc has a table of what is covered.
//!
//! # Soundness
//!
//! A few of cudarc's safe functions cannot be made sound, and are as unsound here:
//!
//! - loading a binary module, which ROCm trusts;
//! - a copy to the host of a type with invalid bit patterns such as `bool`, or into a shared
//!   `UnifiedView`;
//! - a host view of memory that a graph writes, and a view of a module's global;
//! - whatever takes your own implementation of `DevicePtr`;
//! - a call between `nccl::group_start` and `group_end`, which outlives its borrows.

#[macro_use]
mod status;

#[cfg(feature = "cublas")]
pub mod cublas;
#[cfg(feature = "cublaslt")]
pub mod cublaslt;
#[cfg(feature = "curand")]
pub mod curand;
#[cfg(feature = "driver")]
pub mod driver;
#[cfg(any(feature = "cublas", feature = "cublaslt"))]
mod matrix;
#[cfg(feature = "nccl")]
pub mod nccl;
#[cfg(feature = "nvrtc")]
pub mod nvrtc;
#[cfg(any(feature = "driver", feature = "nvrtc"))]
mod source;
pub mod types;
