//! A crate that was written for CUDA, with the `[patch]` that the manual's page on candle shows.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

const PAGE: &str = "docs/guide/candle.md";

const MANIFEST: &str = r#"[package]
name = "patched"
edition = "2024"

[dependencies]
cudarc = { version = "0.19", default-features = false, features = ["std", "driver", "cuda-version-from-build-system", "dynamic-linking"] }

[build-dependencies]
cudaforge = "0.1"
"#;

const BUILD_SCRIPT: &str = r#"fn main() -> cudaforge::Result<()> {
    let folder = std::env::var("OUT_DIR").unwrap();
    println!("cargo::rustc-link-search={folder}\ncargo::rustc-link-lib=squares\ncargo::rustc-link-lib=cudart");
    cudaforge::KernelBuilder::new().build_lib(format!("{folder}/libsquares.a"))
}"#;

const KERNEL: &str = r#"template <class T> __global__ void square(T* x) { x[threadIdx.x] *= x[threadIdx.x]; }
extern "C" void squares(int* x, int count, cudaStream_t stream) { square<<<1, count, 0, stream>>>(x); }"#;

const PROGRAM: &str = r#"use cudarc::driver::{CudaContext, DevicePtrMut, DriverError, sys};

unsafe extern "C" {
    fn squares(x: sys::CUdeviceptr, count: i32, stream: sys::CUstream);
}

fn main() -> Result<(), DriverError> {
    let stream = CudaContext::new(0)?.new_stream()?;
    let mut x = stream.clone_htod(&[1, 2, 3])?;
    unsafe { squares(x.device_ptr_mut(&stream).0, 3, stream.cu_stream()) };
    println!("{:?}", stream.clone_dtoh(&x)?);
    Ok(())
}"#;

pub(crate) const OUTPUT: &str = "[1, 4, 9]\n";

/// Each file's name and text.
pub(crate) fn files(workspace: &Path, url: &str) -> Result<[(&'static str, String); 4]> {
    let page =
        fs::read_to_string(workspace.join(PAGE)).with_context(|| format!("cannot read {PAGE}"))?;
    let patch = page
        .find("\n[patch.crates-io]\n")
        .and_then(|start| page[start..].split("```").next());
    let patch = patch.with_context(|| format!("{PAGE} shows no patch"))?;
    Ok([
        (
            "Cargo.toml",
            MANIFEST.to_owned() + &patch.replace("URL", url),
        ),
        ("build.rs", BUILD_SCRIPT.into()),
        ("src/squares.cu", KERNEL.into()),
        ("src/main.rs", PROGRAM.into()),
    ])
}
