//! The version of the loaded RCCL.

use std::fmt;

use crate::{Error, ErrorKind, Result};

/// A version of RCCL, numbered after the NCCL that it follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The 2 of 2.27.7.
    pub major: u32,
    /// The 27 of 2.27.7.
    pub minor: u32,
    /// The 7 of 2.27.7.
    pub patch: u32,
}

/// The version of the library, which this loads. It needs no GPU.
///
/// # Errors
///
/// If RCCL cannot be loaded.
#[doc(alias = "ncclGetVersion")]
pub fn version() -> Result<Version> {
    let mut code = 0;
    // SAFETY: `code` is writable.
    unsafe { call!(ncclGetVersion(&mut code)) }?;
    let code = code.unsigned_abs();
    Ok(Version {
        major: code / 10_000,
        minor: code / 100 % 100,
        patch: code % 100,
    })
}

impl Version {
    /// Whether this is `major.minor` or later.
    pub fn is_at_least(self, major: u32, minor: u32) -> bool {
        (self.major, self.minor) >= (major, minor)
    }
}

/// Fails unless RCCL is 2.27 or later, for what an earlier one would ignore or take for another thing.
pub(crate) fn ensure_recent(operation: &'static str, what: &str) -> Result<()> {
    let found = version()?;
    if found.is_at_least(2, 27) {
        return Ok(());
    }
    let reason = format_args!("{what} needs ROCm 7.2 (RCCL 2.27), but this is RCCL {found}");
    Err(Error::refused(
        operation,
        ErrorKind::UnsupportedVersion,
        reason,
    ))
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            major,
            minor,
            patch,
        } = self;
        write!(f, "{major}.{minor}.{patch}")
    }
}
