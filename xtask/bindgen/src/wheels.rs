//! AMD's Python wheels, which declare releases whose headers no registry has, as C headers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::headers::Headers;
use crate::table::{PACKAGES, Package};

/// The release of ROCm that the `rocm-bindings-*` wheels declare.
pub(crate) const RELEASE: &str = "10.0";
const BINDINGS_VERSION: &str = "10.0.0.0.1.2";

/// The headers of each package that has modules in the `rocm-bindings-*` wheels.
pub(crate) fn rocm_bindings() -> Result<Headers> {
    let wheels = ["core", "hip", "libraries", "systems"];
    let site = install(&wheels.map(|name| format!("rocm-bindings-{name}=={BINDINGS_VERSION}")))?;
    let packages = Vec::from_iter(PACKAGES.iter().filter(|row| !row.modules.is_empty()));
    let packages = Vec::from_iter(packages.into_iter().map(as_declared));
    let include = TempDir::new()?;
    let mut translate = script("cython_to_c.py");
    translate.arg(site).arg(include.path());
    for package in &packages {
        for (module, header) in package.modules {
            translate.arg(format!("{module}={}/{header}", package.include));
        }
    }
    run(&mut translate).context("cannot translate AMD's `rocm-bindings-*` wheels")?;
    Headers::copy_from(include.path(), &Vec::from_iter(&packages))
}

/// The header of AMD SMI, from the `amdsmi` wheel of a release of ROCm.
pub(crate) fn amdsmi(package: &Package, release: &str) -> Result<Headers> {
    let site = install(&[format!("amdsmi=={release}")])?;
    let include = TempDir::new()?;
    let mut translate = script("ctypes_to_c.py");
    translate.arg(site.join("amdsmi/amdsmi_wrapper.py"));
    translate.arg(include.path().join(package.main_header()));
    run(&mut translate).context("cannot translate AMD's `amdsmi` wheel")?;
    Headers::copy_from(include.path(), &[package])
}

/// A row as it applies to the headers that are made from wheels.
pub(crate) fn as_declared(package: &Package) -> Package {
    Package {
        is_loose: false,
        also_include: None,
        // Not every module has the macros, and only a crate that is made from it needs them.
        version: if package.debian.is_empty() {
            package.version
        } else {
            &[]
        },
        ..*package
    }
}

/// The folder that pip has put these in. It is kept beside this program.
fn install(requirements: &[String]) -> Result<PathBuf> {
    const ADVICE: &str = "AMD's wheels are fetched with Python 3.10 or later and pip \
                          (`apt install python3-pip`), on x86-64 Linux";
    let python = run(python().arg("--version")).context(ADVICE)?;
    let name = format!("{}-{}", requirements[0], python.trim()).replace([' ', '='], "-");
    let cache = env::current_exe()?.with_file_name("wheels");
    let site = cache.join(name);
    if !site.exists() {
        eprintln!("Fetching {}", requirements.join(" "));
        fs::create_dir_all(&cache)?;
        let stage = TempDir::new_in(&cache)?;
        let mut pip = self::python();
        pip.args(["-m", "pip", "install", "--no-deps", "--no-compile"]);
        pip.args(["--only-binary", ":all:", "--target"]);
        run(pip.arg(stage.path().join("site")).args(requirements)).context(ADVICE)?;
        fs::rename(stage.path().join("site"), &site)?;
    }
    Ok(site)
}

fn python() -> Command {
    Command::new("python3")
}

fn script(name: &str) -> Command {
    let mut command = python();
    command.arg(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("wheels")
            .join(name),
    );
    command
}

fn run(command: &mut Command) -> Result<String> {
    let output = command.output().context("cannot start python3")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", complaint.trim());
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
