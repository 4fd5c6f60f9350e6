//! rocBLAS's own kernels against nalgebra.

/// A test of `$check::<T>` for each type `T`, in every form of batch and at both index widths,
/// and a module of that name with the sweep of hard inputs.
macro_rules! routine_test {
    ($name:ident, $check:ident, fields) => {
        routine_test!($name, $check, <f32>, <f64>, <rocblas::Complex32>, <rocblas::Complex64>);
    };
    ($name:ident, $check:ident, floats) => {
        routine_test!($name, $check, <f32>, <f64>, <rocblas::Complex32>, <rocblas::Complex64>, <rocblas::f16>, <rocblas::bf16>);
    };
    ($name:ident, $check:ident, $(<$($scalar:ty),+>),+) => {
        #[test]
        #[ignore = "needs a GPU: run `cargo xtask test`"]
        fn $name() {
            let blas = crate::support::blas();
            $(crate::support::sweep(&blas, stringify!($($scalar),+), $check::<$($scalar),+>);)+
        }

        mod $name {
            use super::*;

            fn sweep(is_full: bool) {
                let blas = crate::support::blas();
                let checks = [$((stringify!($($scalar),+), $check::<$($scalar),+> as fn(&mut Case<'_>))),+];
                for (turn, (types, check)) in checks.into_iter().enumerate() {
                    crate::support::hard::sweep(&blas, is_full, [turn, checks.len()], types, check);
                }
            }

            #[test]
            #[ignore = "needs a GPU: run `cargo xtask test`"]
            fn hard_inputs() {
                sweep(false);
            }

            mod full {
                #[test]
                #[ignore = "needs a GPU: run `cargo xtask test --full`"]
                fn hard_inputs() {
                    super::sweep(true);
                }
            }
        }
    };
}

mod accumulator;
mod cures;
mod graphs;
mod handle;
mod handoff;
#[cfg(any(feature = "faer", feature = "nalgebra", feature = "ndarray"))]
mod host;
mod level1;
mod level2;
mod level3;
mod owned;
mod refusals;
mod support;
mod views;
