//! Describes everything that decides the compiler's output and is known before it runs.

use std::ffi::OsString;
use std::path::Path;
use std::time::UNIX_EPOCH;
use std::{env, fs};

use once_cell::sync::OnceCell;

use super::headers::hash_of_file;
use crate::rtc::comgr;
use crate::writer::Writer;

/// What hipRTC, comgr or Clang take options or search paths from.
const VARIABLES: [&str; 12] = [
    "HIPRTC_COMPILE_OPTIONS_APPEND",
    "HIPRTC_LINK_OPTIONS_APPEND",
    "AMD_COMGR_DRIVER_OPTIONS_APPEND",
    "GPU_ENABLE_WGP_MODE",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "ROCM_PATH",
    "HIP_PATH",
    "LLVM_PATH",
    "HIP_DEVICE_LIB_PATH",
    "SOURCE_DATE_EPOCH",
];

/// `None` if the compiler cannot be identified.
pub(super) fn new(texts: &[Vec<&str>], options: &[OsString]) -> Option<Vec<u8>> {
    static COMPILER: OnceCell<Option<String>> = OnceCell::new();
    let mut key = Writer::default();
    key.counted(COMPILER.get_or_init(compiler).as_ref()?);
    key.list(VARIABLES, |key, name| {
        key.counted(env::var_os(name).unwrap_or_default().as_encoded_bytes());
    });
    key.list(texts, |key, texts| key.list(texts, Writer::counted));
    key.list(options, |key, option| {
        key.counted(option.as_encoded_bytes());
        // An option may name a file that is no header, such as bitcode to link in.
        let value = option
            .to_str()
            .and_then(|option| option.rsplit(['=', '@']).next());
        key.hash(hash_of_file(value.map_or(option.as_ref(), Path::new)));
    });
    Some(key.0)
}

/// The path, size and date of each of the compiler's libraries in this process. Version numbers
/// would not tell two builds apart.
fn compiler() -> Option<String> {
    let mut libraries = comgr::libraries()?;
    // In ROCm 6 it may be HIP's own file.
    libraries.insert(rocm_loader::Library::Hiprtc.loaded()?.path().into());
    let mut description = format!("hipRTC {:?}", crate::rtc::version().ok()?);
    for path in libraries {
        // One that was replaced after loading is listed as "(deleted)", and is not found.
        let file = fs::metadata(&path).ok()?;
        let date = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        description += &format!("\n{} {} {}", path.display(), file.len(), date.as_nanos());
    }
    Some(description)
}
