//! Links the `rocm-sim-driver` target as a shared library.
//!
//! `cargo install` installs only programs, and a program cannot depend on a `cdylib`'s file. So the
//! driver is a program to Cargo, and a library to the linker.
//!
//! That rules out LTO, which gives the whole file a program's model of thread-local storage.

use std::path::Path;
use std::{env, fs, io};

/// Hides Rust's own symbols, which would replace those of a program that the library is preloaded
/// into. That leaves the hooks.
const VERSION_SCRIPT: &str = "{ local: _R*; _ZN*; rust_*; __rust*; _start; };";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |variable, value| env::var(variable).is_ok_and(|actual| actual == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ARCH", "x86_64") {
        let folder = env::var("OUT_DIR").map_err(io::Error::other)?;
        let script = Path::new(&folder).join("driver.map");
        fs::write(&script, VERSION_SCRIPT)?;
        // Unlike `-Wl`, `-Xlinker` does not split a path at its commas.
        let script = format!("--version-script={}", script.display());
        for argument in ["-shared", "-Xlinker", &script] {
            println!("cargo::rustc-link-arg-bin=rocm-sim-driver={argument}");
        }
    }
    Ok(())
}
