//! Safe bindings for rocRAND, AMD's random number library.
//!
//! ```no_run
//! use rocrand::{Algorithm, Generator};
//!
//! let stream = hip::Device::new(0)?.create_stream()?;
//! let generator = Generator::seeded(&stream, Algorithm::Philox4x32, 42)?;
//! let mut weights = stream.alloc::<f32>(1000)?;
//! generator.normal(&mut weights, 0.0, 0.02)?;
//! # Ok::<(), rocrand::Error>(())
//! ```
//!
//! A [`Generator`] has a method for each distribution, which fills a buffer or slice of any length
//! and alignment. None of its [algorithms](Algorithm) is fit for cryptography.

#[macro_use]
mod error;

mod algorithm;
mod cures;
mod discrete;
mod distributions;
mod element;
mod generator;
#[cfg(feature = "f16")]
mod rounded;
pub mod sobol;
mod words;

pub use algorithm::{Algorithm, Ordering};
pub use discrete::Discrete;
pub use element::{Bits, Float};
pub use error::{Error, Result};
pub use generator::{Generator, version};
#[cfg(feature = "f16")]
pub use hip::f16;
pub use hip::{ErrorKind, Version};
pub use rocrand_sys as sys;
