//! A folder that stands in for the public registry, as it would be with our packages in it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;

use crate::package::Package;
use crate::process::{cargo, run};

/// What Cargo calls a directory source.
#[derive(Debug)]
pub(crate) struct Registry {
    pub(crate) folder: PathBuf,
}

impl Registry {
    /// Packages `workspace`, and unpacks `packages`. It is an error if one lacks something.
    pub(crate) fn of_packages(
        scratch: &Path,
        workspace: &Path,
        packages: &[Package],
    ) -> Result<Self> {
        let (folder, target) = (scratch.join("registry"), scratch.join("packaging"));
        fs::create_dir(&folder)?;
        // Cargo would verify the packages one by one, and build their dependencies many times.
        run(cargo(workspace)
            .args(["package", "--quiet", "--locked", "--no-verify"])
            .args(packages.iter().flat_map(|it| ["--package", it.name()]))
            .arg("--target-dir")
            .arg(&target))?;

        let mut sizes = HashMap::new();
        for package in packages {
            let archive = target.join(format!("package/{}.crate", package.stem()));
            run(Command::new("tar")
                .current_dir(&folder)
                .arg("-xzf")
                .arg(&archive))?;
            // Cargo compares this with the lock files of the packages that depend on this one.
            let sum = run(Command::new("sha256sum").arg("--zero").arg(&archive))?;
            let sum = sum.get(..64).context("sha256sum printed no checksum")?;
            fs::write(
                folder.join(package.stem()).join(".cargo-checksum.json"),
                json!({ "package": sum, "files": {} }).to_string(),
            )?;
            sizes.insert(package.name(), fs::metadata(&archive)?.len());
        }
        Package::require(packages, |package| {
            let unpacked = folder.join(package.stem());
            package.faults_of_archive(sizes[package.name()], &unpacked, workspace)
        })?;
        Ok(Self { folder })
    }

    /// Adds the other crates in the lock file of `workspace`.
    pub(crate) fn add_dependencies(&self, workspace: &Path) -> Result<()> {
        run(cargo(workspace)
            .args(["vendor", "--quiet", "--locked", "--no-delete"])
            .args(["--versioned-dirs", "--respect-source-config"])
            .arg(&self.folder))?;
        Ok(())
    }
}
