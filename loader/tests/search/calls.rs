//! Functions and enums as the generated crates define them.

use std::thread;

use rocm_loader::{ErrorKind, Library};

use crate::world::*;

#[allow(dead_code, non_snake_case, unreachable_pub)]
mod stubs {
    static HISTORY: rocm_loader::__private::History = rocm_loader::__private::History {
        release: "7.2",
        abi: 7,
        added: &[],
        changed: &[],
        with_structs: "",
    };

    rocm_loader::functions! {
        library = Hip, HISTORY;

        pub fn hipRuntimeGetVersion(x: i32) -> i32;
        pub fn hipFromTheFuture() -> ();
    }

    rocm_loader::enums! {
        pub enum Status: i32 {
            FAILED = -1,
            DONE = 0,
            FINISHED = 0,
        }
    }
}

#[test]
fn a_missing_function_fails_alone_and_threads_may_race_to_the_first_call() {
    scenario(
        |world| world.install("lib", &[HIP_7]).rocm_path(""),
        || {
            let call_both = |x| {
                // SAFETY: the first does not exist, and the stub's function has this signature.
                let (missing, present) =
                    unsafe { (stubs::hipFromTheFuture(), stubs::hipRuntimeGetVersion(x)) };
                let error = missing.unwrap_err();
                assert_error(
                    &error,
                    ErrorKind::MissingSymbol,
                    &["`hipFromTheFuture` needs ROCm 7.2", HIP_7.soname],
                );
                assert_eq!(
                    (error.library(), error.symbol()),
                    (Some(Library::Hip), Some("hipFromTheFuture"))
                );
                assert_eq!(present.unwrap(), x + 1);
            };
            thread::scope(|scope| {
                for x in 0..8 {
                    scope.spawn(move || call_both(x));
                }
            });
            call_both(41);
        },
    );
}

#[test]
fn an_enum_keeps_a_value_that_it_does_not_know() {
    use stubs::Status;
    assert!(matches!(Status(0), Status::FINISHED));
    assert_eq!(Status(7).name(), None);
    assert_eq!(
        format!("{:?}", [-1, 0, 7].map(Status)),
        "[FAILED, DONE, Status(7)]"
    );
}
