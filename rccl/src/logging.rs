//! RCCL's own log.

use crate::Result;

/// Has RCCL read `NCCL_DEBUG` and the other variables of its log again, which it does only once by
/// itself.
///
/// # Safety
///
/// No other thread is in RCCL, and so no communicator exists: this closes the file that they log to.
#[doc(alias = "ncclResetDebugInit")]
pub unsafe fn reload_log_settings() -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { rccl_sys::ncclResetDebugInit() }.map_err(|error| hip::Error::from(error).into())
}
