//! What the handles point to, which the safe layer and the raw ones share.

mod code;
mod failure;
mod function;
mod kernel_name;
mod launchers;
mod marker;
mod queue;
mod unowned;

pub(crate) use code::Code;
pub(crate) use failure::Failure;
pub(crate) use function::{Arguments, Function};
use hip::Device;
pub(crate) use marker::Marker;
pub(crate) use queue::Queue;
pub(crate) use unowned::Unowned;

use super::DriverError;
use super::sys::{CUcontext, CUresult};
use crate::status::Told;

/// The compute capability and the warp that CUDA source is compiled to see.
pub(crate) const CAPABILITY: (i32, i32) = (8, 9);
pub(crate) const WARP_SIZE: i32 = 32;

/// HIP has one context for each device, so the handle is only its number.
pub(crate) fn context_of(device: Device) -> CUcontext {
    std::ptr::without_provenance_mut(device.ordinal() + 1)
}

pub(crate) fn context_device(context: CUcontext) -> Result<Device, DriverError> {
    Device::new(context.addr().wrapping_sub(1)).map_err(|_| {
        let cause = format_args!("{context:p} is not a context");
        DriverError::because(CUresult::CUDA_ERROR_INVALID_CONTEXT, cause)
    })
}

/// Runs raw calls of HIP with `device` current.
pub(crate) fn on_device(
    device: Device,
    work: impl FnOnce() -> Result<(), DriverError>,
) -> Result<(), DriverError> {
    device.with_current(|| Ok::<_, hip::Error>(work())).told()?
}
