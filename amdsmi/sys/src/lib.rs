//! Raw bindings for AMD SMI, its CPU functions included, loaded at run time.
//!
//! Every function, type and constant has its C name, and AMD's documentation applies. A function
//! returns an [`Error`] if the library or its symbol is missing, and else `Ok` of C's result.
//!
//! # Safety
//!
//! Each function asks what its C original asks, and that the loaded version has the layouts of
//! [`HEADER_VERSION`]. **Many structs grow or are reordered between releases, and none carries its
//! size**, so another version may write past one. Check the version first.

mod generated;
mod inline;

pub use generated::*;
pub use inline::*;
pub use rocm_loader::{Error, ErrorKind, Library};

#[cfg(test)]
rocm_loader::test_exports!();
