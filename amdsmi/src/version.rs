//! The version of the loaded AMD SMI.

use std::fmt;

use amdsmi_sys::{amdsmi_get_lib_version, amdsmi_version_t};

use crate::error::{Result, check};

/// A version of AMD SMI. Its numbers are the library's own and not ROCm's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// 23 to 25 in ROCm 6, which calls it the year; 26 in ROCm 7; 27 in ROCm 10.
    pub major: u32,
    /// The second number.
    pub minor: u32,
    /// The third number.
    pub release: u32,
}

/// The version of the library, which this loads. It needs no GPU.
///
/// # Errors
///
/// If AMD SMI cannot be loaded. Early versions, such as that of ROCm 6.1, also fail unless
/// something in the process has called `amdsmi_init`.
#[doc(alias = "amdsmi_get_lib_version")]
pub fn version() -> Result<Version> {
    // The struct does not carry its size, so a later version gets room to grow into.
    let mut room = [amdsmi_version_t::default(); 16];
    // SAFETY: `room` is writable and larger than the struct of any known version, each of which
    // starts with three `u32`.
    let status = unsafe { amdsmi_get_lib_version(room.as_mut_ptr()) }?;
    check("amdsmi_get_lib_version", status)?;
    let amdsmi_version_t {
        major,
        minor,
        release,
        ..
    } = room[0];
    Ok(Version {
        major,
        minor,
        release,
    })
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.release)
    }
}
