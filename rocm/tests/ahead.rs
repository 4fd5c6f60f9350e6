//! A program with every library's crate loads just those that it calls. So this one has one test.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use rocm::hip::sys::Library;
use rocm::prelude::*;

#[test]
#[ignore = "needs a GPU, rocblas, rocsolver: run `cargo xtask test`"]
fn the_libraries_that_are_called_are_open_when_hip_starts_and_no_other() {
    let stream = Device::new(0).unwrap().create_stream().unwrap();
    assert!(Library::Rocblas.loaded().is_some());
    Blas::new(&stream).unwrap();
    assert!(Library::Rocsolver.is_installed() && Library::Rocsolver.loaded().is_none());
}
