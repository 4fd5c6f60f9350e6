//! Systems other than Linux and Windows, where a program builds and starts but finds no ROCm.

use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

use super::Linkage;
use crate::ErrorKind;
use crate::error::Rejection;

/// No library is ever open.
#[derive(Debug)]
pub(crate) enum Handle {}

impl Handle {
    pub(crate) fn open(_: &Path) -> Result<Self, Rejection> {
        Err(unsupported())
    }

    pub(crate) fn mapped(_: &Path) -> Option<Self> {
        None
    }

    pub(crate) fn symbol(&self, _: &CStr) -> Option<NonNull<c_void>> {
        match *self {}
    }

    pub(crate) fn path(&self) -> Option<PathBuf> {
        match *self {}
    }
}

pub(crate) fn read_linkage(_: &Path) -> Result<Linkage, Rejection> {
    Err(unsupported())
}

pub(crate) fn is_mapped(_: &str) -> bool {
    false
}

pub(crate) fn mapped_files() -> Vec<PathBuf> {
    Vec::new()
}

pub(crate) fn library_path() -> Vec<PathBuf> {
    Vec::new()
}

fn unsupported() -> Rejection {
    Rejection::new(ErrorKind::NotInstalled, "it is a library for Linux")
}
