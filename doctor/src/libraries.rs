//! Each library's file and version.

use rocm_loader::Library;
use serde::{Deserialize, Serialize};

use crate::problem::Outcome;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub(crate) path: Option<String>,
    /// What led the search to it.
    pub(crate) origin: Option<String>,
    pub(crate) version: Option<String>,
    /// The 5 of `librocblas.so.5`.
    pub(crate) abi_version: Option<u32>,
    /// The release of ROCm, where the install records it.
    pub(crate) release: Option<String>,
}

pub(crate) fn load(library: Library) -> Outcome<Facts> {
    let loaded = library.load().map_err(|error| error.diagnosis())?;
    let path = loaded.path();
    let in_file_name = || Some(path.file_name()?.to_str()?.split_once(".so.")?.1.to_owned());
    Ok(Facts {
        path: Some(path.display().to_string()),
        origin: Some(loaded.origin().to_string()),
        version: reported_version(library).or_else(in_file_name),
        abi_version: loaded.abi_version(),
        release: loaded.install().release().map(|number| number.to_string()),
    })
}

fn reported_version(library: Library) -> Option<String> {
    Some(match library {
        Library::Hip => hip::runtime_version().ok()?.to_string(),
        Library::Rocblas => rocblas::version().ok()?.to_string(),
        Library::Rocfft => rocfft::version().ok()?.to_string(),
        Library::Rccl => rccl::version().ok()?.to_string(),
        Library::AmdSmi => amdsmi::version().ok()?.to_string(),
        // hipRTC answers with the number of its interface, which is not its release's.
        _ => return None,
    })
}
