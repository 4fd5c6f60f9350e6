//! A tree of files and links, and how it gets onto the disk.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(Debug, Hash)]
enum Entry {
    File(Vec<u8>),
    Folder,
    Link(String),
}

/// Entries by their absolute path in the simulated machine.
#[derive(Debug, Default, Hash)]
pub(super) struct Tree(BTreeMap<String, Entry>);

impl Tree {
    /// Adds a file that ends with a line break, as those of sysfs do.
    pub(super) fn file(&mut self, path: impl Into<String>, content: impl Display) {
        self.bytes(path, format!("{content}\n").into_bytes());
    }

    pub(super) fn bytes(&mut self, path: impl Into<String>, content: Vec<u8>) {
        self.0.insert(path.into(), Entry::File(content));
    }

    pub(super) fn folder(&mut self, path: impl Into<String>) {
        self.0.insert(path.into(), Entry::Folder);
    }

    pub(super) fn link(&mut self, path: impl Into<String>, target: &str) {
        self.0.insert(path.into(), Entry::Link(target.into()));
    }

    /// Returns the tree's root within `folder`.
    ///
    /// It is named after its content and appears all at once, so any number of processes share it.
    pub(super) fn install(&self, folder: &Path) -> io::Result<PathBuf> {
        let mut private = fs::DirBuilder::new();
        private.recursive(true).mode(0o700).create(folder)?;
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        let name = format!("machine-{:016x}", hasher.finish());
        let root = folder.canonicalize()?.join(name);
        if root.exists() {
            return Ok(root);
        }
        let draft = format!("{}-{}", std::process::id(), crate::os::nanoseconds());
        let draft = root.with_extension(draft);
        let written = self.write(&draft).and_then(|()| fs::rename(&draft, &root));
        if let Err(error) = written {
            let _ = fs::remove_dir_all(&draft);
            // Another process may have been first.
            if !root.exists() {
                return Err(error);
            }
        }
        Ok(root)
    }

    fn write(&self, root: &Path) -> io::Result<()> {
        for (name, entry) in &self.0 {
            let path = below(root, name);
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            match entry {
                Entry::File(content) => fs::write(path, content)?,
                Entry::Folder => fs::create_dir_all(path)?,
                Entry::Link(target) => {
                    let up = "../".repeat(name.matches('/').count() - 1);
                    symlink(below(Path::new(&up), target), path)?;
                }
            }
        }
        Ok(())
    }
}

pub(super) fn below(root: &Path, absolute: &str) -> PathBuf {
    root.join(absolute.trim_start_matches('/'))
}
