//! Builds the kernels as candle's build script does.

use std::env;
use std::path::PathBuf;

use cudaforge::{Error, KernelBuilder};

fn main() -> cudaforge::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(has_kernels)");
    match build() {
        Ok(()) => println!("cargo::rustc-cfg=has_kernels"),
        // The rest of the workspace builds without one, and the tests that need it show as ignored.
        Err(Error::InvalidConfig(message)) if message.contains("install g++") => {}
        Err(error) => return Err(error),
    }
    Ok(())
}

fn build() -> cudaforge::Result<()> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let kernels = || {
        KernelBuilder::new()
            .source_dir("kernels")
            .args(["-O3", "-DOFFSET=100"])
    };
    (kernels().exclude(&["launch*.cu"]).build_ptx()?).write(out_dir.join("ptx.rs"))?;
    let launchers = kernels()
        .exclude(&["module.cu"])
        .args(["-Xcompiler", "-fPIC"]);
    launchers.build_lib(out_dir.join("liblaunchers.a"))?;
    println!("cargo::rustc-link-search={}", out_dir.display());
    println!("cargo::rustc-link-lib=launchers");
    println!("cargo::rustc-link-lib=dylib=cudart");
    Ok(())
}
