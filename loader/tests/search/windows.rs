//! The search on Windows: the SDK's folders, the driver's copy, and DLLs that will not do.

use rocm_loader::{ErrorKind, Library::*, Origin, installs};

use crate::world::*;

const RTC_6: Stub = stub("hiprtc0604.dll", "hiprtcVersion", &[]);
const RTC_7: Stub = stub("hiprtc0715.dll", "hiprtcVersion", &[]);

#[test]
fn hip_path_takes_every_spelling() {
    for path in [
        r"Mön ROCm\7.1",
        r"Mön ROCm\7.1\",
        "Mön ROCm/7.1/bin",
        r"mön rocm\7.1\LIB",
    ] {
        scenario(
            |world| {
                world.install("Mön ROCm/7.1/bin", &[HIP_7, BLAS_FOR_7, RTC_6, RTC_7]);
                world.file("Mön ROCm/7.1/lib/amdhip64.lib", b"");
                world.set("HIP_PATH", &[path])
            },
            || {
                assert_loads(
                    Hip,
                    "Mön ROCm/7.1/bin/amdhip64_7.dll",
                    Origin::Variable("HIP_PATH"),
                );
                assert_loads(Rocblas, "Mön ROCm/7.1/bin/rocblas.dll", Origin::BesideHip);
                assert_loads(Hiprtc, "Mön ROCm/7.1/bin/hiprtc0715.dll", Origin::BesideHip);
                assert_eq!(Hip.loaded().unwrap().abi_version(), Some(7));
            },
        );
    }
}

#[test]
fn a_wrong_hip_path_is_the_error_though_another_install_exists() {
    scenario(
        |world| {
            world.install("good", &[HIP_7]).set("PATH", &["good"]);
            world.file("wrong/readme", b"").set("HIP_PATH", &["wrong"])
        },
        || assert_fails(Hip, ErrorKind::BadPath, &["HIP_PATH", "not there", "`bin`"]),
    );
}

#[test]
fn the_newest_sdk_comes_before_the_drivers_copy() {
    scenario(
        |world| {
            world
                .install("System32", &[HIP_7])
                .set("PATH", &["System32"]);
            world.install("programs/AMD/ROCm/6.4/bin", &[HIP_6]);
            world.install("programs/AMD/ROCm/7.1/bin", &[HIP_7])
        },
        || {
            // Windows sets this variable afresh in each new process.
            // SAFETY: on Windows the environment may be changed at any time.
            unsafe { std::env::set_var("ProgramFiles", here("programs")) };
            assert_eq!(installs().unwrap()[2].root(), here("System32"));
            assert_loads(
                Hip,
                "programs/AMD/ROCm/7.1/bin/amdhip64_7.dll",
                Origin::KnownLayout,
            );
        },
    );
}

#[test]
fn the_drivers_copy_in_the_process_gets_libraries_that_are_built_for_it() {
    scenario(
        |world| {
            world.install("System32", &[HIP_6]);
            world.install("seven", &[HIP_7, BLAS_FOR_7, RTC_7]);
            world.install("six", &[HIP_6, BLAS_FOR_6, RTC_6]);
            world.set("PATH", &["System32", "seven", "six"])
        },
        || {
            preload("System32/amdhip64_6.dll");
            assert_loads(Hip, "System32/amdhip64_6.dll", Origin::Process);
            assert_loads(Rocblas, "six/rocblas.dll", Origin::System);
            assert_loads(Hiprtc, "six/hiprtc0604.dll", Origin::System);
            assert!(!is_mapped("six/amdhip64_6.dll") && !is_mapped("seven/amdhip64_7.dll"));
        },
    );
}

#[test]
fn a_loaded_copy_wins_and_brings_its_own_siblings() {
    scenario(
        |world| {
            world.install("process", &[HIP_7, BLAS_FOR_7]);
            world.install("sdk", &[HIP_7, BLAS_FOR_7]).rocm_path("sdk")
        },
        || {
            preload("process/amdhip64_7.dll");
            assert_loads(Rocblas, "process/rocblas.dll", Origin::BesideHip);
            assert_error(
                &set_path("sdk").unwrap_err(),
                ErrorKind::Conflict,
                &["process"],
            );
        },
    );
}

