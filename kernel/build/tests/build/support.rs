//! What the tests share.

use std::fs;
use std::path::PathBuf;

use hip::{Bundle, Device, Grid, Kernel};
use rocm_kernel_build::Build;
use tempfile::TempDir;

/// A crate's folder, with a space and letters beyond ASCII in its path.
pub(crate) struct Project(TempDir);

impl Project {
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::with_prefix("größe 核 ").unwrap());
        files
            .iter()
            .for_each(|(name, text)| project.write(name, text));
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// What a bundle calls the program of a file.
    pub(crate) fn name(&self, file: &str) -> String {
        self.path(file).to_str().unwrap().replace('\\', "/")
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn build(&self, files: &[&str], targets: &[&str]) -> Build {
        let build = Build::new().files(files.iter().map(|file| self.path(file)));
        build
            .targets(targets.iter().copied())
            .out_dir(self.path("out"))
    }
}

pub(crate) fn device() -> Device {
    Device::new(0).unwrap()
}

pub(crate) fn bundle_of(build: &Build) -> Bundle {
    // SAFETY: we have just built it.
    unsafe { Bundle::from_bytes(build.bundle().unwrap()) }.unwrap()
}

/// Runs a kernel that writes one integer.
pub(crate) fn run(kernel: &Kernel) -> i32 {
    let stream = device().create_stream().unwrap();
    let mut answer = stream.zeros::<i32>(1).unwrap();
    // SAFETY: the kernel writes one element.
    unsafe { kernel.on(&stream).arg(&mut answer).launch(Grid::new(1, 1)) }.unwrap();
    answer.to_vec().unwrap()[0]
}

#[track_caller]
pub(crate) fn assert_fails<T>(outcome: Result<T, rocm_kernel_build::Error>, words: &str) {
    let error = outcome.err().expect("it did not fail").to_string();
    assert!(error.contains(words), "{error}");
}
