//! The folders and file names of each kind of install and each release.

use std::path::Path;

use rocm_loader::{Install, Library::*, Origin, installs};

use crate::world::*;

const SITE: &str = "venv/lib/python3.13/site-packages";

/// Chooses what the search finds under `folder`, ahead of any ROCm that the machine itself has.
fn choose_found_under(folder: impl AsRef<Path>) {
    let found = installs().unwrap();
    let ours = found
        .iter()
        .find(|found| found.root().starts_with(here(&folder)));
    set_path(ours.unwrap().root().to_str().unwrap()).unwrap();
}

#[test]
fn a_distributions_tree_is_found_from_each_of_its_levels() {
    let lib = format!("tree/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    scenario(
        |world| {
            world
                .install(&lib, &[HIP_7])
                .install("fedora/lib64", &[HIP_7])
                .rocm_path("tree/usr")
        },
        || {
            for path in ["tree", "tree/usr", "tree/usr/lib", &lib] {
                let install = Install::at(path).unwrap();
                assert_eq!(install.root(), here("tree/usr"), "{path}");
                assert_eq!((install.release(), install.include_dir()), (None, None));
            }
            assert_eq!(
                Install::at("fedora").unwrap().lib_dirs(),
                [here("fedora/lib64")]
            );
            assert_loads(Hip, format!("{lib}/libamdhip64.so.7"), ROCM_PATH);
        },
    );
}

#[test]
fn a_version_that_we_have_never_heard_of_is_tried_first() {
    const HIP_12: Stub = stub("libamdhip64.so.12", "hipRuntimeGetVersion", &[]);
    scenario(
        |world| {
            (world
                .install("lib", &[HIP_7, HIP_12])
                .link("lib/libamdhip64.so", HIP_7.soname))
            .rocm_path("")
        },
        || {
            assert_loads(Hip, "lib/libamdhip64.so.12", ROCM_PATH);
            assert_eq!(Hip.loaded().unwrap().abi_version(), Some(12));
        },
    );
}

#[test]
fn pytorchs_copies_have_bare_names() {
    scenario(
        |world| {
            world.file("torch/lib/libamdhip64.so", &HIP_6.bytes());
            world.file("torch/lib/librocblas.so", &BLAS_FOR_6.bytes())
        },
        || {
            preload("torch/lib/libamdhip64.so");
            assert_loads(Rocblas, "torch/lib/librocblas.so", Origin::BesideHip);
            assert_eq!(Hip.loaded().unwrap().abi_version(), Some(6));
        },
    );
}

#[test]
fn amds_wheels_are_one_install() {
    let blas = format!("{SITE}/_rocm_sdk_libraries_gfx94X/lib");
    scenario(
        |world| {
            world.install(format!("{SITE}/_rocm_sdk_core/lib"), &[HIP_7]);
            world
                .install(&blas, &[BLAS_FOR_7])
                .set("VIRTUAL_ENV", &["venv"])
        },
        || {
            choose_found_under(SITE);
            assert_loads(
                Rocblas,
                format!("{blas}/librocblas.so.5"),
                Origin::BesideHip,
            );
        },
    );
}

#[test]
fn a_folder_of_links_joins_separate_prefixes() {
    scenario(
        |world| {
            (world
                .install("hip", &[HIP_7])
                .install("blas", &[BLAS_FOR_7]))
            .file("view/lib/readme", b"")
            .link("view/lib/libamdhip64.so.7", "../../hip/libamdhip64.so.7")
            .link("view/lib/librocblas.so.5", "../../blas/librocblas.so.5")
            .rocm_path("view")
        },
        || assert_loads(Rocblas, "blas/librocblas.so.5", Origin::BesideHip),
    );
}

#[test]
fn a_wheels_hip_in_the_process_leads_to_the_wheel_beside_it() {
    let core = format!("{SITE}/_rocm_sdk_core/lib");
    let libraries = format!("{SITE}/_rocm_sdk_libraries/lib");
    scenario(
        |world| {
            world
                .install(&core, &[HIP_7])
                .install(&libraries, &[BLAS_FOR_7]);
            world
                .install("rocm", &[HIP_7, BLAS_FOR_7])
                .rocm_path("rocm")
        },
        || {
            preload(&format!("{core}/libamdhip64.so.7"));
            assert_loads(
                Rocblas,
                format!("{libraries}/librocblas.so.5"),
                Origin::BesideHip,
            );
        },
    );
}

