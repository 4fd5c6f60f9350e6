//! The factorisation of symmetric indefinite matrices.

use rocsolver::{BlockPivot, Complex64, FailureCause, Triangle};

use super::factorisations::{assert_solved, sides};
use super::{THIN, Trial, scaled};
use crate::support::{Dense, Number, stored};

brief_sweep_tests! {
    factors: sytrf, &[255, 256, 257];
    solutions: sysv, &[255, 256, 257];
}

/// With elements of at most one, and at times no diagonal, so that only blocks can be pivots.
fn symmetric<T: Number>(trial: &mut Trial<'_>) -> Vec<Dense> {
    let is_hollow = trial.case.random.u8(..3) == 0;
    let members = trial.matrices::<T>([trial.case.size; 2]).into_iter();
    let one = |a: Dense| {
        (&a + a.transpose())
            .map_with_location(|i, j, x| x * if is_hollow && i == j { 0.0 } else { 0.5 })
    };
    members.map(one).collect()
}

/// Multiplies out LAPACK's form for a lower triangle. Gives the size of the products too.
fn product(factors: &Dense, pivots: &[(usize, bool)], scale: f64) -> (Dense, f64) {
    let n = pivots.len();
    let (mut a, mut end, mut size) = (Dense::zeros(n, n), n, 0f64);
    while end > 0 {
        let (other, is_paired) = pivots[end - 1];
        let (step, rest) = (1 + usize::from(is_paired), n - end);
        let k = end - step;
        let d = Dense::from_fn(step, step, |i, j| {
            factors[(k + i.max(j), k + i.min(j))] / scale
        });
        let mut l = Dense::identity(step + rest, step);
        l.rows_mut(step, rest)
            .copy_from(&factors.view((end, k), (rest, step)));
        let term = &l * d * l.transpose();
        size = size.max(term.norm());
        let mut trailing = a.view_mut((k, k), (n - k, n - k));
        trailing += term;
        a.swap_rows(end - 1, other);
        a.swap_columns(end - 1, other);
        end = k;
    }
    (a, size)
}

fn sytrf<T: Number>(trial: &mut Trial<'_>) {
    let (n, triangle) = (trial.case.size, trial.case.triangle());
    if n > THIN {
        return;
    }
    let (mut a, scale) = (
        symmetric::<T>(trial),
        trial.scale::<T>([1.0, 8.0 * n as f64]),
    );
    let mut gpu = (trial.case).main::<T>(&stored(&scaled::<T>(&mut a, scale), triangle));
    let outcome = (trial.case.solver).sytrf(gpu.lend().view().symmetric(triangle).unwrap());
    let outcome = outcome.unwrap();
    let (pivots, failures) = (
        outcome.unchecked().to_vec().unwrap(),
        outcome.failures().unwrap(),
    );
    let factors = gpu.download();
    assert!(factors == stored(&factors, triangle));
    // The form for an upper triangle is that for a lower one, counted from the other end.
    let place = |i: usize| {
        if triangle == Triangle::Upper {
            n - 1 - i
        } else {
            i
        }
    };
    let turned = |a: &Dense| Dense::from_fn(n, n, |i, j| a[(place(i), place(j))]);
    for (member, (factors, pivots)) in factors.iter().zip(pivots.chunks(n)).enumerate() {
        let read = |BlockPivot { row, is_paired, .. }| (place(row), is_paired);
        let steps = Vec::from_iter((0..n).map(|i| read(pivots[place(i)])));
        let (got, size) = product(&turned(factors), &steps, scale);
        assert!(
            size <= 2.0 * n as f64 * a[member].norm(),
            "the pivots let it grow to {size}"
        );
        trial.assert_same::<T>(&[&got], &[&turned(&a[member])], a[member].norm().max(size));
        let zero = (0..n).find(|&i| !pivots[i].is_paired && factors[(i, i)] == Complex64::ZERO);
        let cause = failures.iter().find(|failure| failure.member == member);
        let wanted = zero.map(|index| FailureCause::Singular { index });
        assert_eq!(cause.map(|failure| failure.cause), wanted);
    }
}

fn sysv<T: Number>(trial: &mut Trial<'_>) {
    let (solver, n, triangle) = (trial.case.solver, trial.case.size, trial.case.triangle());
    if n > THIN {
        return;
    }
    // An exchange of rows in pairs dominates, so that it is well conditioned.
    let mut order = Vec::from_iter(0..n);
    trial.case.random.shuffle(&mut order);
    let mut a = symmetric::<T>(trial);
    for a in &mut a {
        a.unscale_mut(4.0 * a.norm().max(1.0));
        for pair in order.chunks(2) {
            let (i, j) = (pair[0], pair[pair.len() - 1]);
            a[(i, j)] += 0.75;
            a[(j, i)] = a[(i, j)];
        }
    }
    let scale = trial.scale::<T>([2.0, 8.0]);
    let mut gpu = (trial.case).main::<T>(&stored(&scaled::<T>(&mut a, scale), triangle));
    let [b, given] = sides::<T>(trial, n, scale);
    let [mut x, mut y] = [(); 2].map(|()| trial.case.other::<T>(&given));
    let outcome = solver.sysv(
        gpu.lend().view().symmetric(triangle).unwrap(),
        x.lend().view(),
    );
    let pivots = outcome.unwrap().check().unwrap();
    assert_solved::<T>(trial, &a, &x.download(), &b);

    let mut factors = gpu.lend();
    let factors = factors.view();
    let conjugate = factors
        .as_matrix()
        .adjoint()
        .t()
        .symmetric(triangle)
        .unwrap();
    solver.sytrs(conjugate, &pivots, y.lend().view()).unwrap();
    let conjugates = Vec::from_iter(a.iter().map(Dense::conjugate));
    assert_solved::<T>(trial, &conjugates, &y.download(), &b);
}
