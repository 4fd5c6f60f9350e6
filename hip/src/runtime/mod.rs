//! The HIP runtime as a whole: whether it is there, its version, and when it may be called.

mod janitor;
mod lifecycle;
mod quiet;
mod sharing;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod thread_state;
mod version;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use lifecycle::ensure_callable;
#[cfg(target_os = "linux")]
pub(crate) use lifecycle::without_gpu;
pub(crate) use lifecycle::{contain_panic, in_callback, is_ready, note_start, release};
pub(crate) use quiet::{Quiet, release_draining};
pub use quiet::{between_captures, is_any_thread_capturing};
use rocm_loader::{Library, Loaded};
pub use sharing::prepare_to_share_memory;
pub(crate) use version::is_before;
pub use version::{Version, driver_version, runtime_version};

use crate::Result;

/// Whether HIP's library is on this machine. Nothing is started, so a later `fork` is fine.
///
/// Whether a GPU is usable is another question, which [`Device::count`](crate::Device::count)
/// answers.
pub fn is_installed() -> bool {
    Library::Hip.is_installed()
}

/// Opens a library that builds on HIP, for crates that wrap one.
///
/// Beyond [`Library::load`], this sees to it that calls stop and drops leak before the library's
/// own exit handlers run.
pub fn load_library(library: Library) -> Result<&'static Loaded> {
    ensure_callable()?;
    if let Some(loaded) = library.loaded() {
        return Ok(loaded);
    }
    let loaded = library.load()?;
    lifecycle::watch_exit();
    Ok(loaded)
}

/// A guard to hold over one C call in which `library` may compile kernels. A library that another
/// thread loads meanwhile waits for it, since HIP 7.2 would deadlock.
///
/// While it is held, the thread must not take a second one, compile, or load a library.
#[inline]
#[must_use]
pub fn may_compile(library: Library) -> impl Sized {
    rocm_loader::__private::pause_loads(library)
}

/// Locks state that is whole between any two statements, so that a panic elsewhere cannot hurt it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Asks until the answer is yes or `patience` has run out, for what HIP would wait for without end.
pub(crate) fn poll(patience: Duration, mut is_done: impl FnMut() -> Result<bool>) -> Result<bool> {
    let start = Instant::now();
    while !is_done()? {
        let waited = start.elapsed();
        if waited >= patience {
            return Ok(false);
        }
        std::thread::sleep((waited / 16).min(Duration::from_millis(1)));
    }
    Ok(true)
}
