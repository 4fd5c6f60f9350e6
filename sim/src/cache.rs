//! The folder that holds unpacked ROCms and the simulator's own files.

use std::env;
use std::fs::{DirBuilder, Permissions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::catalog::{Component, Series};
use crate::debian::{Contents, Machine, Sysroot};
use crate::environment::path_in;

/// Names the layout, so that a later one can live beside it.
const LAYOUT: &str = "v1";

/// The folder into which Debian's ROCm is unpacked. It can be deleted whenever nothing runs.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    /// `None` stands for this machine, which is looked at only when something must be fetched.
    machine: Option<Machine>,
}

impl Cache {
    /// The cache at `ROCM_SIM_CACHE`, or else `rocm-sim` in the user's cache folder.
    pub fn from_env() -> Result<Self> {
        let folder = match (path_in("ROCM_SIM_CACHE"), path_in("XDG_CACHE_HOME")) {
            (Some(folder), _) => folder,
            (None, Some(caches)) => caches.join("rocm-sim"),
            (None, None) => env::home_dir()
                .context("there is no home folder to keep ROCm in: set ROCM_SIM_CACHE")?
                .join(".cache/rocm-sim"),
        };
        Ok(Self {
            folder: path::absolute(folder)?.join(LAYOUT),
            machine: None,
        })
    }

    #[cfg(test)]
    pub(crate) fn on(machine: Machine, folder: &Path) -> Self {
        Self {
            folder: folder.join(LAYOUT),
            machine: Some(machine),
        }
    }

    /// Unpacks the newest series' `packages` without their dependencies, and returns the `usr`
    /// folder that holds them.
    pub fn headers(&self, packages: &[&str]) -> Result<PathBuf> {
        let folder = self.private_folder("headers")?;
        Sysroot::new(folder, Series::Seven, Contents::NamedOnly)
            .provide(packages, self.machine.as_ref())
    }

    /// Unpacks what is missing of `components`, and returns the series and its `usr` folder.
    ///
    /// With no `series`, that is the newest one that can be had.
    pub fn rocm(
        &self,
        series: Option<Series>,
        components: &[Component],
    ) -> Result<(Series, PathBuf)> {
        if let Some(series) = series {
            return Ok((series, self.unpack(series, components)?));
        }
        let [newest, older] = Series::NEWEST_FIRST;
        let first_failure = match self.unpack(newest, components) {
            Ok(usr) => return Ok((newest, usr)),
            Err(error) if error.is::<crate::debian::Unavailable>() => error,
            Err(error) => return Err(error),
        };
        eprintln!("rocm-sim: {first_failure:#}\nrocm-sim: falling back to {older}");
        match self.unpack(older, components) {
            Ok(usr) => Ok((older, usr)),
            Err(error) => bail!("neither {newest} nor {older} could be set up: {error:#}"),
        }
    }

    fn unpack(&self, series: Series, components: &[Component]) -> Result<PathBuf> {
        let packages: Vec<&str> = [Component::Hip]
            .iter()
            .chain(components)
            .flat_map(|component| component.packages(series))
            .copied()
            .collect();
        let folder = self.private_folder(&format!("rocm-{}", series.major()))?;
        Sysroot::new(folder, series, Contents::WithLibraries)
            .provide(&packages, self.machine.as_ref())
    }

    /// Unpacks `hipcc` if need be, and returns a folder that holds a program of that name.
    pub(crate) fn hipcc(&self, series: Series) -> Result<PathBuf> {
        let name = format!("hipcc-{}", series.major());
        Sysroot::new(self.private_folder(&name)?, series, Contents::Whole)
            .provide(&["hipcc"], self.machine.as_ref())?;
        let folder = self.private_folder(&format!("{name}/bin"))?;
        let mut script = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o700))
            .tempfile_in(&folder)?;
        script.write_all(include_bytes!("hipcc.sh"))?;
        script.into_temp_path().persist(folder.join("hipcc"))?;
        Ok(folder)
    }

    /// A folder of the cache that other users cannot write to, created if need be.
    pub(crate) fn private_folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        create_private(&folder).with_context(|| {
            format!(
                "cannot create {} (ROCM_SIM_CACHE moves the cache)",
                folder.display()
            )
        })?;
        Ok(folder)
    }
}

pub(crate) fn create_private(folder: &Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}
