//! The driver's types and its most used functions, under their C names.
//!
//! A `CUstream` is a `hipStream_t` and a `CUdeviceptr` a real address. The other handles are this
//! crate's own, and mean something only to it.

#![allow(missing_docs, non_camel_case_types, non_snake_case)]

mod attributes;
mod functions;
mod types;

pub use attributes::*;
pub use functions::*;
pub use types::*;
