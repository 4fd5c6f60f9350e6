//! One install to a process: the libraries that build on HIP, and those that HIP builds on.

use rocm_loader::{ErrorKind, Library::*, Origin};

use crate::world::*;

#[test]
fn a_sibling_is_never_taken_from_another_install() {
    scenario(
        |world| {
            world
                .install("first", &[HIP_7])
                .install("second", &[HIP_7, BLAS_FOR_7]);
            world.set("LD_LIBRARY_PATH", &["first", "second"])
        },
        || {
            assert_fails(
                Rocblas,
                ErrorKind::NotInstalled,
                &["rocBLAS", "first", "beside HIP"],
            );
            assert_eq!(mapped(), ["first/libamdhip64.so.7"]);
        },
    );
}

#[test]
fn a_sibling_for_another_hip_is_refused_before_it_brings_that_in() {
    scenario(
        |world| {
            world
                .install("mixed", &[HIP_7, BLAS_FOR_6])
                .install("six", &[HIP_6]);
            world.rocm_path("mixed").set("LD_LIBRARY_PATH", &["six"])
        },
        || {
            assert_fails(
                Rocblas,
                ErrorKind::Conflict,
                &["needs libamdhip64.so.6", "mixed/libamdhip64.so.7"],
            );
            assert_eq!(mapped(), ["mixed/libamdhip64.so.7"]);
        },
    );
}

#[test]
fn of_two_series_in_one_folder_the_siblings_follow_hip() {
    const RTC_6: Stub = stub("libhiprtc.so.6", "hiprtcVersion", &[]);
    const RTC_7: Stub = stub("libhiprtc.so.7", "hiprtcVersion", &[]);
    scenario(
        |world| world.install("lib", &[HIP_6, HIP_7, BLAS_FOR_6, BLAS_FOR_7, RTC_6, RTC_7]),
        || {
            preload("lib/libamdhip64.so.6");
            assert_loads(Rocblas, "lib/librocblas.so.4", Origin::BesideHip);
            assert_loads(Hiprtc, "lib/libhiprtc.so.6", Origin::BesideHip);
            assert_eq!(mapped().len(), 3);
        },
    );
}

#[test]
fn ld_library_path_cannot_swap_a_dependency() {
    scenario(
        |world| {
            world.install("rocm/lib", &[HIP_WITH_HSA, HSA, BLAS_FOR_7]);
            world.install("other", &[HIP_7, HSA]);
            world.rocm_path("rocm").set("LD_LIBRARY_PATH", &["other"])
        },
        || {
            Rocblas.load().unwrap();
            let own = [HIP_7, HSA, BLAS_FOR_7].map(|stub| format!("rocm/lib/{}", stub.soname));
            assert_eq!(mapped(), own);
        },
    );
}

#[test]
fn a_dependency_that_the_linker_took_from_elsewhere_is_noticed() {
    scenario(
        |world| {
            world
                .install("rocm", &[HIP_WITH_HSA])
                .install("other", &[HSA]);
            world.file("rocm/libhsa-runtime64.so.1", b"damaged");
            world.rocm_path("rocm").set("LD_LIBRARY_PATH", &["other"])
        },
        || assert_fails(Hip, ErrorKind::Conflict, &["other/libhsa", "in place of"]),
    );
}

#[test]
fn a_loaded_sibling_that_is_bound_to_another_hip_is_refused() {
    scenario(
        |world| {
            world
                .install("ours", &[HIP_7])
                .install("theirs", &[HIP_6, BLAS_FOR_6])
                .rocm_path("ours")
        },
        || {
            Hip.load().unwrap();
            preload("theirs/libamdhip64.so.6");
            preload("theirs/librocblas.so.4");
            // With its file gone, only what is mapped can give it away.
            std::fs::remove_file("theirs/librocblas.so.4").unwrap();
            assert_fails(Rocblas, ErrorKind::Conflict, &["bound to another HIP"]);
        },
    );
}

#[test]
fn amd_smi_does_without_hip() {
    scenario(
        |world| world.install("lib", &[HIP_7, SMI]).rocm_path(""),
        || {
            assert_loads(AmdSmi, "lib/libamd_smi.so.27", ROCM_PATH);
            assert_eq!(mapped(), ["lib/libamd_smi.so.27"]);
        },
    );
}

#[test]
fn amd_smi_prefers_the_install_of_a_loaded_hip() {
    scenario(
        |world| {
            world
                .install("used", &[HIP_7, SMI])
                .install("other", &[SMI])
                .rocm_path("other")
        },
        || {
            preload("used/libamdhip64.so.7");
            assert_loads(AmdSmi, "used/libamd_smi.so.27", Origin::BesideHip);
        },
    );
}
