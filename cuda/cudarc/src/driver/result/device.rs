//! Finding devices, and asking about them.

use std::ffi::{c_char, c_int};

use hip::Device;

use super::DriverError;
use crate::driver::inner::{CAPABILITY, WARP_SIZE};
use crate::driver::sys::{CUdevice, CUdevice_attribute, CUresult, CUuuid};
use crate::status::Told;

/// The device with this number.
pub fn get(ordinal: c_int) -> Result<CUdevice, DriverError> {
    super::init()?;
    (Device::from_raw(ordinal).map(Device::as_raw))
        .map_err(|error| DriverError::because(CUresult::CUDA_ERROR_INVALID_DEVICE, error))
}

/// How many there are.
pub fn get_count() -> Result<c_int, DriverError> {
    Ok(Device::count().told()? as c_int)
}

/// Its memory in bytes.
pub unsafe fn total_mem(dev: CUdevice) -> Result<usize, DriverError> {
    Device::from_raw(dev).told()?.total_memory().told()
}

/// An attribute. Every GPU has compute capability 8.9 and warps of 32, as CUDA source sees them.
pub unsafe fn get_attribute(dev: CUdevice, attrib: CUdevice_attribute) -> Result<i32, DriverError> {
    let device = Device::from_raw(dev).told()?;
    Ok(match attrib {
        CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR => CAPABILITY.0,
        CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR => CAPABILITY.1,
        CUdevice_attribute::CU_DEVICE_ATTRIBUTE_WARP_SIZE => WARP_SIZE,
        _ => device.attribute(attrib.for_hip()).told()?,
    })
}

/// Its name.
pub fn get_name(dev: CUdevice) -> Result<String, DriverError> {
    Device::from_raw(dev).told()?.name().told()
}

/// Its UUID.
pub fn get_uuid(dev: CUdevice) -> Result<CUuuid, DriverError> {
    let bytes = Device::from_raw(dev)
        .told()?
        .uuid()
        .told()?
        .0
        .map(|byte| byte as c_char);
    Ok(CUuuid { bytes })
}
