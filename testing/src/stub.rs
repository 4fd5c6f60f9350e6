//! Stands in for a version of a library that cannot be had.

use std::ffi::CString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

/// Compiles `source` as C and loads it as `soname`, so that the loader takes it for the library.
///
/// What it does not define is looked up in `real`. Use it [alone](crate::in_own_process).
pub fn load_stub(soname: &str, source: &str, real: Option<&Path>) {
    // The loader reads the file later, so the folder stays until the thread ends.
    thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap());
    let folder = FOLDER.with(|folder| folder.path().to_owned());
    fs::write(folder.join("stub.c"), source).unwrap();
    let mut cc = Command::new("cc");
    cc.current_dir(&folder)
        .env_remove("LD_PRELOAD")
        .env_remove("LD_AUDIT");
    cc.args(["-shared", "-fPIC", "stub.c", "-o", soname]);
    cc.arg(format!("-Wl,--no-as-needed,-soname,{soname}"));
    if let Some(real) = real {
        cc.arg(real)
            .args(["-Xlinker", "-rpath", "-Xlinker"])
            .args(real.parent());
    }
    assert!(cc.status().unwrap().success());
    let path = CString::new(folder.join(soname).as_os_str().as_bytes()).unwrap();
    // SAFETY: the test wrote this library, and ROCm's may be opened at any time.
    let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
    assert!(!handle.is_null(), "{soname} does not load");
}
