//! Keeps the compiler's output on disk. Whatever goes wrong here is a miss, never an error.

mod entry;
mod folder;
mod headers;
mod key;
mod probes;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::SystemTime;

use entry::Entry;
use folder::Folder;
pub(super) use headers::include_dirs;

use super::Output;
use crate::scratch::Scratch;

/// Where compiled programs are kept between runs.
///
/// Cached code is executed, so a folder or a file is used only if it belongs to this user and
/// nobody else can write to it. Otherwise, or if it cannot be written, the program is compiled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cache {
    /// As the variable `ROCM_KERNEL_CACHE` says: an absolute path, or `off`. Without it,
    /// `rocm-kernels` in `$XDG_CACHE_HOME` or `~/.cache`.
    #[default]
    Default,
    /// In this folder, which is made if need be.
    Folder(PathBuf),
    /// Nowhere.
    Off,
}

impl Cache {
    /// The folder that it stands for, or `None` if it is off.
    pub fn folder(&self) -> Option<PathBuf> {
        match self {
            Self::Default => default_folder(|name| env::var_os(name)),
            Self::Folder(folder) => Some(folder.clone()),
            Self::Off => None,
        }
    }
}

fn default_folder(variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    let path = |name| {
        variable(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let absolute = |name| path(name).filter(|path| path.is_absolute());
    if path("ROCM_KERNEL_CACHE").is_some() {
        return absolute("ROCM_KERNEL_CACHE");
    }
    let caches = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?;
    Some(caches.join("rocm-kernels"))
}

fn hash(bytes: &[u8]) -> u128 {
    twox_hash::XxHash3_128::oneshot(bytes)
}

/// The place of one compilation's result.
pub(super) struct Slot<'a> {
    folder: Folder,
    key: Vec<u8>,
    /// What the compiler is given as text.
    texts: Vec<&'a str>,
    include_dirs: Vec<PathBuf>,
}

/// A slot whose compilation is under way.
pub(super) struct Pending<'a> {
    slot: Slot<'a>,
    started: SystemTime,
    /// Where the compiler lists the files that it reads.
    listing: Scratch,
}

impl<'a> Slot<'a> {
    /// The compiler's libraries must be loaded.
    pub(super) fn find(
        cache: &Cache,
        texts: [Vec<&'a str>; 3],
        options: &[OsString],
    ) -> Option<Self> {
        Some(Self {
            folder: Folder::open(cache.folder()?)?,
            key: key::new(&texts, options)?,
            texts: texts.concat(),
            include_dirs: include_dirs(options),
        })
    }

    pub(super) fn load(&self) -> Option<Output> {
        let file = self.folder.read(hash(&self.key))?;
        let entry = Entry::decode(&file)?;
        let is_valid = entry.key == self.key
            && headers::are_unchanged(&entry.headers, &self.texts, &self.include_dirs);
        is_valid.then_some(entry.output)
    }

    /// Adds the options that make the compiler tell which headers it reads.
    pub(super) fn begin(self, options: &mut Vec<OsString>) -> Option<Pending<'a>> {
        let (listing, _) = self.folder.scratch()?;
        // The compiler makes it anew, which shows that it has understood.
        std::fs::remove_file(listing.path()).ok()?;
        // comgr ignores `-MD`. They go in front, where an unfinished option cannot swallow them.
        let ours = [
            "-sys-header-deps".into(),
            "-header-include-file".into(),
            listing.path().into(),
        ];
        options.splice(
            ..0,
            ours.into_iter()
                .flat_map(|option| ["-Xclang".into(), option]),
        );
        Some(Pending {
            slot: self,
            started: SystemTime::now(),
            listing,
        })
    }
}

impl Pending<'_> {
    pub(super) fn store(self, output: &Output) {
        let Slot {
            folder,
            key,
            texts,
            include_dirs,
        } = self.slot;
        if let Some(headers) =
            headers::read(self.listing.path(), &texts, &include_dirs, self.started)
        {
            let (name, output) = (hash(&key), output.clone());
            folder.write(
                name,
                &Entry {
                    key,
                    headers,
                    output,
                }
                .encode(),
            );
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_environment_moves_the_cache_or_turns_it_off() {
        let folder = |set: &[(&str, &str)]| {
            default_folder(|name| {
                set.iter()
                    .find(|(key, _)| *key == name)
                    .map(|(_, value)| value.into())
            })
        };
        let (home, xdg) = (("HOME", "/home/a"), ("XDG_CACHE_HOME", "/x"));
        assert_eq!(folder(&[home]), Some("/home/a/.cache/rocm-kernels".into()));
        assert_eq!(folder(&[home, xdg]), Some("/x/rocm-kernels".into()));
        assert_eq!(folder(&[home, ("XDG_CACHE_HOME", "x")]), folder(&[home]));
        assert_eq!(
            folder(&[xdg, ("ROCM_KERNEL_CACHE", "/k")]),
            Some("/k".into())
        );
        assert_eq!(folder(&[xdg, ("ROCM_KERNEL_CACHE", "")]), folder(&[xdg]));
        assert_eq!(folder(&[xdg, ("ROCM_KERNEL_CACHE", "off")]), None);
        assert_eq!(folder(&[]), None);
    }
}
