//! Raw bindings for rocBLAS, its beta functions included, loaded at run time.
//!
//! Every function, type and constant has its C name, and AMD's documentation applies. A function
//! returns an [`Error`] if the library or its symbol is missing, and else `Ok` of C's result.
//! [`hipStream_t`] and [`hipEvent_t`] are those of [`hip_sys`].
//!
//! # Safety
//!
//! Each function asks what its C original asks. The beta functions, which AMD marks as deprecated,
//! may have other signatures in another version than [`HEADER_VERSION`].

mod generated;

pub use generated::*;
pub use rocm_loader::{Error, ErrorKind, Library};

#[cfg(test)]
rocm_loader::test_exports!();
