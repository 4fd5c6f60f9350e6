//! Where installers put ROCm, out of the dynamic linker's sight.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};

use crate::install::{WHEEL_OF_HIP, entries_named};
use crate::platform::Platform;
use crate::{Install, Library};

/// The installs in the known layouts, newest first, and last the usual place, even if it is empty.
pub(crate) fn known() -> Vec<Install> {
    let platform = Platform::HOST;
    let home = match platform {
        Platform::Linux => PathBuf::from("/opt/rocm"),
        Platform::Windows => folder_in("ProgramFiles")
            .unwrap_or_else(|| r"C:\Program Files".into())
            .join(r"AMD\ROCm"),
    };
    let mut roots = packaged_roots(platform, &home);
    for prefix in ["CONDA_PREFIX", "VIRTUAL_ENV"]
        .map(folder_in)
        .iter()
        .flatten()
    {
        roots.extend(environment_roots(platform, prefix));
    }
    let mut installs = newest_first(platform, &roots);
    installs.push(Install::around(&match platform {
        Platform::Linux => home.join("lib"),
        Platform::Windows => home,
    }));
    installs
}

/// The path in a variable. An empty one counts as unset.
pub(crate) fn folder_in(variable: &str) -> Option<PathBuf> {
    let path = env::var_os(variable).filter(|path| !path.is_empty());
    path.map(PathBuf::from)
}

/// `rocm`, `rocm-X.Y.Z` and `rocm/core-X.Y` on Linux, and `ROCm\X.Y` on Windows, but no sanitizer
/// build (`core-asan-X.Y`).
fn packaged_roots(platform: Platform, home: &Path) -> Vec<PathBuf> {
    let mut roots = vec![home.to_owned()];
    match platform {
        Platform::Linux => {
            roots.extend(entries_named(home.parent().unwrap_or(home), "rocm-"));
            roots.extend(entries_named(home, "core-"));
        }
        Platform::Windows => roots.extend(entries_named(home, "")),
    }
    let is_sanitized = |root: &PathBuf| {
        let name = root.file_name().unwrap_or_default();
        name.to_string_lossy().contains("-asan")
    };
    roots.retain(|root| !is_sanitized(root));
    roots
}

/// A conda or Python environment itself, and the wheels in it that bundle ROCm.
fn environment_roots(platform: Platform, prefix: &Path) -> Vec<PathBuf> {
    let pythons = match platform {
        Platform::Linux => entries_named(&prefix.join("lib"), "python"),
        Platform::Windows => vec![prefix.join("Lib")],
    };
    let mut roots = vec![prefix.to_owned()];
    for site in pythons.iter().map(|python| python.join("site-packages")) {
        roots.extend(entries_named(&site, WHEEL_OF_HIP));
        roots.push(site.join("torch"));
    }
    roots
}

/// Not every install records its release, so HIP's major version is compared first.
fn newest_first(platform: Platform, roots: &[PathBuf]) -> Vec<Install> {
    let read = |root: &PathBuf| Install::read(platform, root).ok();
    let mut installs: Vec<_> = roots.iter().filter_map(read).collect();
    installs.sort_by_cached_key(|install| {
        let hip = install.library(Library::Hip);
        let version = hip.and_then(|file| platform.version_in(Library::Hip, file.file_name()?));
        let major = version.and_then(|version| version.first().copied());
        Reverse((major, install.release()))
    });
    installs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::install::real_path;
    use std::fs;

    fn tree(files: &[&str]) -> (tempfile::TempDir, PathBuf) {
        let dir = tempfile::tempdir().unwrap();
        let root = real_path(dir.path());
        for file in files.iter().map(|file| root.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        (dir, root)
    }

    fn releases(platform: Platform, home: &Path) -> Vec<String> {
        let installs = newest_first(platform, &packaged_roots(platform, home));
        let release = |install: &Install| install.release().unwrap().to_string();
        installs.iter().map(release).collect()
    }

    #[test]
    fn packaged_installs_are_sorted_by_number_and_skip_sanitizer_builds() {
        let (_dir, opt) = tree(&[
            "rocm-6.4.1/lib/libamdhip64.so.6",
            "rocm-7.2.0/lib/libamdhip64.so.7",
            "rocm-8.0.0/readme",
            "rocm/core-7.14/lib/libamdhip64.so.7",
            "rocm/core-10.0/lib/libamdhip64.so.7",
            "rocm/core-asan-10.1/lib/libamdhip64.so.7",
        ]);
        assert_eq!(
            releases(Platform::Linux, &opt.join("rocm")),
            ["10.0.0", "7.14.0", "7.2.0", "6.4.1"]
        );
    }

    #[test]
    fn windows_sdks_are_sorted_by_number() {
        let (_dir, amd) = tree(&[
            "ROCm/5.7/bin/amdhip64.dll",
            "ROCm/6.4/bin/amdhip64_6.dll",
            "ROCm/7.2/bin/amdhip64_7.dll",
            "ROCm/7.14/bin/amdhip64_7.dll",
            "ROCm/8.0/bin/uninstall.log",
        ]);
        assert_eq!(
            releases(Platform::Windows, &amd.join("ROCm")),
            ["7.14.0", "7.2.0", "6.4.0", "5.7.0"]
        );
    }

    #[test]
    fn a_windows_sdk_is_found_from_its_root_and_from_bin_and_lib() {
        let (_dir, root) = tree(&[
            "bin/amdhip64_7.dll",
            "bin/hiprtc0701.dll",
            "bin/hiprtc0715.dll",
            "lib/amdhip64.lib",
            "include/hip/hip_runtime.h",
        ]);
        for folder in ["", "bin", "lib"] {
            let install = Install::read(Platform::Windows, &root.join(folder)).unwrap();
            assert_eq!(install.include_dir(), Some(root.join("include")));
            let newest = root.join("bin/hiprtc0715.dll");
            assert_eq!(install.library(Library::Hiprtc), Some(newest));
        }
    }

    #[test]
    fn a_windows_environment_has_condas_folder_and_the_wheels() {
        let files = [
            "Lib/site-packages/_rocm_sdk_libraries_gfx1151/bin/rocblas.dll",
            "Library/bin/rocblas.dll",
            "Lib/site-packages/_rocm_sdk_core/bin/amdhip64_7.dll",
            "Library/bin/amdhip64_6.dll",
        ];
        let (_dir, prefix) = tree(&files);
        let roots = environment_roots(Platform::Windows, &prefix);
        let found: Vec<_> = newest_first(Platform::Windows, &roots)
            .iter()
            .map(|install| install.library(Library::Rocblas).unwrap())
            .collect();
        assert_eq!(found, [files[0], files[1]].map(|file| prefix.join(file)));
    }
}
