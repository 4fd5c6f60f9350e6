//! Builds a crate of kernels in Rust, with a Cargo of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use hip::CodeObject;
use hip::ahead::{SPIRV, pack_code, unpack};

use crate::bundling::{Built, with_oldest_format};
use crate::error::{Error, Result};
use crate::store::{self, Made, Store};
use crate::worker::Compiler;
use crate::{Program, cargo};

const TRIPLE: &str = "amdgcn-amd-amdhsa";

/// LLVM compiles these for the GPU to garbage or to a rough guess, and complains of only some.
const WRONG_MATH: [&str; 11] = [
    "llvm.exp.f64",
    "llvm.exp2.f64",
    "llvm.exp10.f64",
    "llvm.log.f64",
    "llvm.log2.f64",
    "llvm.log10.f64",
    "llvm.sin.f",
    "llvm.cos.f",
    "llvm.tan.f",
    "llvm.pow.f",
    "llvm.powi.f",
];

pub(crate) fn build(package: &str, targets: &[String], store: &Store) -> Result<Built> {
    let mut built = Built::named(package);
    let tools = Compiler::find(store).and_then(|compiler| check_for_sources().map(|()| compiler));
    for target in targets.iter().filter(|target| *target != SPIRV) {
        let made = match &tools {
            Ok(compiler) => compile(package, target, compiler)?,
            Err(reason) => Err(reason.clone()),
        };
        built.add_code(target, made);
    }
    Ok(built)
}

fn tool(name: &str) -> Command {
    Command::new(env::var_os(name.to_uppercase()).unwrap_or(name.into()))
}

/// `core` is not shipped for this target, so it is compiled from source.
fn check_for_sources() -> Result<(), String> {
    let said = tool("rustc").args(["--print", "sysroot"]).output();
    let said = said.map_err(|error| format!("rustc did not start ({error})"))?;
    let parts = Path::new(String::from_utf8_lossy(&said.stdout).trim_end()).join("lib/rustlib");
    if parts.join("src/rust/library/core").is_dir() {
        return Ok(());
    }
    // The list that rustup changes when it adds one.
    cargo::watch(&parts.join("components"));
    Err("the toolchain lacked its sources, which `rustup component add rust-src` installs".into())
}

fn compile(package: &str, target: &str, compiler: &Compiler<'_>) -> Result<Made> {
    let device = with_oldest_format(Program::new(include_str!("device.hip")), target);
    let bitcode = match compiler.compile(
        "rocm-kernel's device library",
        &device,
        &format!("bitcode {target}"),
    )? {
        Ok(part) => unpack(&part, "the device library")?,
        Err(reason) => return Ok(Err(reason)),
    };
    // Cargo links again when an argument changes, and not when a file in one does.
    let library = compiler
        .store
        .keep(&format!("{}.bc", store::hash(&[&bitcode])));
    store::write(&library, bitcode)?;

    let folder = compiler.store.keep("cargo");
    let mut cargo = cargo_for(package, target, &folder, &library);
    let ended = cargo
        .output()
        .map_err(|error| Error(format!("cargo does not start: {error}")))?;
    let (messages, log) = (
        String::from_utf8_lossy(&ended.stdout),
        String::from_utf8_lossy(&ended.stderr),
    );
    if let Some((_, rest)) = log.split_once("no libcall available for f") {
        return Err(wrong_math(
            package,
            rest.split_whitespace().next().unwrap_or_default(),
        ));
    } else if !ended.status.success() {
        return Err(Error(format!(
            "{package} does not compile for {target}:\n{log}"
        )));
    }
    let file = artifact(&messages, &folder)
        .ok_or_else(|| Error(format!("cargo has made nothing of {package}:\n{log}")))?;
    sources_of(&file.with_extension("d"))
        .iter()
        .for_each(|source| cargo::watch(source));
    // Every target's code has the same name, so Cargo must never take one for fresh.
    let original = file
        .with_file_name("deps")
        .join(file.file_name().unwrap_or_default());
    fs::remove_file(&original).map_err(Error::at(&original))?;
    check_math(package, &original.with_extension("elf.0.4.opt.bc"))?;
    // SAFETY: rustc has just made it.
    let code = unsafe { CodeObject::from_file(&file) };
    let code = code.map_err(|error| {
        Error(format!(
            "{package} has no `#[kernel]`, or is damaged: {error}"
        ))
    })?;
    Ok(Ok(pack_code(&code)))
}

