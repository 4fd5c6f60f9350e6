//! Keeps what was compiled until the next build.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use twox_hash::XxHash3_128;

use crate::error::{Error, Result};

/// A part of a bundle, or why this machine cannot make it.
pub(crate) type Made = Result<Vec<u8>, String>;

pub(crate) struct Store {
    folder: PathBuf,
    used: Mutex<BTreeSet<PathBuf>>,
    scratches: AtomicUsize,
}

pub(crate) fn hash(parts: &[&[u8]]) -> String {
    let hashes = parts
        .iter()
        .flat_map(|part| XxHash3_128::oneshot(part).to_le_bytes());
    format!("{:032x}", XxHash3_128::oneshot(&Vec::from_iter(hashes)))
}

/// Tells one build of a program or a library from another.
pub(crate) fn identity(file: &Path) -> Vec<u8> {
    let state = file
        .metadata()
        .map(|found| (found.len(), found.modified().ok()));
    format!("{file:?} {:?}", state.ok()).into()
}

pub(crate) fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).map_err(Error::at(file))
}

/// Leaves a file alone that has these bytes, so that nothing is rebuilt for its date.
pub(crate) fn write(file: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    match fs::read(file).is_ok_and(|old| old == bytes.as_ref()) {
        true => Ok(()),
        false => fs::write(file, bytes).map_err(Error::at(file)),
    }
}

impl Store {
    pub(crate) fn open(folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        Ok(Self {
            folder: std::path::absolute(&folder).map_err(Error::at(&folder))?,
            used: Mutex::default(),
            scratches: AtomicUsize::new(0),
        })
    }

    /// A path that [`tidy`](Self::tidy) spares.
    pub(crate) fn keep(&self, name: &str) -> PathBuf {
        let path = self.folder.join(name);
        (self.used.lock().unwrap_or_else(PoisonError::into_inner)).insert(path.clone());
        path
    }

    /// An empty folder, until [`tidy`](Self::tidy).
    pub(crate) fn scratch(&self) -> Result<PathBuf> {
        let number = self.scratches.fetch_add(1, Ordering::Relaxed);
        let folder = self.folder.join(format!("scratch-{number}"));
        _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).map_err(Error::at(&folder))?;
        Ok(folder)
    }

    /// The part that was made of these `inputs` before, or else what `make` gives.
    pub(crate) fn part(
        &self,
        inputs: &[&[u8]],
        make: impl FnOnce() -> Result<Made>,
    ) -> Result<Made> {
        let file = self.keep(&hash(inputs));
        if let Some(part) = fs::read(&file)
            .ok()
            .filter(|part| hip::ahead::is_intact(part))
        {
            return Ok(Ok(part));
        }
        let made = make()?;
        made.iter().try_for_each(|part| write(&file, part))?;
        Ok(made)
    }

    /// Removes what this build has not used.
    pub(crate) fn tidy(self) {
        let used = self
            .used
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        for path in entries
            .map(|entry| entry.path())
            .filter(|path| !used.contains(path))
        {
            _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}
