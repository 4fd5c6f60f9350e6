//! Where a model's files come from.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

use crate::hub::Snapshot;

/// A folder with a model's files, or a model on Hugging Face.
#[derive(Debug)]
pub struct Source(Place);

#[derive(Debug)]
enum Place {
    Folder(PathBuf),
    Hub(Snapshot),
}

impl Source {
    /// The files in `folder`.
    pub fn folder(folder: &Path) -> Result<Self> {
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        Ok(Self(Place::Folder(folder.to_owned())))
    }

    /// The main branch of a model such as `distilbert/distilgpt2`.
    pub fn hub(name: &str) -> Result<Self> {
        Ok(Self(Place::Hub(Snapshot::of(name)?)))
    }

    /// The path of one file, which is downloaded if need be.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        match &self.0 {
            Place::Folder(folder) => Ok(folder.join(name)),
            Place::Hub(snapshot) => snapshot.file(name),
        }
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        !bytes.starts_with(b"version https://git-lfs"),
        "{} only points to the real file: run `git lfs pull`",
        path.display()
    );
    Ok(bytes)
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let (bytes, path) = (read(path)?, path.display());
    let text = str::from_utf8(&bytes).with_context(|| format!("{path} is not UTF-8"))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{path} is damaged, or is not GPT-2's"))
}
