//! Loads the libraries that the program can call before HIP starts, as linking to them would.
//!
//! HIP unpacks all kernels of a library that is loaded after its start, which takes up to seconds
//! and a gigabyte. Those of an earlier one it unpacks as they are needed. A late load can also
//! deadlock with another thread's compilation.
//!
//! Each generated function refers to an entry for its library in one section of the program. The
//! linker drops the entries of functions that nothing calls.

use std::env;
use std::sync::Once;

use crate::{Library, Origin};

/// Loads one library. Being a function, it means the same to two versions of this crate.
pub type Entry = fn();

/// Defines a static that, if the program refers to it, has a library loaded ahead.
#[doc(hidden)]
#[macro_export]
macro_rules! entry {
    ($name:ident = $library:ident) => {
        #[cfg_attr(target_os = "linux", unsafe(link_section = "rocm_libraries"))]
        static $name: $crate::__private::Entry =
            || $crate::__private::load_ahead($crate::Library::$library);
    };
}

/// A failure is kept for the library's first call.
pub fn load_ahead(library: Library) {
    if runs_on_hip(library) {
        // HIP has not started, so no compilation has to end first.
        let _ = crate::load::load(library);
    }
}

fn runs_on_hip(library: Library) -> bool {
    library == Library::Hip || library.has_kernels()
}

/// Comes before each function's first call, and so before any that starts HIP.
pub(crate) fn before_call_of(library: Library) {
    static DONE: Once = Once::new();
    if runs_on_hip(library) {
        DONE.call_once(|| {
            // One that other code has loaded may have been started too.
            let is_ours = (Library::Hip.load()).is_ok_and(|hip| hip.origin() != Origin::Process);
            if is_ours && env::var_os("ROCM_LOAD_AHEAD").is_none_or(|value| value != "0") {
                entries().iter().for_each(|load| load());
            }
        });
    }
}

#[cfg(target_os = "linux")]
fn entries() -> &'static [Entry] {
    // The linker defines a section's bounds only if something is in it.
    entry!(FIRST = Hip);
    std::hint::black_box(&FIRST);
    unsafe extern "Rust" {
        static __start_rocm_libraries: [Entry; 0];
        static __stop_rocm_libraries: [Entry; 0];
    }
    let start = (&raw const __start_rocm_libraries).addr();
    let bytes = (&raw const __stop_rocm_libraries).addr() - start;
    let first = std::ptr::with_exposed_provenance(start);
    // SAFETY: the section holds nothing but entries, which need no padding and never change.
    unsafe { std::slice::from_raw_parts(first, bytes / size_of::<Entry>()) }
}

#[cfg(not(target_os = "linux"))]
fn entries() -> &'static [Entry] {
    &[]
}
