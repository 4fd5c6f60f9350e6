//! One element that is not finite spoils its member visibly, and no other.

use rocsolver::{
    Apply, Complex64, Eigenvectors, FailureCause, Outcome, Pencil, Result, Side, Triangle,
};

use super::spectra::room;
use super::{Plan, Trial, plan, run};
use crate::spectra::algorithms;
use crate::support::{Dense, Number, half};

fn check_all(plans: impl Iterator<Item = Plan>) {
    use rocsolver::Complex32;
    run(
        [
            check::<f32>,
            check::<f64>,
            check::<Complex32>,
            check::<Complex64>,
        ],
        plans.collect(),
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn what_is_not_finite_fails_or_shows_in_the_result() {
    check_all((0..8).map(|i| plan(0, i % 4, [3, 1, 6, 18, 2][i % 5])));
}

mod full {
    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn what_is_not_finite_fails_or_shows_in_the_result() {
        super::check_all((0..16).map(|i| super::plan(0, i % 4, [5, 2, 33, 9, 66][i % 5])));
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn so_it_does_in_the_unblocked_algorithms() {
        super::check_all((0..8).map(|i| super::Plan {
            blocking: rocsolver::Blocking::Unblocked,
            ..super::plan(0, i % 4, [5, 2, 33][i % 3])
        }));
    }
}

/// The cause for the first member, which must be the only one that fails.
#[track_caller]
fn only_cause(outcome: Result<Outcome>) -> FailureCause {
    let failures = outcome.unwrap().failures().unwrap();
    assert!(
        failures.len() == 1 && failures[0].member == 0,
        "{failures:?}"
    );
    failures[0].cause
}

#[track_caller]
fn assert_only_first_spoilt(members: impl IntoIterator<Item = Dense>) {
    for (member, a) in members.into_iter().enumerate() {
        assert_eq!(a.iter().all(|x| x.is_finite()), member > 0, "{a}");
    }
}

fn check<T: Number>(trial: &mut Trial<'_>) {
    let good = trial.case.positive_definite::<T>();
    let (mut bad, i) = (good.clone(), trial.case.random.usize(..trial.case.size));
    let special = trial
        .case
        .pick([f64::NAN, f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
    let j = trial.case.random.usize(..=i);
    bad[0][(i, j)] = special.into();
    println!("{special} at ({i}, {j})");

    fails::<T>(trial, &good, &bad, i);
    spreads_from_a_matrix::<T>(trial, &good, &bad);
    spreads_from_right_hand_sides::<T>(trial, &good, &bad).unwrap();
    spreads_through_steps::<T>(trial, &good, &bad).unwrap();
    // To divide by an infinity gives a zero, in LAPACK too.
    if special.is_nan() {
        spreads_into_inverses::<T>(trial, &good, &bad).unwrap();
    }
}

/// The spectra and Cholesky, with the element in row `i`.
fn fails<T: Number>(trial: &mut Trial<'_>, good: &[Dense], bad: &[Dense], i: usize) {
    let (solver, n, lower) = (trial.case.solver, trial.case.size, Triangle::Lower);
    let mut values = room::<T>(trial, n);
    let assert_failed = |outcome, values: &hip::Buffer<T::Real>| {
        assert_eq!(only_cause(outcome), FailureCause::NotConverged);
        for (index, value) in values.to_vec().unwrap().into_iter().enumerate() {
            assert_eq!(T::widen_real(value).is_nan(), index < n);
        }
    };
    for algorithm in algorithms() {
        println!("{algorithm:?}");
        let job = trial
            .case
            .pick([Eigenvectors::Skip, Eigenvectors::Overwrite]);
        let mut a = trial.case.main::<T>(bad);
        let outcome = solver.heev(
            a.lend().view().hermitian(lower).unwrap(),
            &mut values,
            job,
            algorithm,
        );
        assert_failed(outcome, &values);

        let (mut a, mut u) = (trial.case.main::<T>(bad), trial.case.other::<T>(good));
        let outcome = solver.gesvd(
            a.lend().view(),
            &mut values,
            Some(u.lend().view()),
            None,
            algorithm,
        );
        assert_failed(outcome, &values);
    }

    let algorithm = trial.case.pick(algorithms());
    let mut pencil = |a, b, values: &mut hip::Buffer<T::Real>| {
        let (mut a, mut b) = (trial.case.main::<T>(a), trial.case.other::<T>(b));
        let (mut a, mut b) = (a.lend(), b.lend());
        let [a, b] = [a.view(), b.view()].map(|view| view.hermitian(lower).unwrap());
        solver.hegv(Pencil::Ax, a, b, values, Eigenvectors::Overwrite, algorithm)
    };
    assert_failed(pencil(bad, good, &mut values), &values);
    let indefinite = FailureCause::NotPositiveDefinite { index: i };
    assert_eq!(only_cause(pencil(good, bad, &mut values)), indefinite);
    let mut a = trial.case.main::<T>(bad);
    assert_eq!(
        only_cause(solver.potrf(a.lend().view().hermitian(lower).unwrap())),
        indefinite
    );
}

fn spreads_from_a_matrix<T: Number>(trial: &mut Trial<'_>, good: &[Dense], bad: &[Dense]) {
    let solver = trial.case.solver;
    let mut a = trial.case.main::<T>(bad);
    solver.geqrf(a.lend().view()).unwrap();
    assert_only_first_spoilt(
        a.download()
            .iter()
            .map(|r| half(r, Triangle::Upper, Complex64::ZERO)),
    );
    let (mut a, mut x) = (trial.case.main::<T>(bad), trial.case.other::<T>(good));
    solver
        .gels(a.lend().view(), x.lend().view())
        .unwrap()
        .ignore_failures();
    assert_only_first_spoilt(x.download());

    let mut a = trial.case.main::<T>(bad);
    solver.getrf(a.lend().view()).unwrap().ignore_failures();
    assert_only_first_spoilt(a.download());
    let mut a = trial.case.main::<T>(bad);
    solver
        .getrf_npvt(a.lend().view())
        .unwrap()
        .ignore_failures();
    assert_only_first_spoilt(a.download());
}

fn spreads_from_right_hand_sides<T: Number>(
    trial: &mut Trial<'_>,
    good: &[Dense],
    bad: &[Dense],
) -> Result<()> {
    let solver = trial.case.solver;
    let mut operands = || (trial.case.main::<T>(good), trial.case.other::<T>(bad));

    let (mut a, mut x) = operands();
    solver.gesv(a.lend().view(), x.lend().view())?.check()?;
    assert_only_first_spoilt(x.download());

    let (mut a, mut x) = operands();
    solver
        .posv(a.lend().view().hermitian(Triangle::Lower)?, x.lend().view())?
        .check()?;
    assert_only_first_spoilt(x.download());

    let (mut a, mut x) = operands();
    solver.gels(a.lend().view(), x.lend().view())?.check()?;
    assert_only_first_spoilt(x.download());

    let (mut a, mut x) = operands();
    let mut reflectors = solver.geqrf(a.lend().view())?;
    solver.ormqr(
        Side::Left,
        Apply::Q,
        a.lend().view(),
        &mut reflectors,
        x.lend().view(),
    )?;
    assert_only_first_spoilt(x.download());
    Ok(())
}

fn spreads_through_steps<T: Number>(
    trial: &mut Trial<'_>,
    good: &[Dense],
    bad: &[Dense],
) -> Result<()> {
    let (solver, lower, n) = (trial.case.solver, Triangle::Lower, trial.case.size);
    let (mut a, mut l) = (trial.case.main::<T>(bad), trial.case.other::<T>(good));
    solver.hegst(
        Pencil::Ax,
        a.lend().view().hermitian(lower)?,
        l.lend().view().as_matrix().triangular(lower)?,
    )?;
    assert_only_first_spoilt(a.download());

    let mut a = trial.case.main::<T>(bad);
    if n > 1 {
        let mut a = a.lend();
        let a = a.view();
        for panel in [
            solver.latrd(a.as_matrix().hermitian(lower)?, 1)?,
            solver.labrd(a.as_matrix(), 1)?,
        ] {
            let diagonal = panel.diagonal().to_vec()?.into_iter();
            assert_only_first_spoilt(
                diagonal.map(|x| Dense::repeat(1, 1, T::widen_real(x).into())),
            );
        }
    }
    solver.lauum(a.lend().view().triangular(lower)?)?;
    assert_only_first_spoilt(a.download());

    let as_column = |a: &Dense| Dense::from_column_slice(n * n, 1, a.as_slice());
    let mut x = trial
        .case
        .main::<T>(&Vec::from_iter(bad.iter().map(as_column)));
    solver.larfg(x.lend().view(), &mut solver.stream().alloc(bad.len())?)?;
    assert_only_first_spoilt(x.download().iter().map(|x| x.rows(0, 1).into_owned()));
    Ok(())
}

fn spreads_into_inverses<T: Number>(
    trial: &mut Trial<'_>,
    good: &[Dense],
    bad: &[Dense],
) -> Result<()> {
    let (solver, lower) = (trial.case.solver, Triangle::Lower);
    let (mut a, mut x) = (trial.case.main::<T>(bad), trial.case.other::<T>(good));
    let pivots = solver
        .gesv(a.lend().view(), x.lend().view())?
        .ignore_failures();
    assert_only_first_spoilt(x.download());
    solver.getri(a.lend().view(), &pivots)?.ignore_failures();
    assert_only_first_spoilt(a.download());

    let mut inverses = [bad; 3].map(|bad| trial.case.main::<T>(bad));
    let [mut lu, mut triangle, mut factor] = inverses.each_mut().map(|a| a.lend());
    solver.getri_npvt(lu.view())?.ignore_failures();
    solver
        .trtri(triangle.view().triangular(lower)?)?
        .ignore_failures();
    solver
        .potri(factor.view().triangular(lower)?)?
        .ignore_failures();
    drop((lu, triangle, factor));
    for inverse in inverses {
        assert_only_first_spoilt(inverse.download());
    }
    Ok(())
}
