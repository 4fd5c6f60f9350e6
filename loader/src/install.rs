//! One install of ROCm on disk: its folders, its libraries and its release.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::{Error, ErrorKind, Library, Release};

/// An install of ROCm on disk. Looking at one loads nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Install {
    root: PathBuf,
    lib_dirs: Vec<PathBuf>,
}

impl Install {
    /// The install at `path`, which is read as `ROCM_PATH` is.
    ///
    /// The path may name the root (`/opt/rocm`, `/usr`, an unpacked tree with a `usr` folder in it)
    /// or the folder of the libraries. An install may have headers alone.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::BadPath`] if there is neither a library nor a header of ROCm there.
    pub fn at(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::named_by("the ROCm path", path.as_ref())
    }

    /// As [`Self::at`], with an error that says where the path came from.
    pub(crate) fn named_by(source: &str, path: &Path) -> Result<Self, Error> {
        let bad_path = |reason: &str| {
            let summary = format!(
                "{source} is `{}`, but {reason}; name the folder that holds ROCm's `lib`, \
                 such as /opt/rocm",
                path.display()
            );
            Error::new(ErrorKind::BadPath, summary)
        };
        let folder = fs::canonicalize(path)
            .and_then(|folder| fs::read_dir(&folder).map(|_| folder))
            .map_err(|error| bad_path(&format!("that folder cannot be read: {error}")))?;
        let roots = [folder.clone(), folder.join("usr"), folder.join("core")];
        let with_libraries = roots
            .iter()
            .flat_map(|root| lib_dirs_under(root))
            .chain([folder.join(multiarch()), folder])
            .filter_map(|dir| Self::with_libraries_in(&dir))
            // A distribution may keep a stray library in `lib` and the rest in `lib64`.
            .min_by_key(|install| install.library(Library::Hip).is_none());
        let with_headers = || {
            let lib_dirs = Vec::new();
            let root = roots.into_iter().find(|root| include_dir(root).is_some())?;
            Some(Self { root, lib_dirs })
        };
        with_libraries
            .or_else(with_headers)
            .ok_or_else(|| bad_path("ROCm is not there"))
    }

    /// The install whose libraries are directly in `dir`, if any are.
    pub(crate) fn with_libraries_in(dir: &Path) -> Option<Self> {
        let holds_rocm = entries(dir).iter().any(|file| {
            let name = file.file_name().unwrap_or_default();
            let is_named = |library: &Library| library.version_in(name).is_some();
            Library::ALL.iter().any(is_named)
        });
        holds_rocm.then(|| Self::around(dir))
    }

    /// The install that the library folder `dir` belongs to.
    pub(crate) fn around(dir: &Path) -> Self {
        let dir = real_path(dir);
        let root = dir
            .ancestors()
            .skip(1)
            .take(2)
            .find(|root| lib_dirs_under(root).contains(&dir))
            .unwrap_or(&dir)
            .to_owned();
        let mut lib_dirs = vec![dir];
        // AMD's wheels put HIP in one package and the mathematics in others beside it.
        if let Some(site) = root.parent().filter(|_| root.ends_with("_rocm_sdk_core")) {
            let packages = entries_named(site, "_rocm_sdk_libraries");
            lib_dirs.extend(packages.iter().map(|package| package.join("lib")));
        }
        Self { root, lib_dirs }
    }

    /// The folder that holds `lib` and `include`, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folders that hold the libraries: usually one, and none if there are headers alone.
    pub fn lib_dirs(&self) -> &[PathBuf] {
        &self.lib_dirs
    }

    /// The folder that holds `hip/hip_runtime.h` and the other headers, if they are installed.
    pub fn include_dir(&self) -> Option<PathBuf> {
        include_dir(&self.root)
    }

    /// The file of the newest version of `library` in this install, going by names alone.
    pub fn library(&self, library: Library) -> Option<PathBuf> {
        self.files_of(library).into_iter().next()
    }

    /// The release, if `.info/version` or the folder's name records it. Distributions record none.
    pub fn release(&self) -> Option<Release> {
        let recorded = fs::read_to_string(self.root.join(".info/version")).ok();
        recorded.as_deref().and_then(Release::parse).or_else(|| {
            let (prefix, number) = self.root.file_name()?.to_str()?.split_once('-')?;
            Release::parse(number).filter(|_| matches!(prefix, "rocm" | "core"))
        })
    }

    /// The files of `library`, each under one name: highest major version first, a bare `.so` last.
    pub(crate) fn files_of(&self, library: Library) -> Vec<PathBuf> {
        let mut files: Vec<_> = (self.lib_dirs.iter())
            .flat_map(|dir| entries(dir))
            .filter_map(|file| Some((library.version_in(file.file_name()?)?, file)))
            .collect();
        files.sort_by_key(|(version, _)| (Reverse(version.first().copied()), version.len()));
        let files = files.into_iter().map(|(_, file)| file);
        distinct_by(files, |file| real_path(file))
    }

    /// The file of this name among the libraries.
    pub(crate) fn file_named(&self, name: &str) -> Option<PathBuf> {
        let mut files = self.lib_dirs.iter().map(|dir| dir.join(name));
        files.find(|file| file.is_file())
    }

    /// Whether `file` is, under whatever name, this install's copy of `library`.
    pub(crate) fn holds(&self, library: Library, file: &Path) -> bool {
        let own = self.files_of(library);
        own.iter().any(|own| is_same_file(own, file))
    }
}

fn lib_dirs_under(root: &Path) -> [PathBuf; 3] {
    let lib = root.join("lib");
    [lib.clone(), root.join("lib64"), lib.join(multiarch())]
}

/// Debian's folder under `lib` for this processor.
fn multiarch() -> String {
    format!("{}-linux-gnu", env::consts::ARCH)
}

fn include_dir(root: &Path) -> Option<PathBuf> {
    let dir = root.join("include");
    let has = |folder: &&str| dir.join(folder).is_dir();
    ["hip", "amd_smi"].iter().any(has).then_some(dir)
}

/// What is in `dir`, sorted; nothing if it cannot be read.
fn entries(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

/// The entries of `dir` whose names start with `prefix`.
pub(crate) fn entries_named(dir: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut paths = entries(dir);
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(prefix.as_bytes())
    });
    paths
}

/// `path` with its links resolved, or as it is if it leads nowhere.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    #[cfg(unix)]
    if let (Ok(a), Ok(b)) = (fs::metadata(a), fs::metadata(b)) {
        use std::os::unix::fs::MetadataExt;
        return (a.dev(), a.ino()) == (b.dev(), b.ino());
    }
    real_path(a) == real_path(b)
}

/// The first item of each key, in order.
pub(crate) fn distinct_by<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut seen = Vec::new();
    let is_new = |item: &T| {
        let key = key(item);
        let is_new = !seen.contains(&key);
        seen.push(key);
        is_new
    };
    items.into_iter().filter(is_new).collect()
}
