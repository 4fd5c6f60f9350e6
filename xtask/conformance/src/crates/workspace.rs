//! A Cargo workspace of other people's packages, in the target folder, with the stand-ins patched in.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Case;

pub(super) fn checkout() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package
        .ancestors()
        .nth(2)
        .expect("the package is two folders deep")
}

pub(super) struct Workspace {
    pub(super) folder: PathBuf,
    /// All the workspaces share it, and so what they have in common is built once.
    target: PathBuf,
}

/// What a build made.
pub(super) struct Executable {
    package_folder: PathBuf,
    pub(super) name: String,
    path: PathBuf,
    pub(super) is_test: bool,
}

impl Workspace {
    pub(super) fn new(name: &str) -> Result<Self> {
        let target =
            env::var_os("CARGO_TARGET_DIR").map_or(checkout().join("target"), PathBuf::from);
        let all = std::path::absolute(target)?.join("crates");
        Ok(Self {
            folder: all.join(name),
            target: all.join("target"),
        })
    }

    /// Leaves a file alone that would not change, so that Cargo does not build it again.
    pub(super) fn write(&self, file: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.folder.join(file);
        if !fs::read(&path).is_ok_and(|old| old == contents.as_ref()) {
            fs::create_dir_all(path.parent().context("a file has a folder")?)?;
            fs::write(&path, contents)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    pub(super) fn copy(&self, from: &Path, to: impl AsRef<Path>) -> Result<()> {
        if from.is_file() {
            return self.write(to, fs::read(from)?);
        }
        for entry in
            fs::read_dir(from).with_context(|| format!("cannot read {}", from.display()))?
        {
            let entry = entry?;
            self.copy(&entry.path(), to.as_ref().join(entry.file_name()))?;
        }
        Ok(())
    }

    fn cargo(&self, folder: &str, arguments: &[&str]) -> Result<String> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo
            .current_dir(self.folder.join(folder))
            .env("CARGO_TARGET_DIR", &self.target);
        let output = cargo.args(arguments).stderr(Stdio::inherit()).output()?;
        ensure!(
            output.status.success(),
            "`cargo {}` failed",
            arguments.join(" ")
        );
        Ok(String::from_utf8(output.stdout)?)
    }

    /// Where Cargo has unpacked a package from its registry.
    pub(super) fn fetch(&self, name: &str, version: &str) -> Result<PathBuf> {
        let folder = format!("fetch/{name}");
        let manifest = format!(
            "[package]\nname = \"fetch\"\nedition = \"2024\"\n[workspace]\n\
             [dependencies]\n{name} = {{ version = \"{version}\", default-features = false }}\n"
        );
        self.write(format!("{folder}/Cargo.toml"), manifest)?;
        self.write(format!("{folder}/src/lib.rs"), "")?;
        let metadata = self.cargo(&folder, &["metadata", "--quiet", "--format-version=1"])?;
        let metadata: Value = serde_json::from_str(&metadata)?;
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let package = packages
            .find(|it| it["name"] == name)
            .with_context(|| format!("{name} is missing"))?;
        eprintln!(
            "taking {name} {}",
            package["version"].as_str().unwrap_or_default()
        );
        folder_of(package)
    }

    /// `replaced` are folders here that take the place of the registry's packages of their names.
    pub(super) fn describe(
        &self,
        members: &[&str],
        replaced: &[&str],
        profiles: &str,
    ) -> Result<()> {
        let excluded = Vec::from_iter(replaced.iter().filter(|it| !members.contains(it)));
        let mut manifest = format!(
            "[workspace]\nresolver = \"3\"\nmembers = {members:?}\nexclude = {excluded:?}\n[profile.dev]\ndebug = false\n{profiles}[patch.crates-io]\n"
        );
        for name in replaced {
            manifest += &format!("{name} = {{ path = {name:?} }}\n");
        }
        for name in ["cudarc", "cudaforge", "bindgen_cuda"] {
            let path = Value::from(checkout().join("cuda").join(name).to_string_lossy());
            manifest += &format!("{name} = {{ path = {path} }}\n");
        }
        self.write("Cargo.toml", manifest)
    }

    pub(super) fn build(&self, arguments: &[&str]) -> Result<Vec<Executable>> {
        let format = "--message-format=json-render-diagnostics";
        let messages = self.cargo("", &[arguments, &["--workspace", format]].concat())?;
        let mut executables = Vec::new();
        for line in messages.lines() {
            let message: Value = serde_json::from_str(line)?;
            if let Some(path) = message["executable"].as_str() {
                executables.push(Executable {
                    package_folder: folder_of(&message)?,
                    name: message["target"]["name"]
                        .as_str()
                        .unwrap_or_default()
                        .into(),
                    path: path.into(),
                    is_test: message["profile"]["test"] == true,
                });
            }
        }
        executables.sort_by(|a, b| (&a.package_folder, &a.name).cmp(&(&b.package_folder, &b.name)));
        Ok(executables)
    }
}

fn folder_of(package: &Value) -> Result<PathBuf> {
    let manifest = package["manifest_path"].as_str().map(Path::new);
    Ok(manifest
        .and_then(Path::parent)
        .context("Cargo names no manifest")?
        .into())
}

impl Executable {
    pub(super) fn case(&self, name: String, arguments: &[&str]) -> Case {
        let package = self.package_folder.file_name().unwrap_or_default();
        Case {
            package: package.to_string_lossy().into(),
            name,
            program: self.path.clone(),
            arguments: arguments.iter().map(|&it| it.into()).collect(),
            folder: self.package_folder.clone(),
        }
    }

    /// A case for each of its tests, ignored or not, named `PROGRAM::TEST`.
    pub(super) fn tests(&self) -> Result<Vec<Case>> {
        let output = Command::new(&self.path)
            .args(["--list", "--format=terse"])
            .output()?;
        ensure!(
            output.status.success(),
            "{} cannot list its tests",
            self.name
        );
        let list = String::from_utf8(output.stdout)?;
        let case = |test| {
            self.case(
                format!("{}::{test}", self.name),
                &["--exact", "--include-ignored", "--nocapture", test],
            )
        };
        Ok(list
            .lines()
            .filter_map(|line| line.strip_suffix(": test"))
            .map(case)
            .collect())
    }
}
