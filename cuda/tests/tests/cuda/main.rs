//! The stand-ins as a program that was written for CUDA uses them. `cargo xtask conformance` runs the
//! tests of real ones.

#[cfg(has_kernels)]
mod built;
mod driver;
mod libraries;

use std::fmt::Display;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaStream};

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn stream() -> Arc<CudaStream> {
    CudaContext::new(0).unwrap().new_stream().unwrap()
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T, impl Display>, words: &str) {
    let error = outcome.map(drop).expect_err("it should fail").to_string();
    assert!(error.contains(words), "{error}");
}

#[cfg(not(has_kernels))]
#[test]
#[ignore = "needs g++: run `cargo xtask test`"]
fn the_kernels_are_built() {
    panic!("g++ has been installed since they were not; run `cargo clean -p rocm-cuda-tests`");
}
