//! The library's global state.

use std::ffi::CStr;
use std::ptr;
use std::slice;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rocm_loader::Library;

use crate::{Error, ErrorKind, Result, Version};

/// Sets rocFFT up once, and keeps other threads from making plans until the guard is dropped.
///
/// `rocfft_cleanup` is never called: it would end the plans of every user in the process.
pub(crate) fn lock() -> Result<MutexGuard<'static, impl Sized>> {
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

/// The version of the rocFFT that was loaded, such as `1.0.36`.
#[doc(alias = "rocfft_get_version_string")]
pub fn version() -> Result<Version> {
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
    Ok(text.to_string_lossy().parse()?)
}

/// The kernels that rocFFT has compiled so far, for [`load_kernel_cache`] in another process.
///
/// They include those of earlier processes that used the same `ROCFFT_RTC_CACHE_PATH`.
#[doc(alias("rocfft_cache_serialize", "rocfft_cache_buffer_free"))]
pub fn save_kernel_cache() -> Result<Vec<u8>> {
    let _planning = lock()?;
    let (mut buffer, mut len) = (ptr::null_mut(), 0);
    // SAFETY: it writes an address and a length.
    unsafe { call!(rocfft_cache_serialize(&raw mut buffer, &raw mut len))? };
    let mut saved = Vec::new();
    let room = saved.try_reserve_exact(len);
    if room.is_ok() && len > 0 {
        // SAFETY: rocFFT has written `len` bytes there.
        saved.extend_from_slice(unsafe { slice::from_raw_parts(buffer.cast(), len) });
    }
    // SAFETY: the buffer is rocFFT's, and we are done with it.
    unsafe { call!(rocfft_cache_buffer_free(buffer))? };
    room.map_err(|error| Error::refused("save_kernel_cache", ErrorKind::OutOfMemory, error))?;
    Ok(saved)
}

/// Adds saved kernels to rocFFT's cache, and to its file if it has one, so that plans need not
/// compile them. Those of another GPU or ROCm version go unused.
///
/// # Errors
///
/// If `saved` is cut short, or does not start as a cache does.
///
/// # Safety
///
/// Later plans run the machine code in `saved`. So, but for those errors, it is what
/// [`save_kernel_cache`] returned.
#[doc(alias = "rocfft_cache_deserialize")]
pub unsafe fn load_kernel_cache(saved: &[u8]) -> Result<()> {
    if !is_whole_database(saved) {
        let reason = format_args!("these {} bytes are not a whole cache", saved.len());
        return Err(Error::invalid("load_kernel_cache", reason));
    }
    let _planning = lock()?;
    // SAFETY: rocFFT reads the bytes only during the call, and the caller vouches for them.
    unsafe { call!(rocfft_cache_deserialize(saved.as_ptr().cast(), saved.len())) }
}

/// Whether it has an SQLite header, and the pages that this counts. Once rocFFT has been given
/// anything else, it refuses good caches too.
fn is_whole_database(bytes: &[u8]) -> bool {
    let Some(header) = bytes.first_chunk::<32>() else {
        return false;
    };
    let big_endian = |field: &[u8]| field.iter().fold(0, |n, &byte| n << 8 | u64::from(byte));
    let page_bytes = match big_endian(&header[16..18]) {
        1 => 1 << 16,
        page_bytes => page_bytes,
    };
    header.starts_with(b"SQLite format 3\0")
        && page_bytes * big_endian(&header[28..]) == bytes.len() as u64
}
