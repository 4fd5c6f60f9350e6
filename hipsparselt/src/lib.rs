//! Safe bindings for hipSPARSELt, AMD's products of a 2:4 sparse matrix and a dense one.
//!
//! In such a matrix, at most two of every four neighbours in a row are not zero. It is stored in a
//! little over half the memory, and the MI300 and MI350 have instructions that skip its zeros.
//!
//! ```no_run
//! use hipsparselt::{Pruning, SparseLt, View, ViewMut};
//!
//! let stream = hip::Device::new(0)?.create_stream()?;
//! let lt = SparseLt::new(&stream)?;
//! let mut weights = stream.filled(16 * 32, 1i8)?;
//! lt.prune(Pruning::Rows, weights.row_major_mut(16, 32)?)?;
//! let weights = lt.compress(weights.row_major(16, 32)?)?;
//!
//! // A linear layer: y = x * weights^T.
//! let (x, mut y) = (stream.filled(48 * 32, 2i8)?, stream.alloc::<i8>(48 * 16)?);
//! lt.matmul(&weights, x.row_major(48, 32)?.t(), y.row_major_mut(48, 16)?.t()).run()?;
//! assert_eq!(y.to_vec()?, [32; 48 * 16]);
//! # Ok::<(), hipsparselt::Error>(())
//! ```
//!
//! Operands are the views of `rocblas`. Every size is a multiple of 8, or of 16 with 8-bit inputs,
//! and not zero. Any other fails with [`ErrorKind::NotSupported`].

#[macro_use]
mod error;

mod compressed;
mod cures;
mod descriptor;
mod element;
mod handle;
mod matmul;
mod plan;
mod prune;

pub use compressed::Compressed;
pub use element::{Element, Input, MatmulInput};
pub use error::{Error, Result};
pub use handle::{SparseLt, version};
pub use hip::{ErrorKind, F8E4M3, F8E5M2, Version};
pub use hipsparselt_sys as sys;
pub use matmul::Matmul;
pub use prune::Pruning;
pub use rocblas::{Matrix, MatrixMut, Order, View, ViewMut};
#[cfg(feature = "f16")]
pub use rocblas::{bf16, f16};
