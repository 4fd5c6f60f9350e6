//! How each operating system names ROCm's files and folders.
//!
//! Nothing here calls the system, so the rules of each are tested on all.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::Library;

/// How the names of ROCm's own libraries start, after `lib`. HIP is absent: it is always open first.
const ROCM_PREFIXES: [&str; 6] = ["amd_", "hip", "hsa", "miopen", "rccl", "roc"];

/// A way of naming and laying out libraries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Platform {
    Linux,
    Windows,
}

impl Platform {
    /// A system without ROCm can still read the headers of a tree that was made for Linux.
    pub(crate) const HOST: Self = if cfg!(windows) {
        Self::Windows
    } else {
        Self::Linux
    };

    /// The version numbers in `file_name`, if that names `library`.
    pub(crate) fn version_in(self, library: Library, file_name: &OsStr) -> Option<Vec<u32>> {
        match self {
            Self::Linux => (library.successor_stem().into_iter())
                .chain([library.stem()])
                .find_map(|stem| version_of_shared_object(stem, file_name.to_str()?)),
            Self::Windows => version_of_dll(library, file_name.to_str()?),
        }
    }

    /// The names of `library`, for a message.
    pub(crate) fn pattern(self, library: Library) -> String {
        match self {
            Self::Linux => match library.successor_stem() {
                Some(successor) => format!("lib{successor}.so* or lib{}.so*", library.stem()),
                None => format!("lib{}.so*", library.stem()),
            },
            Self::Windows => format!("{}*.dll", library.stem()),
        }
    }

    /// The folders under an install's root where its libraries may be.
    pub(crate) fn lib_dirs_under(self, root: &Path) -> Vec<PathBuf> {
        let lib = root.join("lib");
        match self {
            Self::Linux => vec![lib.clone(), root.join("lib64"), lib.join(multiarch())],
            Self::Windows => vec![root.join("bin"), lib],
        }
    }

    /// The roots that someone who names `folder` may mean.
    pub(crate) fn roots_meant_by(self, folder: &Path) -> Vec<PathBuf> {
        let mut roots = vec![folder.to_owned()];
        match self {
            Self::Linux => roots.extend([folder.join("usr"), folder.join("core")]),
            Self::Windows => {
                roots.push(folder.join("Library"));
                // AMD's `lib` has only what the linker reads.
                let parent = folder.parent().filter(|_| is_named(folder, "lib"));
                roots.extend(parent.map(Path::to_owned));
            }
        }
        roots
    }

    /// Whether `dir` is where the display driver puts a HIP of its own, with no other library.
    pub(crate) fn is_drivers(self, dir: &Path) -> bool {
        self == Self::Windows && is_named(dir, "System32")
    }

    /// How the names of the files start that `library` opens later, and would not find beside itself.
    ///
    /// On Linux its run path leads it there.
    pub(crate) fn opened_by_name(self, library: Library) -> &'static [&'static str] {
        match (self, library) {
            (Self::Windows, Library::Hip) => &["amd_comgr"],
            (Self::Windows, Library::Hiprtc) => &["amd_comgr", "hiprtc-builtins"],
            _ => &[],
        }
    }

    /// What to tell someone who has named the wrong folder.
    pub(crate) fn path_advice(self) -> &'static str {
        match self {
            Self::Linux => "name the folder that holds ROCm's `lib`, such as /opt/rocm",
            Self::Windows => {
                r"name the folder that holds ROCm's `bin`, such as C:\Program Files\AMD\ROCm\7.1"
            }
        }
    }
}

