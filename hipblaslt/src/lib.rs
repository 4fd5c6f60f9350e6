//! Safe bindings for hipBLASLt, AMD's matrix products with fused epilogues.
//!
//! ```no_run
//! use hipblaslt::{Activation, BlasLt, View, ViewMut};
//!
//! let stream = hip::Device::new(0)?.create_stream()?;
//! let x = stream.upload(&[1.0f32, 2.0])?;
//! let weights = stream.upload(&[1.0f32, 1.0, -1.0, -1.0])?;
//! let bias = stream.upload(&[0.5f32, 0.5])?;
//! let mut y = stream.alloc::<f32>(2)?;
//!
//! BlasLt::new(&stream)?
//!     .matmul(x.row_major(1, 2)?, weights.row_major(2, 2)?.t(), y.row_major_mut(1, 2)?)
//!     .bias_per_column(&bias)
//!     .activation(Activation::Relu)
//!     .run()?;
//! assert_eq!(y.to_vec()?, [3.5, 0.0]);
//! # Ok::<(), hipblaslt::Error>(())
//! ```
//!
//! Operands are the views of `rocblas`. hipBLASLt has kernels for some combinations of types and
//! epilogue only, which differ by GPU. Any other fails with [`ErrorKind::NotSupported`].

#[macro_use]
mod error;

mod cures;
mod descriptors;
mod element;
mod epilogue;
mod handle;
mod matmul;
mod mx;
mod plans;
mod problem;
mod transform;
mod tuning;

pub use element::{BiasElement, Element, MatmulInput, TransformElement};
pub use epilogue::{Activation, BiasGradient};
pub use error::{Error, Result};
pub use handle::BlasLt;
pub use hip::{ErrorKind, F8E4M3, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, Version};
pub use hipblaslt_sys as sys;
pub use matmul::Matmul;
pub use mx::{E8M0, F4E2M1x2, MxElement, MxMatrix};
pub use plans::Algorithm;
pub use rocblas::{Matrix, MatrixBuffer, MatrixMut, Order, View, ViewMut};
#[cfg(feature = "f16")]
pub use rocblas::{bf16, f16};
pub use transform::Transform;
pub use tuning::{LoggedBenchmark, Tiling};
