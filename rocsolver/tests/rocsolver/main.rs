//! rocSOLVER's own kernels against nalgebra.

/// Tests of `$check::<T>` for each type `T`: a slice by default, and a sweep in `full`.
macro_rules! routine_tests {
    ($($name:ident: $check:ident,)*) => {
        routine_tests!(@run #[ignore = "needs a GPU: run `cargo xtask test`"] slice, $($name: $check,)*);
        mod full {
            use super::*;
            routine_tests!(@run #[ignore = "needs a GPU: run `cargo xtask test --full`"] sweep, $($name: $check,)*);
        }
    };
    (@run #[$needs:meta] $cases:ident, $($name:ident: $check:ident,)*) => {$(
        #[test]
        #[$needs]
        fn $name() {
            use rocsolver::{Complex32, Complex64};
            crate::support::$cases([$check::<f32>, $check::<f64>, $check::<Complex32>, $check::<Complex64>]);
        }
    )*};
}

mod block_tridiagonal;
#[cfg(target_os = "linux")]
mod costs;
mod cures;
mod edges;
mod factorisations;
mod handle;
mod log;
mod outcomes;
mod queueing;
mod refusals;
mod sparse;
mod spectra;
mod steps;
mod support;
mod sweep;
