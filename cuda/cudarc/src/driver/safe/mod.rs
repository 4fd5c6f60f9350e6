//! The driver without raw handles.

#[macro_use]
mod span;

mod context;
mod copy;
mod element;
mod event;
mod graph;
mod launch;
mod module;
mod pinned;
mod pointer;
mod slice;
mod stream;
mod unified;
mod view;

pub use context::CudaContext;
pub use element::{DeviceRepr, ValidAsZeroBits};
pub(crate) use element::{as_bytes, as_bytes_mut};
pub use event::CudaEvent;
pub use graph::CudaGraph;
pub use launch::{LaunchArgs, LaunchConfig, PushKernelArg};
pub use module::{CudaFunction, CudaModule};
pub use pinned::{HostSlice, PinnedHostSlice};
pub use pointer::{DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop};
pub use slice::CudaSlice;
pub use stream::CudaStream;
pub use unified::{UnifiedSlice, UnifiedView, UnifiedViewMut};
pub use view::{CudaView, CudaViewMut};

pub use super::result::DriverError;
