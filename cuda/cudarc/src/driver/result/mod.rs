//! The driver's functions on raw handles, with a `Result` for a status.
//!
//! # Safety
//!
//! Each `unsafe` function here asks what the CUDA function that it stands for does: handles are live,
//! and addresses are valid and unraced until the queued work is done.

#![allow(clippy::missing_safety_doc)]

pub mod ctx;
pub mod device;
mod error;
pub mod event;
pub mod function;
mod memory;
pub mod module;
pub mod stream;

use std::ffi::{c_uint, c_void};

pub use error::DriverError;
pub(crate) use error::{ERRORS, hip_call};
pub use memory::*;
pub(crate) use memory::{copy, is_known};

use super::LaunchConfig;
use super::inner::{Function, Queue};
use super::sys::{CUfunction, CUstream};
use crate::status::Told;

/// Starts HIP.
pub fn init() -> Result<(), DriverError> {
    hip::Device::new(0).map(drop).told()
}

/// A device's one context, which lasts as long as the process.
pub mod primary_ctx {
    use super::DriverError;
    use crate::driver::inner::context_of;
    use crate::driver::sys::{CUcontext, CUdevice};
    use crate::status::Told;

    /// Its handle.
    pub unsafe fn retain(dev: CUdevice) -> Result<CUcontext, DriverError> {
        Ok(context_of(hip::Device::from_raw(dev).told()?))
    }

    /// Only checks the device, as the context stays.
    pub unsafe fn release(dev: CUdevice) -> Result<(), DriverError> {
        hip::Device::from_raw(dev).map(drop).told()
    }
}

macro_rules! launches {
    ($($(#[$doc:meta])* $name:ident: $is_cooperative:literal),*) => {$(
        $(#[$doc])*
        pub unsafe fn $name(
            f: CUfunction,
            grid_dim: (c_uint, c_uint, c_uint),
            block_dim: (c_uint, c_uint, c_uint),
            shared_mem_bytes: c_uint,
            stream: CUstream,
            kernel_params: &mut [*mut c_void],
        ) -> Result<(), DriverError> {
            let grid = LaunchConfig { grid_dim, block_dim, shared_mem_bytes }.grid();
            // SAFETY: the caller's promise.
            unsafe {
                let function = &*f.cast::<Function>();
                let queue = Queue::of_device(stream, || Ok(function.kernel.device()))?;
                let arguments = function.with_raw_arguments(&queue, kernel_params)?;
                arguments.launch(grid, $is_cooperative)
            }
        }
    )*};
}

launches! {
    /// Queues a kernel, with a pointer to each argument.
    launch_kernel: false,
    /// As [`launch_kernel`], for blocks that wait for each other.
    launch_cooperative_kernel: true
}
