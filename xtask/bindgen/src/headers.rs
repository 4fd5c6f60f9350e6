//! Finds ROCm's headers, and makes the private copy that libclang reads.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, bail};
use regex::Regex;
use rocm_loader::Install;
use tempfile::TempDir;

use crate::table::{PACKAGES, Package};

/// HIP's `float2` and `double2`, which in C++ are templates, aligned to their size.
const COMPLEX: &str = "#pragma once
    typedef struct __attribute__((aligned(8))) { float x, y; } hipFloatComplex;
    typedef struct __attribute__((aligned(16))) { double x, y; } hipDoubleComplex;
    typedef hipFloatComplex hipComplex;
";

/// What is read in place of the C++ headers that some libraries include, and take little from.
const STAND_INS: [(&str, &str); 8] = [
    ("hip/hip_complex.h", COMPLEX),
    ("memory", ""),
    ("regex", ""),
    ("vector", ""),
    (
        "hip/hip_bfloat16.h",
        "#pragma once\ntypedef struct { unsigned short data; } hip_bfloat16;\n",
    ),
    ("hip/hip_fp8.h", ""),
    (
        "hip/hip_runtime.h",
        "#include <hip/hip_runtime_api.h>\n#include <hip/library_types.h>\n",
    ),
    // The class holds a union with this integer, so it is passed as one.
    (
        "hip/hip_fp16.h",
        "typedef unsigned short __half;\ntypedef __half half;\n",
    ),
];

/// The `include` folder to read. One that the user names is used or is the error.
pub(crate) fn find(rocm_path: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = rocm_path {
        // People also name the `include` folder itself.
        let root = path.parent().filter(|_| path.ends_with("include"));
        let install = Install::at(root.unwrap_or(path)).context(
            "bad --rocm-path (without it, Debian's headers are fetched where ROCm is not installed)",
        )?;
        return headers_of(&install);
    }
    let is_named = ["ROCM_PATH", "ROCM_HOME", "HIP_PATH"]
        .iter()
        .any(|name| env::var_os(name).is_some_and(|path| !path.is_empty()));
    for install in rocm_loader::installs()? {
        match headers_of(&install) {
            Err(error) if !is_named => eprintln!("Passing over an install: {error}"),
            result => return result,
        }
    }
    let packages: Vec<_> = PACKAGES
        .iter()
        .flat_map(|package| package.debian)
        .copied()
        .collect();
    let usr = rocm_sim::Cache::from_env()?
        .headers(&packages)
        .context("no ROCm headers are installed, and Debian's cannot be fetched")?;
    headers_of(&Install::at(usr)?)
}

/// The install's `include` folder. The other libraries' headers are of no use without HIP's.
fn headers_of(install: &Install) -> Result<PathBuf> {
    let dir = install.root().join("include");
    ensure_has(&dir, &PACKAGES[..1])?;
    Ok(dir)
}

pub(crate) fn ensure_has(include_dir: &Path, packages: &[Package]) -> Result<()> {
    let missing: Vec<_> = (packages.iter())
        .filter(|package| !package.debian.is_empty() && !package.is_in(include_dir))
        .map(|package| {
            format!(
                "{} ({} on Debian)",
                package.library(),
                package.debian.join(", ")
            )
        })
        .collect();
    if !missing.is_empty() {
        let (dir, missing) = (include_dir.display(), missing.join(", "));
        bail!("{dir} lacks headers: install the development packages of {missing}");
    }
    Ok(())
}

/// A copy of ROCm's headers alone, with a C file per package that includes them.
///
/// The install's own `include` cannot go on the search path: early, a sysroot's C library would
/// hide the machine's; late, a ROCm in `/usr/include` would hide the chosen one.
pub(crate) struct Headers(TempDir);

impl Headers {
    pub(crate) fn copy_from(include_dir: &Path, packages: &[&Package]) -> Result<Self> {
        let headers = Self(TempDir::new().context("cannot make a temporary folder")?);
        for package in packages {
            (headers.copy(include_dir, package))
                .with_context(|| format!("cannot copy the headers of {}", package.library()))?;
            headers.write_entry(package)?;
        }
        fs::create_dir_all(headers.root().join("hip"))?;
        for (name, text) in STAND_INS {
            fs::write(headers.root().join(name), text)?;
        }
        Ok(headers)
    }

