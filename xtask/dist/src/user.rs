//! Someone with a Cargo home of their own, who has never seen the checkout.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::guide::Guide;
use crate::package::Package;
use crate::process::{cargo, run};
use crate::registry::Registry;

/// The release profile but for its optimiser, which would take most of the time. The overrides undo
/// those of the workspace, which an install from git obeys.
const QUICK_PROFILE: &str = "
[profile.dev]
debug = false
debug-assertions = false
overflow-checks = false
incremental = false
package.rocm-sim-isa.opt-level = 0
package.rocm-sim-driver.opt-level = 0
";

/// Where our crates come from.
#[derive(Debug)]
pub(crate) enum Source {
    Packages,
    Git { url: String },
}

impl Source {
    pub(crate) fn git(repository: &Path) -> Self {
        let mut url = String::from("file://");
        for &byte in repository.as_os_str().as_encoded_bytes() {
            if byte.is_ascii_alphanumeric() || b"/-_.".contains(&byte) {
                url.push(byte.into());
            } else {
                url += &format!("%{byte:02X}");
            }
        }
        Self::Git { url }
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Packages => "packages",
            Self::Git { .. } => "git",
        }
    }

    /// The arguments that aim `cargo install` here.
    fn arguments(&self) -> Vec<&str> {
        match self {
            Self::Packages => Vec::new(),
            Self::Git { url } => vec!["--git", url],
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Packages => f.write_str("the packages"),
            Self::Git { url } => f.write_str(url),
        }
    }
}

#[derive(Debug)]
pub(crate) struct User {
    home: PathBuf,
    release: bool,
}

impl User {
    pub(crate) fn new(scratch: &Path, registry: &Registry, release: bool) -> Result<Self> {
        let home = scratch.join("user");
        let registry = registry.folder.to_str();
        // A JSON string is a TOML string too.
        let registry = json!(registry.context("the temporary folder's path is not UTF-8")?);
        let config = format!(
            "source.crates-io.replace-with = 'local'\nsource.local.directory = {registry}\n\
             {QUICK_PROFILE}"
        );
        write(&home.join("cargo/config.toml"), &config)?;
        Ok(Self { home, release })
    }

    /// Compiles each library and its documentation, as the dependency of a new crate.
    pub(crate) fn document(&self, packages: &[Package]) -> Result<()> {
        let folder = self.home.join("everything");
        let mut manifest =
            String::from("[package]\nname = 'everything'\nedition = '2024'\n[dependencies]\n");
        let mut doc = self.cargo(&folder, &Source::Packages)?;
        doc.args(["doc", "--quiet", "--no-deps", "--package=everything"]);
        for package in packages.iter().filter(|package| package.has("lib")) {
            manifest += &format!("{} = '={}'\n", package.name(), package.version());
            doc.args(["--package", package.name()]);
        }
        write(&folder.join("Cargo.toml"), &manifest)?;
        write(&folder.join("src/lib.rs"), "")?;
        run(&mut doc).map(drop)
    }

    /// Installs each package's programs, and starts the one that has the package's name.
    pub(crate) fn install(&self, packages: &[Package], source: &Source) -> Result<()> {
        for package in packages.iter().filter(|package| package.has("bin")) {
            run(self
                .cargo(&self.home, source)?
                .args(["install", "--quiet", "--locked", package.name()])
                .args(source.arguments())
                .args((!self.release).then_some("--debug")))?;
            let program = self.root(source).join("bin").join(package.name());
            let version = run(Command::new(program).arg("--version"))?;
            ensure!(
                version.contains(package.version()),
                "the installed {} says that it is {version:?}",
                package.name()
            );
        }
        Ok(())
    }

    /// Has the doctor from `source` examine the simulator from there.
    pub(crate) fn consult_doctor(&self, source: &Source) -> Result<()> {
        let programs = self.root(source).join("bin");
        let mut simulator = Command::new(programs.join("rocm-sim"));
        simulator
            .args(["--with=rocblas,rocfft", "--"])
            .arg(programs.join("rocm-doctor"));
        run(self.own(&mut simulator, source)?).map(drop)
    }

    /// Makes the guide's crate, and runs its test on the simulator that came from `source`.
    pub(crate) fn follow(&self, guide: &Guide, source: &Source) -> Result<()> {
        let folder = self.root(source).join("crate");
        let copy = |name| write(&folder.join(name), guide.file(name)?);
        let origin = match source {
            Source::Packages => format!("version = \"{}\"", env!("CARGO_PKG_VERSION")),
            Source::Git { url } => format!("git = \"{url}\""),
        };
        let manifest = guide.file("Cargo.toml")?.replace("git = \"URL\"", &origin);
        write(&folder.join("Cargo.toml"), &manifest)?;
        copy("src/lib.rs")?;
        // The guide has two ways to name the runner, and each source tries one.
        let report = match source {
            Source::Packages => {
                copy(".cargo/config.toml")?;
                run(self.cargo(&folder, source)?.args(["test", "--quiet"]))?
            }
            Source::Git { .. } => {
                copy("ci.sh")?;
                let mut shell = Command::new("sh");
                shell.current_dir(&folder).args(["-e", "ci.sh"]);
                run(self
                    .own(&mut shell, source)?
                    .env("CARGO_TERM_QUIET", "true"))?
            }
        };
        ensure!(
            report.contains("test result: ok. 1 passed"),
            "the guide's test did not run:\n{report}"
        );
        Ok(())
    }

    /// Makes a crate of these files, and runs it on the simulator that came from `source`.
    pub(crate) fn patch(&self, files: &[(&str, String)], source: &Source) -> Result<()> {
        let folder = self.root(source).join("patched");
        for (name, text) in files {
            write(&folder.join(name), text)?;
        }
        let runner = "target.'cfg(unix)'.runner = ['rocm-sim', '--with=hip', '--']";
        let output = run(self
            .cargo(&folder, source)?
            .args(["run", "--quiet", "--config", runner]))?;
        ensure!(
            output == crate::patch::OUTPUT,
            "the patched crate printed {output:?}"
        );
        Ok(())
    }

    /// Holds all that was installed from `source`, so that the other source cannot stand in.
    fn root(&self, source: &Source) -> PathBuf {
        self.home.join(source.name())
    }

    fn cargo(&self, folder: &Path, source: &Source) -> Result<Command> {
        let mut cargo = cargo(folder);
        self.own(&mut cargo, source)?;
        Ok(cargo)
    }

    /// Gives `command` this user's environment. All builds share one target folder.
    fn own<'a>(&self, command: &'a mut Command, source: &Source) -> Result<&'a mut Command> {
        let root = self.root(source);
        let path = env::var_os("PATH").unwrap_or_default();
        let path = [root.join("bin")]
            .into_iter()
            .chain(env::split_paths(&path));
        Ok(command
            .env("PATH", env::join_paths(path)?)
            .env("CARGO_HOME", self.home.join("cargo"))
            .env("CARGO_TARGET_DIR", self.home.join("target"))
            .env("CARGO_INSTALL_ROOT", root)
            .env_remove("ROCM_SIM_DRIVER"))
    }
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, text))
        .with_context(|| format!("cannot write {}", path.display()))
}
