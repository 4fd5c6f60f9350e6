//! What a crate that wraps one of ROCm's libraries builds on. All of ours do, and yours can.
//!
//! | to | use |
//! | --- | --- |
//! | turn statuses into errors | [`error!`] |
//! | refuse a GPU that the library has no kernels for | [`ensure_built_for`] |
//! | lock a C handle, bind it to a stream, and give it a workspace | [`Handle`] and [`RawHandle`] |
//! | get operands' addresses | the [`Op`](crate::Op) of [`Handle::submit`] |
//! | keep a plan alive while its work runs | [`Resource`](crate::Resource) |
//! | refuse a call that waits, or that a graph cannot hold | [`refuse_capture`] |
//! | make a call that would spoil any thread's capture | [`between_captures`] |
//! | make a call in which the library compiles kernels | [`may_compile`] |
//! | go around a fault with a kernel of your own | [`Kernels`] |
//!
//! The manual's page "Wrapping another library" builds a whole wrapper from these.

mod abortable;
mod built_for;
mod catalogue;
mod error;
mod handle;
mod hipblaslt;
mod kernels;
pub(crate) mod replay;
mod version;

pub use abortable::Abortable;
pub(crate) use abortable::Alarms;
pub use built_for::ensure_built_for;
pub use catalogue::{hipblaslt_architectures, missing_rocblas_kernels};
pub use error::LibraryError;
pub use handle::{Handle, Locked, RawHandle, Workspace};
pub use hipblaslt::{create_blas_handle, rocblas_uses_hipblaslt};
pub use kernels::{KernelType, Kernels};
pub use version::{revision_from_text, version_from_number, version_from_text};

pub use crate::graph::refuse_capture;
#[doc(inline)]
pub use crate::library_error as error;
pub use crate::runtime::{between_captures, may_compile, prepare_to_share_memory};
