//! Safe bindings for rocBLAS, AMD's dense linear algebra library.
//!
//! ```no_run
//! use rocblas::{Blas, View, ViewMut};
//!
//! let stream = hip::Device::new(0)?.create_stream()?;
//! let a = stream.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
//! let mut c = stream.alloc::<f32>(4)?;
//!
//! let (blas, a) = (Blas::new(&stream)?, a.row_major(2, 3)?);
//! blas.gemm(1.0, a, a.t(), 0.0, c.row_major_mut(2, 2)?)?;
//! blas.scal(0.5, &mut c)?;
//! assert_eq!(blas.asum(&c)?, 77.5);
//! # Ok::<(), rocblas::Error>(())
//! ```
//!
//! Each routine is one method of [`Blas`], under its BLAS name without the type's letter. What C
//! passes as sizes, flags and strides is in the operands instead:
//!
//! - **Views** ([`Vector`], [`Matrix`], [`Banded`], [`Packed`], and [`Symmetric`], [`Hermitian`] or
//!   [`Triangular`] of these) are checked once, when made, so no routine can leave a buffer. Order
//!   and transposition are properties of a view, and copy nothing.
//! - **Batches** are views too: [`Matrix::batched`] for a fixed stride, [`Pointers`] for scattered
//!   memory. An input that is no batch serves every member of the others.
//! - **Factors** such as `alpha` are values or one-element buffers ([`Factor`]).
//!
//! The feature `f16` adds `half`'s `f16` and `bf16` as elements.
//!
//! A routine fails with [`ErrorKind::InvalidArgument`] if shapes or batch sizes disagree, and with
//! [`ErrorKind::NotSupported`] for a mix of orders that BLAS cannot express.

#[macro_use]
mod error;
#[macro_use]
mod call;

mod cures;
mod handle;
mod handoff;
mod host;
mod level1;
mod level2;
mod level3;
mod scalar;
mod view;

pub use call::Factor;
pub use error::{Error, Result};
#[cfg(feature = "f16")]
pub use half::{bf16, f16};
pub use handle::{Blas, IndexWidth, MathMode, PerformanceMetric, revision, version};
pub use handoff::GemmLibrary;
pub use hip::{ErrorKind, Version};
pub use host::{FrozenMatrix, HostMatrix, HostMatrixMut, MatrixBuffer};
pub use level1::Position;
pub use level3::{Semiring, Side, Solution};
pub use num_complex::{Complex, Complex32, Complex64};
pub use rocblas_sys as sys;
pub use scalar::{Accumulator, Element, Field, Float, GemmInput, HalfFloat, Real, Scalar};
pub use view::{
    Banded, Batch, Hermitian, Matrix, MatrixMut, Order, Packed, Pointers, PointersMut, Symmetric,
    Triangle, Triangular, Vector, VectorMut, View, ViewMut,
};
