//! MIOpen's newer kernels compile only where the headers of the C++ library are installed.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// MIOpen would run the compiler again for each call.
static HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// Whether `run` has done a layer's work with MIOpen's kernel. If not, ours must do it.
pub(crate) fn try_newer_kernel(run: impl FnOnce() -> Result<()>) -> Result<bool> {
    if HAS_FAILED.load(Ordering::Relaxed) || !crate::version()?.is_at_least(3, 5) {
        return Ok(false);
    }
    match run() {
        Err(Error::Call { .. }) => {
            HAS_FAILED.store(true, Ordering::Relaxed);
            Ok(false)
        }
        outcome => outcome.map(|()| true),
    }
}
