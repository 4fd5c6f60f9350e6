//! The first export of memory starts a thread of ROCr's. ROCr does not wait for that thread when it
//! shuts down at exit, and the thread then writes to freed memory, which can abort the process.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Once;

use rocm_loader::Library;

/// Keeps ROCr from ever shutting down. Call it, with HIP started, before memory is exported to
/// another process, also if a library does that.
pub fn prepare_to_share_memory() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // Where HIP does not run on ROCr, there is nothing to cure.
        if let Ok(init) = Library::Hsa
            .load()
            .and_then(|rocr| rocr.symbol(c"hsa_init"))
        {
            // SAFETY: this is its signature. ROCr runs already, so it only counts one more user.
            unsafe {
                std::mem::transmute::<NonNull<c_void>, unsafe extern "C" fn() -> u32>(init)()
            };
        }
    });
}
