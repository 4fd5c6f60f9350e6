//! Builds a crate's kernels ahead, in its `build.rs`.
//!
//! ```no_run
//! rocm_kernel_build::Build::new()
//!     .files(["src/saxpy.hip", "src/softmax.cu"])
//!     .name_expression("softmax<float>")
//!     .targets(["gfx90a", "gfx942", "gfx11-generic"])
//!     .compile("kernels")?;
//! # Ok::<(), rocm_kernel_build::Error>(())
//! ```
//!
//! [`hip::include_kernels!`] then declares them in the crate. They are the same types on a machine
//! with no ROCm, where the [bundle](hip::Bundle) gets only their source.

mod build;
mod bundling;
mod cargo;
mod embed;
mod error;
mod generate;
mod hipcc;
#[cfg(feature = "rust")]
mod rust;
mod store;
mod targets;
mod worker;

pub use build::Build;
pub use error::Error;
pub use hip::rtc::Program;
pub use hipcc::Hipcc;
pub use targets::DEFAULT_TARGETS;