#[test]
fn pytorchs_copy_is_found_in_an_environment_with_no_version_in_any_name() {
    const HIP: Stub = stub(
        "libamdhip64.so",
        "hipRuntimeGetVersion hipGetDevicePropertiesR0600",
        &[],
    );
    const BLAS: Stub = stub("librocblas.so", "rocblas_create_handle", &[HIP]);
    let lib = format!("{SITE}/torch/lib");
    scenario(
        |world| {
            world
                .install(&lib, &[HIP, BLAS])
                .set("VIRTUAL_ENV", &["venv"])
        },
        || {
            choose_found_under(SITE);
            assert_loads(Rocblas, format!("{lib}/librocblas.so"), Origin::BesideHip);
            assert_eq!(Hip.loaded().unwrap().abi_version(), None);
        },
    );
}

#[test]
fn a_conda_environment_has_hip_alone() {
    scenario(
        |world| {
            world
                .install("env/lib", &[HIP_6])
                .set("CONDA_PREFIX", &["env"])
        },
        || {
            choose_found_under("env");
            assert_loads(Hip, "env/lib/libamdhip64.so.6", Origin::Program);
            assert!(!Rocblas.is_installed());
        },
    );
}

#[test]
fn of_two_packaged_installs_the_link_decides() {
    scenario(
        |world| {
            world.file(
                "opt/rocm-6.4.1/lib/libamdhip64.so.6.4.60401",
                &HIP_6.bytes(),
            );
            world.link(
                "opt/rocm-6.4.1/lib/libamdhip64.so.6",
                "libamdhip64.so.6.4.60401",
            );
            world.install("opt/rocm-6.4.1/lib", &[BLAS_FOR_6]);
            world.install("opt/rocm-7.2.0/lib", &[HIP_7, BLAS_FOR_7]);
            world.set("LD_LIBRARY_PATH", &["opt/rocm-7.2.0/lib"]);
            world.link("opt/rocm", "rocm-6.4.1").rocm_path("opt/rocm")
        },
        || {
            let release = Rocblas.load().unwrap().install().release().unwrap();
            assert_eq!(release.to_string(), "6.4.1");
            let own = ["libamdhip64.so.6.4.60401", "librocblas.so.4"];
            assert_eq!(
                mapped(),
                own.map(|name| format!("opt/rocm-6.4.1/lib/{name}"))
            );
        },
    );
}

#[test]
fn newer_packages_are_found_through_each_of_their_links() {
    scenario(
        |world| {
            world.install("rocm/core-10.0/lib", &[HIP_7, BLAS_FOR_7]);
            world
                .link("rocm/core-10", "core-10.0")
                .link("rocm/core", "core-10");
            world.link("rocm/lib", "core/lib").rocm_path("rocm")
        },
        || {
            for path in ["rocm", "rocm/lib", "rocm/core", "rocm/core-10"] {
                let install = Install::at(path).unwrap();
                assert_eq!(install.release().unwrap().to_string(), "10.0.0", "{path}");
            }
            assert_loads(
                Rocblas,
                "rocm/core-10.0/lib/librocblas.so.5",
                Origin::BesideHip,
            );
        },
    );
}

/// Loads every library from a folder that has only these sonames.
fn assert_release_loads(stubs: &[Stub]) {
    for (library, stub) in [Hip, Hiprtc, Rocblas, Rocfft, Rccl, AmdSmi]
        .iter()
        .zip(stubs)
    {
        let loaded = library.load().unwrap();
        assert_eq!(loaded.path(), here("lib").join(stub.soname));
        let major = stub.soname.rsplit('.').next().unwrap();
        assert_eq!(loaded.abi_version(), major.parse().ok());
    }
}

#[test]
fn the_sonames_of_rocm_6_load() {
    const STUBS: &[Stub] = &[
        HIP_6,
        stub("libhiprtc.so.6", "hiprtcVersion", &[]),
        BLAS_FOR_6,
        stub("librocfft.so.0", "rocfft_setup", &[HIP_6]),
        stub("librccl.so.1", "ncclGetVersion", &[HIP_6]),
        stub("libamd_smi.so.25", "amdsmi_init", &[]),
    ];
    scenario(
        |world| world.install("lib", STUBS).rocm_path(""),
        || assert_release_loads(STUBS),
    );
}

#[test]
fn the_sonames_of_rocm_7_to_10_load() {
    const STUBS: &[Stub] = &[
        HIP_7,
        stub("libhiprtc.so.7", "hiprtcVersion", &[]),
        BLAS_FOR_7,
        stub("librocfft.so.0", "rocfft_setup", &[HIP_7]),
        stub("librccl.so.1", "ncclGetVersion", &[HIP_7]),
        SMI,
    ];
    scenario(
        |world| world.install("lib", STUBS).rocm_path(""),
        || assert_release_loads(STUBS),
    );
}
