//! The version of the loaded AMD SMI.

use std::fmt;

use amdsmi_sys::{amdsmi_get_lib_version, amdsmi_version_t};

use crate::error::{Error, Result, check};

/// The major version that the bindings were generated from. A later one may have changed anything.
const NEWEST: u32 = amdsmi_sys::AMDSMI_LIB_VERSION_MAJOR;

/// The oldest major version in which a call has the types, numbers and units of the bindings.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Since {
    /// ROCm 6.1.
    V24 = 24,
    /// ROCm 7.0.
    V26 = 26,
    /// ROCm 10.
    V27 = 27,
}

/// A version of AMD SMI. Its numbers are the library's own and not ROCm's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Version {
    /// 23 to 25 in ROCm 6, which calls it the year; 26 in ROCm 7; 27 in ROCm 10.
    pub major: u32,
    /// The second number.
    pub minor: u32,
    /// The third number.
    pub patch: u32,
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
        patch: release,
    })
}

impl Version {
    /// The version `major.minor.patch`, to compare another with.
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self {
            major,
            minor,
            patch,
        }
    }

    /// Whether this is `major.minor` or later.
    pub fn is_at_least(self, major: u32, minor: u32) -> bool {
        (self.major, self.minor) >= (major, minor)
    }

    pub(crate) fn admit(self, function: &'static str, since: Since) -> Result<()> {
        let oldest = since as u32;
        // A call that has not changed since the oldest version is tried on a later one, where the
        // raw bindings still refuse it if it takes a struct.
        if self.major >= oldest && (self.major <= NEWEST || matches!(since, Since::V24)) {
            return Ok(());
        }
        Err(Error::UnsupportedVersion {
            function,
            oldest,
            found: self,
        })
    }
}

/// Why a call that needs the major version `oldest` is not admitted.
pub(crate) fn obstacle(oldest: u32, found: Version) -> String {
    let release = match oldest {
        _ if found.major > NEWEST => {
            return format!("may have changed in AMD SMI {found}; update these bindings");
        }
        ..=25 => "6.1",
        26 => "7.0",
        _ => "10",
    };
    format!("needs ROCm {release} (AMD SMI {oldest}), but this is AMD SMI {found}")
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_admitted_only_where_its_layout_is_known() {
        let admit = |major, since| {
            Version {
                major,
                minor: 1,
                patch: 0,
            }
            .admit("f", since)
        };
        let admitted = |since| {
            (23..=28)
                .filter(|major| admit(*major, since).is_ok())
                .collect::<Vec<_>>()
        };
        assert_eq!(admitted(Since::V24), [24, 25, 26, 27, 28]);
        assert_eq!(admitted(Since::V27), [27]);
        assert_eq!(
            admit(25, Since::V26).unwrap_err().to_string(),
            "unsupported version: f needs ROCm 7.0 (AMD SMI 26), but this is AMD SMI 25.1.0"
        );
    }
}