/// Whether a library of this name is one of ROCm's. Others are left to the dynamic linker.
pub(crate) fn is_rocms(file_name: &str) -> bool {
    let name = file_name.to_ascii_lowercase();
    let name = name.strip_prefix("lib").unwrap_or(&name);
    ROCM_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the last part of `path` is `name`, in either case.
pub(crate) fn is_named(path: &Path, name: &str) -> bool {
    (path.file_name()).is_some_and(|own| own.eq_ignore_ascii_case(name))
}

/// Debian's folder under `lib` for this processor.
pub(crate) fn multiarch() -> String {
    format!("{}-linux-gnu", env::consts::ARCH)
}

/// Whether `file` is the library that has succeeded the original `library`.
pub(crate) fn is_successor(library: Library, file: &Path) -> bool {
    let version = |stem| version_of_shared_object(stem, file.file_name()?.to_str()?);
    library.successor_stem().and_then(version).is_some()
}

fn version_of_shared_object(stem: &str, name: &str) -> Option<Vec<u32>> {
    let after_stem = name.strip_prefix("lib")?.strip_prefix(stem)?;
    let (tag, version) = after_stem.split_once(".so")?;
    // Python wheels rename what they bundle to `libname-1a2b3c4d.so`.
    let is_hash = |hash: &str| hash.len() >= 8 && hash.bytes().all(|b| b.is_ascii_hexdigit());
    if !tag.is_empty() && !tag.strip_prefix('-').is_some_and(is_hash) {
        return None;
    }
    if version.is_empty() {
        return Some(Vec::new());
    }
    // A development build of HIP ends in its commit: `.so.7.2.53211-1a2b3c4`.
    let numbers = version.strip_prefix('.')?.split('-').next()?;
    numbers.split('.').map(|part| part.parse().ok()).collect()
}

/// The forms are `rocblas.dll`, `libhipblaslt.dll`, `amdhip64_7.dll` and `hiprtc0604.dll`.
fn version_of_dll(library: Library, name: &str) -> Option<Vec<u32>> {
    let name = name.to_ascii_lowercase();
    let version = (name.strip_prefix("lib").unwrap_or(&name))
        .strip_prefix(&library.stem().to_ascii_lowercase())?
        .strip_suffix(".dll")?;
    match (version, version.strip_prefix('_')) {
        // HIP's name got its number in ROCm 6. Drivers still ship the old file beside the new.
        ("", _) if library == Library::Hip => Some(vec![5]),
        ("", _) => Some(Vec::new()),
        (_, Some(major)) => Some(vec![major.parse().ok()?]),
        _ => {
            let both: u32 = version.parse().ok().filter(|_| version.len() == 4)?;
            Some(vec![both / 100, both % 100])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Library::*;

    #[test]
    fn shared_objects_are_told_from_their_neighbours() {
        let version = |name: &str| Platform::Linux.version_in(Hiprtc, name.as_ref());
        assert_eq!(version("libhiprtc.so"), Some(vec![]));
        assert_eq!(version("libhiprtc.so.7"), Some(vec![7]));
        assert_eq!(version("libhiprtc.so.7.2.5-1a2b3c4"), Some(vec![7, 2, 5]));
        assert_eq!(version("libhiprtc-0badf00d.so.6"), Some(vec![6]));
        for other in [
            "libhiprtc-builtins.so.7",
            "libhiprtc.so.7.bak",
            "libhiprtc.a",
            "hiprtc0604.dll",
        ] {
            assert_eq!(version(other), None, "{other}");
        }
    }

    #[test]
    fn dlls_are_told_from_their_neighbours() {
        for (library, name, expected) in [
            (Hip, "amdhip64.dll", Some(vec![5])),
            (Hip, "amdhip64_6.dll", Some(vec![6])),
            (Hip, "AMDHIP64_12.DLL", Some(vec![12])),
            (Hiprtc, "hiprtc0604.dll", Some(vec![6, 4])),
            (Hiprtc, "hiprtc0715.dll", Some(vec![7, 15])),
            (Hiprtc, "hiprtc1000.dll", Some(vec![10, 0])),
            (Rocblas, "rocblas.dll", Some(vec![])),
            (Rocblas, "librocblas.dll", Some(vec![])),
            (Hip, "amdhip64.lib", None),
            (Hip, "amdhip64_7.dll.bak", None),
            (Hip, "libamdhip64.so.7", None),
            (Hiprtc, "hiprtc-builtins0604.dll", None),
            (Rocfft, "rocfft_rtc_helper.dll", None),
        ] {
            let version = Platform::Windows.version_in(library, name.as_ref());
            assert_eq!(version, expected, "{name}");
        }
    }

    #[test]
    fn rocms_dependencies_are_told_from_the_systems() {
        for name in ["libhsa-runtime64.so.1", "libMIOpen.so.1", "rocsolver.dll"] {
            assert!(is_rocms(name), "{name}");
        }
        for name in ["libstdc++.so.6", "libdrm_amdgpu.so.1", "KERNEL32.dll"] {
            assert!(!is_rocms(name), "{name}");
        }
    }
}
