//! A program that uses HIP starts without ROCm, and is told what to do.

use std::process::Command;
use std::{env, fs};

use hip_sys::{ErrorKind, Library};

const TEST: &str = "a_call_without_rocm_is_a_helpful_error";

#[test]
fn a_call_without_rocm_is_a_helpful_error() {
    if env::var_os(TEST).is_none() {
        // A runner may have put ROCm into this process, so another one starts with nothing set.
        let program = fs::canonicalize(env::args_os().next().unwrap()).unwrap();
        let mut child = Command::new(program);
        let output = child.env_clear().env(TEST, "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains("ok. 1 passed"), "{report}");
    }

    // On a machine that has ROCm, an install without libraries stands in for none.
    let headers_alone = tempfile::tempdir().unwrap();
    let has_rocm = rocm_loader::installs()
        .unwrap()
        .iter()
        .any(|found| found.library(Library::Hip).is_some());
    if has_rocm {
        fs::create_dir_all(headers_alone.path().join("include/hip")).unwrap();
        // SAFETY: there is no library to load there.
        unsafe { rocm_loader::set_rocm_path(headers_alone.path()) }.unwrap();
    }

    // SAFETY: the call takes no pointer.
    let error = unsafe { hip_sys::hipInit(0) }.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotInstalled);
    let message = error.to_string();
    assert!(message.starts_with("cannot load HIP"), "{message}");
    if cfg!(target_os = "linux") {
        assert!(message.contains("install ROCm") && message.contains("ROCM_PATH"));
        assert!(has_rocm || message.contains("/opt/rocm"), "{message}");
    }
}
