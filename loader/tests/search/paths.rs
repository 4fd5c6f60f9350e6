//! Paths as people type them, and the layouts behind them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rocm_loader::{ErrorKind, Install, Library::*, Origin, installs};

use crate::world::*;

#[test]
fn every_spelling_of_a_path_names_the_same_install() {
    scenario(
        |world| {
            (world
                .install("my rocm/lib", &[HIP_7])
                .link("link", "my rocm"))
            .file("my rocm/include/hip/hip_runtime.h", b"")
            .file("my rocm/.info/version", b"7.2.4-43\n")
        },
        || {
            for path in [
                "my rocm",
                "my rocm/",
                "my rocm/lib",
                "./my rocm/lib/",
                "link",
                "link/lib/..",
            ] {
                let install = Install::at(path).unwrap();
                assert_eq!(install.root(), here("my rocm"), "{path}");
                assert_eq!(install.include_dir(), Some(here("my rocm/include")));
                assert_eq!(install.release().unwrap().to_string(), "7.2.4");
            }
        },
    );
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
fn a_path_need_not_be_unicode() {
    let root = Path::new(OsStr::from_bytes(b"caf\xe9"));
    scenario(
        |world| world.install(root.join("lib"), &[HIP_7]).rocm_path(root),
        || {
            assert_loads(Hip, root.join("lib/libamdhip64.so.7"), ROCM_PATH);
        },
    );
}

#[test]
fn a_wrong_rocm_path_is_the_error_though_another_install_exists() {
    scenario(
        |world| {
            (world
                .install("good", &[HIP_7])
                .set("LD_LIBRARY_PATH", &["good"]))
            .file("wrong/readme", b"")
            .rocm_path("wrong")
        },
        || {
            assert_fails(
                Hip,
                ErrorKind::BadPath,
                &["ROCM_PATH", "wrong", "not there"],
            );
            assert_error(&installs().unwrap_err(), ErrorKind::BadPath, &["ROCM_PATH"]);
            for path in ["", "absent", "wrong/readme", "nul\0"] {
                assert_error(
                    &set_path(path).unwrap_err(),
                    ErrorKind::BadPath,
                    &["cannot be read"],
                );
            }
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
    const SITE: &str = "venv/lib/python3.13/site-packages";
    let blas = format!("{SITE}/_rocm_sdk_libraries_gfx94X/lib");
    scenario(
        |world| {
            world.install(format!("{SITE}/_rocm_sdk_core/lib"), &[HIP_7]);
            world
                .install(&blas, &[BLAS_FOR_7])
                .set("VIRTUAL_ENV", &["venv"])
        },
        || {
            let found = installs().unwrap();
            let wheels = found
                .iter()
                .find(|found| found.root().starts_with(here(SITE)));
            set_path(wheels.unwrap().root().to_str().unwrap()).unwrap();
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
