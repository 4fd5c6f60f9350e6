//! What the tests share.

use std::fmt::Debug;
use std::process::Command;
use std::{env, thread};

use hip::{Device, ErrorKind, Stream};

pub(crate) fn device() -> Device {
    Device::new(0).unwrap()
}

pub(crate) fn stream() -> Stream {
    device().create_stream().unwrap()
}

pub(crate) fn counting(len: usize) -> Vec<u32> {
    (0..len as u32).collect()
}

#[track_caller]
pub(crate) fn assert_refused<T: Debug>(result: hip::Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(words),
        "{error:?}"
    );
}

/// Runs the calling test's `body` in a process of its own, and returns what that printed as errors.
#[track_caller]
pub(crate) fn in_own_process(body: impl FnOnce()) -> String {
    const MARK: &str = "HIP_TEST_IS_ALONE";
    if env::var_os(MARK).is_some() {
        body();
        return String::new();
    }
    let test = thread::current().name().unwrap().to_owned();
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", &test, "--include-ignored", "--nocapture"]);
    let output = command.env(MARK, "1").output().unwrap();
    let [printed, errors] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    let has_run = printed.contains("running 1 test");
    assert!(
        output.status.success() && has_run,
        "{}\n{printed}\n{errors}",
        output.status
    );
    errors.into_owned()
}

/// The simulator's controls. They act on the whole process.
pub(crate) mod simulator {
    use std::ffi::CStr;

    /// # Safety
    ///
    /// `F` is the type of the C function `name`.
    unsafe fn function<F: Copy>(name: &CStr) -> F {
        // SAFETY: the name is a C string.
        let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
        assert!(!address.is_null(), "this test needs the simulator");
        // SAFETY: the caller's promise.
        unsafe { std::mem::transmute_copy(&address) }
    }

    macro_rules! controls {
        ($(fn $name:ident($($argument:ident),*) $(-> $output:ty)? = $symbol:literal;)*) => {$(
            #[allow(dead_code)]
            pub(crate) fn $name($($argument: u64),*) $(-> $output)? {
                // SAFETY: these are the signatures that the simulator documents.
                let control: extern "C" fn($($argument: u64),*) $(-> $output)? = unsafe { function($symbol) };
                control($($argument),*)
            }
        )*};
    }

    controls! {
        fn set_delay(fixed_us, random_us, seed) = c"rocm_sim_set_delay";
        fn hold_queues() = c"rocm_sim_hold_queues";
        fn release_queues() = c"rocm_sim_release_queues";
        fn fail_allocation(nth) -> u64 = c"rocm_sim_fail_allocation";
        fn fail_allocations_from(nth) -> u64 = c"rocm_sim_fail_allocations_from";
        fn fail_allocations_above(bytes) = c"rocm_sim_fail_allocations_above";
        fn live_allocations() -> u64 = c"rocm_sim_live_allocations";
        fn live_bytes() -> u64 = c"rocm_sim_live_bytes";
        fn dispatch_count() -> u64 = c"rocm_sim_dispatch_count";
    }
}