fn cargo_for(package: &str, target: &str, folder: &Path, library: &Path) -> Command {
    let (processor, features) = target.split_once(':').unwrap_or((target, ""));
    let mut flags = vec![format!("-Ctarget-cpu={processor}")];
    for feature in features.split(':').filter(|feature| !feature.is_empty()) {
        let (name, sign) = feature.split_at(feature.len() - 1);
        flags.push(format!("-Ctarget-feature={sign}{name}"));
    }
    // A panic has nobody to tell, and the linker joins the device library to the crate.
    flags.extend(
        [
            "-Zunstable-options",
            "-Cpanic=immediate-abort",
            "-Clinker-plugin-lto",
        ]
        .map(String::from),
    );
    // As Clang does. Otherwise a call to a function with a barrier may be copied into two branches.
    flags.push("-Cllvm-args=-force-attribute=convergent".into());

    let mut cargo = tool("cargo");
    cargo.args([
        "rustc",
        "--lib",
        "--crate-type=cdylib",
        "--package",
        package,
    ]);
    cargo.args([
        "--target",
        TRIPLE,
        "-Zbuild-std=core",
        "--profile=rocm-kernel",
    ]);
    for setting in [
        "inherits='release'",
        "lto='fat'",
        "opt-level=3",
        "debug=false",
        "strip=false",
        "codegen-units=1",
    ] {
        cargo.arg(format!("--config=profile.rocm-kernel.{setting}"));
    }
    cargo
        .args(["--message-format=json-render-diagnostics", "--target-dir"])
        .arg(folder);
    let mut linked = OsString::from("-Clink-arg=");
    linked.push(library);
    cargo
        .arg("--")
        .arg(linked)
        .args(["-Clink-arg=--no-undefined", "-Clink-arg=--save-temps=opt"]);
    // rustc exports each kernel's descriptor, which is not there until the linker has made code.
    cargo.arg("-Clink-arg=--undefined-version");
    cargo
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env("RUSTC_BOOTSTRAP", "1");
    // The outer Cargo holds the lock of its own folder, and Clippy's wrapper would make no code.
    cargo
        .env("CARGO_BUILD_BUILD_DIR", folder)
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    cargo
}

/// The code object that Cargo's `messages` tell of.
fn artifact(messages: &str, folder: &Path) -> Option<PathBuf> {
    let (before, _) = messages.rsplit_once(".elf\"")?;
    let name = before.rsplit(['/', '\\']).next()?;
    Some(
        folder
            .join(TRIPLE)
            .join("rocm-kernel")
            .join(format!("{name}.elf")),
    )
}

/// The files in one of Cargo's lists of dependencies, and the manifests that they belong to.
fn sources_of(list: &Path) -> Vec<PathBuf> {
    let text = fs::read_to_string(list)
        .unwrap_or_default()
        .replace("\\ ", "\0");
    let names = text
        .split_once(": ")
        .unwrap_or_default()
        .1
        .split_whitespace();
    let mut files = Vec::from_iter(names.map(|name| PathBuf::from(name.replace('\0', " "))));
    let manifest = |file: &PathBuf| {
        file.ancestors()
            .map(|it| it.join("Cargo.toml"))
            .find(|it| it.is_file())
    };
    files.extend(Vec::from_iter(files.iter().filter_map(manifest)));
    files.sort();
    files.dedup();
    files
}

/// Looks at the names in the optimised bitcode that the linker has left.
fn check_math(package: &str, bitcode: &Path) -> Result<()> {
    let text = String::from_utf8_lossy(&store::read(bitcode)?).into_owned();
    match WRONG_MATH.iter().find(|name| text.contains(**name)) {
        Some(name) => Err(wrong_math(
            package,
            name.split('.').nth(1).unwrap_or_default(),
        )),
        None => Ok(()),
    }
}

fn wrong_math(package: &str, function: &str) -> Error {
    Error(format!(
        "{package} uses LLVM's `{function}`, which gives wrong results on a GPU; use `rocm_kernel::Float`"
    ))
}
