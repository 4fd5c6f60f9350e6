//! The headers on disk that a compilation read, which only the compiler can tell.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{hash, probes};
use crate::rtc::raw::SCRATCH;

/// A file as the compiler found it.
#[derive(Debug, PartialEq)]
pub(super) struct Header {
    pub(super) path: String,
    /// Its hash, or `None` where there was no file, and a new one could hide a header.
    pub(super) contents: Option<u128>,
}

/// The path of an entry which says that the list has the [`probes`] too. The first release wrote
/// lists without them. It comes first, as the list is sorted.
const HAS_PROBES: &str = "";

/// Whether a compilation of `texts` would find the files that one did which stored `headers`.
pub(super) fn are_unchanged(headers: &[Header], texts: &[&str], include_dirs: &[PathBuf]) -> bool {
    let is_unchanged = |header: &Header| hash_of_file(header.path.as_ref()) == header.contents;
    let misses_no_file = || {
        let listed = BTreeSet::from_iter(headers.iter().map(|header| PathBuf::from(&header.path)));
        probed_by(texts, &listed, include_dirs)
            .is_some_and(|probed| probed.difference(&listed).all(|path| !path.is_file()))
    };
    let has_probes = headers
        .first()
        .is_some_and(|first| first.path == HAS_PROBES);
    headers.iter().all(is_unchanged) && (has_probes || misses_no_file())
}

/// The paths that `texts` and `files` look for.
fn probed_by(
    texts: &[&str],
    files: &BTreeSet<PathBuf>,
    include_dirs: &[PathBuf],
) -> Option<BTreeSet<PathBuf>> {
    let (search_path, mut paths) = (probes::search_path(include_dirs), BTreeSet::new());
    for text in texts {
        paths.extend(probes::paths(text, Path::new(""), &search_path)?);
    }
    for file in files.iter().filter(|path| path.is_file()) {
        let text = fs::read(file).ok()?;
        paths.extend(probes::paths(
            &String::from_utf8_lossy(&text),
            file.parent()?,
            &search_path,
        )?);
    }
    Some(paths)
}

pub(super) fn hash_of_file(path: &Path) -> Option<u128> {
    path.is_file()
        .then(|| fs::read(path).ok())
        .flatten()
        .map(|bytes| hash(&bytes))
}

/// The folders that options put on the include path.
pub(in crate::rtc) fn include_dirs(options: &[OsString]) -> Vec<PathBuf> {
    let folder = |(index, option): (usize, &OsString)| {
        let flags = ["-I", "-isystem", "-iquote", "-idirafter", "--embed-dir="];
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

/// The files in the compiler's `listing`, their namesakes in the other `include_dirs`, and the
/// files that they and `texts` look for.
///
/// `None` if the result cannot be trusted, as when a header has changed since `started`.
pub(super) fn read(
    listing: &Path,
    texts: &[&str],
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
    paths.extend(probed_by(texts, &paths, include_dirs)?);
    paths.insert(HAS_PROBES.into());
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
    fn a_list_without_probes_holds_unless_a_file_that_it_misses_is_there() {
        let folder = tempfile::tempdir().unwrap();
        let (texts, folders) = (["#if __has_include(<late.h>)"], [folder.path().to_owned()]);
        assert!(are_unchanged(&[], &texts, &folders));
        fs::write(folder.path().join("late.h"), "").unwrap();
        assert!(!are_unchanged(&[], &texts, &folders));
    }

    #[test]
    fn folders_are_found_joined_to_their_flag_or_after_it() {
        let options = ["-Ia", "-O3", "-I", "b", "-isystem", "c", "-I"].map(OsString::from);
        assert_eq!(include_dirs(&options), ["a", "b", "c"].map(PathBuf::from));
    }
}
