//! Builds the environment in which a program finds ROCm and the simulated GPU.

use std::env;
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use rocm_loader::Library;

use crate::cache::Cache;
use crate::catalog::{Component, Series};
use crate::environment::path_in;
use crate::instruments::Instruments;
use crate::links::listable;
use crate::models::{self, Model};

const DRIVER_FILE: &str = "rocm-sim-driver";

/// Debian's folder for this architecture's libraries, and the dynamic loader in it.
const ARCHITECTURE: (&str, &str) = if cfg!(target_arch = "aarch64") {
    ("lib/aarch64-linux-gnu", "ld-linux-aarch64.so.1")
} else {
    ("lib/x86_64-linux-gnu", "ld-linux-x86-64.so.2")
};

/// The machine that a program is to see.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Simulation {
    /// Debian's build of this series. With `None` an installed ROCm is used where there is one,
    /// and else the newest series that can be had.
    pub series: Option<Series>,
    /// What to unpack besides HIP, when the ROCm is Debian's.
    pub components: Vec<Component>,
    /// The GPUs' models, repeated if there are more GPUs. With none it is `ROCM_SIM_GPU`, or MI210.
    pub models: Vec<Model>,
    /// The number of GPUs. With `None` it is the number of several models, `ROCM_SIM_GPUS`, or one.
    pub gpus: Option<u8>,
    /// What to look for and measure.
    pub instruments: Instruments,
}

impl Simulation {
    /// Sets ROCm up if need be, and returns a command that runs `program` on the simulator.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let cache = Cache::from_env()?;
        let driver = listable(&driver_library()?)?;
        let mut command = Command::new(program);
        command
            .env("LD_PRELOAD", with_first("LD_PRELOAD", &driver))
            .envs(self.instruments.variables())
            .env("ROCM_SIM_STATE", cache.private_folder("state")?);
        if let Some(gpus) = models::count(&self.models, self.gpus)? {
            command.env("ROCM_SIM_GPUS", gpus.to_string());
        }
        if !self.models.is_empty() {
            let names = Vec::from_iter(self.models.iter().map(|model| model.name()));
            command.env("ROCM_SIM_GPU", names.join(","));
        }

        let installed = match self.series {
            None => installed_rocm()?,
            Some(_) => None,
        };
        let mut search_path = env::var_os("PATH").unwrap_or("/usr/bin:/bin".into());
        let prefix = match installed {
            Some(prefix) => prefix,
            None => {
                let (series, usr) = cache.rocm(self.series, &self.components)?;
                self.use_debians(&cache, series, &usr, &driver, &mut command)?;
                if self.components.contains(&Component::Hipcc) {
                    search_path.push(":");
                    search_path.push(listable(&cache.hipcc(series)?)?);
                }
                usr
            }
        };
        // Whatever the user has set, or a real GPU would later go by simulated timings. The cache's
        // name does not tell MIOpen's builds apart, so each install has its own.
        let mut hasher = DefaultHasher::new();
        prefix.hash(&mut hasher);
        let miopen = format!("miopen-{:016x}", hasher.finish());
        let miopen = cache.private_folder("kernels")?.join(miopen);
        command
            .env("MIOPEN_USER_DB_PATH", &miopen)
            .env("MIOPEN_CUSTOM_CACHE_DIR", &miopen);
        search_path.push(":");
        search_path.push(listable(&prefix)?.join("bin"));
        command.env("PATH", search_path);
        Ok(command)
    }

    fn use_debians(
        &self,
        cache: &Cache,
        series: Series,
        usr: &Path,
        driver: &Path,
        command: &mut Command,
    ) -> Result<()> {
        let (libraries, loader) = ARCHITECTURE;
        let libraries = listable(usr)?.join(libraries);
        let mut library_path = vec![libraries.clone()];
        let references = self.components.iter().filter_map(|it| it.reference_blas());
        library_path.extend(references.map(|folder| libraries.join(folder)));
        // As an audit library the driver restarts each process under Debian's newer C library.
        command
            .env("LD_AUDIT", with_first("LD_AUDIT", driver))
            .env("ROCM_SIM_LOADER", libraries.join(loader))
            .env("ROCM_SIM_LIBRARY_PATH", env::join_paths(library_path)?)
            .env("ROCM_PATH", usr)
            .env("MIOPEN_SYSTEM_DB_PATH", usr.join("share/miopen/db"))
            // Debian's MIOpen lists solvers whose assembly it lacks, and a search fails at the first.
            .env("MIOPEN_DEBUG_GCN_ASM_KERNELS", "0")
            .env_remove("HIP_PATH");
        if path_in("ROCFFT_RTC_CACHE_PATH").is_none() {
            // Compiling a plan's kernels takes far longer than simulating them.
            let file = format!("rocfft-{}.db", series.major());
            command.env(
                "ROCFFT_RTC_CACHE_PATH",
                cache.private_folder("kernels")?.join(file),
            );
        }
        Ok(())
    }
}

/// The prefix of the ROCm that a program on this machine would load.
fn installed_rocm() -> Result<Option<PathBuf>> {
    let installs = rocm_loader::installs()?;
    let with_hip = installs
        .iter()
        .find(|install| install.library(Library::Hip).is_some());
    Ok(with_hip.map(|install| install.root().to_owned()))
}

fn driver_library() -> Result<PathBuf> {
    let driver = match path_in("ROCM_SIM_DRIVER") {
        Some(driver) => path::absolute(driver)?,
        None => env::current_exe()?.with_file_name(DRIVER_FILE),
    };
    ensure!(
        driver.is_file(),
        "the simulated driver is not at {}: it is installed with rocm-sim, so keep the two in one \
         folder, or set ROCM_SIM_DRIVER to its path",
        driver.display()
    );
    Ok(driver)
}

/// The list in `variable`, with `first` at its head and nowhere else.
fn with_first(variable: &str, first: &Path) -> OsString {
    let mut list = first.as_os_str().to_owned();
    for entry in env::split_paths(&env::var_os(variable).unwrap_or_default()) {
        if entry != first && !entry.as_os_str().is_empty() {
            list.push(":");
            list.push(entry);
        }
    }
    list
}
