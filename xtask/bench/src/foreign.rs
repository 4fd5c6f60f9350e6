//! A library with the entry points of `calls.c`: that file itself, one like it, or a peer's.

use std::io::Write;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use hip::sys::{Library as Rocm, hipStream_t};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use tempfile::{NamedTempFile, TempPath};

use crate::ours::Ours;
use crate::worker::output_of;

/// Never closed, since ROCm keeps what it has set up.
pub(crate) struct Foreign(ManuallyDrop<Library>);

/// Builds a C file that is linked to these libraries.
pub(crate) fn compile(source: &str, libraries: &[Rocm], options: &[&str]) -> Result<TempPath> {
    let mut file = NamedTempFile::with_suffix(".c")?;
    write!(file, "{}{source}", include_str!("check.h"))?;
    let headers = Rocm::Hip.load()?.install().include_dir();
    let (output, mut cc) = (NamedTempFile::new()?.into_temp_path(), Command::new("cc"));
    cc.env_remove("LD_PRELOAD").env_remove("LD_AUDIT");
    cc.args(["-O2", "-fno-plt", "-D__HIP_PLATFORM_AMD__"]);
    cc.args(options)
        .arg(file.path())
        .args(["-xnone", "-o"])
        .arg(&output);
    cc.arg("-idirafter");
    cc.arg(headers.context("ROCm's headers are not installed")?);
    // ROCm may be built for a newer C library than the compiler's.
    cc.arg("-Wl,--allow-shlib-undefined");
    for library in libraries {
        cc.arg(library.load()?.path());
    }
    output_of(&mut cc)?;
    Ok(output)
}

impl Foreign {
    pub(crate) fn plain_c(ours: &Ours) -> Result<Self> {
        let libraries = [Rocm::Hip, Rocm::Rocblas, Rocm::Rocfft];
        let built = compile(include_str!("calls.c"), &libraries, &["-shared", "-fPIC"])?;
        Self::open(&built, ours)
    }

    pub(crate) fn open(path: &Path, ours: &Ours) -> Result<Self> {
        let code = ours.code.as_bytes();
        // SAFETY: HIP is open already, and the other is one that we built, with this entry point.
        unsafe {
            // A peer may expect its program to be linked to HIP.
            std::mem::forget(Library::open(
                Some(Rocm::Hip.load()?.path()),
                RTLD_NOW | RTLD_GLOBAL,
            )?);
            let library = Library::open(Some(path), RTLD_NOW)?;
            let set_up =
                library.get::<unsafe extern "C" fn(*const u8, usize, hipStream_t)>("set_up")?;
            set_up(code.as_ptr(), code.len(), ours.stream.as_raw());
            Ok(Self(ManuallyDrop::new(library)))
        }
    }

    /// The entry point that does this work a number of times.
    pub(crate) fn work(&self, name: &str) -> Result<extern "C" fn(usize)> {
        // SAFETY: each has this type, and can be called at any time after `set_up`.
        Ok(*unsafe { self.0.get(name) }?)
    }

    /// The entry point that waits for its stream.
    pub(crate) fn settle(&self) -> Result<extern "C" fn()> {
        // SAFETY: as above.
        Ok(*unsafe { self.0.get("settle") }?)
    }
}
