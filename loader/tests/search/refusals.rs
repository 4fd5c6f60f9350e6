//! Files that will not do, and what the error says of them.

use rocm_loader::{ErrorKind, Library::*};

use crate::world::*;

fn hip_of<'a>(world: &'a mut World, bytes: &[u8]) -> &'a mut World {
    world.file("lib/libamdhip64.so.7", bytes).rocm_path("")
}

#[test]
fn rocm_5_is_refused_by_name_and_unopened() {
    scenario(
        |world| {
            world
                .file("lib/libamdhip64.so", &HIP_5.bytes())
                .rocm_path("")
        },
        || {
            assert_fails(Hip, ErrorKind::TooOld, &["from ROCm 5", "6.0 or later"]);
            assert_eq!(Rocblas.load().unwrap_err().library(), Some(Hip));
            assert_eq!(mapped(), [""; 0]);
        },
    );
}

#[test]
fn rocm_5_with_no_version_in_any_name_is_known_by_what_it_lacks() {
    const HIP: Stub = stub("libamdhip64.so", "hipRuntimeGetVersion", &[]);
    scenario(
        |world| world.install("lib", &[HIP]).rocm_path(""),
        || assert_fails(Hip, ErrorKind::TooOld, &["from ROCm 5", "6.0 or later"]),
    );
}

#[test]
fn rocm_5_in_the_process_is_refused_and_no_second_hip_joins_it() {
    scenario(
        |world| hip_of(world, &HIP_7.bytes()).install("old", &[HIP_5]),
        || {
            preload("old/libamdhip64.so.5");
            assert_fails(Hip, ErrorKind::TooOld, &["already loaded", "from ROCm 5"]);
            assert_eq!(mapped(), ["old/libamdhip64.so.5"]);
        },
    );
}

#[test]
fn a_dependency_of_a_dependency_is_named_and_fails_that_library_alone() {
    const SOLVER: Stub = stub(
        "librocsolver.so.0",
        "solve",
        &[stub("libgone.so.1", "gone", &[])],
    );
    const BLAS: Stub = stub("librocblas.so.5", "rocblas_create_handle", &[HIP_7, SOLVER]);
    scenario(
        |world| world.install("lib", &[HIP_7, BLAS, SOLVER]).rocm_path(""),
        || {
            assert_fails(
                Rocblas,
                ErrorKind::Unloadable,
                &["librocsolver.so.0", "libgone.so.1"],
            );
            assert_loads(Hip, "lib/libamdhip64.so.7", ROCM_PATH);
        },
    );
}

#[test]
fn a_missing_dependency_is_named() {
    const HIP: Stub = stub(
        "libamdhip64.so.7",
        "hipRuntimeGetVersion",
        &[stub("libgone.so.1", "gone", &[])],
    );
    scenario(
        |world| hip_of(world, &HIP.bytes()),
        || {
            assert!(Hip.is_installed());
            assert_fails(Hip, ErrorKind::Unloadable, &["libgone.so.1"]);
        },
    );
}

#[test]
fn a_file_for_another_processor_is_called_that() {
    scenario(
        |world| {
            const MACHINE_OFFSET: usize = 18;
            const S390: u8 = 22;
            let mut bytes = HIP_7.bytes();
            bytes[MACHINE_OFFSET] = S390;
            hip_of(world, &bytes)
        },
        || assert_fails(Hip, ErrorKind::Unloadable, &["another processor"]),
    );
}

#[test]
fn damaged_files_are_each_listed_and_crash_nothing() {
    scenario(
        |world| {
            let whole = HIP_7.bytes();
            world
                .file("lib/libamdhip64.so.8", b"")
                .file("lib/libamdhip64.so.9/file", b"");
            world.link("lib/libamdhip64.so.10", "nowhere");
            hip_of(world, &whole[..whole.len() / 3])
        },
        || {
            let error = Hip.load().unwrap_err();
            assert_error(
                &error,
                ErrorKind::Unloadable,
                &["damaged", "not a file", "No such file"],
            );
            let tried: Vec<_> = error
                .attempts()
                .iter()
                .map(|attempt| attempt.path())
                .collect();
            assert_eq!(
                tried,
                [10, 9, 8, 7].map(|major| here(format!("lib/libamdhip64.so.{major}")))
            );
        },
    );
}

#[test]
fn another_library_under_hips_name_is_refused() {
    scenario(
        |world| hip_of(world, &HSA.bytes()),
        || {
            assert_fails(Hip, ErrorKind::Unloadable, &["it is not HIP"]);
        },
    );
}

#[test]
fn a_failure_is_remembered() {
    scenario(
        |world| {
            world
                .install("lib", &[SMI])
                .install("later", &[HIP_7])
                .rocm_path("")
        },
        || {
            assert_fails(
                Hip,
                ErrorKind::NotInstalled,
                &["(ROCM_PATH): no libamdhip64.so"],
            );
            std::fs::rename("later/libamdhip64.so.7", "lib/libamdhip64.so.7").unwrap();
            assert_fails(Hip, ErrorKind::NotInstalled, &[]);
            assert!(!Hip.is_installed());
        },
    );
}
