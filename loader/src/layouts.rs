//! Where installers put ROCm, out of the dynamic linker's sight.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};

use crate::install::entries_named;
use crate::{Install, Library};

/// Where AMD's own packages go.
pub(crate) const DEFAULT_ROOT: &str = "/opt/rocm";

/// The installs in the known layouts, newest first.
pub(crate) fn known() -> Vec<Install> {
    let environments = ["CONDA_PREFIX", "VIRTUAL_ENV"]
        .into_iter()
        .filter_map(env::var_os)
        .filter(|prefix| !prefix.is_empty());
    let mut roots = packaged_roots(Path::new("/opt"));
    roots.extend(environments.flat_map(|prefix| environment_roots(prefix.as_ref())));
    newest_first(&roots)
}

/// `rocm`, `rocm-X.Y.Z` and `rocm/core-X.Y`, but no sanitizer build (`core-asan-X.Y`).
fn packaged_roots(opt: &Path) -> Vec<PathBuf> {
    let default = opt.join("rocm");
    let mut roots = vec![default.clone()];
    roots.extend(entries_named(opt, "rocm-"));
    roots.extend(entries_named(&default, "core-"));
    let is_sanitized = |root: &PathBuf| {
        let name = root.file_name().unwrap_or_default();
        name.to_string_lossy().contains("-asan")
    };
    roots.retain(|root| !is_sanitized(root));
    roots
}

/// A conda or Python environment itself, and the wheels in it that bundle ROCm.
fn environment_roots(prefix: &Path) -> Vec<PathBuf> {
    let pythons = entries_named(&prefix.join("lib"), "python");
    let wheels = pythons.iter().flat_map(|python| {
        ["_rocm_sdk_core", "torch"].map(|package| python.join("site-packages").join(package))
    });
    [prefix.to_owned()].into_iter().chain(wheels).collect()
}

/// Not every install records its release, so HIP's major version is compared first.
fn newest_first(roots: &[PathBuf]) -> Vec<Install> {
    let mut installs: Vec<_> = roots.iter().flat_map(Install::at).collect();
    installs.sort_by_cached_key(|install| {
        let hip = install.library(Library::Hip);
        let version = hip.and_then(|file| Library::Hip.version_in(file.file_name()?));
        let major = version.and_then(|version| version.first().copied());
        Reverse((major, install.release()))
    });
    installs
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn packaged_installs_are_sorted_by_number_and_skip_sanitizer_builds() {
        let opt = tempfile::tempdir().unwrap();
        for (root, major) in [
            ("rocm-6.4.1", 6),
            ("rocm-7.2.0", 7),
            ("rocm/core-7.14", 7),
            ("rocm/core-10.0", 7),
            ("rocm/core-asan-10.1", 7),
        ] {
            let lib = opt.path().join(root).join("lib");
            fs::create_dir_all(&lib).unwrap();
            fs::write(lib.join(format!("libamdhip64.so.{major}")), "").unwrap();
        }
        fs::create_dir(opt.path().join("rocm-8.0.0")).unwrap();

        let releases: Vec<_> = newest_first(&packaged_roots(opt.path()))
            .iter()
            .map(|install| install.release().unwrap().to_string())
            .collect();
        assert_eq!(releases, ["10.0.0", "7.14.0", "7.2.0", "6.4.1"]);
    }
}
