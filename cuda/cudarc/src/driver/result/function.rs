//! A kernel's attributes.

use super::{DriverError, hip_call};
use crate::driver::inner::{CAPABILITY, Function, on_device};
use crate::driver::sys::CUfunction_attribute_enum::{self, *};
use crate::driver::sys::{CUfunc_cache_enum, CUfunction};

/// An attribute. Registers are each thread's vector registers.
pub unsafe fn get_function_attribute(
    f: CUfunction,
    attribute: CUfunction_attribute_enum,
) -> Result<i32, DriverError> {
    // SAFETY: the caller's promise.
    let kernel = unsafe { &(*f.cast::<Function>()).kernel };
    let needs = kernel.attributes();
    Ok(match attribute {
        CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => needs.max_threads_per_block as i32,
        CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => needs.static_shared_bytes as i32,
        CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES => needs.local_bytes as i32,
        CU_FUNC_ATTRIBUTE_NUM_REGS => needs.registers as i32,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => needs.max_dynamic_shared_bytes as i32,
        CU_FUNC_ATTRIBUTE_PTX_VERSION | CU_FUNC_ATTRIBUTE_BINARY_VERSION => {
            CAPABILITY.0 * 10 + CAPABILITY.1
        }
        // CUDA's value for no preference.
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT => -1,
        CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES => {
            let which = hip::sys::hipFunction_attribute::HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES;
            let mut bytes = 0;
            // SAFETY: the function is loaded on the current device, and HIP writes one integer.
            on_device(kernel.device(), || unsafe {
                hip_call!(hipFuncGetAttribute(&raw mut bytes, which, kernel.as_raw()))
            })?;
            bytes
        }
    })
}

/// Checks that the kernel can have so much shared memory, as it needs no leave to use all of it. The
/// carve-out is a preference that an AMD GPU has no use for.
pub unsafe fn set_function_attribute(
    f: CUfunction,
    attribute: CUfunction_attribute_enum,
    value: i32,
) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    let most = unsafe { get_function_attribute(f, attribute)? };
    match attribute {
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT => Ok(()),
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES if (0..=most).contains(&value) => Ok(()),
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => Err(DriverError::invalid(format_args!(
            "the kernel has room for {most} bytes of dynamic shared memory, not {value}"
        ))),
        _ => Err(DriverError::invalid(format_args!(
            "{attribute:?} cannot be set"
        ))),
    }
}

/// Takes a preference, which means nothing on a GPU whose cache and shared memory have fixed sizes.
pub unsafe fn set_function_cache_config(
    _f: CUfunction,
    _attribute: CUfunc_cache_enum,
) -> Result<(), DriverError> {
    Ok(())
}
