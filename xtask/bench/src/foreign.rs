//! A library with the entry points of `calls.c`: that file itself, or a peer's.

use std::fs;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use hip::sys::{Library as Rocm, hipStream_t};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use crate::ours::Ours;
use crate::worker::output_of;

/// Never closed, since ROCm keeps what it has set up.
pub(crate) struct Foreign(ManuallyDrop<Library>);

impl Foreign {
    pub(crate) fn plain_c(ours: &Ours) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("calls.c"), include_str!("calls.c"))?;
        let headers = Rocm::Hip
            .load()?
            .install()
            .include_dir()
            .context("ROCm's headers are not installed")?;
        let mut cc = Command::new("cc");
        cc.current_dir(&folder)
            .env_remove("LD_PRELOAD")
            .env_remove("LD_AUDIT");
        cc.args([
            "-O2",
            "-shared",
            "-fPIC",
            "-fno-plt",
            "-D__HIP_PLATFORM_AMD__",
            "calls.c",
            "-o",
            "calls.so",
        ]);
        cc.arg("-idirafter").arg(headers);
        for library in [Rocm::Hip, Rocm::Rocblas, Rocm::Rocfft] {
            cc.arg(library.load()?.path());
        }
        output_of(&mut cc)?;
        Self::open(&folder.path().join("calls.so"), ours)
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
