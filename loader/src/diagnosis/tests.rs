//! Each cause, on a folder that stands for the machine's root.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::PathBuf;

use super::{Cause, Machine};

const NODES: &str = "sys/class/kfd/kfd/topology/nodes";
const PCI_GPU: &str = "sys/bus/pci/devices/0000:c1:00.0";
const RENDER_NODES: [&str; 2] = ["dev/dri/renderD128", "dev/dri/renderD129"];

struct Root(tempfile::TempDir);

impl Root {
    /// A machine with two GPUs that work.
    fn healthy() -> Self {
        let root = Self(tempfile::tempdir().unwrap());
        root.write("proc/sys/kernel/osrelease", "6.12.0-amd64\n")
            .write("sys/module/amdgpu/initstate", "live\n")
            .write("dev/kfd", "")
            .write(&format!("{PCI_GPU}/vendor"), "0x1002\n")
            .write(&format!("{PCI_GPU}/class"), "0x120000\n")
            .write(&format!("{NODES}/0/properties"), "simd_count 0\n");
        for (index, node) in [2, 10].into_iter().enumerate() {
            let properties = format!(
                "simd_count 416\ndrm_render_minor {}\nunique_id {}\ndomain 0\nlocation_id {}\n",
                128 + index,
                0xab00 + index,
                0xc100 + index
            );
            root.write(&format!("{NODES}/{node}/properties"), &properties)
                .write(RENDER_NODES[index], "");
        }
        root
    }

    fn without_driver() -> Self {
        let root = Self::healthy();
        root.remove(&["dev", "sys/class/kfd", "sys/module/amdgpu"]);
        root
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn write(&self, file: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), text).unwrap();
        self
    }

    fn remove(&self, files: &[&str]) -> &Self {
        for path in files.iter().map(|file| self.path(file)) {
            (fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path))).unwrap();
        }
        self
    }

    /// Also takes from this thread root's right to ignore a file's mode.
    fn set_mode(&self, file: &str, mode: u32) -> &Self {
        fs::set_permissions(self.path(file), fs::Permissions::from_mode(mode)).unwrap();
        const VERSION_3: u32 = 0x2008_0522;
        let (mut this_thread, none) = ([VERSION_3, 0], [0u32; 6]);
        // SAFETY: these are the header and the two sets of three masks that the call takes.
        let result = unsafe { libc::syscall(libc::SYS_capset, &raw mut this_thread, &none) };
        assert_eq!(result, 0);
        self
    }

    fn machine(&self, variables: &[(&str, &str)]) -> Machine {
        let variables = variables
            .iter()
            .map(|(name, value)| (name.into(), value.into()));
        Machine::under(self.0.path().into(), variables.collect())
    }

    #[track_caller]
    fn assert(&self, cause: Cause, finding: &str, cure: &str) {
        let found = self.machine(&[]).why_no_gpu();
        let fits = found.finding().contains(finding) && found.cure().contains(cure);
        assert!(found.cause() == cause && fits, "{found:?}");
    }
}

#[test]
fn a_healthy_machine_has_no_obstacle() {
    let root = Root::healthy();
    let machine = root.write(".dockerenv", "").machine(&[]);
    assert_eq!(machine.device_obstacle(), None);
    let addresses = Vec::from_iter(machine.gpus().iter().flat_map(|gpu| gpu.pci_address()));
    assert_eq!(addresses, ["0000:c1:00.0", "0000:c1:00.1"]);
    root.assert(Cause::Unknown, "accepts no GPU", "AMD_LOG_LEVEL");
}

#[test]
fn a_missing_driver_is_told_from_a_missing_gpu() {
    let root = Root::without_driver();
    root.assert(Cause::NoDriver, "at 0000:c1:00.0", "modprobe amdgpu");
    root.write(".dockerenv", "");
    root.assert(Cause::NoDriver, "/dev/kfd does not exist", "on the host");
    let link = root.path(&format!("{PCI_GPU}/driver"));
    symlink("../../drivers/vfio-pci", link).unwrap();
    root.assert(Cause::NoDriver, "vfio-pci holds", "unbind");
    // A graphics card's sound device is AMD's too.
    root.write(&format!("{PCI_GPU}/class"), "0x040300\n");
    root.assert(Cause::NoGpu, "no AMD GPU", "rocm-sim");
}

