//! The version, from the real library.

use amdsmi::sys::Library;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_version_agrees_with_the_soname() {
    let version = amdsmi::version().unwrap();
    let library = Library::AmdSmi.load().unwrap();
    assert_eq!(library.abi_version(), Some(version.major));
    assert!(Library::Hip.loaded().is_none());
}
