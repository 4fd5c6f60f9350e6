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
//! Each function asks what its C original asks. One whose signature in the loaded version is not
//! that of [`HEADER_VERSION`] returns an [`Error`], as does one that takes a struct on a later major
//! version. Before HIP 7.1, the number of `hipDeviceAttributeMaxAvailableVgprsPerThread` was that of
//! `hipDeviceAttributePciChipId`.

mod generated;
mod inline;

pub use generated::*;
pub use inline::*;
pub use rocm_loader::{Error, ErrorKind, Library};

#[cfg(test)]
rocm_loader::test_exports!("hipExternalMemoryGetMappedMipmappedArray");
