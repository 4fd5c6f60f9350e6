//! The version of the loaded RCCL.

use crate::{Error, ErrorKind, Result, Version};

/// The version of the library, which this loads. It is numbered after the NCCL that it follows,
/// such as `2.27.7`, and needs no GPU.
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
    Ok(Version::new(code / 10_000, code / 100 % 100, code % 100))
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
