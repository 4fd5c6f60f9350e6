//! Follows ROCm's way to a GPU: the driver, `/dev/kfd`, the topology, and a render node.

use std::fmt::Display;
use std::{fs, io};

use super::machine::{entries, text_of};
use super::{Cause, Diagnosis, DriverGpu, Machine};

const KFD: &str = "/dev/kfd";

/// What a control group answers. A file's mode gives `EACCES`.
const EPERM: i32 = 1;

pub(super) fn obstacle(machine: &Machine) -> Option<Diagnosis> {
    if let Err(error) = open(machine, KFD) {
        return Some(match error.kind() {
            io::ErrorKind::NotFound => without_kfd(machine),
            _ => refusal(machine, KFD, &error),
        });
    }
    let gpus = machine.gpus();
    if gpus.is_empty() && !machine.has("/sys/class/kfd/kfd") {
        return Some(Diagnosis::new(
            Cause::DevicesNotPassed,
            "/dev/kfd is there, but /sys/class/kfd is not",
            "mount the host's /sys here",
        ));
    }
    if gpus.is_empty() {
        return Some(unserved(machine, "the amdgpu driver serves no GPU"));
    }
    // ROCr passes over a GPU that was left out, but gives up on all if it cannot open one.
    let obstacles = Vec::from_iter(gpus.iter().filter_map(|gpu| obstacle_to(machine, gpu)));
    let is_left_out = |obstacle: &Diagnosis| obstacle.cause() == Cause::DevicesNotPassed;
    let none_is_left = obstacles.len() == gpus.len();
    let worst = obstacles.into_iter().min_by_key(is_left_out)?;
    (none_is_left || !is_left_out(&worst)).then_some(worst)
}

pub(super) fn obstacle_to(machine: &Machine, gpu: &DriverGpu) -> Option<Diagnosis> {
    let Some(file) = gpu.render_node() else {
        return Some(not_passed(format_args!(
            "a control group keeps the GPU of node {} from this process",
            gpu.node()
        )));
    };
    let error = open(machine, &file).err()?;
    Some(match error.kind() {
        io::ErrorKind::NotFound => not_passed(format_args!(
            "the driver has a GPU, but its render node {file} does not exist here"
        )),
        _ => refusal(machine, &file, &error),
    })
}

fn open(machine: &Machine, file: &str) -> io::Result<()> {
    let mut options = fs::File::options();
    options.read(true).write(true);
    options.open(machine.path(file)).map(drop)
}

fn without_kfd(machine: &Machine) -> Diagnosis {
    if machine.is_wsl() {
        return wsl(machine);
    }
    if machine.has("/sys/class/kfd/kfd") {
        return not_passed("the amdgpu driver is loaded, but /dev/kfd does not exist here");
    }
    if machine.is_container() && !machine.has("/sys/module") {
        return not_passed("/dev/kfd does not exist in this container");
    }
    if machine.has_driver() {
        return Diagnosis::new(
            Cause::NoDriver,
            "/dev/kfd does not exist: amdgpu is loaded without its compute part",
            "use a kernel with CONFIG_HSA_AMD or AMD's amdgpu-dkms, and see `dmesg | grep kfd`",
        );
    }
    unserved(
        machine,
        "/dev/kfd does not exist: the amdgpu driver is not loaded",
    )
}

