//! Safe bindings for rocSPARSE, AMD's sparse linear algebra library.
//!
//! ```no_run
//! use rocsparse::{Csr, Sparse};
//!
//! let stream = hip::Device::new(0)?.create_stream()?;
//! let a = Csr::from_triplets(&stream, [2, 3], [(0, 0, 1.0f32), (0, 2, 2.0), (1, 1, 3.0)])?;
//! let x = stream.upload(&[1.0, 10.0, 100.0])?;
//! let mut y = stream.zeros(2)?;
//!
//! Sparse::new(&stream)?.spmv(1.0, &a, &x, 0.0, &mut y)?;
//! assert_eq!(y.to_vec()?, [201.0, 30.0]);
//! # Ok::<(), rocsparse::Error>(())
//! ```
//!
//! - **Sparse matrices** ([`Csr`], [`Csc`], [`Coo`], [`Bsr`], and the other [`format`](mod@format)s) have their indices checked once, when
//!   made, and then only read, so no routine can leave a buffer. Their values stay writable.
//!   So it is with a [`SparseVector`], and with the 64-bit indices of [`Csr64`], [`Csc64`] and [`Coo64`].
//! - **Dense operands and factors** are those of `rocblas`: buffers, [`Matrix`] views in either
//!   order, and [`Factor`].
//! - **Routines** are methods of [`Sparse`]. Products and solves only queue work, and can be captured
//!   in a graph. What makes a matrix or analyses one waits for the stream, and cannot.
//!
//! A routine fails with [`ErrorKind::InvalidArgument`] if shapes disagree, and with
//! [`ErrorKind::NotSupported`] for what rocSPARSE cannot express.

#[macro_use]
mod error;
#[macro_use]
mod scalar;

mod convert;
mod cures;
mod dense;
mod descriptor;
mod diagnostic;
mod ell;
mod handle;
mod hyb;
pub mod interop;
mod matrix;
mod product;
mod prune;
mod reorder;
mod solve;
mod sum;
mod vector;
mod zero_pivot;

pub use descriptor::Diagonal;
pub use diagnostic::Diagnostic;
pub use error::{Error, Result};
pub use handle::Sparse;
pub use hip::{ErrorKind, Version};
pub use hyb::Hyb;
pub use matrix::{
    BlockedEll, Bsr, Coo, Coo64, CooPairs, Csc, Csc64, Csr, Csr64, Ell, Format, Gebsr, Index,
    SlicedEll, SparseMatrix, SparseView, format,
};
pub use product::{RowMask, SparseBatch, SpgemmPlan, SpmvPlan};
pub use prune::Pruning;
pub use reorder::{Colouring, Permutation};
pub use rocblas::{
    Complex, Complex32, Complex64, Factor, Field, Matrix, MatrixMut, Order, Triangle, Vector,
    VectorMut, View, ViewMut,
};
pub use rocsparse_sys as sys;
pub use solve::{BlockPreconditioner, Boost, Pivoting, Preconditioner, TriangularSolver};
pub use sum::GeamPlan;
pub use vector::SparseVector;
pub use zero_pivot::{PivotFault, ZeroPivot};
