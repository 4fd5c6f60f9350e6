//! The same checks of the algorithms that take one column at a time.

use rocsolver::{Blocking, FailureCause, Result, Triangle, ViewMut};

use super::factorisations::{geqrf, gesv, getrf, posv};
use super::reductions::{gebrd, geqlf, hetrd};
use super::triangles::hegst;
use super::{Plan, brief, kinds_and_scales, sizes};
use crate::support::{ORDERS, solver};

fn unblocked(plans: Vec<Plan>) -> Vec<Plan> {
    let blocking = Blocking::Unblocked;
    Vec::from_iter(plans.into_iter().map(|plan| Plan { blocking, ..plan }))
}

/// For a routine whose C functions differ between the orders.
fn in_each_order() -> Vec<Plan> {
    let both = |plan| ORDERS.map(Some).map(|order| Plan { order, ..plan });
    brief().into_iter().flat_map(both).collect()
}

macro_rules! unblocked_tests {
    ($($name:ident: $check:ident, $usual:ident;)*) => {$(
        mod $name {
            use super::*;
            sweep_tests!(@one #[ignore = "needs a GPU: run `cargo xtask test`"] each_type_and_form, $check, unblocked($usual()));
            sweep_tests!(@one #[ignore = "needs a GPU: run `cargo xtask test --full`"] each_kind_and_scale, $check, unblocked(kinds_and_scales()));
            sweep_tests!(@one #[ignore = "needs a GPU: run `cargo xtask test --full`"] each_size, $check, unblocked(sizes(&[257])));
        }
    )*};
}

unblocked_tests! {
    lu_factors: getrf, brief;
    lu_solutions: gesv, brief;
    cholesky_factors: posv, brief;
    qr_factors: geqrf, in_each_order;
    ql_factors: geqlf, brief;
    tridiagonal_forms: hetrd, brief;
    bidiagonal_forms: gebrd, brief;
    standard_forms: hegst, brief;
}

/// From 128 rows of `f64`, `potf2` has other kernels.
#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn a_bad_pivot_is_found_at_each_size() -> Result<()> {
    let solver = solver().with_blocking(Blocking::Unblocked);
    for n in [5, 127, 128] {
        let pivots = [4.0, 0.0, -1.0, f64::NAN, f64::INFINITY];
        let mut a = vec![0.0; pivots.len() * n * n];
        for (member, pivot) in a.chunks_mut(n * n).zip(pivots) {
            member.iter_mut().step_by(n + 1).for_each(|x| *x = 4.0);
            member[3 * (n + 1)] = pivot;
        }
        let mut gpu = solver.stream().upload(&a)?;
        let view = gpu.column_major_mut(n, n)?.batched(pivots.len(), n * n)?;
        let failures = solver.potrf(view.hermitian(Triangle::Lower)?)?.failures()?;
        let cause = FailureCause::NotPositiveDefinite { index: 3 };
        assert_eq!(
            Vec::from_iter(failures.iter().map(|it| (it.member, it.cause))),
            [1, 2, 3, 4].map(|member| (member, cause)),
            "{n} rows"
        );
        let roots = Vec::from_iter(a[..n * n].iter().map(|x| x.sqrt()));
        assert!(gpu.to_vec()?[..n * n] == roots, "{n} rows");
    }
    Ok(())
}
