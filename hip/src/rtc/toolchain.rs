//! The headers that `hipcc` compiles with, which hipRTC replaces with a small one of its own.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::comgr;
use crate::{Error, ErrorKind, Result};

/// What Clang puts before every HIP source.
const WRAPPER: &str = "__clang_hip_runtime_wrapper.h";

const NO_BUILTIN_HEADER: &str = "--hiprtc-no-builtin-header";

/// The folders of HIP's headers and the libraries', whose warnings are none of the user's business.
pub(super) const VENDORS: [&str; 6] = ["hip", "rocprim", "hipcub", "thrust", "rocwmma", "ck"];

/// The options that make hipRTC read a source as `hipcc` would, with the install at `root`.
pub(super) fn options(root: &Path) -> Result<Vec<OsString>> {
    let clang = clang_headers(root, comgr::llvm_major()).ok_or_else(|| {
        let reason = format_args!(
            "device_libraries needs Clang's own headers, such as {WRAPPER}, and {} has none for \
             its compiler: install rocm-llvm, or Debian's libclang-common-N-dev",
            root.display()
        );
        Error::refused("compile", ErrorKind::NotSupported, reason)
    })?;
    // The built-in header clashes with HIP's own, and lacks the host API that templates mention.
    let mut options = Vec::from([NO_BUILTIN_HEADER, "-U__HIPCC_RTC__"].map(Into::into));
    // The libraries need it, and ROCm 6 starts from an older one.
    options.push("-std=c++17".into());
    // These wrap the standard library's headers, which in turn wrap Clang's others.
    options.extend(["-isystem".into(), clang.join("cuda_wrappers").into()]);
    options.extend(["-idirafter".into(), clang.into()]);
    let wheel = root.join("../_rocm_sdk_devel/include");
    if wheel.is_dir() {
        options.extend(["-idirafter".into(), wheel.into()]);
    }
    // Unlike `-isystem`, this leaves the order of the search as it is.
    options.extend(VENDORS.map(|folder| format!("--system-header-prefix={folder}/").into()));
    if let Some(gcc) = older_gcc_with_cxx(Path::new("/usr")) {
        let mut option = OsString::from("--gcc-install-dir=");
        option.push(gcc);
        options.push(option);
    }
    // rocPRIM calls the host's `memset` without including its header.
    for header in [WRAPPER, "cstring"] {
        options.extend(["-include".into(), header.into()]);
    }
    Ok(options)
}

/// Names the cause if the compiler has failed because hipRTC is too old for our [`options`].
pub(super) fn explain(error: Error) -> Error {
    let complaint = format!("option '{NO_BUILTIN_HEADER}'");
    match error {
        Error::Compiler { log, .. } if log.contains(&complaint) => {
            let reason = "this hipRTC cannot leave its own header out, as device_libraries needs; \
                          that of ROCm 6.3.3 can";
            Error::refused("compile", ErrorKind::UnsupportedVersion, reason)
        }
        other => other,
    }
}

/// `major` is known where LLVM is a library of its own, and `root` may then hold several.
fn clang_headers(root: &Path, major: Option<u32>) -> Option<PathBuf> {
    let debians = format!("lib/llvm-{}/lib", major.unwrap_or_default());
    let layouts = [
        "lib/llvm/lib",
        "llvm/lib",
        "lib64/rocm/llvm/lib",
        &debians,
        "lib",
        // Of AMD's Python wheels, another has the development files than the libraries.
        "../_rocm_sdk_devel/lib/llvm/lib",
    ];
    layouts.into_iter().find_map(|layout| {
        let versions = fs::read_dir(root.join(layout).join("clang")).ok()?;
        let found = versions.flatten().filter_map(|entry| {
            let version: u32 = entry
                .file_name()
                .to_str()?
                .split('.')
                .next()?
                .parse()
                .ok()?;
            let headers = entry.path().join("include");
            (major.is_none_or(|major| major == version) && headers.join(WRAPPER).is_file())
                .then_some((version, headers))
        });
        found.max().map(|(_, headers)| headers)
    })
}

/// The GCC to take `libstdc++` from, if the newest will not do. Clang takes that one even without
/// C++ headers, as on Ubuntu 22.04, where kernel modules bring in GCC 12 beside `g++` 11.
fn older_gcc_with_cxx(usr: &Path) -> Option<PathBuf> {
    let folder = usr.join(format!("lib/gcc/{}-linux-gnu", std::env::consts::ARCH));
    let entries = fs::read_dir(&folder).ok()?.flatten();
    let versions: Vec<u32> = entries
        .filter(|entry| entry.path().join("crtbegin.o").is_file())
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect();
    let has_cxx = |version: &&u32| usr.join(format!("include/c++/{version}/cmath")).is_file();
    let usable = versions.iter().filter(has_cxx).max()?;
    (usable < versions.iter().max()?).then(|| folder.join(usable.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gcc_without_cxx_headers_is_passed_over() {
        let usr = tempfile::tempdir().unwrap();
        let create = |file: String| {
            let path = usr.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, "").unwrap();
            path.parent().map(Path::to_owned)
        };
        let arch = std::env::consts::ARCH;
        let gcc = |version| create(format!("lib/gcc/{arch}-linux-gnu/{version}/crtbegin.o"));
        let [_, eleven, _] = [9, 11, 12].map(gcc);
        for version in [9, 11] {
            create(format!("include/c++/{version}/cmath"));
        }
        assert_eq!(older_gcc_with_cxx(usr.path()), eleven);
        create("include/c++/12/cmath".into());
        assert_eq!(older_gcc_with_cxx(usr.path()), None);
    }

    #[test]
    fn the_headers_are_those_of_the_compilers_version() {
        let root = tempfile::tempdir().unwrap();
        let install = |folder: &str| {
            let headers = root.path().join(folder).join("include");
            fs::create_dir_all(&headers).unwrap();
            fs::write(headers.join(WRAPPER), "").unwrap();
            Some(headers)
        };
        let wheel = install("_rocm_sdk_devel/lib/llvm/lib/clang/23");
        let core = root.path().join("_rocm_sdk_core");
        fs::create_dir(&core).unwrap();
        let found = clang_headers(&core, Some(23)).map(|path| path.canonicalize().unwrap());
        assert_eq!(found, wheel.map(|path| path.canonicalize().unwrap()));
        let older = install("lib/llvm-21/lib/clang/21");
        install("lib/llvm-22/lib/clang/22");
        assert_eq!(clang_headers(root.path(), Some(21)), older);
        assert_eq!(clang_headers(root.path(), Some(20)), None);
        install("lib/llvm/lib/clang/9.0.1");
        let amds = install("lib/llvm/lib/clang/19");
        assert_eq!(clang_headers(root.path(), None), amds);
    }
}
