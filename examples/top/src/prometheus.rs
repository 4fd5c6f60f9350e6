//! Snapshots in Prometheus's text format, in its base units.

use amdsmi::Snapshot;

type Reading = fn(&Snapshot) -> Option<f64>;

/// Each metric's name, help and reading. A name that ends in `_total` is a counter's.
#[rustfmt::skip]
const METRICS: [(&str, &str, Reading); 16] = [
    ("busy_ratio", "Activity of the compute units", |s| ratio(s.graphics_percent)),
    ("memory_busy_ratio", "Activity of the memory controller", |s| ratio(s.memory_percent)),
    ("vram_used_bytes", "Allocated VRAM", |s| Some(s.vram?.used_bytes as f64)),
    ("vram_size_bytes", "All VRAM", |s| Some(s.vram?.total_bytes as f64)),
    ("edge_celsius", "Temperature at the die's edge", |s| s.edge_celsius.map(f64::from)),
    ("hotspot_celsius", "Temperature at the hottest spot", |s| s.hotspot_celsius.map(f64::from)),
    ("memory_celsius", "Temperature of the memory", |s| s.memory_celsius.map(f64::from)),
    ("power_watts", "Power of the package", |s| s.watts.map(f64::from)),
    ("power_cap_watts", "Cap on sustained power", |s| s.cap_watts.map(f64::from)),
    ("energy_joules_total", "Energy used", |s| s.joules),
    ("graphics_clock_hertz", "Clock of the compute units", |s| hertz(s.graphics_mhz)),
    ("memory_clock_hertz", "Clock of the memory", |s| hertz(s.memory_mhz)),
    ("fan_rpm", "Speed of the first fan", |s| s.fan_rpm.map(f64::from)),
    ("throttled", "Whether anything slows the GPU down", |s| s.throttled.map(f64::from)),
    ("corrected_errors_total", "Errors that ECC corrected",
        |s| Some(s.ecc_errors.as_ref()?.corrected as f64)),
    ("uncorrected_errors_total", "Errors that ECC could not correct",
        |s| Some(s.ecc_errors.as_ref()?.uncorrected as f64)),
];

fn ratio(percent: Option<u32>) -> Option<f64> {
    Some(f64::from(percent?) / 100.0)
}

fn hertz(mhz: Option<u32>) -> Option<f64> {
    Some(f64::from(mhz?) * 1e6)
}

fn labels(index: usize, gpu: &Snapshot) -> String {
    let address = gpu.pci_address.map(|at| at.to_string()).unwrap_or_default();
    let name = gpu.name.as_deref().unwrap_or_default();
    let name = name
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('\n', r"\n");
    format!(r#"gpu="{index}",pci="{address}",name="{name}""#)
}

/// A reading that a GPU lacks has no line.
pub(crate) fn text(gpus: &[Snapshot]) -> String {
    let mut text = String::new();
    for (name, help, read) in METRICS {
        let line = |(index, gpu)| {
            Some(format!(
                "amdgpu_{name}{{{}}} {}\n",
                labels(index, gpu),
                read(gpu)?
            ))
        };
        let lines: String = gpus.iter().enumerate().filter_map(line).collect();
        if !lines.is_empty() {
            let kind = if name.ends_with("_total") {
                "counter"
            } else {
                "gauge"
            };
            text += &format!("# HELP amdgpu_{name} {help}\n# TYPE amdgpu_{name} {kind}\n{lines}");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_readings_get_lines_and_names_are_escaped() {
        let mut gpu = Snapshot::default();
        (gpu.name, gpu.graphics_percent) = (Some("a \"b\"\\\n".into()), Some(37));
        assert_eq!(
            text(&[Snapshot::default(), gpu])
                .lines()
                .collect::<Vec<_>>(),
            [
                "# HELP amdgpu_busy_ratio Activity of the compute units",
                "# TYPE amdgpu_busy_ratio gauge",
                r#"amdgpu_busy_ratio{gpu="1",pci="",name="a \"b\"\\\n"} 0.37"#,
            ]
        );
    }
}
