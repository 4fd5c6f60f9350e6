//! The libraries that a program can call are opened before its first call of HIP.

use std::thread;
use std::time::Duration;

use rocm_loader::__private::{History, pause_loads};
use rocm_loader::{ErrorKind, Library};

use crate::world::*;

static HISTORY: History = History {
    release: "7.2",
    abi: 7,
    added: &[],
    changed: &[],
    with_structs: "",
};

macro_rules! stub_module {
    ($module:ident: $library:ident, $function:ident) => {
        #[allow(dead_code, non_snake_case, unreachable_pub)]
        mod $module {
            use super::HISTORY;
            rocm_loader::functions! {
                library = $library, HISTORY;
                pub fn $function(x: i32) -> i32;
            }
        }
    };
}

stub_module!(hip: Hip, hipRuntimeGetVersion);
stub_module!(blas: Rocblas, rocblas_create_handle);
stub_module!(fft: Rocfft, rocfft_setup);
stub_module!(smi: AmdSmi, amdsmi_init);

fn install(world: &mut World) -> &mut World {
    world
        .install("lib", &[HIP_7, BLAS_FOR_7, SMI])
        .rocm_path("")
}

/// Whether rocBLAS was open after HIP's first call. All that is installed works either way.
fn is_loaded_ahead() -> bool {
    // SAFETY: the stubs' functions have this signature, and rocFFT's does not exist.
    unsafe {
        assert_eq!(hip::hipRuntimeGetVersion(1).unwrap(), 2);
        let is_loaded = Library::Rocblas.loaded().is_some();
        assert!(Library::AmdSmi.loaded().is_none());
        assert_eq!(blas::rocblas_create_handle(2).unwrap(), 3);
        assert_eq!(smi::amdsmi_init(3).unwrap(), 4);
        let missing = fft::rocfft_setup(4).unwrap_err();
        assert_error(&missing, ErrorKind::NotInstalled, &["rocFFT"]);
        is_loaded
    }
}

#[test]
fn a_library_on_hip_is_opened_ahead_and_a_missing_one_fails_at_its_own_call() {
    scenario(install, || assert!(is_loaded_ahead()));
}

#[test]
fn a_variable_leaves_each_library_to_its_first_call() {
    scenario(
        |world| install(world).variable("ROCM_LOAD_AHEAD", "0"),
        || assert!(!is_loaded_ahead()),
    );
}

#[test]
fn nothing_is_opened_ahead_of_a_hip_that_may_have_started() {
    scenario(install, || {
        preload("lib/libamdhip64.so.7");
        assert!(!is_loaded_ahead());
    });
}

#[test]
fn a_late_load_waits_for_a_compilation() {
    scenario(
        |world| install(world).variable("ROCM_LOAD_AHEAD", "0"),
        || {
            let compiling = pause_loads(Library::Hip);
            // SAFETY: the stub's function has this signature.
            let call = thread::spawn(|| unsafe { blas::rocblas_create_handle(2) }.unwrap());
            Library::AmdSmi.load().unwrap();
            thread::sleep(Duration::from_millis(100));
            assert!(Library::Rocblas.loaded().is_none());
            drop(compiling);
            assert_eq!(call.join().unwrap(), 3);
        },
    );
}

#[test]
fn a_compiling_thread_may_start_hip() {
    scenario(install, || {
        let _compiling = pause_loads(Library::Hip);
        // SAFETY: the stub's function has this signature.
        assert_eq!(unsafe { hip::hipRuntimeGetVersion(1) }.unwrap(), 2);
        assert!(Library::Rocblas.loaded().is_some());
    });
}

#[test]
fn a_library_that_needs_no_hip_opens_no_other() {
    scenario(install, || {
        // SAFETY: the stub's function has this signature.
        assert_eq!(unsafe { smi::amdsmi_init(0) }.unwrap(), 1);
        assert_eq!(mapped().len(), 1);
    });
}
