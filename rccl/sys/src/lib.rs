//! Raw bindings for RCCL, loaded at run time.
//!
//! Every function, type and constant has its C name, and AMD's documentation applies. A function
//! returns an [`Error`] if the library or its symbol is missing, and else `Ok` of C's result.
//! The `Default` of [`ncclConfig_t`] is [`NCCL_CONFIG_INITIALIZER`], which suits every version of
//! the library because it carries its own size.
//!
//! # Safety
//!
//! Each function asks what its C original asks.

mod generated;
mod inline;

pub use generated::*;
pub use inline::*;
pub use rocm_loader::{Error, ErrorKind, Library};

#[cfg(test)]
rocm_loader::test_exports!();
