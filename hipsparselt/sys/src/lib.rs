//! Raw bindings for hipSPARSELt, loaded at run time.
//!
//! Every function, type and constant has its C name, and AMD's documentation applies. A function
//! returns an [`Error`] if the library or its symbol is missing, and otherwise `Ok` of what C
//! returned.
//!
//! # Safety
//!
//! Each function asks what its C original asks. The library keeps pointers in its handle and
//! descriptors, which the header declares as bytes: align them to 8, and do not move them.

mod generated;

pub use generated::*;
pub use rocm_loader::{Error, ErrorKind, Library};

#[cfg(test)]
rocm_loader::test_exports!();
