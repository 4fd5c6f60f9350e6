//! Raw bindings for hipRAND, loaded at run time.
//!
//! Every function, type and constant has its C name, and AMD's documentation applies. A function
//! returns an [`Error`] if the library or its symbol is missing, and otherwise `Ok` of what C
//! returned.
//!
//! # Safety
//!
//! Each function asks what its C original asks.

mod generated;

pub use generated::*;
pub use rocm_loader::{Error, ErrorKind, Library};

#[cfg(test)]
rocm_loader::test_exports!();
