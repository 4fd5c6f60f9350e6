//! KFD's topology: node 0 is the host, and the GPUs follow.

use super::tree::Tree;
use super::{Gpu, mi210};
use crate::os::PAGE;
use crate::settings::Settings;

const KFD: &str = "/sys/devices/virtual/kfd/kfd";
const HOST: u64 = 0;

// From `linux/kfd_sysfs.h`.
const CAP_DOORBELL_TYPE_2: u64 = 2 << 12;
const CAP_MEMORY_ECC: u64 = 1 << 20;
const CAP_ASIC_REVISION_1: u64 = 1 << 22;
const CAP_SRAM_ECC: u64 = 1 << 26;
/// Without it, registered host memory would need a second address for the GPU.
const CAP_SVM_API: u64 = 1 << 27;
const HEAP_SYSTEM: u64 = 0;
const HEAP_PUBLIC_FRAME_BUFFER: u64 = 1;
const CACHE_COMPUTE_UNIT_DATA: u64 = 1 | 8;
const LINK_PCIE: u64 = 2;
const LINK_XGMI: u64 = 11;

/// The text of a `properties` file.
macro_rules! properties {
    ($($name:ident: $value:expr),+ $(,)?) => {
        [$(format!("{} {}", stringify!($name), $value)),+].join("\n")
    };
}

/// A node, with the `properties` of each of its parts.
#[derive(Default)]
struct Node {
    gpu_id: u32,
    name: &'static str,
    properties: String,
    mem_banks: Vec<String>,
    caches: Vec<String>,
    io_links: Vec<String>,
    p2p_links: Vec<String>,
}

pub(super) fn describe(tree: &mut Tree, settings: &Settings) {
    tree.link("/sys/class/kfd/kfd", KFD);
    tree.file(format!("{KFD}/topology/generation_id"), 1);
    let system = properties!(platform_oem: 0, platform_id: 0, platform_rev: 0);
    tree.file(format!("{KFD}/topology/system_properties"), system);

    let gpus = Gpu::first(settings.gpus).map(|gpu| gpu_node(gpu, settings));
    for (number, mut node) in [host_node(settings)].into_iter().chain(gpus).enumerate() {
        let folder = format!("{KFD}/topology/nodes/{number}");
        for (kind, parts) in [
            ("mem_banks", node.mem_banks),
            ("caches", node.caches),
            ("io_links", node.io_links),
            ("p2p_links", node.p2p_links),
        ] {
            node.properties += &format!("\n{kind}_count {}", parts.len());
            tree.folder(format!("{folder}/{kind}"));
            for (index, part) in parts.iter().enumerate() {
                tree.file(format!("{folder}/{kind}/{index}/properties"), part);
            }
        }
        tree.file(format!("{folder}/gpu_id"), node.gpu_id);
        tree.file(format!("{folder}/name"), node.name);
        tree.file(format!("{folder}/properties"), node.properties);
    }
}

fn node_number(gpu: Gpu) -> u64 {
    u64::from(gpu.0) + 1
}

fn host_node(settings: &Settings) -> Node {
    // SAFETY: `sysconf` takes any number.
    let system = |name| unsafe { libc::sysconf(name) }.max(1) as u64;
    let memory = system(libc::_SC_PHYS_PAGES) * PAGE;
    let to_gpu = |gpu| link(LINK_PCIE, HOST, node_number(gpu));
    Node {
        properties: properties! {
            cpu_cores_count: system(libc::_SC_NPROCESSORS_ONLN), cpu_core_id_base: 0,
            simd_count: 0, simd_id_base: 0, max_engine_clk_ccompute: 2000,
            vendor_id: 0, device_id: 0, location_id: 0, domain: 0, drm_render_minor: 0, hive_id: 0,
        },
        mem_banks: vec![properties! {
            heap_type: HEAP_SYSTEM, size_in_bytes: memory, flags: 0, width: 64, mem_clk_max: 3200,
        }],
        io_links: Gpu::first(settings.gpus).map(to_gpu).collect(),
        ..Node::default()
    }
}

fn gpu_node(gpu: Gpu, settings: &Settings) -> Node {
    let number = node_number(gpu);
    let in_hive = settings.xgmi && settings.gpus > 1;
    let first_simd = 0x8000_0000 + number * 0x1000;
    let cache = |level: u32, kilobytes: u32, line: u32| {
        properties! {
            processor_id_low: first_simd, level: level, size: kilobytes, cache_line_size: line,
            type: CACHE_COMPUTE_UNIT_DATA, sibling_map: 1,
        }
    };
    let mut node = Node {
        gpu_id: gpu.id(),
        name: "aldebaran",
        properties: properties! {
            cpu_cores_count: 0, cpu_core_id_base: 0,
            gfx_target_version: 90010, vendor_id: mi210::VENDOR_ID, device_id: mi210::DEVICE_ID,
            domain: 0, location_id: gpu.pci_bus() << 8, drm_render_minor: gpu.render_minor(),
            unique_id: gpu.unique_id(), hive_id: if in_hive { 0x5100_0000 } else { 0 },
            num_xcc: 1, array_count: mi210::SHADER_ENGINES, simd_arrays_per_engine: 1,
            cu_per_simd_array: 16, simd_per_cu: 4, simd_count: mi210::COMPUTE_UNITS * 4,
            simd_id_base: first_simd, wave_front_size: 64, max_waves_per_simd: 8,
            max_slots_scratch_cu: 32, lds_size_in_kb: 64, gds_size_in_kb: 0, num_gws: 64,
            num_cp_queues: 24, num_sdma_engines: 2, num_sdma_xgmi_engines: 3,
            num_sdma_queues_per_engine: 8, local_mem_size: 0,
            max_engine_clk_fcompute: 1700, max_engine_clk_ccompute: 2000,
            fw_version: mi210::FIRMWARE, sdma_fw_version: 9, debug_prop: 0,
            capability: CAP_DOORBELL_TYPE_2 | CAP_MEMORY_ECC | CAP_ASIC_REVISION_1
                | CAP_SRAM_ECC | CAP_SVM_API,
        },
        mem_banks: vec![properties! {
            heap_type: HEAP_PUBLIC_FRAME_BUFFER, size_in_bytes: settings.vram_bytes,
            flags: 0, width: 4096, mem_clk_max: 1600,
        }],
        caches: vec![cache(1, 16, 64), cache(2, 8192, 128)],
        io_links: vec![link(LINK_PCIE, number, HOST)],
        p2p_links: Vec::new(),
    };
    let (links, kind) = match in_hive {
        true => (&mut node.io_links, LINK_XGMI),
        false => (&mut node.p2p_links, LINK_PCIE),
    };
    let peers = Gpu::first(settings.gpus).filter(|peer| *peer != gpu);
    links.extend(peers.map(|peer| link(kind, number, node_number(peer))));
    node
}

fn link(kind: u64, from: u64, to: u64) -> String {
    let (weight, megabytes_per_second) = match (kind, from, to) {
        (LINK_XGMI, ..) => (15, 50_000),
        (_, HOST, _) | (_, _, HOST) => (20, 32_000),
        _ => (40, 32_000),
    };
    properties! {
        type: kind, version_major: 0, version_minor: 0, node_from: from, node_to: to,
        weight: weight, min_latency: 0, max_latency: 0,
        min_bandwidth: megabytes_per_second, max_bandwidth: megabytes_per_second,
        recommended_transfer_size: 0, recommended_sdma_engine_id_mask: 0, flags: 1,
    }
}
