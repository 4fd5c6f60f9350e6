//! Safe bindings for rocBLAS, AMD's dense linear algebra library.
//!
//! ```no_run
//! use rocblas::{Blas, View, ViewMut};
//!
//! let stream = hip::Device::new(0)?.create_stream()?;
//! let a = stream.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
//! let mut c = stream.alloc::<f32>(4)?;
//!
//! let a = a.row_major(2, 3)?;
//! Blas::new(&stream)?.gemm(1.0, a, a.t(), 0.0, c.row_major_mut(2, 2)?)?;
//! assert_eq!(c.to_vec()?, [14.0, 32.0, 32.0, 77.0]);
//! # Ok::<(), rocblas::Error>(())
//! ```
//!
//! A [`Matrix`] is a view of a buffer that is checked once, when it is made, so no routine can
//! leave the buffer. Its order and its transposition are properties of the view, and copy nothing.

#[macro_use]
mod error;

mod gemm;
mod handle;
mod kernels;
mod scalar;
mod view;

pub use error::{Error, Result};
pub use gemm::GemmInput;
pub use half::{bf16, f16};
pub use handle::{Blas, version};
pub use hip::ErrorKind;
pub use num_complex::{Complex, Complex32, Complex64};
pub use rocblas_sys as sys;
pub use scalar::Scalar;
pub use view::{Matrix, MatrixMut, View, ViewMut};
