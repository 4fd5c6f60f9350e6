//! Opens a shared library that is in memory and not in a file.

use std::ffi::{CStr, CString, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};

use crate::call::Handle;
use crate::text::text_at;

pub(crate) fn is_loaded(name: &CStr) -> bool {
    // SAFETY: the name is a C string, and nothing is loaded.
    !unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.is_null()
}

/// It stays open until the process ends.
///
/// # Safety
///
/// Its constructors are sound to run, and so are those of the libraries that it needs.
pub(crate) unsafe fn open(name: &CStr, image: &[u8]) -> io::Result<Handle<c_void>> {
    // SAFETY: the name is a C string.
    let mut file = match unsafe { libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error()),
        // SAFETY: a new descriptor is ours.
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    file.write_all(image)?;
    let path = CString::new(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
    // SAFETY: the caller's promise.
    let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
    if library.is_null() {
        // SAFETY: the message is a C string.
        return Err(io::Error::other(unsafe { text_at(libc::dlerror()) }));
    }
    // The dynamic linker knows it by its descriptor's path, so that stays taken.
    std::mem::forget(file);
    Ok(Handle(library))
}
