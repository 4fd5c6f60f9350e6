//! The headers on disk that a compilation read, which only the compiler can tell.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::hash;
use crate::rtc::raw::SCRATCH;

/// A file as the compiler found it.
#[derive(Debug, PartialEq)]
pub(super) struct Header {
    pub(super) path: String,
    /// Its hash, or `None` where there was no file, and a new one could hide a header.
    pub(super) contents: Option<u128>,
}

impl Header {
    pub(super) fn is_unchanged(&self) -> bool {
        hash_of_file(self.path.as_ref()) == self.contents
    }
}

pub(super) fn hash_of_file(path: &Path) -> Option<u128> {
    path.is_file()
        .then(|| fs::read(path).ok())
        .flatten()
        .map(|bytes| hash(&bytes))
}

/// The folders that options put on the include path.
pub(super) fn include_dirs(options: &[OsString]) -> Vec<PathBuf> {
    let folder = |(index, option): (usize, &OsString)| {
        let flags = ["-I", "-isystem", "-iquote", "-idirafter"];
        match flags
            .iter()
            .find_map(|flag| option.to_str()?.strip_prefix(flag))?
        {
            "" => options.get(index + 1).map(PathBuf::from),
            joined => Some(joined.into()),
        }
    };
    options.iter().enumerate().filter_map(folder).collect()
}

/// The files in the compiler's `listing`, and their namesakes in the other `include_dirs`.
///
/// `None` if the result cannot be trusted, as when a header has changed since `started`.
pub(super) fn read(
    listing: &Path,
    include_dirs: &[PathBuf],
    started: SystemTime,
) -> Option<Vec<Header>> {
    let listing = fs::read_to_string(listing).ok()?;
    // What the compiler makes up or was given as text is in the key.
    let is_on_disk = |path: &&str| {
        !path.starts_with('<') && (Path::new(path).exists() || !path.contains(SCRATCH))
    };
    let mut paths = BTreeSet::new();
    for path in listing.lines().filter(is_on_disk).map(Path::new) {
        path.is_file().then_some(())?;
        paths.insert(path.to_owned());
        for name in include_dirs
            .iter()
            .filter_map(|folder| path.strip_prefix(folder).ok())
        {
            paths.extend(include_dirs.iter().map(|folder| folder.join(name)));
        }
    }
    let describe = |path: PathBuf| {
        let contents = hash_of_file(&path);
        let is_settled = contents.is_none() || path.metadata().ok()?.modified().ok()? < started;
        let path = path.into_os_string().into_string().ok()?;
        is_settled.then_some(Header { path, contents })
    };
    paths.into_iter().map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_found_joined_to_their_flag_or_after_it() {
        let options = ["-Ia", "-O3", "-I", "b", "-isystem", "c", "-I"].map(OsString::from);
        assert_eq!(include_dirs(&options), ["a", "b", "c"].map(PathBuf::from));
    }
}
