//! The kernel cache, printing, and sharing rocFFT with other code.

use std::{env, fs};

use rocfft::{Complex32, Transform};
use rustfft::FftDirection::Forward;

use crate::case::Case;
use testing::{assert_passes, is_rerun, rerun};

use crate::support::stream;

fn transform_something() -> rocfft::Plan<Complex32, Complex32> {
    let stream = stream();
    let plan = Transform::forward(&[15])
        .batch(7)
        .plan(stream.device())
        .unwrap();
    Case::complex(&[15], 7, Forward).check(&stream, &plan);
    plan
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn saved_kernels_spare_another_process_the_compiling() {
    const SAVED: &str = "ROCFFT_TEST_SAVED";
    if is_rerun() {
        let saved = fs::read(env::var_os(SAVED).unwrap()).unwrap();
        // SAFETY: these are no caches, or cut short, or what the parent saved.
        unsafe {
            for bad in [&[][..], &[7; 4096], &saved[..saved.len() / 2]] {
                assert!(rocfft::load_kernel_cache(bad).is_err());
            }
            rocfft::load_kernel_cache(&saved).unwrap();
        }
        transform_something();
        return;
    }
    let mut alone = rerun();
    transform_something();
    let folder = tempfile::tempdir().unwrap();
    let [saved, cache, log] = ["saved", "cache", "log"].map(|name| folder.path().join(name));
    fs::write(&saved, rocfft::save_kernel_cache().unwrap()).unwrap();
    alone.env(SAVED, saved).env("ROCFFT_RTC_CACHE_PATH", cache);
    assert_passes(
        alone
            .env("ROCFFT_LAYER", "32")
            .env("ROCFFT_LOG_RTC_PATH", &log),
    );
    let log = fs::read_to_string(log).unwrap();
    assert!(
        log.contains("cache hit") && !log.contains("compile duration"),
        "{log}"
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_plan_prints_itself() {
    if is_rerun() {
        return transform_something().print().unwrap();
    }
    let mut alone = rerun();
    let printed = assert_passes(&mut alone).output;
    assert!(printed.contains("lengths: 15\nbatch size: 7"), "{printed}");
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn other_code_may_set_rocfft_up_as_well() {
    if is_rerun() {
        let plan = transform_something();
        // SAFETY: no other thread uses rocFFT.
        let status = unsafe { rocfft::sys::rocfft_setup() }.unwrap();
        assert_eq!(status, rocfft::sys::rocfft_status::rocfft_status_success);
        Case::complex(&[15], 7, Forward).check(&stream(), &plan);
        assert_ne!(transform_something().as_raw(), plan.as_raw());
        return;
    }
    let mut alone = rerun();
    assert_passes(&mut alone);
}

#[test]
#[ignore = "needs ROCm: run `cargo xtask test`"]
fn the_version_starts_with_three_numbers() {
    let version = rocfft::version().unwrap();
    assert!(version.is_at_least(1, 0) && version.patch > 0, "{version}");
}
