//! The way into the library's functions for CPUs.

use amdsmi_sys::amdsmi_status_t as Status;

use crate::version::Since;
use crate::{Result, Smi, Version};

/// Makes calls as [`Smi`] does, and notices the failures that the library takes for success.
#[derive(Clone, Debug)]
pub(super) struct Mailbox(pub(super) Smi);

impl Mailbox {
    pub(super) fn version(&self) -> Version {
        self.0.version()
    }

    /// The library has no status for two of the driver's errors, but leaves them in `errno`.
    pub(super) fn enter(
        &self,
        function: &'static str,
        since: Since,
        call: impl FnOnce() -> Result<Status, amdsmi_sys::Error>,
    ) -> Result<()> {
        const FIRMWARE_IS_BUSY: i32 = 16;
        const FIRMWARE_REFUSES: i32 = 121;
        self.0.enter(function, since, || {
            clear_errno();
            let status = call()?;
            Ok(
                match (status, std::io::Error::last_os_error().raw_os_error()) {
                    (Status::AMDSMI_STATUS_SUCCESS, Some(FIRMWARE_IS_BUSY)) => {
                        Status::AMDSMI_STATUS_BUSY
                    }
                    (Status::AMDSMI_STATUS_SUCCESS, Some(FIRMWARE_REFUSES)) => {
                        Status::AMDSMI_STATUS_IO
                    }
                    _ => status,
                },
            )
        })
    }
}

fn clear_errno() {
    #[cfg(target_os = "linux")]
    {
        unsafe extern "C" {
            safe fn __errno_location() -> *mut std::ffi::c_int;
        }
        // SAFETY: this is the address of the thread's own `errno`.
        unsafe { __errno_location().write(0) };
    }
}
