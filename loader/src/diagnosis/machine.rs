//! What the kernel says about the machine's GPUs, with no help from ROCm.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::{Cause, Diagnosis, devices, visibility};

const TOPOLOGY: &str = "/sys/class/kfd/kfd/topology/nodes";

/// The machine as `/dev`, `/sys` and the environment show it to this process.
///
/// None of ROCm's code runs. Off Linux it has no GPUs and no diagnosis but [`Cause::Unknown`].
#[derive(Clone, Debug)]
pub struct Machine {
    root: PathBuf,
    variables: Vec<(OsString, OsString)>,
}

/// A GPU, or a partition of one, in the topology of the kernel's driver.
#[derive(Clone, Debug)]
pub struct DriverGpu {
    folder: PathBuf,
    node: u32,
    /// `None` where a control group keeps the GPU from this process.
    properties: Option<String>,
}

impl Machine {
    /// The machine that this process runs on.
    pub fn current() -> Self {
        Self::under("/".into(), env::vars_os().collect())
    }

    pub(super) fn under(root: PathBuf, variables: Vec<(OsString, OsString)>) -> Self {
        Self { root, variables }
    }

    /// Why HIP, which has just said so, finds no GPU.
    pub fn why_no_gpu(&self) -> Diagnosis {
        let known = self.device_obstacle();
        let known = known.or_else(|| visibility::obstacle(self));
        known.unwrap_or_else(|| match self.variable("HSA_OVERRIDE_GFX_VERSION") {
            Some(value) => Diagnosis::new(
                Cause::Unknown,
                format_args!("ROCm accepts no GPU, and HSA_OVERRIDE_GFX_VERSION is {value:?}"),
                "unset it, or give it a version that ROCm knows, such as 10.3.0",
            ),
            None => Diagnosis::new(
                Cause::Unknown,
                "ROCm accepts no GPU",
                "check that AMD's driver is installed, and that this release supports it and the \
                 GPU; AMD_LOG_LEVEL=3 and the kernel's log say more",
            ),
        })
    }

    /// What keeps this process from the driver or from the GPUs, if anything does.
    ///
    /// It opens the device files for a moment, as only that tells whether they can be opened.
    pub fn device_obstacle(&self) -> Option<Diagnosis> {
        cfg!(target_os = "linux").then(|| devices::obstacle(self))?
    }

    /// The driver's GPUs in its order, also those that this process cannot use.
    pub fn gpus(&self) -> Vec<DriverGpu> {
        let gpu = |folder: PathBuf| {
            let node = folder.file_name()?.to_str()?.parse().ok()?;
            let properties = match fs::read_to_string(folder.join("properties")) {
                // The driver refuses only the nodes of GPUs.
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => None,
                read => Some(read.ok()?),
            };
            let gpu = DriverGpu {
                folder,
                node,
                properties,
            };
            (gpu.property("simd_count") != Some(0)).then_some(gpu)
        };
        let nodes = entries(&self.path(TOPOLOGY)).unwrap_or_default();
        let mut gpus: Vec<_> = nodes.into_iter().filter_map(gpu).collect();
        gpus.sort_by_key(DriverGpu::node);
        gpus
    }

    /// The kernel's release.
    pub fn kernel(&self) -> Option<String> {
        self.read("/proc/sys/kernel/osrelease")
    }

    /// Whether `amdgpu` is loaded, or built into the kernel.
    pub fn has_driver(&self) -> bool {
        self.has("/sys/module/amdgpu") || self.has("/sys/class/kfd/kfd")
    }

    /// The version of `amdgpu`. AMD's package has one, and the kernel's own driver has none.
    pub fn driver_version(&self) -> Option<String> {
        self.read("/sys/module/amdgpu/version")
    }

    /// Whether there are signs of Docker, Podman, Kubernetes, Apptainer or their like.
    pub fn is_container(&self) -> bool {
        let files = ["/.dockerenv", "/run/.containerenv", "/.singularity.d"];
        let variables = ["container", "KUBERNETES_SERVICE_HOST"];
        files.iter().any(|file| self.has(file))
            || variables.iter().any(|name| self.variable(name).is_some())
    }

    /// Whether this is the Windows Subsystem for Linux, or a container in it.
    pub fn is_wsl(&self) -> bool {
        let is_microsofts = |kernel: String| kernel.to_lowercase().contains("microsoft");
        self.has("/dev/dxg") || self.kernel().is_some_and(is_microsofts)
    }

    pub(super) fn path(&self, absolute: &str) -> PathBuf {
        self.root.join(absolute.trim_start_matches('/'))
    }

    pub(super) fn has(&self, absolute: &str) -> bool {
        self.path(absolute).exists()
    }

    pub(super) fn read(&self, absolute: &str) -> Option<String> {
        text_of(&self.path(absolute))
    }

    pub(super) fn variable(&self, name: &str) -> Option<String> {
        let (_, value) = self.variables.iter().find(|(key, _)| key == name)?;
        Some(value.to_string_lossy().into_owned())
    }
}

impl DriverGpu {
    /// Its number in the topology, which counts processors too.
    pub fn node(&self) -> u32 {
        self.node
    }

    /// A number from the node's `properties` file, such as `simd_per_cu` or `fw_version`.
    pub fn property(&self, name: &str) -> Option<u64> {
        number_in(self.properties.as_ref()?, name)
    }

    /// Its place on the PCI bus, written `0000:c1:00.0`.
    pub fn pci_address(&self) -> Option<String> {
        let (domain, place) = (self.property("domain")?, self.property("location_id")?);
        let (bus, device, function) = (place >> 8 & 0xff, place >> 3 & 0x1f, place & 7);
        Some(format!("{domain:04x}:{bus:02x}:{device:02x}.{function}"))
    }

    /// Its device file, such as `/dev/dri/renderD128`.
    pub fn render_node(&self) -> Option<String> {
        let minor = self.property("drm_render_minor")?;
        Some(format!("/dev/dri/renderD{minor}"))
    }

    /// The size of one data cache of this level, in bytes.
    pub fn cache_bytes(&self, level: u64) -> Option<u64> {
        const HOLDS_DATA: u64 = 1;
        let caches = entries(&self.folder.join("caches")).ok()?;
        caches.iter().find_map(|cache| {
            let properties = text_of(&cache.join("properties"))?;
            let number = |name| number_in(&properties, name);
            let fits = number("level")? == level && number("type")? & HOLDS_DATA != 0;
            number("size").filter(|_| fits)?.checked_mul(1024)
        })
    }
}

fn number_in(properties: &str, name: &str) -> Option<u64> {
    let mut pairs = properties.lines().filter_map(|line| line.split_once(' '));
    pairs.find(|(key, _)| *key == name)?.1.trim().parse().ok()
}

pub(super) fn text_of(file: &Path) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.trim().to_owned())
}

pub(super) fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths)
}