#[test]
fn a_driver_that_is_loaded_may_still_serve_nothing() {
    let root = Root::healthy();
    root.remove(&[&format!("{NODES}/2"), &format!("{NODES}/10")]);
    root.assert(Cause::NoDriver, "serves no GPU", "firmware");
    root.remove(&["dev/kfd", "sys/class/kfd"]);
    root.assert(Cause::NoDriver, "compute part", "CONFIG_HSA_AMD");
}

#[test]
fn a_container_may_lack_either_device_or_sys() {
    for (missing, finding, cure) in [
        (&["dev/kfd"][..], "/dev/kfd does not", "--device=/dev/kfd"),
        (&["dev/dri"], "renderD128 does not", "--device=/dev/dri"),
        (&["sys"], "/sys/class/kfd is not", "mount"),
        (&["sys", "dev"], "in this container", "--device=/dev/kfd"),
    ] {
        let root = Root::healthy();
        root.write("run/.containerenv", "").remove(missing);
        root.assert(Cause::DevicesNotPassed, finding, cure);
    }
}

#[test]
fn a_job_without_gpus_may_not_read_their_nodes() {
    let root = Root::healthy();
    root.set_mode(&format!("{NODES}/2/properties"), 0);
    assert_eq!(root.machine(&[]).device_obstacle(), None);
    root.set_mode(&format!("{NODES}/10/properties"), 0);
    root.assert(Cause::DevicesNotPassed, "control group", "Slurm");
}

#[test]
fn a_locked_kfd_names_the_group_to_join() {
    let root = Root::healthy();
    let kfd = root.path("dev/kfd");
    // Any other user's file has a group other than root's already.
    let _ = chown(&kfd, None, Some(992));
    let group = fs::metadata(kfd).unwrap().gid();
    root.write("etc/group", &format!("root:x:0:\nrender:x:{group}:ann\n"));
    root.set_mode("dev/kfd", 0o060);
    root.assert(Cause::NoPermission, "/dev/kfd exists", "-aG render $USER");
    root.write(".dockerenv", "");
    root.assert(Cause::NoPermission, "", &format!("--group-add {group}`"));
    root.set_mode("dev/kfd", 0o400);
    root.assert(Cause::NoPermission, "read and write", "udev");
}

#[test]
fn a_render_node_may_be_missing_but_not_locked() {
    let root = Root::healthy();
    root.remove(&RENDER_NODES[..1]);
    assert_eq!(root.machine(&[]).device_obstacle(), None);
    root.write(RENDER_NODES[0], "").set_mode(RENDER_NODES[1], 0);
    root.assert(Cause::NoPermission, "renderD129 exists", "group");
}

#[test]
fn wsl_is_not_told_to_load_a_module() {
    let root = Root::without_driver();
    let kernel = "6.6.87.2-microsoft-standard-WSL2\n";
    root.write("proc/sys/kernel/osrelease", kernel);
    root.assert(Cause::Wsl, "no /dev/dxg", "wsl --update");
    root.write(".dockerenv", "");
    root.assert(Cause::Wsl, "container", "--device=/dev/dxg");
    root.write("dev/dxg", "");
    root.assert(Cause::Wsl, "behind /dev/dxg", "librocdxg");
}

#[test]
fn only_a_variable_that_hides_every_gpu_is_blamed() {
    let [rocr, hip, cuda] = ["ROCR", "HIP", "CUDA"].map(|name| format!("{name}_VISIBLE_DEVICES"));
    let (rocr, hip, cuda, root) = (&*rocr, &*hip, &*cuda, Root::healthy());
    for (variables, blamed) in [
        (&[(hip, "")][..], Some(hip)),
        (&[(hip, "-1,0")], Some(hip)),
        (&[(cuda, "2")], Some(cuda)),
        (&[(rocr, "GPU-ffff"), (hip, "0")], Some(rocr)),
        (&[(rocr, "1"), (hip, "1")], Some(hip)),
        (&[(hip, "1,7")], None),
        (&[(hip, "0"), (cuda, "-1")], None),
        (&[(rocr, " gpu-000000000000AB01"), (hip, "0")], None),
    ] {
        let found = root.machine(variables).why_no_gpu();
        let name = found.finding().split(' ').next();
        let name = name.filter(|_| found.cause() == Cause::GpusHidden);
        assert_eq!(name, blamed, "{variables:?}");
    }
}
