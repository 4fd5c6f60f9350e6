//! What most programs use: `use rocm::prelude::*;`
//!
//! It has each library's handle, and the traits that make views of a buffer.

#[cfg(feature = "amdsmi")]
pub use amdsmi::Smi;
pub use hip::{Buffer, Device, Grid, Stream};
#[cfg(feature = "hipblaslt")]
pub use hipblaslt::BlasLt;
#[cfg(feature = "hipsparselt")]
pub use hipsparselt::SparseLt;
#[cfg(feature = "miopen")]
pub use miopen::{AsTensor, AsTensorMut, Dnn};
#[cfg(feature = "ops")]
pub use ops::prelude::*;
#[cfg(feature = "rccl")]
pub use rccl::{Collectives, Communicator};
#[cfg(feature = "rocblas")]
pub use rocblas::{Blas, View, ViewMut};
#[cfg(feature = "rocfft")]
pub use rocfft::Transform;
#[cfg(feature = "rocrand")]
pub use rocrand::Generator;
#[cfg(feature = "rocsolver")]
pub use rocsolver::Solver;
#[cfg(feature = "rocsparse")]
pub use rocsparse::Sparse;

pub use crate::element::*;
