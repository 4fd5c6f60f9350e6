//! Safe bindings for rocFFT, AMD's fast Fourier transform library.
//!
//! Describe a [`Transform`], make a plan of it once, and execute the plan on any stream of its GPU:
//!
//! ```no_run
//! use rocfft::{Complex32, Transform};
//!
//! let device = hip::Device::new(0)?;
//! let stream = device.create_stream()?;
//! let mut signal = stream.upload(&[1.0f32, 0.0, -1.0, 0.0])?;
//! let mut spectrum = stream.alloc::<Complex32>(3)?;
//!
//! let plan = Transform::real_forward(&[4]).plan(device)?;
//! plan.execute(&stream, &mut signal, &mut spectrum)?;
//! assert_eq!(spectrum.to_vec()?[1], Complex32::new(2.0, 0.0));
//! # Ok::<(), rocfft::Error>(())
//! ```
//!
//! Shapes are in row-major order, as in NumPy: the last dimension is the contiguous one.

#[macro_use]
mod error;

mod library;
mod plan;
mod raw_plan;
mod scalar;
mod transform;

pub use error::{Error, Result};
pub use hip::ErrorKind;
pub use library::version;
pub use num_complex::{Complex, Complex32, Complex64};
pub use plan::{InPlacePlan, Plan};
pub use rocfft_sys as sys;
pub use scalar::{Element, Real};
pub use transform::{Normalization, Transform};
