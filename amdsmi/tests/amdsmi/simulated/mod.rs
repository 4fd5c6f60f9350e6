//! Tests that set the simulated GPUs' files and read them through the library, or the reverse.

/// Tests that each get a process and a machine with two GPUs of their own.
macro_rules! machine_tests {
    ($(fn $name:ident($machine:ident $(, $variable:ident = $value:literal)*) $body:block)+) => {$(
        #[test]
        #[ignore = "needs the simulator: run `cargo xtask test`"]
        fn $name() {
            super::machine::run(&[$((stringify!($variable), $value)),*], |$machine| $body);
        }
    )+};
}

#[cfg(target_arch = "x86_64")]
mod cpus;
#[cfg(target_arch = "x86_64")]
mod hsmp;
mod machine;
mod models;
mod readings;
mod rocm_7;
mod settings;
#[cfg(feature = "hip")]
mod with_hip;
