//! Without a catalogue of kernels for the GPU, hipSPARSELt aborts or follows a null pointer.

use std::path::{Path, PathBuf};
use std::{env, fs};

use hip::Device;
use hipsparselt_sys::Library;

use crate::{Error, Result};

const VARIABLE: &str = "ROCSPARSELT_TENSILE_LIBPATH";

pub(crate) fn ensure_catalogue(operation: &'static str, device: Device) -> Result<()> {
    let (library, target) = (hip::load_library(Library::Hipsparselt)?, device.target()?);
    let gpu = target.architecture();
    let (folders, place) = match env::var_os(VARIABLE) {
        Some(folder) => (
            vec![PathBuf::from(&folder)],
            format!("{VARIABLE}, {folder:?},"),
        ),
        None => {
            // It looks beside the name that it was opened by, which may be a link.
            let links = library.install().lib_dirs().iter().map(PathBuf::as_path);
            let folders = links
                .chain(library.path().parent())
                .map(|it| it.join("hipsparselt/library"));
            (
                folders.flat_map(|it| [it.join(gpu), it]).collect(),
                library.path().display().to_string(),
            )
        }
    };
    if folders.iter().any(|folder| has_catalogue(folder, gpu)) {
        return Ok(());
    }
    Err(Error::unsupported(
        operation,
        format_args!("{place} has no kernels for {gpu}; AMD builds them for the MI300 and later"),
    ))
}

fn has_catalogue(folder: &Path, gpu: &str) -> bool {
    let stems = [
        format!("TensileLibrary_lazy_{gpu}."),
        format!("TensileLibrary_{gpu}."),
    ];
    let mut files = fs::read_dir(folder).into_iter().flatten().flatten();
    files.any(|file| {
        let name = file.file_name().to_string_lossy().into_owned();
        let mut extensions = stems.iter().filter_map(|stem| name.strip_prefix(stem));
        extensions.any(|it| it.starts_with("dat") || it.starts_with("yaml"))
    })
}
