//! The loop of allocate, launch and free in a peer's API, behind the entry points of `calls.c`.

#[cfg_attr(feature = "cubecl-hip-sys", path = "cubecl_hip_sys.rs")]
#[cfg_attr(feature = "rocm-rs", path = "rocm_rs.rs")]
#[cfg_attr(feature = "rocmrc", path = "rocmrc.rs")]
mod peer;

use std::cell::OnceCell;
use std::ffi::c_void;

use peer::Peer;

/// As in `calls.c`.
const ELEMENTS: usize = 1 << 18;

thread_local! {
    // Leaked, since HIP may be gone when the thread ends.
    static PEER: OnceCell<&'static Peer> = const { OnceCell::new() };
}

/// # Safety
///
/// `code` is the `len` bytes of a code object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn set_up(code: *const u8, len: usize, _stream: *mut c_void) {
    // SAFETY: the caller's promise.
    let code = unsafe { std::slice::from_raw_parts(code, len) };
    let peer = Box::leak(Box::new(Peer::new(code)));
    PEER.with(|cell| _ = cell.set(peer));
}

#[unsafe(no_mangle)]
pub extern "C" fn allocate_launch_free(times: usize) {
    let peer = PEER.with(|cell| *cell.get().unwrap());
    (0..times).for_each(|_| peer.allocate_launch_free());
}

#[unsafe(no_mangle)]
pub extern "C" fn settle() {
    PEER.with(|cell| cell.get().unwrap().settle());
}
