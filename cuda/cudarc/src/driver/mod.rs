//! Contexts, streams, memory, modules and graphs, on HIP.
//!
//! ```no_run
//! use cudarc::driver::CudaContext;
//!
//! let stream = CudaContext::new(0)?.default_stream();
//! let numbers = stream.clone_htod(&[1.0f32, 2.0])?;
//! assert_eq!(stream.clone_dtoh(&numbers)?, [1.0, 2.0]);
//! # Ok::<(), cudarc::driver::DriverError>(())
//! ```
//!
//! A slice has no events. Its work is ordered on the stream that allocated it, and work on another
//! stream takes turns with that one, also to read.

pub(crate) mod inner;
pub mod result;
pub mod safe;
pub mod sys;

pub use safe::*;
