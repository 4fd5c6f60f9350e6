//! Safe bindings for HIP, AMD's GPU runtime.
//!
//! ```no_run
//! let stream = hip::Device::new(0)?.create_stream()?;
//! let source = stream.upload(&[1.0f32, 2.0, 3.0])?;
//! let mut padded = stream.zeros::<f32>(5)?;
//! stream.copy(&source, padded.slice_mut(1..4)?)?;
//! assert_eq!(padded.to_vec()?, [0.0, 1.0, 2.0, 3.0, 0.0]);
//! # Ok::<(), hip::Error>(())
//! ```
//!
//! ROCm is opened on first use, so a program builds and starts without it and gets an [`Error`]
//! that says what is missing.
//!
//! # Ordering
//!
//! Work is queued on a [`Stream`] and runs later. Every [`Buffer`] has a *home stream*, on which
//! its allocation, its work and its release are ordered. Using it on another stream is correct
//! too: the two streams then wait for each other around the operation, which is called a *fence*.
//! To overlap work instead, [move](Buffer::move_to) the buffer or [freeze](Buffer::freeze) it. So
//! there is no way to race on a buffer, and anything may be dropped at any time.
//!
//! [`Stream::submit`] gives the same ordering to launchers of your own.

#[macro_use]
mod call;

#[doc(hidden)]
pub mod ahead;
mod bundle;
mod code;
#[cfg(doctest)]
mod compile_fail;
mod device;
mod error;
mod event;
#[cfg(feature = "expression")]
pub mod expression;
mod fp8;
mod graph;
mod id;
mod image;
mod interop;
mod kernel;
pub mod library;
mod memory;
#[cfg(target_os = "linux")]
mod memory_library;
mod raw_event;
mod reader;
mod resource;
pub mod rtc;
mod runtime;
mod scratch;
mod stream;
mod text;
mod writer;

pub use bundle::{Bundle, ConstPointer, MutPointer};
pub use bytemuck::Pod;
pub use call::{checking_launches, clear_last_error, peek_last_error};
pub use code::CodeObject;
pub use device::{
    Capabilities, Device, Family, Fp8Flavor, Limit, Link, LinkKind, MatrixUnit, MemoryInfo,
    PciAddress, Precision, Properties, Target, Uuid, WaitPolicy,
};
pub use error::{Error, ErrorKind, Rejected, Result};
pub use event::{Completion, Event};
pub use fp8::{F8E4M3, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, Fp8};
#[doc(hidden)]
pub use graph::OpenCapture;
pub use graph::{Graph, GraphBuilder, Node, NodeKind, Update, is_capturing};
#[cfg(feature = "f16")]
pub use half::{bf16, f16};
pub use hip_sys as sys;
pub use image::{Edge, Image, ImageShape, Sampling, Surface, Texel, Texture};
pub use interop::{Foreign, ForeignHostBuffer, IpcEvent, IpcHandle, dlpack};
pub use kernel::{
    Argument, BufferArgument, Dim3, Global, Grid, Kernel, KernelAttributes, Launch, Library,
    Module, Timing,
};
pub use memory::host::{
    Advice, HostBuffer, HostView, HostViewMut, Location, Managed, ManagedBuffer, Pinned,
    PinnedBuffer, Placement, Registered, RegisteredVec, pinned_cache_stats, set_pinned_cache_limit,
    trim_pinned_cache,
};
pub use memory::{
    Buffer, CacheStats, Coherence, Frozen, GrowableBuffer, MemoryKind, MemoryPool, PhysicalMemory,
    Pitched, PointerInfo, PoolOptions, PoolReuse, PoolStats, Slice, SliceMut,
};
pub use resource::Resource;
pub use rocm_loader as loader;
pub use rocm_loader::{Cause, Diagnosis};
pub use runtime::{
    Version, driver_version, ensure_callable, is_any_thread_capturing, is_installed, load_library,
    runtime_version,
};
pub use stream::{Op, Priority, Semaphore, Stream};
