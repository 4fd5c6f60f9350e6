//! Finds out whether rocBLAS or hipBLASLt has kernels for a GPU. Left to find out itself, rocBLAS aborts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rocm_loader::Library;

use crate::code::runs_on;
use crate::{Cause, Device, Diagnosis, Result, load_library};

const FOLDER_VARIABLE: &str = "ROCBLAS_TENSILE_LIBPATH";

/// Stands for the one catalogue of a build that does not keep one per architecture.
const EVERY_ARCHITECTURE: &str = "";

/// Why rocBLAS has no kernels for a GPU, if it has none. Its first matrix product there would abort
/// the process, so ask before anything that may call it, such as MIOpen's `Gemm` algorithms.
///
/// It loads rocBLAS and reads folders, so keep the answer.
pub fn missing_rocblas_kernels(device: Device) -> Result<Option<Diagnosis>> {
    let library = load_library(Library::Rocblas)?;
    let chosen = env::var_os(FOLDER_VARIABLE).map(PathBuf::from);
    // A build without Tensile has all of its kernels inside.
    let tensile = library.symbol(c"_Z39rocblas_internal_tensile_is_initializedv");
    let search = Search {
        library: library.path(),
        links: library.install().lib_dirs(),
        chosen,
        needs_catalogue: tensile.is_ok(),
    };
    Ok(obstacle(search, device.target()?.architecture()))
}

/// The architectures, such as `gfx942`, for which hipBLASLt has a catalogue of kernels.
///
/// It loads hipBLASLt and reads folders, so keep the answer.
pub fn hipblaslt_architectures() -> Result<BTreeSet<String>> {
    let library = load_library(Library::Hipblaslt)?;
    let folders = match env::var_os("HIPBLASLT_TENSILE_LIBPATH") {
        Some(folder) => vec![folder.into()],
        None => (library.install().lib_dirs().iter().map(PathBuf::as_path))
            .chain(library.path().parent())
            .flat_map(|beside| usual_folders(beside, "hipblaslt"))
            .collect(),
    };
    Ok(architectures_in(&folders))
}

struct Search<'a> {
    library: &'a Path,
    /// The folders from which a link may have led to the library. rocBLAS looks there.
    links: &'a [PathBuf],
    chosen: Option<PathBuf>,
    needs_catalogue: bool,
}

fn obstacle(search: Search<'_>, architecture: &str) -> Option<Diagnosis> {
    let Search {
        library, chosen, ..
    } = search;
    let folders = match &chosen {
        Some(folder) => vec![folder.clone()],
        None => (search.links.iter().map(PathBuf::as_path))
            .chain(library.parent())
            .flat_map(|beside| usual_folders(beside, "rocblas"))
            .collect(),
    };
    let built = architectures_in(&folders);
    if built.contains(EVERY_ARCHITECTURE) || built.iter().any(|it| runs_on(it, architecture)) {
        return None;
    }
    if built.is_empty() {
        let Some(folder) = chosen else {
            let library = library.display();
            return search.needs_catalogue.then(|| {
                Diagnosis::new(
                    Cause::NoKernels,
                    format_args!("{library} has no kernels for {architecture}, or any other GPU"),
                    format_args!(
                        "install rocBLAS's kernels for this GPU (with pip, its device extra), or \
                         set {FOLDER_VARIABLE} to their folder"
                    ),
                )
            });
        };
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

/// Where the library `name` looks, from its own folder. Debian puts a version between the last two names.
fn usual_folders(beside: &Path, name: &str) -> Vec<PathBuf> {
    let fixed = [
        &format!("{name}/library"),
        "library",
        &format!("../{name}/library"),
        "../../Tensile/library",
    ];
    let own = beside.join(name);
    let versioned = names_in(&own).map(|version| own.join(version).join("library"));
    fixed
        .iter()
        .map(|folder| beside.join(folder))
        .chain(versioned)
        .collect()
}

fn architectures_in(folders: &[PathBuf]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut note = |name: &str| found.extend(architecture_of(name).map(str::to_owned));
    // A folder has thousands of files, so each is read once.
    for (index, folder) in folders.iter().enumerate() {
        if folders[..index].contains(folder) {
            continue;
        }
        for name in names_in(folder) {
            match name.starts_with("gfx") {
                true => names_in(&folder.join(name)).for_each(|name| note(&name)),
                false => note(&name),
            }
        }
    }
    found
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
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
        obstacle(search(&lib.join("librocblas.so.5")), architecture).map(|found| found.to_string())
    }

    fn search(library: &Path) -> Search<'_> {
        Search {
            library,
            links: &[],
            chosen: None,
            needs_catalogue: true,
        }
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
    fn a_family_serves_only_its_members() {
        let files = ["rocblas/library/TensileLibrary_lazy_gfx9-generic.dat"];
        assert_eq!(obstacle_with(&files, "gfx906"), None);
        for instinct in ["gfx90a", "gfx942"] {
            assert!(obstacle_with(&files, instinct).is_some(), "{instinct}");
        }
    }

    #[test]
    fn no_catalogue_is_an_obstacle_unless_the_build_needs_none() {
        let reason = obstacle_with(&[], "gfx90a").unwrap();
        assert!(reason.contains("for gfx90a, or any other GPU"), "{reason}");

        let empty = tempfile::tempdir().unwrap();
        let library = empty.path().join("rocm/lib/librocblas.so");
        let mut self_contained = search(&library);
        self_contained.needs_catalogue = false;
        assert!(obstacle(self_contained, "gfx90a").is_none());

        let mut misled = search(&library);
        misled.chosen = Some(empty.path().into());
        let reason = obstacle(misled, "gfx90a").unwrap();
        assert!(reason.finding().starts_with(FOLDER_VARIABLE));
    }
}
