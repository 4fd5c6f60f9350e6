//! What a GPU could do at best, from its units and its clocks, as AMD's data sheets count it.

use hip::{Family, Target};

use crate::gpus::Gpu;

fn family(gpu: &Gpu) -> Option<Family> {
    Some(gpu.target.parse::<Target>().ok()?.capabilities()?.family)
}

/// Operations a second in a dense product of `f32`, and in one of `f16`.
pub(super) fn operations(gpu: &Gpu) -> Option<[f64; 2]> {
    // On RDNA, what HIP calls a compute unit is a pair of them.
    let each_clock = match family(gpu)? {
        Family::Gcn => [128, 256],
        Family::Cdna(1 | 2) => [256, 1024],
        Family::Cdna(3) => [256, 2048],
        Family::Cdna(4) => [256, 4096],
        Family::Rdna(1 | 2) => [256, 512],
        Family::Rdna(3) => [512, 1024],
        Family::Rdna(4) => [512, 2048],
        _ => return None,
    };
    let clocks = f64::from(gpu.compute_units) * f64::from(gpu.clock_khz) * 1e3;
    (clocks > 0.0).then(|| each_clock.map(|count| f64::from(count) * clocks))
}

/// Bytes a second to or from its own memory.
pub(super) fn bandwidth(gpu: &Gpu) -> Option<f64> {
    let transfers_each_clock = match family(gpu)? {
        // LPDDR5X. Other APUs come with several kinds of memory, which HIP does not tell apart.
        _ if gpu.target.starts_with("gfx1151") => 8,
        Family::Rdna(_) if gpu.features.get("integrated") == Some(&true) => return None,
        // HBM2, HBM3 and GDDR6.
        Family::Cdna(1 | 2) => 2,
        Family::Cdna(3 | 4) => 4,
        Family::Rdna(1..=4) => 16,
        _ => return None,
    };
    let clocks = f64::from(gpu.memory_clock_khz) * 1e3 * f64::from(gpu.memory_bus_bits / 8);
    (clocks > 0.0).then(|| clocks * f64::from(transfers_each_clock))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_peaks_are_those_of_the_data_sheets() {
        // Units, MHz, the memory's MHz and bits; then TFLOP/s in f32 and f16, and TB/s.
        for (target, [units, clock, memory_clock, bits], published) in [
            (
                "gfx90a:xnack-",
                [104, 1700, 1600, 4096],
                [45.3, 181.0, 1.64],
            ),
            ("gfx942", [304, 2100, 1300, 8192], [163.4, 1307.4, 5.3]),
            ("gfx950", [256, 2400, 2000, 8192], [157.3, 2516.6, 8.2]),
            ("gfx1030", [40, 2250, 1000, 256], [23.0, 46.1, 0.512]),
            ("gfx1100", [48, 2500, 1249, 384], [61.4, 122.8, 0.96]),
            ("gfx1201", [32, 2970, 1258, 256], [48.7, 195.0, 0.64]),
        ] {
            let gpu = Gpu {
                target: target.into(),
                compute_units: units,
                clock_khz: 1000 * clock,
                memory_clock_khz: 1000 * memory_clock,
                memory_bus_bits: bits,
                ..Gpu::default()
            };
            let [single, half] = operations(&gpu).unwrap();
            let found = [single, half, bandwidth(&gpu).unwrap()];
            for (found, published) in found.into_iter().zip(published) {
                let ratio = found / 1e12 / published;
                assert!((0.99..1.01).contains(&ratio), "{target}: {found}");
            }
        }
        assert_eq!(operations(&Gpu::default()), None);
    }
}
