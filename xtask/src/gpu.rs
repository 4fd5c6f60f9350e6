//! Chooses between a real GPU and the simulator.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use rocm_loader::Library;

use crate::cargo;

#[derive(Debug, Args)]
pub(crate) struct Target {
    /// Simulate, even where there is a GPU
    #[arg(long)]
    simulate: bool,
    /// Simulate, with Debian's build of this ROCm series
    #[arg(long, value_name = "SERIES", value_parser = ["6", "7"])]
    pub(crate) rocm: Option<String>,
    /// Simulate this model of GPU, or a list of them; `exec --list-gpus` names them
    #[arg(long = "gpu", value_name = "MODEL")]
    pub(crate) models: Option<String>,
}

impl Target {
    /// The simulated GPUs of a machine that has at least two.
    pub(crate) fn two_or_more(&self) -> Vec<&str> {
        let mut models = Vec::from_iter(self.models.as_deref().unwrap_or("mi210").split(','));
        if let [only] = models[..] {
            models.push(only);
        }
        models
    }

    /// The simulator with `libraries` (all, for `None`), unless the real GPU is to be used.
    pub(crate) fn simulator(&self, libraries: Option<&str>) -> Result<Option<Simulator>> {
        if !self.simulate && self.rocm.is_none() && self.models.is_none() && has_real_gpu() {
            return Ok(None);
        }
        let mut simulator = Simulator::build()?;
        let options = [
            ("--rocm", self.rocm.as_deref()),
            ("--gpu", self.models.as_deref()),
            ("--with", libraries),
        ];
        for (option, value) in options {
            simulator
                .options
                .extend(value.map(|value| format!("{option}={value}")));
        }
        Ok(Some(simulator))
    }
}

/// The `rocm-sim` program and its options.
#[derive(Debug)]
pub(crate) struct Simulator {
    pub(crate) program: PathBuf,
    pub(crate) options: Vec<String>,
}

impl Simulator {
    pub(crate) fn build() -> Result<Self> {
        ensure!(
            cfg!(target_os = "linux"),
            "the simulator runs on Linux only"
        );
        cargo::build(&["--package", "rocm-sim"])?;
        Self::built()
    }

    pub(crate) fn built() -> Result<Self> {
        Ok(Self {
            program: cargo::built_path("rocm-sim")?,
            options: Vec::new(),
        })
    }

    /// The target of each of these models.
    pub(crate) fn targets_of(&self, models: &[&str]) -> Result<Vec<String>> {
        let list = Command::new(&self.program).arg("--list-gpus").output()?;
        let list = String::from_utf8(list.stdout)?;
        let known = Vec::from_iter(list.lines().filter_map(|line| line.split_once(' ')));
        let target_of = |model: &&str| {
            let found = known.iter().find(|(name, _)| name == model);
            found
                .map(|(_, target)| target.trim().to_owned())
                .with_context(|| {
                    let names = Vec::from_iter(known.iter().map(|(name, _)| *name)).join(", ");
                    format!("there is no model {model:?}; there are {names}")
                })
        };
        models.iter().map(target_of).collect()
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.options);
        command
    }
}

/// Windows has no simulator, so there it is the real GPU or ROCm's own word that there is none.
fn has_real_gpu() -> bool {
    cfg!(windows) || has_gpu_under(Path::new("/"), || Library::Hip.locate().is_ok())
}

fn has_gpu_under(root: &Path, has_rocm: impl FnOnce() -> bool) -> bool {
    let is_gpu = |node: fs::DirEntry| {
        fs::read_to_string(node.path().join("gpu_id")).is_ok_and(|id| id.trim() != "0")
    };
    let nodes = fs::read_dir(root.join("sys/class/kfd/kfd/topology/nodes"));
    let is_native = root.join("dev/kfd").exists() && nodes.is_ok_and(|it| it.flatten().any(is_gpu));
    // WSL has this device for any maker's GPU, so an install of ROCm is what tells.
    is_native || root.join("dev/dxg").exists() && has_rocm()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wsl_with_rocm_has_a_gpu() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("dev")).unwrap();
        assert!(!has_gpu_under(root.path(), || true));
        fs::write(root.path().join("dev/dxg"), "").unwrap();
        assert!(has_gpu_under(root.path(), || true));
        assert!(!has_gpu_under(root.path(), || false));
    }
}