    fn copy(&self, include_dir: &Path, package: &Package) -> io::Result<()> {
        if package.is_loose {
            let (folder, header) = (self.folder_of(package), package.headers[0]);
            fs::create_dir(&folder)?;
            return fs::copy(include_dir.join(header), folder.join(header)).map(drop);
        }
        let read = package.reads.iter().copied();
        (package.includes())
            .chain(read.filter(|folder| include_dir.join(folder).exists()))
            .try_for_each(|folder| {
                copy_folder(&include_dir.join(folder), &self.root().join(folder))
            })
    }

    pub(crate) fn root(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn folder_of(&self, package: &Package) -> PathBuf {
        self.0.path().join(package.include)
    }

    /// The C file that includes all of the package's headers.
    pub(crate) fn entry_of(&self, package: &Package) -> PathBuf {
        self.folder_of(package).join("bindgen_entry.h")
    }

    pub(crate) fn clang_arguments(&self, package: &Package) -> Vec<String> {
        let (language, standard) = match package.is_cxx {
            true => ("-xc++", "-std=gnu++17"),
            false => ("-xc", "-std=gnu11"),
        };
        let fixed = [language, standard, "-w", "-D__HIP_PLATFORM_AMD__"].map(String::from);
        let defines = package.defines.iter().map(|name| format!("-D{name}"));
        let search = format!("-I{}", self.0.path().display());
        fixed.into_iter().chain(defines).chain([search]).collect()
    }

    fn write_entry(&self, package: &Package) -> io::Result<()> {
        let folder = self.folder_of(package);
        // rocFFT's header uses `size_t` without including its definition.
        let mut entry = String::from("#include <stddef.h>\n");
        // A header that another release lacks is left out.
        for header in package
            .headers
            .iter()
            .filter(|name| folder.join(name).exists())
        {
            entry += &format!("#include <{}/{header}>\n", package.include);
        }
        for header in package
            .cxx_headers
            .iter()
            .filter(|name| folder.join(name).exists())
        {
            entry += &c_declarations(&String::from_utf8_lossy(&fs::read(folder.join(header))?));
        }
        fs::write(self.entry_of(package), entry)
    }
}

/// The `extern "C"` function declarations of a C++ header as C, with their deprecation.
fn c_declarations(header: &str) -> String {
    let pattern = r#"(?m)^(\w+_DEPRECATED\(.*\)\s+)?(?:\w+_API\s+)?extern "C" ([^;{]+;)"#;
    let declaration = Regex::new(pattern).expect("the pattern is valid");
    let mut declarations = String::new();
    for found in declaration.captures_iter(header) {
        found.expand("$1$2\n", &mut declarations);
    }
    declarations
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        // Debian links `hsa/hsa` to its own folder.
        if entry.file_type()?.is_dir() {
            copy_folder(&from, &to)?;
        } else if from.is_file() {
            fs::copy(&from, &to)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_c_declarations_are_taken_from_a_cxx_header() {
        let header = "HIP_PUBLIC_API\nextern \"C\" int a(int x,\n int y);\n\
            HIP_DEPRECATED(\"old\")\nHIP_PUBLIC_API\nextern \"C\" int b();\n\
            extern \"C\" {\ntemplate <class T> void c(T);\n}";
        let expected = "int a(int x,\n int y);\nHIP_DEPRECATED(\"old\")\nint b();\n";
        assert_eq!(c_declarations(header), expected);
    }

    #[test]
    fn a_named_path_must_have_hip_and_a_check_needs_every_package() {
        let root = TempDir::new().unwrap();
        let message = || format!("{:#}", find(Some(root.path())).unwrap_err());
        assert!(message().contains("bad --rocm-path"));

        let include = root.path().canonicalize().unwrap().join("include");
        for package in PACKAGES.iter().filter(|row| !row.debian.is_empty()) {
            fs::create_dir_all(include.join(package.include)).unwrap();
            match package.library() {
                rocm_loader::Library::Hip => assert!(message().contains(package.debian[0])),
                _ => assert_eq!(find(Some(root.path())).unwrap(), include),
            }
            let error = ensure_has(&include, PACKAGES).unwrap_err();
            assert!(error.to_string().contains(package.debian[0]));
            fs::write(include.join(package.main_header()), "").unwrap();
        }
        assert_eq!(find(Some(root.path())).unwrap(), include);
        assert_eq!(find(Some(&include)).unwrap(), include);
    }
}
