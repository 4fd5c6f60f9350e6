//! Raw bindings for rocFFT, loaded at run time.
//!
//! Every function, type and constant has its C name, and AMD's documentation applies. A function
//! returns an [`Error`] if the library or its symbol is missing, and else `Ok` of C's result.
//!
//! # Safety
//!
//! Each function asks what its C original asks. Where it takes a stream as a `void` pointer, that
//! is the `hipStream_t` itself and not its address.

mod generated;

pub use generated::*;
pub use rocm_loader::{Error, ErrorKind, Library};

#[cfg(test)]
rocm_loader::test_exports!();
