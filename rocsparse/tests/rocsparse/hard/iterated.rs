//! ILU(0) by sweeps.

use rocsparse::ErrorKind::{InvalidArgument, InvalidState};
use rocsparse::*;
use testing::assert_refused;

use super::{Case, Hardship, QUICK, all_hardships, solution, sweep};
use crate::solves::{definite, triangle_of};
use crate::support::*;

sweeps! {
    iterated_factors: iterates,
}

/// Both factors in one matrix, by elimination at the entries alone.
fn eliminated(a: &Dense) -> Dense {
    let n = a.shape[0];
    let mut rows = Vec::from_iter((0..n).map(|i| Vec::from_iter((0..n).map(|j| a.at(i, j)))));
    for i in 0..n {
        let entries = Vec::from_iter((0..n).filter(|&j| a.at(i, j) != C::ZERO));
        for &k in entries.iter().filter(|&&k| k < i) {
            rows[i][k] = rows[i][k] / rows[k][k];
            for &j in entries.iter().filter(|&&j| j > k) {
                rows[i][j] = rows[i][j] - rows[i][k] * rows[k][j];
            }
        }
    }
    Dense::new(a.shape, |i, j| rows[i][j])
}

fn triangles(both: &Dense) -> [Dense; 2] {
    [
        triangle_of(both, Triangle::Lower, Diagonal::Unit),
        triangle_of(both, Triangle::Upper, Diagonal::Stored),
    ]
}

fn iterates<T: Number>(case: &mut Case<'_>) {
    let (sparse, [n], [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let (a, tolerance) = (case.dominant::<T>(n, false), T::TOLERANCE / 20.0);
    if let Hardship::Special(special, 0) = case.hardship
        && !special.is_finite()
    {
        let spoiled = case.spoil(0, a).csr::<T>(sparse);
        let outcome = sparse.ilu0_iteratively(&spoiled, tolerance, 60);
        assert_refused(outcome, InvalidArgument, "is not finite");
        return;
    }
    let outcome = sparse.ilu0_iteratively(&a.scaled(p).csr::<T>(sparse), tolerance, 60);
    let (solver, [l, u]) = (outcome.unwrap().unwrap(), triangles(&eliminated(&a)));
    let ([lower, upper], what) = (triangles(&Dense::of(solver.factors())), format!("{n} rows"));
    lower.assert_near::<T>(&l, &what);
    upper.scaled(-p).assert_near::<T>(&u, &what);
    let (b, mut x) = (case.dense::<T>([n, 1]), sparse.stream().zeros(n).unwrap());
    (solver.solve(&b.scaled(p + q).vector(sparse), &mut x)).unwrap();
    let wanted = solution(&u, Triangle::Upper, &solution(&l, Triangle::Lower, &b));
    Dense::column(&x)
        .scaled(-q)
        .assert_near::<T>(&wanted, &what);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn sweeps_stop_within_the_tolerance_and_refactor() -> Result<()> {
    let sparse = sparse();
    // With 64 entries above the diagonal, each in a column of its own.
    let chain = |middle: f64| {
        Dense::new([65; 2], |i, j| {
            [middle, -1.0, 0.0][i.abs_diff(j).min(2)].into()
        })
    };
    let residual = |solver: &Preconditioner<f64>, a: &Dense| {
        let [l, u] = triangles(&Dense::of(solver.factors()));
        let rest = l.times(&u).mix(1.0, -1.0, a).triplets::<f64>();
        rest.iter().map(|it| it.2.abs()).fold(0.0, f64::max) / a.at(0, 0).re
    };
    let (a, later) = (chain(2.5), chain(4.0));
    let mut solver = sparse.ilu0_iteratively(&a.csr(&sparse), 1e-3, 40)??;
    assert!((1e-9..=1e-3).contains(&residual(&solver, &a)));
    solver.refactor(&later.csr::<f64>(&sparse))??;
    assert!((1e-9..=1e-3).contains(&residual(&solver, &later)));
    let spoiled = chain(f64::INFINITY).csr::<f64>(&sparse);
    assert_refused(
        solver.refactor(&spoiled),
        InvalidArgument,
        "(0, 0) is not finite",
    );
    assert!(residual(&solver, &later) <= 1e-3);
    let outcome = sparse.ilu0_iteratively(&a.csr::<f64>(&sparse), 1e-14, 3);
    assert_refused(outcome, InvalidArgument, "after 4 sweeps the residual is");

    // These have no entries on one side, or on both.
    for host in [
        a.keep(|i, j| i >= j),
        a.keep(|i, j| i <= j),
        definite::<f64>(0, 1.0),
    ] {
        let host = host.map(|i, j, it| if i == j { it + 0.5 } else { it * 1.7 });
        let solver = sparse.ilu0_iteratively(&host.csr::<f64>(&sparse), 1e-15, 4)??;
        Dense::of(solver.factors()).assert_near::<f64>(&eliminated(&host), "triangle");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn sweeps_take_no_breakdown_for_convergence() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream();
    let matrix =
        |values: [f64; 4]| Csr::from_host(stream, [2, 2], &[0, 2, 4], &[0, 1, 0, 1], &values);
    let found = |a: Csr<f64>| {
        let pivot = sparse.ilu0_iteratively(&a, 1e-12, 6).unwrap().unwrap_err();
        (pivot.row, pivot.fault)
    };
    assert_eq!(found(matrix([1.0, 2.0, 2.0, 4.0])?), (1, PivotFault::Zero));
    assert_eq!(found(matrix([0.0, 1.0, 1.0, 1.0])?), (0, PivotFault::Zero));
    let lacking = Csr::from_triplets(stream, [2, 2], [(0, 0, 1.0), (1, 0, 1.0)])?;
    assert_eq!(found(lacking), (1, PivotFault::Missing));
    let lower = Csr::from_triplets(stream, [2, 2], [(0, 0, 0.0), (1, 0, 1.0), (1, 1, 1.0)])?;
    assert_eq!(found(lower), (0, PivotFault::Zero));

    // A zero on the diagonal is no zero pivot.
    let a = matrix([1.0, 2.0, 3.0, 0.0])?;
    let solver = sparse.ilu0_iteratively(&a, 0.0, 6)??;
    assert_eq!(solver.factors().values().to_vec()?, [1.0, 2.0, 3.0, -6.0]);

    for overflowing in [[1e-200, 1.0, 1e200, 1.0], [1.0, 1e200, 1e200, 1.0]] {
        let outcome = sparse.ilu0_iteratively(&matrix(overflowing)?, 1e-3, 6);
        assert_refused(outcome, InvalidArgument, "above the tolerance");
    }
    for tolerance in [-1.0, f64::NAN, f64::INFINITY] {
        let outcome = sparse.ilu0_iteratively(&a, tolerance, 6);
        assert_refused(outcome, InvalidArgument, "the tolerance is");
    }
    stream.capture(|| {
        assert_refused(
            sparse.ilu0_iteratively(&a, 0.1, 6),
            InvalidState,
            "ilu0_iteratively",
        );
        Ok::<_, Error>(())
    })?;
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn sweeps_reach_the_factors_of_a_complex_matrix_with_fill_in() -> Result<()> {
    let (sparse, a) = (sparse(), definite::<Complex32>(20, 0.4));
    let solver = sparse.ilu0_iteratively(&a.csr::<Complex32>(&sparse), 1e-6, 20)??;
    Dense::of(solver.factors()).assert_near::<Complex32>(&eliminated(&a), "factors");
    Ok(())
}
