//! Safe bindings for AMD's ROCm Core SDK, in one crate.
//!
//! ```toml
//! [dependencies]
//! rocm-sdk = { version = "0.1", features = ["rocblas"] }
//! ```
//!
//! ```no_run
//! use rocm::prelude::*;
//!
//! # #[cfg(not(feature = "rocblas"))] fn main() {}
//! # #[cfg(feature = "rocblas")]
//! fn main() -> rocm::Result<()> {
//!     let stream = Device::new(0)?.create_stream()?;
//!     let x = stream.upload(&[3.0f32, 4.0])?;
//!     assert_eq!(Blas::new(&stream)?.nrm2(&x)?, 5.0);
//!     Ok(())
//! }
//! ```
//!
//! A program builds and starts without ROCm, and finds it when it runs. [`hip`] has devices,
//! streams, memory, kernels and graphs, and is always there. Each other library is a module, behind
//! the feature of its name:
//!
//! | feature | for |
//! | --- | --- |
//! | `ops` | arithmetic on whole arrays, reductions, scan and sort |
//! | `rocblas` | vectors and matrices |
//! | `hipblaslt` | matrix products with a fused bias and activation |
//! | `hipsparselt` | products with 2:4 sparse weights |
//! | `rocsolver` | factorisations, eigenvalues and singular values |
//! | `rocsparse` | sparse matrices |
//! | `rocfft` | Fourier transforms |
//! | `rocrand` | random numbers |
//! | `miopen` | the layers of neural networks |
//! | `rccl` | collectives across GPUs |
//! | `amdsmi` | sensors and settings |
//! | `roctx` | marks for a profiler |
//!
//! `f16`, which is on by default, makes `half`'s 16-bit floats elements in every library that has
//! them. `faer`, `nalgebra`, `ndarray`, `sprs`, `serde` and `tracing` tie the libraries to those
//! crates.
//!
//! Each module is also a package of its own, such as `rocm-hip` or `rocm-amdsmi`.

mod element;
mod error;
pub mod prelude;

#[cfg(feature = "amdsmi")]
pub use amdsmi;
pub use bytemuck;
pub use element::*;
pub use error::{Error, Result};
pub use hip;
pub use hip::{Cause, Diagnosis, ErrorKind};
#[cfg(feature = "hipblaslt")]
pub use hipblaslt;
#[cfg(feature = "hipsparselt")]
pub use hipsparselt;
#[cfg(feature = "miopen")]
pub use miopen;
#[cfg(feature = "ops")]
pub use ops;
#[cfg(feature = "rccl")]
pub use rccl;
#[cfg(feature = "rocblas")]
pub use rocblas;
#[cfg(feature = "rocfft")]
pub use rocfft;
#[cfg(feature = "rocrand")]
pub use rocrand;
#[cfg(feature = "rocsolver")]
pub use rocsolver;
#[cfg(feature = "rocsparse")]
pub use rocsparse;
#[cfg(feature = "roctx")]
pub use roctx;
