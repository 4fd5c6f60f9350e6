//! The library's global state.

use std::ffi::CStr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rocm_loader::Library;

use crate::Result;

/// Sets rocFFT up once, and keeps other threads from making plans until the guard is dropped.
///
/// `rocfft_cleanup` is never called: it would end the plans of every user in the process.
pub(crate) fn lock_for_planning() -> Result<MutexGuard<'static, impl Sized>> {
    static IS_SET_UP: Mutex<bool> = Mutex::new(false);
    hip::load_library(Library::Rocfft)?;
    let mut is_set_up = IS_SET_UP.lock().unwrap_or_else(PoisonError::into_inner);
    if !*is_set_up {
        // SAFETY: it takes no arguments, and none of our plans exists yet.
        unsafe { call!(rocfft_setup())? };
        *is_set_up = true;
    }
    Ok(is_set_up)
}

/// The version of the rocFFT that was loaded, such as `1.0.36`, and the build's own suffix.
#[doc(alias = "rocfft_get_version_string")]
pub fn version() -> Result<String> {
    hip::load_library(Library::Rocfft)?;
    let mut text = [0u8; 256];
    // SAFETY: rocFFT writes no more than the length that it is given.
    unsafe {
        call!(rocfft_get_version_string(
            text.as_mut_ptr().cast(),
            text.len()
        ))?
    };
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default();
    Ok(text.to_string_lossy().trim_end_matches('.').to_owned())
}
