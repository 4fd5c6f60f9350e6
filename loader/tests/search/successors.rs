//! ROCTx has two files with the same functions, and rocprofv3 hears only the later one.

use rocm_loader::{ErrorKind, Library::Roctx, Origin};

use crate::world::*;

const OLD: Stub = stub("libroctx64.so.4", "roctxMarkA", &[]);
const NEW: Stub = stub("librocprofiler-sdk-roctx.so.1", "roctxMarkA", &[]);

#[test]
fn what_the_profiler_preloads_wins_over_the_install() {
    scenario(
        |world| {
            world.install("rocm", &[OLD]).install("profiler", &[NEW]);
            let preloaded = format!("profiler/{}", NEW.soname);
            world.rocm_path("rocm").set("LD_PRELOAD", &[preloaded])
        },
        || {
            assert_loads(Roctx, format!("profiler/{}", NEW.soname), Origin::Process);
            assert_eq!(mapped().len(), 1);
        },
    );
}

#[test]
fn of_two_loaded_files_the_successor_wins_though_it_came_later() {
    scenario(
        |world| world.install("lib", &[OLD, NEW]),
        || {
            preload("lib/libroctx64.so.4");
            preload("lib/librocprofiler-sdk-roctx.so.1");
            assert_loads(Roctx, format!("lib/{}", NEW.soname), Origin::Process);
        },
    );
}

#[test]
fn in_an_install_the_successor_wins_though_its_number_is_lower() {
    scenario(
        |world| world.install("lib", &[OLD, NEW]).rocm_path(""),
        || assert_loads(Roctx, format!("lib/{}", NEW.soname), ROCM_PATH),
    );
}

#[test]
fn the_original_is_kept_where_an_older_profiler_has_loaded_it() {
    scenario(
        |world| world.install("lib", &[OLD, NEW]).rocm_path(""),
        || {
            preload("lib/libroctx64.so.4");
            assert_loads(Roctx, "lib/libroctx64.so.4", Origin::Process);
        },
    );
}

#[test]
fn the_original_serves_where_the_successor_is_damaged() {
    scenario(
        |world| {
            world.file(format!("lib/{}", NEW.soname), b"damaged");
            world.install("lib", &[OLD]).rocm_path("")
        },
        || assert_loads(Roctx, "lib/libroctx64.so.4", ROCM_PATH),
    );
}

#[test]
fn a_failure_names_both_files() {
    scenario(
        |world| world.install("lib", &[HIP_7]).rocm_path(""),
        || {
            let names = ["librocprofiler-sdk-roctx.so", "libroctx64.so"];
            assert_fails(Roctx, ErrorKind::NotInstalled, &names);
        },
    );
}
