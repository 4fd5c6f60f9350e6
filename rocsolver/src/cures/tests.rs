//! The cures that only a GPU with waves of 32 threads or an old rocSOLVER needs, on any GPU.

use hip::Version;

use super::Faults;
use crate::{Algorithm, Eigenvectors, FailureCause, Jacobi, Result, Solver, Triangle, ViewMut};

fn faults(minor: u32, wave_size: usize) -> Faults {
    let version = Version::new(3, minor, 0);
    Faults { version, wave_size }
}

fn solver() -> Result<Solver> {
    let mut solver = Solver::new(&testing::exact_stream())?;
    solver.faults = faults(25, 32);
    Ok(solver)
}

#[test]
fn a_cure_is_for_the_versions_and_sizes_that_need_it() {
    let sizes = |is_cured: &dyn Fn(usize) -> bool| {
        let mut cured = (0..3000).filter(|&n| is_cured(n));
        cured.next().zip(cured.next_back())
    };
    assert_eq!(
        sizes(&|n| faults(33, 32).cholesky_races(n)),
        Some((33, 2999))
    );
    assert_eq!(
        sizes(&|n| faults(33, 64).cholesky_races(n)),
        Some((65, 2999))
    );
    assert_eq!(sizes(&|n| faults(34, 32).cholesky_races(n)), None);
    assert_eq!(sizes(&|n| faults(34, 32).inverse_races(n)), Some((33, 64)));
    assert_eq!(sizes(&|n| faults(34, 64).inverse_races(n)), None);
    assert_eq!(sizes(&|n| faults(35, 32).inverse_races(n)), None);
    assert_eq!(sizes(&|n| faults(36, 32).jacobi_races(n)), Some((11, 58)));
    assert_eq!(sizes(&|n| faults(36, 64).jacobi_races(n)), Some((17, 58)));
    assert!(faults(26, 64).has_sound_lu() && !faults(25, 64).has_sound_lu());
}

/// The matrix with `min(i, j) + 1`, which is the triangle of ones times its transpose.
fn minima(n: usize) -> Vec<f64> {
    Vec::from_iter((0..n * n).map(|index| (index % n).min(index / n) as f64 + 1.0))
}

#[track_caller]
fn assert_near(got: &[f64], wanted: impl Fn(usize) -> f64) {
    for (index, got) in got.iter().enumerate() {
        assert!((got - wanted(index)).abs() < 1e-10, "{got} at {index}");
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn small_waves_invert_in_a_larger_matrix() -> Result<()> {
    let solver = solver()?;
    let stream = solver.stream();
    for n in [33, 64] {
        let inverse = |i: usize, j: usize| match i.abs_diff(j) {
            0 => 1.0 + f64::from(i + 1 < n),
            distance => -f64::from(distance == 1),
        };
        let mut a = stream.upload(&minima(n))?;
        solver.getrf_npvt(a.row_major_mut(n, n)?)?.check()?;
        solver.getri_npvt(a.row_major_mut(n, n)?)?.check()?;
        assert_near(&a.to_vec()?, |index| inverse(index / n, index % n));

        // A singular member, and one whose reversed rows need exchanges. It is captured, too.
        let mut reversed = minima(n);
        reversed.chunks_mut(n).for_each(<[f64]>::reverse);
        let mut a = stream.upload(&[vec![1.0; n * n], reversed].concat())?;
        let (graph, outcome) = stream.capture(|| {
            let mut a = a.column_major_mut(n, n)?.batched(2, n * n)?;
            let pivots = solver.getrf(a.reborrow())?.ignore_failures();
            solver.getri(a, &pivots)
        })?;
        graph.launch()?;
        let failures = Vec::from_iter(outcome.failures()?.iter().map(|f| (f.member, f.cause)));
        assert_eq!(failures, [(0, FailureCause::Singular { index: 1 })]);
        assert_near(&a.to_vec()?[n * n..], |index| {
            inverse(index % n, n - 1 - index / n)
        });
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn small_waves_factor_and_rotate_in_our_own_steps() -> Result<()> {
    let (solver, n) = (solver()?, 33);
    let mut a = solver.stream().upload(&minima(n))?;
    solver
        .potrf(a.row_major_mut(n, n)?.hermitian(Triangle::Lower)?)?
        .check()?;
    assert_near(&a.to_vec()?, |index| match index % n <= index / n {
        true => 1.0,
        false => (index / n + 1) as f64,
    });

    let n = 11;
    let (mut a, mut values) = (
        solver.stream().upload(&minima(n))?,
        solver.stream().zeros(n)?,
    );
    let (a, jacobi) = (a.row_major_mut(n, n)?, Algorithm::Jacobi(Jacobi::default()));
    solver
        .syev(
            a.symmetric(Triangle::Upper)?,
            &mut values,
            Eigenvectors::Skip,
            jacobi,
        )?
        .check()?;
    let angle = |k: usize| (2 * (n - k) - 1) as f64 * std::f64::consts::PI / (2 * n + 1) as f64;
    assert_near(&values.to_vec()?, |k| 1.0 / (2.0 - 2.0 * angle(k).cos()));
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_old_version_has_many_rows_eliminated_by_our_kernel() -> Result<()> {
    let (solver, m) = (solver()?, 8193);
    let mut a = solver
        .stream()
        .upload(&Vec::from_iter((0..m).map(|i| i as f64)))?;
    let pivots = solver.getrf(a.column_major_mut(m, 1)?)?.check()?;
    assert_eq!(pivots.to_vec()?, [8192]);
    assert_near(&a.to_vec()?[1..], |index| {
        ((index + 1) % 8192) as f64 / 8192.0
    });
    Ok(())
}
