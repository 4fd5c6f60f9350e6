//! Version 26, played by the real library behind a stub with the layout of ROCm 7.0.

use std::env;

use amdsmi::sys::Library;

use super::machine;

/// In the `amdsmi` wheels two counters at offset 80 have 32 bits, so the rest comes 8 bytes earlier.
const STUB: &str = r#"
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
int amdsmi_get_lib_version(uint32_t *version) { version[0] = 26; return 0; }
int amdsmi_get_gpu_metrics_info(void *gpu, char *old) {
    int (*real)(void *, char *) = dlsym(RTLD_NEXT, "amdsmi_get_gpu_metrics_info");
    Dl_info caller, library;
    dladdr(__builtin_return_address(0), &caller);
    dladdr(real, &library);
    if (caller.dli_fbase == library.dli_fbase) return real(gpu, old);
    _Alignas(8) char new[8192] = {0};
    int status = real(gpu, new);
    memset(old, 0xff, 4544);
    memcpy(old, new, 84);
    memcpy(old + 84, new + 88, 4);
    memcpy(old + 88, new + 96, 328);
    return status;
}
"#;

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn version_26_gives_its_metrics_and_a_whole_snapshot() {
    let real = env::var("REAL_AMD_SMI").unwrap_or_else(|_| {
        let path = Library::AmdSmi.load().unwrap().path();
        path.to_str().unwrap().into()
    });
    let variables = [("REAL_AMD_SMI", &*real), ("ROCM_SIM_GPU", "mi210,mi300x")];
    machine::run(&variables, |m| {
        testing::load_stub("libamd_smi.so.26", STUB, Some(real.as_ref()));
        m.set(&[("hwmon/hwmon0/fan1_input", "900")]);
        m.set_metrics(&[(88, 51), (90, 52), (112, 4)]);
        let [mi210, mi300x] = m.gpus();
        assert_eq!(mi210.smi().version().major, 26);
        let hbm = mi210.metrics().map(|all| all.hbm_celsius[..2].to_vec());
        m.reads(hbm, "[Some(51), Some(52)]");
        m.reads(mi210.metrics().map(|all| all.throttle_causes), "Some(4)");
        let newer = mi300x.metrics().map(|all| (all.watts, all.die_mhz[0]));
        m.reads(newer, "(Some(140), Some(500))");
        let snapshot = format!("{:?}", mi210.snapshot());
        assert!(snapshot.contains("throttled: Some(true)"), "{snapshot}");
        assert!(!snapshot.contains("None"), "{snapshot}");
    });
}
