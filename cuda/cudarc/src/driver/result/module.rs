//! Modules.

use std::ffi::{CStr, CString, c_void};
use std::path::Path;
use std::sync::Arc;

use super::DriverError;
use crate::driver::inner::{Code, Queue};
use crate::driver::sys::{CUdeviceptr, CUfunction, CUmodule};

/// Loads the text or the AMD code object in a file.
pub fn load(fname: CString) -> Result<CUmodule, DriverError> {
    let path = fname.to_string_lossy();
    // SAFETY: not known. The crate's docs say that cudarc's signature is unsound here.
    let code = unsafe { Code::from_file(Queue::current_device()?, Path::new(&*path))? };
    Ok(Box::into_raw(Box::new(code)).cast())
}

/// Loads the text that stands in for PTX, up to its NUL.
pub unsafe fn load_data(image: *const c_void) -> Result<CUmodule, DriverError> {
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(image.cast()) }.to_string_lossy();
    let code = Code::from_text(Queue::current_device()?, &text)?;
    Ok(Box::into_raw(Box::new(code)).cast())
}

/// The kernel with this symbol, which lives as long as the module.
pub unsafe fn get_function(module: CUmodule, name: CString) -> Result<CUfunction, DriverError> {
    // SAFETY: the caller's promise.
    let function = unsafe { (*module.cast::<Code>()).function(&name.to_string_lossy())? };
    Ok(Arc::as_ptr(&function).cast_mut().cast())
}

/// The address and size of a global variable.
pub unsafe fn get_global(
    module: CUmodule,
    name: CString,
) -> Result<(CUdeviceptr, usize), DriverError> {
    // SAFETY: the caller's promise.
    unsafe { (*module.cast::<Code>()).global(&name.to_string_lossy()) }
}

/// Unloads it, once its queued kernels are done.
pub unsafe fn unload(module: CUmodule) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    unsafe { crate::status::destroy(module.cast::<Code>()) }.map_err(DriverError::invalid)
}
