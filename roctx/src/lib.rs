//! Ranges and marks that AMD's profilers show on their timeline.
//!
//! ```
//! for step in 0..3 {
//!     let _step = roctx::range(format_args!("step {step}"));
//!     let loss = roctx::scope("forward", || 0.25);
//!     roctx::mark(format_args!("loss {loss}"));
//! }
//! ```
//!
//! Run the program with `rocprofv3 --marker-trace -- PROGRAM`. Nothing here can fail or needs a GPU.
//! The first call looks for ROCTx. Where there is none, each later call tests one flag, and does
//! not even format its name.
//!
//! The feature `tracing` adds `Layer`, which shows spans as ranges and events as marks.

#[cfg(feature = "tracing")]
mod layer;
mod name;
mod range;

use std::fmt::Display;
use std::sync::LazyLock;

#[cfg(feature = "tracing")]
pub use layer::Layer;
pub use range::{ProcessRange, Range, process_range, range, scope};
use rocm_loader::Library;
pub use roctx_sys as sys;

/// Whether ROCTx was found. That does not mean that a profiler listens.
///
/// [`Library::Roctx.load()`](Library::load) tells which file it is, or why there is none.
#[inline]
pub fn is_available() -> bool {
    static IS_LOADED: LazyLock<bool> = LazyLock::new(|| Library::Roctx.load().is_ok());
    *IS_LOADED
}

/// The major and the minor number of the interface that the loaded ROCTx has, such as `(4, 1)`. It
/// is not ROCm's release. `None` if there is no ROCTx, or one that does not tell.
#[doc(alias("roctx_version_major", "roctx_version_minor"))]
pub fn interface_version() -> Option<(u32, u32)> {
    // SAFETY: they have no arguments.
    let ask = || unsafe {
        sys::roctx_version_major()
            .ok()
            .zip(sys::roctx_version_minor().ok())
    };
    is_available().then(ask).flatten()
}

/// Marks this instant on the calling thread.
#[inline]
#[doc(alias("roctxMark", "roctxMarkA"))]
pub fn mark(name: impl Display) {
    if is_available() {
        // SAFETY: the name is a C string that outlives the call.
        let _ = name::with_c_string(&name, |name| unsafe { sys::roctxMarkA(name) });
    }
}
