//! The version, from the real library.

use rccl::sys::{NCCL_VERSION, ncclGetVersion, ncclResult_t};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_version_is_the_librarys_own_code() {
    let version = rccl::version().unwrap();
    let mut code = 0;
    // SAFETY: `code` is writable.
    let status = unsafe { ncclGetVersion(&mut code) }.unwrap();
    assert_eq!(status, ncclResult_t::ncclSuccess);
    assert_eq!(version.major, 2);
    assert_eq!(NCCL_VERSION(2, version.minor, version.patch), code as u32);
}
