//! The variables that hide GPUs. ROCr applies its own, and HIP then picks from what is left.

use super::{Cause, Diagnosis, DriverGpu, Machine, devices};

const ROCR: &str = "ROCR_VISIBLE_DEVICES";

/// HIP reads the first of these that is set.
const HIP: [&str; 2] = ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"];

/// The variable that leaves no GPU, if one does.
pub(super) fn obstacle(machine: &Machine) -> Option<Diagnosis> {
    let mut gpus = machine.gpus();
    gpus.retain(|gpu| devices::obstacle_to(machine, gpu).is_none());
    let reachable = gpus.len();
    let setting = |name| Some((name, machine.variable(name)?));
    let settings = [setting(ROCR), HIP.into_iter().find_map(setting)];
    for (name, value) in settings.into_iter().flatten() {
        let last = gpus.len().checked_sub(1)?;
        let chosen = chosen(&gpus, &value, name == ROCR);
        if chosen.is_empty() {
            let numbers = match last {
                0 => "0".to_owned(),
                _ => format!("numbers from 0 to {last}"),
            };
            let note = match gpus.len() < reachable {
                true => format!(", as it counts within the GPUs that {ROCR} leaves"),
                false => String::new(),
            };
            return Some(Diagnosis::new(
                Cause::GpusHidden,
                format_args!("{name} is {value:?}, which hides every GPU"),
                format_args!("unset it, or set it to {numbers}{note}"),
            ));
        }
        gpus = chosen.iter().map(|&index| gpus[index].clone()).collect();
    }
    None
}

/// The GPUs that a list names, up to its first entry that names none.
fn chosen(gpus: &[DriverGpu], list: &str, is_for_rocr: bool) -> Vec<usize> {
    let index_of = |entry: &str| {
        // ROCr forgives spaces, case and leading zeros. HIP does not.
        let entry = match is_for_rocr {
            true => entry.trim().to_lowercase().replace("gpu-", "GPU-"),
            false => entry.to_owned(),
        };
        if entry.starts_with("GPU-") {
            let uuid = |gpu: &DriverGpu| Some(format!("GPU-{:016x}", gpu.property("unique_id")?));
            let is_named = |gpu| uuid(gpu).is_some_and(|uuid| uuid.starts_with(&entry));
            return gpus.iter().position(is_named);
        }
        let index = entry.parse().ok().filter(|index| *index < gpus.len())?;
        (is_for_rocr || entry == format!("{index}")).then_some(index)
    };
    list.split(',').map_while(index_of).collect()
}
