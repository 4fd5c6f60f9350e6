//! Safe bindings for rocSOLVER, AMD's LAPACK.
//!
//! ```no_run
//! use rocsolver::{Solver, ViewMut};
//!
//! let stream = hip::Device::new(0)?.create_stream()?;
//! let mut a = stream.upload(&[2.0f64, 1.0, 0.0, 4.0])?;
//! let mut b = stream.upload(&[4.0, 8.0])?;
//!
//! let solver = Solver::new(&stream)?;
//! solver.gesv(a.row_major_mut(2, 2)?, b.row_major_mut(2, 1)?)?.check()?;
//! assert_eq!(b.to_vec()?, [1.0, 2.0]);
//! # Ok::<(), rocsolver::Error>(())
//! ```
//!
//! Each routine is one method of [`Solver`], under its LAPACK name without the type's letter. The
//! operands are rocBLAS's views, in either order, and a batch is a view too.
//!
//! A routine's `Result` says whether its work was queued. Whether the matrix was singular, or an
//! iteration converged, is known only when that work is done: the [`Outcome`] tells when asked.

#[macro_use]
mod error;
#[macro_use]
mod call;

mod algorithm;
mod banded;
mod block_tridiagonal;
mod cholesky;
mod cures;
mod eigen;
mod failure;
mod hybrid;
mod indefinite;
mod log;
mod lu;
mod outcome;
mod partial;
mod pivots;
mod ql;
mod qr;
mod reduction;
mod reflection;
mod solver;
mod sparse;
mod standard_form;
mod steps;
mod svd;

pub use algorithm::{Algorithm, Jacobi};
pub use block_tridiagonal::BlockTridiagonalLu;
pub use eigen::{Eigenvectors, Pencil};
pub use error::{Error, Result};
pub use failure::{Failure, FailureCause};
pub use hip::{ErrorKind, Version};
pub use indefinite::{BlockPivot, BlockPivots};
pub use log::{Log, Logging};
pub use outcome::Outcome;
pub use partial::{Counts, Subset};
pub use pivots::Pivots;
pub use ql::QlReflectors;
pub use qr::{Apply, Reflectors};
pub use reduction::{Bidiagonal, Tridiagonal};
#[doc(no_inline)]
pub use rocblas::{
    Complex32, Complex64, Field, Hermitian, Matrix, MatrixBuffer, MatrixMut, Order, Pointers,
    PointersMut, Real, Side, Symmetric, Triangle, Triangular, View, ViewMut,
};
pub use rocsolver_sys as sys;
pub use solver::{Blocking, Solver, version};
pub use sparse::{SparseFactors, SparseMethod, SparseTriangle};
pub use steps::{Direction, Panel, Planes};
