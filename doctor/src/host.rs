//! The machine, as far as it can be seen without ROCm.

use std::collections::BTreeMap;
use std::{env, fs, thread};

use rocm_loader::Machine;
use serde::Serialize;

use crate::problem::Outcome;

/// The variables that change what ROCm finds or does start with one of these.
const PREFIXES: [&str; 8] = [
    "ROCM_PATH",
    "ROCM_HOME",
    "ROCR_",
    "HIP_",
    "HSA_",
    "ROCBLAS_",
    "CUDA_VISIBLE_DEVICES",
    "LD_LIBRARY_PATH",
];

#[derive(Debug, Serialize)]
pub(crate) struct Host {
    pub(crate) os: &'static str,
    pub(crate) architecture: &'static str,
    pub(crate) kernel: Option<String>,
    pub(crate) processor: Option<String>,
    pub(crate) threads: Option<usize>,
    pub(crate) memory_bytes: Option<u64>,
    pub(crate) container: bool,
    pub(crate) wsl: bool,
    pub(crate) driver_loaded: bool,
    pub(crate) driver_version: Option<String>,
    /// How many GPUs the driver has, whether or not HIP shows them.
    pub(crate) driver_gpus: usize,
    pub(crate) variables: BTreeMap<String, String>,
    /// The root of each install that the search considers.
    pub(crate) installs: Vec<String>,
}

impl Host {
    pub(crate) fn describe(machine: &Machine) -> Self {
        let variables = env::vars_os()
            .map(|(name, value)| (name.display().to_string(), value.display().to_string()))
            .filter(|(name, _)| PREFIXES.iter().any(|prefix| name.starts_with(prefix)));
        // A bad path is reported with HIP.
        let installs = rocm_loader::installs().unwrap_or_default();
        let roots = installs.iter().map(|it| it.root().display().to_string());
        let kilobytes = entry("/proc/meminfo", "MemTotal")
            .and_then(|size| size.strip_suffix(" kB")?.parse::<u64>().ok());
        Self {
            os: env::consts::OS,
            architecture: env::consts::ARCH,
            kernel: machine.kernel(),
            processor: entry("/proc/cpuinfo", "model name"),
            threads: thread::available_parallelism().ok().map(usize::from),
            memory_bytes: kilobytes.map(|kilobytes| kilobytes << 10),
            container: machine.is_container(),
            wsl: machine.is_wsl(),
            driver_loaded: machine.has_driver(),
            driver_version: machine.driver_version(),
            driver_gpus: machine.gpus().len(),
            variables: variables.collect(),
            installs: roots.collect(),
        }
    }
}

pub(crate) fn open_devices() -> Outcome<()> {
    let obstacle = Machine::current().device_obstacle();
    obstacle.map_or(Ok(()), |obstacle| Err(obstacle.into()))
}

fn entry(file: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let mut pairs = text.lines().filter_map(|line| line.split_once(':'));
    let (_, value) = pairs.find(|(key, _)| key.trim() == name)?;
    Some(value.trim().to_owned())
}
