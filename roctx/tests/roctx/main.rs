//! What a profiler hears, by the callback through which AMD's tracer listens to `libroctx64`.

#![cfg(target_os = "linux")]

#[cfg(feature = "tracing")]
mod layer;
mod listener;

use std::ffi::{CStr, c_char};
use std::{fmt, mem, panic, thread};

use listener::heard;
use rocm_loader::Library;
use testing::{in_own_process, in_own_process_with, load_stub};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_interface_is_that_of_the_header() {
    let header = (
        roctx::sys::ROCTX_VERSION_MAJOR,
        roctx::sys::ROCTX_VERSION_MINOR,
    );
    assert_eq!(roctx::interface_version(), Some(header));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn ranges_nest_and_end_on_unwind() {
    let calls = heard(|| {
        let _step = roctx::range(format_args!("step {}", 3));
        assert_eq!(roctx::scope("forward", || 7), 7);
        let unwind = || roctx::scope("backward", || panic::resume_unwind(Box::new(())));
        assert!(panic::catch_unwind(unwind).is_err());
        roctx::mark("done");
    });
    let expected = "push step 3, push forward, pop, push backward, pop, mark done, pop";
    assert_eq!(calls, expected);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn process_ranges_overlap_and_end_on_other_threads() {
    let calls = heard(|| {
        let (first, second) = (roctx::process_range("a"), roctx::process_range("b"));
        thread::spawn(move || drop(first)).join().unwrap();
        drop(second);
    });
    assert_eq!(calls, "start a, start b, stop a, stop b");
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn any_text_is_a_name() {
    let long = "x".repeat(100_000);
    let calls = heard(|| {
        for name in [&long, "a\0b", "", "%s größe"] {
            roctx::mark(name);
        }
        roctx::mark(fmt::from_fn(|f| {
            f.write_str("outer")?;
            roctx::mark("inner");
            Err(fmt::Error)
        }));
    });
    let expected = format!(r"mark {long}, mark a\0b, mark , mark %s größe, mark inner, mark outer");
    assert_eq!(calls, expected);
}

#[test]
fn without_the_library_no_name_is_formatted() {
    let empty = tempfile::tempdir().unwrap();
    in_own_process_with(&[("ROCM_PATH", empty.path().to_str().unwrap())], || {
        let name = fmt::from_fn(|_| panic!("the name was formatted"));
        assert!(!roctx::is_available());
        roctx::mark(&name);
        drop((roctx::range(&name), roctx::process_range(&name)));
        assert_eq!(roctx::scope(&name, || 7), 7);
    });
}

#[test]
fn marks_go_to_the_library_that_rocprofv3_preloads() {
    in_own_process(|| {
        let source = "#include <string.h>
            char last[16];
            void roctxMarkA(const char *name) { strncpy(last, name, 15); }
            const char *last_mark(void) { return last; }";
        load_stub("libroctx64.so.4", "void roctxMarkA(const char *n) {}", None);
        load_stub("librocprofiler-sdk-roctx.so.1", source, None);
        roctx::mark("heard");
        let address = Library::Roctx.load().unwrap().symbol(c"last_mark").unwrap();
        // SAFETY: the stub defines it so, and it returns a C string.
        let last = unsafe {
            let last_mark: extern "C" fn() -> *const c_char = mem::transmute(address);
            CStr::from_ptr(last_mark())
        };
        assert_eq!(last, c"heard");
    });
}
