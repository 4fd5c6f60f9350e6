//! What AMD SMI asks of libc besides files: who the user is, and places for state of its own.

use std::ffi::{CStr, CString, c_char, c_int, c_uint};
use std::sync::atomic::Ordering::SeqCst;

use super::{as_libc, next_in_search_order, original};
use crate::os::Errno;
use crate::topology::{REAL_USER, TEMPORARY_FILES, USER};

const NO_FUNCTION: Errno = Errno(libc::ENOSYS);

fn user(system_call: libc::c_long) -> c_uint {
    match USER.load(SeqCst) {
        // SAFETY: both calls that ask for the user take nothing.
        REAL_USER => unsafe { libc::syscall(system_call) as c_uint },
        pretended => pretended,
    }
}

#[unsafe(no_mangle)]
extern "C" fn getuid() -> c_uint {
    user(libc::SYS_getuid)
}

#[unsafe(no_mangle)]
extern "C" fn geteuid() -> c_uint {
    user(libc::SYS_geteuid)
}

/// The library notes a GPU's first partition modes in `/tmp`, for later processes. Those of a
/// simulated GPU go to a file that has no name.
#[unsafe(no_mangle)]
unsafe extern "C" fn mkstemp(pattern: *mut c_char) -> c_int {
    let original = original!(next_in_search_order, mkstemp: fn(*mut c_char) -> c_int);
    let start = TEMPORARY_FILES.trim_end_matches('*').as_bytes();
    // SAFETY: the caller passes a C string.
    as_libc(-1, || unsafe {
        if CStr::from_ptr(pattern).to_bytes().starts_with(start) {
            return Ok(libc::memfd_create(c"rocmsmi".as_ptr(), libc::MFD_CLOEXEC));
        }
        Ok(original.ok_or(NO_FUNCTION)?(pattern))
    })
}

/// The simulated path of the shared memory in which the library keeps a GPU's mutex.
///
/// # Safety
/// `name` must be a C string.
unsafe fn mutex_path(name: *const c_char) -> Option<CString> {
    // SAFETY: as the caller promises.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    let gpu = (name.strip_prefix(b"/").unwrap_or(name)).strip_prefix(b"rocm_smi_")?;
    CString::new([b"/dev/shm/rocm_smi_", gpu].concat()).ok()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shm_open(name: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    let original =
        original!(next_in_search_order, shm_open: fn(*const c_char, c_int, c_uint) -> c_int);
    // SAFETY: the caller passes a C string.
    as_libc(-1, || unsafe {
        Ok(match mutex_path(name) {
            Some(path) => super::files::open(path.as_ptr(), flags | libc::O_CLOEXEC, mode),
            None => original.ok_or(NO_FUNCTION)?(name, flags, mode),
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shm_unlink(name: *const c_char) -> c_int {
    let original = original!(next_in_search_order, shm_unlink: fn(*const c_char) -> c_int);
    // SAFETY: the caller passes a C string.
    as_libc(-1, || unsafe {
        Ok(match mutex_path(name) {
            Some(path) => super::files::unlink(path.as_ptr()),
            None => original.ok_or(NO_FUNCTION)?(name),
        })
    })
}