#[test]
fn dependencies_come_from_the_wheels_and_not_from_path() {
    const COMGR: Stub = stub("amd_comgr0715.dll", "compile", &[]);
    const OPENBLAS: Stub = stub("rocm-openblas.dll", "multiply", &[]);
    const OTHER: Stub = stub("other.dll", "other", &[]);
    const BLAS: Stub = stub(
        "rocblas.dll",
        "rocblas_create_handle",
        &[HIP_7, OPENBLAS, OTHER],
    );
    scenario(
        |world| {
            world.install("_rocm_sdk_core/bin", &[HIP_7, COMGR, OPENBLAS]);
            world.install("_rocm_sdk_libraries/bin", &[BLAS, OTHER]);
            world.install("stale", &[HIP_7, COMGR, OPENBLAS, OTHER]);
            world.set("PATH", &["stale"]).rocm_path("_rocm_sdk_core")
        },
        || {
            assert_loads(
                Rocblas,
                "_rocm_sdk_libraries/bin/rocblas.dll",
                Origin::BesideHip,
            );
            assert!(is_mapped("_rocm_sdk_core/bin/amd_comgr0715.dll"));
            assert!(is_mapped("_rocm_sdk_core/bin/rocm-openblas.dll"));
            assert!(is_mapped("_rocm_sdk_libraries/bin/other.dll"));
        },
    );
}

#[test]
fn a_dependency_of_a_dependency_is_named() {
    const MIDDLE: Stub = stub("middle.dll", "middle", &[stub("gone.dll", "gone", &[])]);
    const HIP: Stub = stub("amdhip64_7.dll", "hipRuntimeGetVersion", &[MIDDLE]);
    scenario(
        |world| world.install("bin", &[HIP, MIDDLE]).rocm_path(""),
        || assert_fails(Hip, ErrorKind::Unloadable, &["it needs gone.dll"]),
    );
}

#[test]
fn a_sibling_for_another_hip_is_refused() {
    scenario(
        |world| {
            world
                .install("bin", &[HIP_6, HIP_7, BLAS_FOR_6])
                .rocm_path("")
        },
        || {
            assert_fails(Rocblas, ErrorKind::Conflict, &["needs amdhip64_6.dll"]);
            assert_loads(Hip, "bin/amdhip64_7.dll", ROCM_PATH);
            assert!(!is_mapped("bin/amdhip64_6.dll"));
        },
    );
}

#[test]
fn rocm_5_is_refused_by_name_and_unopened() {
    scenario(
        |world| world.install("bin", &[HIP_5]).rocm_path(""),
        || {
            assert_fails(Hip, ErrorKind::TooOld, &["from ROCm 5"]);
            assert!(!is_mapped("bin/amdhip64.dll"));
        },
    );
}

#[test]
fn foreign_and_damaged_files_are_each_called_that() {
    let with = |offset: usize, value: u16| {
        let mut bytes = HIP_7.bytes();
        bytes[offset..][..2].copy_from_slice(&value.to_le_bytes());
        bytes
    };
    scenario(
        |world| {
            world.file("bin/amdhip64_6.dll", &with(MACHINE_OFFSET, 0xaa64));
            world.file("bin/amdhip64_7.dll", &with(MAGIC_OFFSET, 0x10b));
            world.file("bin/amdhip64_8.dll", &HIP_7.bytes()[..5000]);
            world.file("bin/amdhip64_9.dll", b"").rocm_path("")
        },
        || {
            let words = [
                "another processor",
                "0xaa64",
                "32-bit",
                "cut short",
                "damaged",
            ];
            assert_fails(Hip, ErrorKind::Unloadable, &words);
        },
    );
}

#[test]
fn rccl_and_amd_smi_say_that_they_do_not_exist() {
    for library in [Rccl, AmdSmi] {
        assert_fails(library, ErrorKind::NotInstalled, &["Linux only"]);
        assert!(!library.is_installed() && Hip.loaded().is_none());
    }
}
