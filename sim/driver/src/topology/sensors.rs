//! The files in which amdgpu reports a GPU's state, which AMD SMI reads. The GPU looks idle.

use super::tree::Tree;
use super::{Gpu, mi210};
use crate::settings::Settings;

const EDGE_CELSIUS: u16 = 35;
const WATTS: u16 = 42;
const MICROWATTS_CAP: u32 = 300_000_000;

/// What is the same on every GPU, by its path below the PCI device.
const CONSTANTS: [(&str, &str); 30] = [
    ("product_name", mi210::NAME),
    ("product_number", "102-D67301-00"),
    ("manufacturer", "AMD"),
    ("vbios_version", mi210::VIDEO_BIOS),
    ("fw_version/smc_fw_version", "0x00443b00"),
    ("current_link_speed", "16.0 GT/s PCIe"),
    ("current_link_width", "16"),
    ("local_cpulist", "0"),
    ("pcie_replay_count", "0"),
    ("gpu_busy_percent", "0"),
    ("mem_busy_percent", "0"),
    ("mem_info_vram_vendor", "hynix"),
    ("mem_info_vram_used", "0"),
    ("mem_info_vis_vram_used", "0"),
    ("mem_info_gtt_used", "0"),
    ("power_dpm_force_performance_level", "auto"),
    ("pp_features", "00. DATA_CALCULATIONS ( 0) : enabled"),
    ("pp_dpm_sclk", "0: 500Mhz \n1: 800Mhz *\n2: 1700Mhz "),
    (
        "pp_dpm_mclk",
        "0: 400Mhz \n1: 700Mhz \n2: 1200Mhz \n3: 1600Mhz *",
    ),
    ("pp_dpm_socclk", "0: 666Mhz \n1: 1090Mhz *"),
    ("pp_dpm_fclk", "0: 400Mhz \n1: 1600Mhz *"),
    ("pp_dpm_pcie", "0: 2.5GT/s, x16 \n1: 16.0GT/s, x16 *"),
    ("ras/features", "feature mask: 0x5"),
    ("ras/version", "table version: 0x10000"),
    ("ras/schema", "schema: 0xf"),
    ("ras/umc_err_count", "ue: 0\nce: 0\nde: 0"),
    ("ras/gfx_err_count", "ue: 0\nce: 0"),
    ("xgmi_error", "0"),
    ("df_cntr_avail", "4"),
    ("enforce_isolation", "0"),
];

pub(super) fn describe(tree: &mut Tree, gpu: Gpu, settings: &Settings) {
    let device = gpu.pci_folder();
    for (name, value) in CONSTANTS {
        tree.file(format!("{device}/{name}"), value);
    }
    for memory in ["vram", "vis_vram"] {
        let total = format!("{device}/mem_info_{memory}_total");
        tree.file(total, settings.vram_bytes);
    }
    tree.file(format!("{device}/mem_info_gtt_total"), mi210::GTT_BYTES);
    let serial = format!("SIM{:05}", gpu.0);
    tree.file(format!("{device}/serial_number"), serial);
    tree.link(format!("{device}/subsystem"), "/sys/bus/pci");
    tree.bytes(format!("{device}/ras/gpu_vram_bad_pages"), Vec::new());
    tree.bytes(format!("{device}/gpu_metrics"), metrics(gpu));
    // Reading this resets a real GPU.
    for minor in [gpu.0.into(), gpu.render_minor()] {
        tree.file(
            format!("/sys/kernel/debug/dri/{minor}/amdgpu_gpu_recover"),
            0,
        );
    }
    monitor(tree, gpu);
}

/// The edge, junction and memory temperatures. They differ by GPU, so that a mix-up shows.
fn celsius(gpu: Gpu) -> [u16; 3] {
    [0, 4, 2].map(|above| EDGE_CELSIUS + u16::from(gpu.0) + above)
}

fn monitor(tree: &mut Tree, gpu: Gpu) {
    let folder = format!("{}/hwmon/hwmon{}", gpu.pci_folder(), gpu.0);
    let mut file = |name: &str, value: &dyn std::fmt::Display| {
        tree.file(format!("{folder}/{name}"), value);
    };
    file("name", &"amdgpu");
    let sensors = ["edge", "junction", "mem"].into_iter().zip(celsius(gpu));
    for (number, (label, celsius)) in (1..).zip(sensors) {
        file(&format!("temp{number}_label"), &label);
        file(&format!("temp{number}_input"), &(u32::from(celsius) * 1000));
        file(&format!("temp{number}_crit"), &100_000);
    }
    file("in0_label", &"vddgfx");
    file("in0_input", &793);
    file("power1_label", &"PPT");
    file("power1_average", &(u32::from(WATTS) * 1_000_000));
    file("power1_cap_min", &0);
    for name in ["power1_cap", "power1_cap_default", "power1_cap_max"] {
        file(name, &MICROWATTS_CAP);
    }
}

/// The kernel's `gpu_metrics_v1_3`, in 16-bit words. All ones stands for a missing sensor.
fn metrics(gpu: Gpu) -> Vec<u8> {
    const BYTES: u16 = 120;
    let mut words = [u16::MAX; BYTES as usize / 2];
    let mut put = |byte: usize, values: &[u16]| {
        words[byte / 2..][..values.len()].copy_from_slice(values);
    };
    put(0, &[BYTES, u16::from_le_bytes([1, 3])]);
    put(4, &celsius(gpu));
    put(16, &[0, 0, 0, WATTS]); // Three activities, and the power.
    put(24, &[0; 8]); // The energy counter and the time.
    put(54, &[800, 1090, 1600]); // The graphics, SoC and memory clocks.
    put(68, &[0, 0]); // Throttling.
    put(74, &[16, 160]); // PCIe lanes, and tenths of GT/s.
    put(80, &[0; 4]); // Accumulated activities.
    put(88, &[celsius(gpu)[2]; 4]); // The stacks of HBM.
    put(112, &[0; 4]); // The causes of throttling.
    words.into_iter().flat_map(u16::to_le_bytes).collect()
}
