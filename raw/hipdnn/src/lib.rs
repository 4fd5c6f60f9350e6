//! Raw bindings for hipDNN, loaded at run time.
//!
//! Every function, type and constant has its C name, and AMD's documentation applies. A function
//! returns an [`Error`] if the library or its symbol is missing, and otherwise `Ok` of what C
//! returned.
//!
//! These are generated from AMD's declarations for Cython, which name the enumerators but **lack their
//! values**. So the enums have no constants, until `cargo xtask bindgen` is run where hipDNN's headers
//! are installed. No function has been run.
//!
//! # Safety
//!
//! Each function asks what its C original asks.

// Its list of functions is for a test of the real library, which the simulator lacks.
#[cfg_attr(test, allow(dead_code))]
mod generated;

pub use generated::*;
pub use rocm_loader::{Error, ErrorKind, Library};
