//! Paths as people type them.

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
fn each_variable_takes_every_spelling() {
    for variable in ["ROCM_PATH", "ROCM_HOME", "HIP_PATH"] {
        for path in ["my rocm", "my rocm/", "my rocm/lib", "link", "link/lib/"] {
            scenario(
                |world| {
                    world.install("my rocm/lib", &[HIP_7, BLAS_FOR_7]);
                    world.link("link", "my rocm").set(variable, &[path])
                },
                || assert_loads(Rocblas, "my rocm/lib/librocblas.so.5", Origin::BesideHip),
            );
        }
    }
}

#[test]
fn a_wrong_variable_does_not_give_way_to_the_next() {
    for wrong in ["absent", "dangling", "good/libamdhip64.so.7"] {
        scenario(
            |world| {
                world.install("good", &[HIP_7]).link("dangling", "absent");
                world.set("ROCM_HOME", &[wrong]).set("HIP_PATH", &["good"])
            },
            || assert_fails(Hip, ErrorKind::BadPath, &["ROCM_HOME", "cannot be read"]),
        );
    }
}
