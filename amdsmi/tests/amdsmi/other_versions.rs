//! Versions of AMD SMI that Debian lacks, played by a stub with one GPU.

use amdsmi::{ErrorKind, Gpu, MemorySharing, PowerLimit, Smi, TemperatureSensor};
use testing::{in_own_process, load_stub};

/// Its power struct is as in version 26, and then goes on for longer than any that we know.
const STUB: &str = r#"
#include <stdint.h>
#include <string.h>
static int one(uint32_t *count, void **out) { *count = 1; if (out) *out = count; return 0; }
int amdsmi_get_lib_version(uint32_t *version) { version[0] = MAJOR; return 0; }
int amdsmi_init(void) { return 0; }
int amdsmi_get_socket_handles(uint32_t *count, void **out) { return one(count, out); }
int amdsmi_get_processor_handles(void *socket, uint32_t *count, void **out) { return one(count, out); }
int amdsmi_get_processor_type(void *gpu, int *type) { *type = 1; return 0; }
int amdsmi_get_temp_metric(void *gpu, int sensor, int metric, int64_t *out) { *out = 41; return 0; }
int amdsmi_get_power_cap_info(void *gpu, uint32_t sensor, uint64_t *cap) {
    cap[0] = cap[1] = cap[4] = 300000000;
    if (MAJOR == 24) cap[0] = 250;
    return 0;
}
int amdsmi_get_gpu_compute_process_info_by_pid(uint32_t pid, uint64_t *process) {
    process[0] = pid;
    process[1] = 4096;
    return 0;
}
int amdsmi_get_gpu_process_list(void *gpu, uint32_t *count, uint32_t *process) {
    *count = 1;
    if (process) process[64] = 7;
    return 0;
}
static int sharing = 1;
int amdsmi_get_gpu_compute_partition_mem_alloc_mode(void *gpu, int *mode) { *mode = sharing; return 0; }
int amdsmi_set_gpu_compute_partition_mem_alloc_mode(void *gpu, int mode) { sharing = mode; return 0; }
int amdsmi_get_soc_pstate(void *gpu, void *out) {
    struct { uint32_t count, current; struct { uint32_t id; char text[32]; } each[32]; } policies =
        {3, 1, {{0, "auto"}, {2, "low"}, {5, "high"}}};
    memcpy(out, &policies, sizeof policies);
    return 0;
}
int amdsmi_get_gpu_ptl_state(void *gpu, _Bool *on) { *on = 0; return 0; }
int amdsmi_set_gpu_ptl_state(void *gpu, _Bool on) { return 0; }
int amdsmi_get_power_info(void *gpu, uint32_t *power) {
    memset(power, 0xff, 1024);
    power[3] = 92;
    return 0;
}
"#;

fn with_version(major: u32, test: impl FnOnce(amdsmi::Result<Gpu>)) {
    in_own_process(|| {
        let source = format!("#define MAJOR {major}\n{STUB}");
        load_stub(&format!("libamd_smi.so.{major}"), &source, None);
        assert_eq!(amdsmi::version().unwrap().major, major);
        test(Smi::new().map(|smi| smi.gpus().unwrap().remove(0)));
    });
}

#[track_caller]
fn assert_unsupported<T: std::fmt::Debug>(result: amdsmi::Result<T>, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnsupportedVersion, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn version_23_is_refused() {
    with_version(23, |gpu| assert_unsupported(gpu, "needs ROCm 6.1"));
}

#[test]
fn a_power_cap_that_the_first_releases_give_in_watts_is_right() {
    with_version(24, |gpu| {
        let cap = gpu.unwrap().power_cap(PowerLimit::Sustained).unwrap();
        assert_eq!((cap.watts, cap.max_watts), (250, 300));
    });
}

#[test]
fn version_25_gives_watts_and_refuses_the_structs_that_differ() {
    with_version(25, |gpu| {
        let gpu = gpu.unwrap();
        assert_unsupported(gpu.power(), "amdsmi_get_power_info needs ROCm 7.0");
        assert_eq!(gpu.power_cap(PowerLimit::Sustained).unwrap().watts, 300);
    });
}

#[test]
fn a_struct_that_has_grown_gives_the_right_values() {
    with_version(26, |gpu| {
        let gpu = gpu.unwrap();
        let power = gpu.power().unwrap();
        assert_eq!((power.watts, power.soc_millivolts), (Some(92), None));
        assert_eq!(gpu.power_cap(PowerLimit::Sustained).unwrap().watts, 300);
        let process = gpu.smi().compute_process(7).unwrap();
        assert_eq!((process.pid, process.vram_bytes), (7, Some(4096)));
    });
}

#[test]
fn version_26_is_served_by_the_functions_that_it_has() {
    with_version(26, |gpu| {
        let gpu = gpu.unwrap();
        assert_eq!(gpu.power_limits().unwrap(), [PowerLimit::Sustained]);
        let twice = [gpu.clone(), gpu.clone()];
        assert_eq!(gpu.smi().pids_using(&twice).unwrap(), [7]);
        assert_eq!(gpu.memory_sharing().unwrap(), MemorySharing::Capped);
        gpu.set_memory_sharing(MemorySharing::All).unwrap();
        assert_eq!(gpu.memory_sharing().unwrap(), MemorySharing::All);
        assert_unsupported(gpu.video_busy_percent(), "needs ROCm 7.14 or later");
    });
}

#[test]
fn the_faults_of_version_26_give_no_wrong_answer() {
    with_version(26, |gpu| {
        let gpu = gpu.unwrap();
        let policies = gpu.soc_policies().unwrap();
        let listed = (policies.available.iter()).map(|it| (it.id, it.description.as_str()));
        assert_eq!(
            Vec::from_iter(listed),
            [(0, "auto"), (2, "low"), (5, "high")]
        );
        assert_eq!(policies.current.unwrap().id, 2);
        gpu.set_peak_tops_limiter(false).unwrap();
        assert_unsupported(gpu.set_peak_tops_limiter(true), "needs ROCm 10");
    });
}

#[test]
fn a_later_version_gives_plain_numbers_and_no_structs() {
    with_version(28, |gpu| {
        let gpu = gpu.unwrap();
        assert_eq!(
            gpu.temperature_celsius(TemperatureSensor::Edge).unwrap(),
            41
        );
        assert_unsupported(gpu.power_cap(PowerLimit::Sustained), "takes a struct");
        assert_unsupported(gpu.power(), "update these bindings");
    });
}
