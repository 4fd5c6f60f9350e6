//! What Cargo builds for the benchmarks.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::Result;

use crate::report::row;
use crate::worker::output_of;
use crate::workspace;

pub(crate) const PEERS: [&str; 3] = ["rocmrc", "rocm-rs", "cubecl-hip-sys"];

fn cargo(subcommand: &str, package: &Path) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.arg(subcommand).current_dir(package);
    cargo
}

/// Builds the loop for one peer, as a library of that name.
pub(crate) fn peer(name: &str) -> Result<PathBuf> {
    let target = env::current_exe()?.with_file_name("peers");
    let mut build = cargo("build", &workspace().join("xtask/bench/peers"));
    build
        .args(["--release", "--features", name, "--target-dir"])
        .arg(&target);
    // rocm-rs then uses the bindings that it ships, and needs no ROCm to build.
    output_of(build.env("SKIP_BINDGEN", "1"))?;
    let library = target.join(format!("{name}.so"));
    fs::copy(target.join("release/libbench_peer.so"), &library)?;
    Ok(library)
}

/// Builds the program that measures candle, and gives its path.
pub(crate) fn candle() -> Result<PathBuf> {
    let target = env::current_exe()?.with_file_name("candle");
    let mut build = cargo("build", &workspace().join("xtask/bench/candle"));
    output_of(build.args(["--release", "--target-dir"]).arg(&target))?;
    Ok(target.join("release/bench-candle"))
}

const WITH_OURS: &str = "
use rocblas::{Blas, View, ViewMut};

fn main() -> rocblas::Result<()> {
    let stream = hip::Device::new(0)?.create_stream()?;
    let (a, mut c) = (stream.upload(&[1.0f32; 4])?, stream.zeros::<f32>(4)?);
    let a = a.column_major(2, 2)?;
    Blas::new(&stream)?.gemm(1.0, a, a, 0.0, c.column_major_mut(2, 2)?)?;
    println!(\"{:?}\", c.to_vec()?);
    Ok(())
}";

const WITH_CUDARC: &str = "
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig, sys::cublasOperation_t::CUBLAS_OP_N as N};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let stream = cudarc::driver::CudaContext::new(0)?.new_stream()?;
    let (a, mut c) = (stream.clone_htod(&[1.0f32; 4])?, stream.alloc_zeros::<f32>(4)?);
    let config = GemmConfig { transa: N, transb: N, m: 2, n: 2, k: 2, alpha: 1.0, lda: 2, ldb: 2, beta: 0.0, ldc: 2 };
    unsafe { CudaBlas::new(stream.clone())?.gemm(config, &a, &a, &mut c)? };
    println!(\"{:?}\", stream.clone_dtoh(&c)?);
    Ok(())
}";

pub(crate) fn compare_clean_builds() -> Result<()> {
    let dependency =
        |name: &str| format!("rocm-{name} = {{ path = {:?} }}\n", workspace().join(name));
    let ours = clean_build(&["hip", "rocblas"].map(dependency).concat(), WITH_OURS)?;
    for (name, features) in [
        (
            "clean debug build with hip and rocblas",
            r#"features = ["cuda-12080"]"#,
        ),
        (
            "  beside cudarc cut down to cuBLAS",
            r#"default-features = false, features = ["std", "cublas", "dynamic-loading", "cuda-12080"]"#,
        ),
    ] {
        let theirs = clean_build(
            &format!(r#"cudarc = {{ version = "0.19", {features} }}"#),
            WITH_CUDARC,
        )?;
        let figure = format!(
            "{:.2}x cudarc's time ({ours:.1} s to {theirs:.1})",
            ours / theirs
        );
        row(name, &figure, "no slower", ours <= theirs);
    }
    Ok(())
}

/// The least seconds that a program takes to build from nothing, without its downloads.
fn clean_build(dependencies: &str, source: &str) -> Result<f64> {
    let package = tempfile::tempdir()?;
    let manifest = format!(
        "[package]\nname = \"gemm\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n{dependencies}"
    );
    fs::write(package.path().join("Cargo.toml"), manifest)?;
    fs::create_dir(package.path().join("src"))?;
    fs::write(package.path().join("src/main.rs"), source)?;
    output_of(&mut cargo("fetch", package.path()))?;
    (0..2).try_fold(f64::INFINITY, |least, round| {
        let start = Instant::now();
        // As for a crate from a registry, which is not compiled incrementally.
        output_of(
            cargo("build", package.path())
                .env("CARGO_INCREMENTAL", "0")
                .arg(format!("--target-dir=target{round}")),
        )?;
        Ok(least.min(start.elapsed().as_secs_f64()))
    })
}
