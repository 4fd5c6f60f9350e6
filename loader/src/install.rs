//! One install of ROCm on disk: its folders, its libraries and its release.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use crate::platform::{Platform, is_named, is_successor, multiarch};
use crate::{Error, ErrorKind, Library, Release};

/// AMD's wheels put HIP in one package, and the mathematics in others beside it.
pub(crate) const WHEEL_OF_HIP: &str = "_rocm_sdk_core";
const WHEELS_OF_LIBRARIES: &str = "_rocm_sdk_libraries";

/// An install of ROCm on disk. Looking at one loads nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Install {
    platform: Platform,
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
        Self::read(Platform::HOST, path).map_err(|reason| {
            let (path, advice) = (path.display(), Platform::HOST.path_advice());
            let summary = format!("{source} is `{path}`, but {reason}; {advice}");
            Error::new(ErrorKind::BadPath, summary)
        })
    }

    /// The install at `path` by the rules of `platform`, or why there is none.
    pub(crate) fn read(platform: Platform, path: &Path) -> Result<Self, String> {
        fs::read_dir(path).map_err(|error| format!("that folder cannot be read: {error}"))?;
        let folder = real_path(path);
        let roots = platform.roots_meant_by(&folder);
        let with_libraries = roots
            .iter()
            .flat_map(|root| platform.lib_dirs_under(root))
            .chain([folder.join(multiarch()), folder])
            .filter(|dir| holds_rocm(platform, dir))
            .map(|dir| Self::around_on(platform, &dir))
            // A distribution may keep a stray library in `lib` and the rest in `lib64`.
            .min_by_key(|install| install.library(Library::Hip).is_none());
        let with_headers = || {
            Some(Self {
                platform,
                root: roots.into_iter().find(|root| include_dir(root).is_some())?,
                lib_dirs: Vec::new(),
            })
        };
        with_libraries
            .or_else(with_headers)
            .ok_or_else(|| "ROCm is not there".to_owned())
    }

    /// The install that the library folder `dir` belongs to.
    pub(crate) fn around(dir: &Path) -> Self {
        Self::around_on(Platform::HOST, dir)
    }

    fn around_on(platform: Platform, dir: &Path) -> Self {
        let dir = real_path(dir);
        let root = dir
            .ancestors()
            .skip(1)
            .take(2)
            .find(|root| platform.lib_dirs_under(root).contains(&dir))
            .unwrap_or(&dir)
            .to_owned();
        let mut lib_dirs = vec![dir];
        if let Some(site) = root.parent().filter(|_| starts_with(&root, WHEEL_OF_HIP)) {
            let packages = entries_named(site, WHEELS_OF_LIBRARIES);
            let dirs = packages
                .iter()
                .flat_map(|root| platform.lib_dirs_under(root));
            lib_dirs.extend(dirs.filter(|dir| dir.is_dir()));
        }
        Self {
            platform,
            root,
            lib_dirs,
        }
    }

    /// The folder that holds `lib` (on Windows `bin`) and `include`, with links resolved.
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
            let name = self.root.file_name()?.to_str()?;
            match name.split_once('-') {
                Some(("rocm" | "core", number)) => Release::parse(number),
                _ if is_named(self.root.parent()?, "ROCm") => Release::parse(name),
                _ => None,
            }
        })
    }

    /// The files of `library`, each under one name: highest major version first, a bare `.so` last.
    pub(crate) fn files_of(&self, library: Library) -> Vec<PathBuf> {
        let version = |file: &Path| self.platform.version_in(library, file.file_name()?);
        let mut files: Vec<_> = (self.lib_dirs.iter())
            .flat_map(|dir| entries(dir))
            .filter_map(|file| Some((version(&file)?, file)))
            .collect();
        files.sort_by_cached_key(|(version, file)| {
            let series = (is_successor(library, file), version.first().copied());
            (Reverse(series), version.len(), Reverse(version.clone()))
        });
        let files = files.into_iter().map(|(_, file)| file);
        distinct_by(files, |file| real_path(file))
    }

    /// The file of this name among the libraries.
    pub(crate) fn file_named(&self, name: &str) -> Option<PathBuf> {
        let mut files = self.lib_dirs.iter().map(|dir| dir.join(name));
        files.find(|file| file.is_file())
    }

    /// Whether this is the HIP that Windows's display driver brings, with no other library.
    pub(crate) fn is_drivers(&self) -> bool {
        self.platform.is_drivers(&self.root)
    }

    /// Whether `file` is, under whatever name, this install's copy of `library`.
    pub(crate) fn holds(&self, library: Library, file: &Path) -> bool {
        let own = self.files_of(library);
        own.iter().any(|own| is_same_file(own, file))
    }
}

fn holds_rocm(platform: Platform, dir: &Path) -> bool {
    entries(dir).iter().any(|file| {
        let name = file.file_name().unwrap_or_default();
        let is_it = |library: &Library| platform.version_in(*library, name).is_some();
        Library::ALL.iter().any(is_it)
    })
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
    paths.retain(|path| starts_with(path, prefix));
    paths
}

fn starts_with(path: &Path, prefix: &str) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(prefix.as_bytes())
}

/// `path` with its links resolved, or as it is if it leads nowhere.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let resolved = cfg_select! {
        // The standard library gives `\\?\C:\`, after which the `/` that rocBLAS appends to its own
        // path is no separator.
        windows => dunce::canonicalize(path),
        _ => fs::canonicalize(path),
    };
    resolved.unwrap_or_else(|_| path.to_owned())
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