/// The driver serves no GPU. The PCI bus tells whether there is one to serve.
fn unserved(machine: &Machine, finding: &str) -> Diagnosis {
    let place = match machine.is_container() {
        true => "on the host, ",
        false => "",
    };
    let load = match machine.has_driver() {
        true => "install the GPU's firmware and a newer kernel or AMD's amdgpu-dkms",
        false => "run `sudo modprobe amdgpu`, after installing AMD's amdgpu-dkms if need be",
    };
    let load = format!("{place}{load}; `dmesg | grep amdgpu` says why it fails");
    let Ok(devices) = entries(&machine.path("/sys/bus/pci/devices")) else {
        return Diagnosis::new(Cause::NoDriver, finding, load);
    };
    let gpu = devices.iter().find(|device| {
        let read = |name| text_of(&device.join(name)).unwrap_or_default();
        // Radeons are display controllers, and Instincts may be processing accelerators.
        read("vendor") == "0x1002" && matches!(read("class").get(..4), Some("0x03" | "0x12"))
    });
    let Some(gpu) = gpu else {
        return Diagnosis::new(
            Cause::NoGpu,
            format_args!("{finding}, and the PCI bus has no AMD GPU"),
            "use a machine with one, pass one through to this virtual machine, or run the \
             program under rocm-sim",
        );
    };
    let address = gpu.file_name().unwrap_or_default().display();
    let driver = fs::read_link(gpu.join("driver")).unwrap_or_default();
    match driver.file_name().filter(|name| *name != "amdgpu") {
        Some(other) => Diagnosis::new(
            Cause::NoDriver,
            format_args!(
                "{finding}, and {} holds the GPU at {address}",
                other.display()
            ),
            format_args!("{place}unbind the GPU from that driver, and bind it to amdgpu"),
        ),
        None => Diagnosis::new(
            Cause::NoDriver,
            format_args!("{finding}, though an AMD GPU is at {address}"),
            load,
        ),
    }
}

fn wsl(machine: &Machine) -> Diagnosis {
    let (finding, cure) = match (machine.has("/dev/dxg"), machine.is_container()) {
        (true, _) => (
            "this is WSL, where the GPU is behind /dev/dxg and there is no /dev/kfd",
            "install AMD's Windows driver and ROCm's runtime for WSL (librocdxg, with \
             HSA_ENABLE_DXG_DETECTION=1), not the amdgpu module",
        ),
        (false, true) => (
            "this is a container in WSL, and it has no /dev/dxg",
            "start it with `--device=/dev/dxg`, and mount /usr/lib/wsl/lib and ROCm's runtime \
             for WSL",
        ),
        (false, false) => (
            "this is WSL, and it has no /dev/dxg",
            "use WSL 2 (`wsl --update`), and install AMD's Windows driver",
        ),
    };
    Diagnosis::new(Cause::Wsl, finding, cure)
}

fn not_passed(finding: impl Display) -> Diagnosis {
    Diagnosis::new(
        Cause::DevicesNotPassed,
        finding,
        "start the container with `--device=/dev/kfd --device=/dev/dri`, or ask the scheduler \
         for a GPU (`amd.com/gpu` in Kubernetes, `--gpus` in Slurm)",
    )
}

/// A device file is there, and cannot be opened.
fn refusal(machine: &Machine, file: &str, error: &io::Error) -> Diagnosis {
    if error.raw_os_error() == Some(EPERM) {
        return not_passed(format_args!(
            "a control group keeps {file} from this process"
        ));
    }
    if error.kind() != io::ErrorKind::PermissionDenied {
        return Diagnosis::new(
            Cause::NoDriver,
            format_args!("the driver refuses to open {file}: {error}"),
            "see `dmesg | grep -e amdgpu -e kfd`; after a change of driver, restart the machine",
        );
    }
    let cure = match group_with_access(machine, file) {
        Some(id) if machine.is_container() => format!(
            "start the container with `--group-add {id}`, or in rootless Podman with \
             `--group-add keep-groups`"
        ),
        Some(id) => format!(
            "join its group with `sudo usermod -aG {} $USER`, and log in again",
            group_name(machine, id).unwrap_or(id.to_string())
        ),
        None => "give it to the group `render` with mode 0660 by a udev rule, and join that group"
            .to_owned(),
    };
    let finding = format_args!("{file} exists, but this user may not read and write it");
    Diagnosis::new(Cause::NoPermission, finding, cure)
}

/// The file's group, if joining it would help and is not joining root's.
#[cfg(unix)]
fn group_with_access(machine: &Machine, file: &str) -> Option<u32> {
    use std::os::unix::fs::MetadataExt;
    let file = fs::metadata(machine.path(file)).ok()?;
    (file.mode() & 0o060 == 0o060 && file.gid() != 0).then(|| file.gid())
}

#[cfg(not(unix))]
fn group_with_access(_: &Machine, _: &str) -> Option<u32> {
    None
}

fn group_name(machine: &Machine, id: u32) -> Option<String> {
    machine.read("/etc/group")?.lines().find_map(|line| {
        let mut fields = line.split(':');
        let name = fields.next()?;
        (fields.nth(1)?.parse() == Ok(id)).then(|| name.to_owned())
    })
}
