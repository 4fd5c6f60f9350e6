//! Which install wins.

use rocm_loader::{ErrorKind, Library::*, Origin, installs};

use crate::world::*;

/// A full install for each step of the search, so that each test can name fewer of them.
fn rivals(world: &mut World) -> &mut World {
    for name in ["process", "program", "rocm", "hip", "system", "conda"] {
        world.install(format!("{name}/lib"), &[HIP_7, BLAS_FOR_7]);
    }
    world
        .set("LD_LIBRARY_PATH", &["system/lib"])
        .set("CONDA_PREFIX", &["conda"])
}

#[test]
fn a_loaded_copy_wins_and_brings_its_own_siblings() {
    scenario(
        |world| rivals(world).rocm_path("rocm"),
        || {
            preload("process/lib/libamdhip64.so.7");
            assert_loads(Hip, "process/lib/libamdhip64.so.7", Origin::Process);
            assert_loads(Rocblas, "process/lib/librocblas.so.5", Origin::BesideHip);
            assert_eq!(mapped().len(), 2);
        },
    );
}

#[test]
fn the_programs_path_comes_before_the_variables() {
    scenario(
        |world| rivals(world).rocm_path("nowhere"),
        || {
            set_path("program").unwrap();
            assert_loads(Hip, "program/lib/libamdhip64.so.7", Origin::Program);
            set_path("program/lib").unwrap();
            assert_error(
                &set_path("rocm").unwrap_err(),
                ErrorKind::Conflict,
                &["program/lib"],
            );
        },
    );
}

#[test]
fn the_programs_path_losing_to_a_loaded_copy_is_an_error() {
    scenario(rivals, || {
        set_path("program").unwrap();
        preload("process/lib/libamdhip64.so.7");
        assert_fails(
            Hip,
            ErrorKind::Conflict,
            &["process/lib", "the program asked for"],
        );
    });
}

#[test]
fn a_path_set_after_a_failed_load_is_an_error() {
    scenario(
        |world| rivals(world).rocm_path("nowhere"),
        || {
            assert_fails(Hip, ErrorKind::BadPath, &[]);
            assert_error(
                &set_path("program").unwrap_err(),
                ErrorKind::Conflict,
                &["before any"],
            );
        },
    );
}

#[test]
fn rocm_path_comes_before_the_other_variables() {
    scenario(
        |world| {
            rivals(world)
                .rocm_path("rocm")
                .set("ROCM_HOME", &["conda"])
                .set("HIP_PATH", &["hip"])
        },
        || {
            assert_eq!(installs().unwrap().len(), 1);
            assert_loads(Hip, "rocm/lib/libamdhip64.so.7", ROCM_PATH);
        },
    );
}

#[test]
fn rocm_home_comes_before_hip_path() {
    scenario(
        |world| {
            rivals(world)
                .set("ROCM_HOME", &["rocm"])
                .set("HIP_PATH", &["hip"])
        },
        || {
            assert_loads(
                Hip,
                "rocm/lib/libamdhip64.so.7",
                Origin::Variable("ROCM_HOME"),
            )
        },
    );
}

#[test]
fn an_empty_rocm_path_gives_way_to_hip_path() {
    scenario(
        |world| {
            rivals(world)
                .set("ROCM_PATH", &[""; 0])
                .set("HIP_PATH", &["hip"])
        },
        || {
            assert_loads(
                Hip,
                "hip/lib/libamdhip64.so.7",
                Origin::Variable("HIP_PATH"),
            );
        },
    );
}

#[test]
fn the_system_path_comes_before_the_known_layouts() {
    scenario(rivals, || {
        let roots: Vec<_> = installs()
            .unwrap()
            .iter()
            .map(|found| found.root().to_owned())
            .collect();
        assert_eq!(roots[0], here("system"));
        assert!(roots.contains(&here("conda")));
        assert_loads(Hip, "system/lib/libamdhip64.so.7", Origin::System);
    });
}

#[test]
fn the_search_goes_on_past_copies_that_will_not_do() {
    scenario(
        |world| {
            (world
                .install("old", &[HIP_5])
                .install("broken", &[HIP_WITH_HSA]))
            .install("good", &[HIP_6])
            .set("LD_LIBRARY_PATH", &["none", "old", "broken", "good"])
        },
        || {
            // The machine's own ROCr, if it has one, mends the broken copy.
            let path = Hip.load().unwrap().path();
            let is_mended = std::fs::read_to_string("/proc/self/maps")
                .unwrap()
                .contains("libhsa");
            let expected = if is_mended {
                "broken/libamdhip64.so.7"
            } else {
                "good/libamdhip64.so.6"
            };
            assert_eq!(path, here(expected));
            assert_eq!(mapped(), [expected]);
        },
    );
}

#[test]
fn asking_what_is_installed_loads_nothing_and_settles_nothing() {
    scenario(
        |world| rivals(world).rocm_path("rocm"),
        || {
            assert!(Hip.is_installed() && !Rccl.is_installed());
            assert_eq!(Rocblas.locate().unwrap(), here("rocm/lib/librocblas.so.5"));
            assert!(Hip.loaded().is_none());
            assert_eq!(mapped(), [""; 0]);
            set_path("program").unwrap();
            assert_loads(Hip, "program/lib/libamdhip64.so.7", Origin::Program);
        },
    );
}
