//! Raw bindings for HIP and hipRTC, loaded at run time.
//!
//! Every function, type and constant has its C name, and AMD's documentation applies. A function
//! finds its symbol on first use, and returns an [`Error`] if the library or the symbol is missing.
//! Otherwise it returns `Ok` of whatever C returned, which may be a failure.
//!
//! ```
//! use hip_sys::{hipError_t, hipRuntimeGetVersion};
//!
//! let mut version = 0;
//! // SAFETY: `version` is writable.
//! match unsafe { hipRuntimeGetVersion(&mut version) } {
//!     Ok(hipError_t::hipSuccess) => println!("HIP {version}"),
//!     Ok(status) => println!("HIP failed with {status:?}"),
//!     Err(error) => println!("{error}"),
//! }
//! ```
//!
//! # Safety
//!
//! Each function asks what its C original asks, and that the loaded version has the signature and
//! layouts of [`HEADER_VERSION`]. On HIP 6 that is not so for `hipDrvGraphAddMemsetNode`,
//! `hipDrvGraphExecMemsetNodeSetParams` and `hipDeviceGetTexture1DLinearMaxWidth`.

#[cfg(test)]
mod exports;
mod generated;
mod inline;

pub use generated::*;
pub use inline::*;
pub use rocm_loader::{Error, ErrorKind, Library};
