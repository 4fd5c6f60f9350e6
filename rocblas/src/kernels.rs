//! Finds out whether rocBLAS has kernels for a GPU. Left to find out itself, it aborts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use hip::{Cause, Diagnosis};

use crate::{Error, Result};

const FOLDER_VARIABLE: &str = "ROCBLAS_TENSILE_LIBPATH";

/// Stands for the one catalogue of a build that does not keep one per architecture.
const EVERY_ARCHITECTURE: &str = "";

pub(crate) fn ensure_built_for(library: &Path, architecture: &str) -> Result<()> {
    let chosen = env::var_os(FOLDER_VARIABLE).map(PathBuf::from);
    match obstacle(library, chosen, architecture) {
        Some(diagnosis) => Err(Error::NoKernels(diagnosis)),
        None => Ok(()),
    }
}

fn obstacle(library: &Path, chosen: Option<PathBuf>, architecture: &str) -> Option<Diagnosis> {
    let folders = match &chosen {
        Some(folder) => vec![folder.clone()],
        None => usual_folders(library.parent()?),
    };
    let built: BTreeSet<String> = folders
        .iter()
        .flat_map(|folder| [folder.clone()].into_iter().chain(entries(folder)))
        .flat_map(|folder| entries(&folder))
        .filter_map(|file| architecture_of(file.file_name()?.to_str()?).map(str::to_owned))
        .collect();
    if built.iter().any(|built| serves(built, architecture)) {
        return None;
    }
    if built.is_empty() {
        // With no catalogue in the usual places, this is a build or a layout that we do not know.
        let folder = chosen?;
        return Some(Diagnosis::new(
            Cause::NoKernels,
            format_args!("{FOLDER_VARIABLE} is {folder:?}, which holds none of rocBLAS's kernels"),
            "correct it, or unset it",
        ));
    }
    let source = match chosen {
        Some(folder) => format!("{FOLDER_VARIABLE}, {folder:?},"),
        None => library.display().to_string(),
    };
    let built = Vec::from_iter(built).join(", ");
    Some(Diagnosis::new(
        Cause::NoKernels,
        format_args!("{source} has no kernels for {architecture}, only for {built}"),
        "install a rocBLAS built for this GPU, set HSA_OVERRIDE_GFX_VERSION to a compatible one, \
         or hide this GPU with HIP_VISIBLE_DEVICES",
    ))
}

/// Where rocBLAS looks, from its own folder. Debian puts a version between the last two names.
fn usual_folders(beside: &Path) -> Vec<PathBuf> {
    let fixed = [
        "rocblas/library",
        "library",
        "../rocblas/library",
        "../../Tensile/library",
    ];
    let versioned = entries(&beside.join("rocblas")).map(|version| version.join("library"));
    fixed
        .iter()
        .map(|folder| beside.join(folder))
        .chain(versioned)
        .collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

/// The architecture that a catalogue of kernels is for, if `file` is one.
fn architecture_of(file: &str) -> Option<&str> {
    let (name, extension) = file.strip_prefix("TensileLibrary")?.split_once('.')?;
    if !(extension.starts_with("dat") || extension.starts_with("yaml")) {
        return None;
    }
    let architecture = name
        .strip_prefix("_lazy_")
        .or(name.strip_prefix('_'))
        .unwrap_or(name);
    (name.is_empty() || architecture.starts_with("gfx")).then_some(architecture)
}

fn serves(built: &str, architecture: &str) -> bool {
    // gfx10-3-generic runs on every gfx103x.
    let family = built
        .strip_suffix("-generic")
        .map(|family| family.replace('-', ""));
    built == architecture
        || built == EVERY_ARCHITECTURE
        || family.is_some_and(|family| architecture.starts_with(&family))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn obstacle_with(files: &[&str], architecture: &str) -> Option<String> {
        let root = tempfile::tempdir().unwrap();
        let lib = root.path().join("opt/rocm/lib");
        for file in files.iter().map(|file| lib.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        obstacle(&lib.join("librocblas.so.5"), None, architecture).map(|found| found.to_string())
    }

    #[test]
    fn kernels_are_found_in_each_layout() {
        for file in [
            "rocblas/library/TensileLibrary_lazy_gfx1100.dat",
            "rocblas/5/library/TensileLibrary_gfx1100.yaml",
            "rocblas/library/gfx1100/TensileLibrary_lazy_gfx1100.dat",
            "rocblas/library/TensileLibrary_lazy_gfx11-generic.dat",
            "library/TensileLibrary.dat",
        ] {
            let other = "rocblas/library/TensileLibrary_lazy_gfx906.dat";
            assert_eq!(obstacle_with(&[file, other], "gfx1100"), None, "{file}");
        }
    }

    #[test]
    fn a_gpu_without_kernels_is_told_which_have_some() {
        let files = [
            "rocblas/library/TensileLibrary_lazy_gfx90a.dat",
            "rocblas/library/TensileLibrary_lazy_gfx1100.dat",
            "rocblas/library/TensileLibrary_Type_SS_fallback_gfx1103.hsaco",
        ];
        let reason = obstacle_with(&files, "gfx1103").unwrap();
        assert!(
            reason.contains("no kernels for gfx1103, only for gfx1100, gfx90a;"),
            "{reason}"
        );
    }

    #[test]
    fn an_unknown_layout_is_let_through_but_a_wrong_setting_is_not() {
        assert_eq!(obstacle_with(&[], "gfx90a"), None);
        let empty = tempfile::tempdir().unwrap();
        let reason = obstacle(
            Path::new("librocblas.so"),
            Some(empty.path().into()),
            "gfx90a",
        );
        assert!(reason.unwrap().finding().starts_with(FOLDER_VARIABLE));
    }
}
