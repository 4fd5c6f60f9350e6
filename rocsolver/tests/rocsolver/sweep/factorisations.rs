//! LU, Cholesky and QR, and what is solved with them.

use rocsolver::{Apply, Complex64, FailureCause, Order, Side, Triangle};

use super::{THIN, Trial, scaled};
use crate::support::{CANARY, Dense, Number, half, stored};

sweep_tests! {
    lu_factors: getrf, &[255, 256, 257];
    lu_solutions_and_inverses: gesv, &[255, 256, 257];
    cholesky_factors_solutions_and_inverses: posv, &[255, 256, 257];
    inverse_triangles: trtri, &[255, 256, 257];
    qr_factors: geqrf, &[255, 256, 257];
    least_squares: gels, &[255, 256, 257];
}

const ZERO: Complex64 = Complex64::ZERO;

pub(super) fn getrf<T: Number>(trial: &mut Trial<'_>) {
    let shape = trial.shape();
    getrf_of::<T>(trial, shape);
}

sweep_tests!(@one #[ignore = "needs a GPU: run `cargo xtask test`"] lu_factors_past_our_panels, long_getrf, super::each_type_and_form(8193));
sweep_tests!(@one #[ignore = "needs a GPU: run `cargo xtask test --full`"] lu_factors_by_halves, large_getrf, super::each_type_and_form(513));

fn large_getrf<T: Number>(trial: &mut Trial<'_>) {
    let n = trial.case.size;
    let shape = trial.case.pick([[n, n], [n + 21, n], [n, n + 21]]);
    getrf_of::<T>(trial, shape);
}

fn long_getrf<T: Number>(trial: &mut Trial<'_>) {
    let shape = match trial.case.order {
        Order::ColumnMajor => [trial.case.size, 5],
        Order::RowMajor => [5, trial.case.size],
    };
    getrf_of::<T>(trial, shape);
}

fn getrf_of<T: Number>(trial: &mut Trial<'_>, shape: [usize; 2]) {
    let (mut a, scale) = (trial.matrices::<T>(shape), trial.scale::<T>([1.0, 32.0]));
    let mut gpu = trial.case.main::<T>(&scaled::<T>(&mut a, scale));
    let by_rows = gpu.lend().view().as_matrix().order() == Order::RowMajor;
    let outcome = trial.case.solver.getrf(gpu.lend().view()).unwrap();
    let (k, exchanges) = (
        outcome.unchecked().steps(),
        outcome.unchecked().to_vec().unwrap(),
    );
    let failures = outcome.failures().unwrap();
    let turned = |a: &Dense| if by_rows { a.transpose() } else { a.clone() };
    for (member, lu) in gpu.download().iter().map(turned).enumerate() {
        let mut permuted = turned(&a[member]);
        (0..k).for_each(|i| permuted.swap_rows(i, exchanges[member * k + i]));
        let mut lower = half(&lu, Triangle::Lower, ZERO).columns(0, k).into_owned();
        lower.fill_diagonal(Complex64::ONE);
        let upper = half(&lu, Triangle::Upper, ZERO).rows(0, k).unscale(scale);
        // A pivot is the largest in its column by the sum of its two parts.
        let bound = |x: &Complex64| if x.im == 0.0 { 1.0001 } else { 1.4143 };
        assert!(
            lower.iter().all(|x| x.norm() < bound(x)),
            "a pivot is too small"
        );
        let norm = permuted.norm().max(upper.norm());
        trial.assert_same::<T>(&[&lower, &upper], &[&permuted], norm);
        let cause = failures.iter().find(|failure| failure.member == member);
        let zero = (0..k).find(|&i| lu[(i, i)] == ZERO);
        let wanted = zero.map(|index| FailureCause::Singular { index });
        assert_eq!(cause.map(|failure| failure.cause), wanted);
    }
}

/// That each `x` solves a system that is a few roundings away from the given one.
#[track_caller]
pub(super) fn assert_solved<T: Number>(
    trial: &mut Trial<'_>,
    a: &[Dense],
    x: &[Dense],
    b: &[Dense],
) {
    for ((a, x), b) in a.iter().zip(x).zip(b) {
        let size = (a.ncols() as f64).sqrt();
        trial.assert_same::<T>(&[a, x], &[b], a.norm() * x.norm() / size + b.norm());
    }
}

/// That each `inverse`, which is that of `scale` times `a`, is as near as its condition allows.
#[track_caller]
pub(super) fn assert_inverted<T: Number>(
    trial: &mut Trial<'_>,
    a: &[Dense],
    inverse: &[Dense],
    scale: f64,
) {
    for (a, inverse) in a.iter().zip(inverse) {
        let inverse = inverse.scale(scale);
        let norm = a.norm() * inverse.norm() / (a.ncols() as f64).sqrt();
        trial.assert_same::<T>(&[&inverse, a], &[], norm);
    }
}

/// Right-hand sides for a matrix of this scale, and the same at that scale.
pub(super) fn sides<T: Number>(trial: &mut Trial<'_>, rows: usize, scale: f64) -> [Vec<Dense>; 2] {
    let columns = trial.case.pick([1, 3]);
    let mut b = trial.case.random::<T>([rows, columns]);
    let stored = scaled::<T>(&mut b, scale);
    [b, stored]
}

pub(super) fn gesv<T: Number>(trial: &mut Trial<'_>) {
    let (solver, n) = (trial.case.solver, trial.case.size);
    if n > THIN {
        return;
    }
    let (mut a, scale) = (trial.definite::<T>(), trial.scale::<T>([2.0, 4.0]));
    let mut lu = trial.case.main::<T>(&scaled::<T>(&mut a, scale));
    solver
        .getrf_npvt(lu.lend().view())
        .unwrap()
        .check()
        .unwrap();
    solver
        .getri_npvt(lu.lend().view())
        .unwrap()
        .check()
        .unwrap();
    assert_inverted::<T>(trial, &a, &lu.download(), scale);

    // So that pivoting has work to do.
    for a in &mut a {
        (1..n).for_each(|i| a.swap_rows(i, trial.case.random.usize(..=i)));
    }
    let [b, stored] = sides::<T>(trial, n, scale);
    let mut lu = trial.case.main::<T>(&scaled::<T>(&mut a, scale));
    let (mut x, mut y) = (
        trial.case.other::<T>(&stored),
        trial.case.other::<T>(&stored),
    );
    let outcome = solver.gesv(lu.lend().view(), x.lend().view());
    let pivots = outcome.unwrap().check().unwrap();
    assert_solved::<T>(trial, &a, &x.download(), &b);
    solver
        .getrs(
            lu.lend().view().as_matrix().adjoint(),
            &pivots,
            y.lend().view(),
        )
        .unwrap();
    let adjoints = Vec::from_iter(a.iter().map(Dense::adjoint));
    assert_solved::<T>(trial, &adjoints, &y.download(), &b);
    solver
        .getri(lu.lend().view(), &pivots)
        .unwrap()
        .check()
        .unwrap();
    assert_inverted::<T>(trial, &a, &lu.download(), scale);
}

pub(super) fn posv<T: Number>(trial: &mut Trial<'_>) {
    let (solver, n, triangle) = (trial.case.solver, trial.case.size, trial.case.triangle());
    if n > THIN {
        return;
    }
    let (mut a, scale) = (trial.definite::<T>(), trial.scale::<T>([2.0, 4.0]));
    let mut gpu = trial
        .case
        .main::<T>(&stored(&scaled::<T>(&mut a, scale), triangle));
    let [b, sides] = sides::<T>(trial, n, scale);
    let mut x = trial.case.other::<T>(&sides);
    let outcome = solver.posv(
        gpu.lend().view().hermitian(triangle).unwrap(),
        x.lend().view(),
    );
    outcome.unwrap().check().unwrap();
    for (factor, a) in gpu.download().iter().zip(&a) {
        assert!(*factor == half(factor, triangle, CANARY));
        let factor = half(factor, triangle, ZERO).unscale(scale.sqrt());
        let lower = if triangle == Triangle::Lower {
            factor
        } else {
            factor.adjoint()
        };
        trial.assert_same::<T>(&[&lower, &lower.adjoint()], &[a], a.norm());
    }
    assert_solved::<T>(trial, &a, &x.download(), &b);

    let outcome = solver.potri(gpu.lend().view().triangular(triangle).unwrap());
    outcome.unwrap().check().unwrap();
    let whole = |inverse: &Dense| {
        assert!(*inverse == half(inverse, triangle, CANARY));
        let mut mirror = half(inverse, triangle, ZERO).adjoint();
        mirror.fill_diagonal(ZERO);
        half(inverse, triangle, ZERO) + mirror
    };
    assert_inverted::<T>(
        trial,
        &a,
        &Vec::from_iter(gpu.download().iter().map(whole)),
        scale,
    );
}

fn trtri<T: Number>(trial: &mut Trial<'_>) {
    let triangle = trial.case.triangle();
    if trial.case.size > THIN {
        return;
    }
    let halves =
        |members: Vec<Dense>| Vec::from_iter(members.iter().map(|a| half(a, triangle, ZERO)));
    let (mut a, scale) = (halves(trial.definite::<T>()), trial.scale::<T>([2.0, 4.0]));
    let mut gpu = trial
        .case
        .main::<T>(&stored(&scaled::<T>(&mut a, scale), triangle));
    let outcome = trial
        .case
        .solver
        .trtri(gpu.lend().view().triangular(triangle).unwrap());
    outcome.unwrap().check().unwrap();
    let inverses = gpu.download();
    assert!(inverses == stored(&inverses, triangle));
    assert_inverted::<T>(trial, &a, &halves(inverses), scale);
}

pub(super) fn geqrf<T: Number>(trial: &mut Trial<'_>) {
    let (solver, shape @ [m, n]) = (trial.case.solver, trial.shape());
    let (k, scale) = (m.min(n), trial.scale::<T>([1.0, 4.0 * m as f64]));
    let mut a = trial.matrices::<T>(shape);
    let given = scaled::<T>(&mut a, scale);
    let mut gpu = trial.case.main::<T>(&given);
    let mut reflectors = solver.geqrf(gpu.lend().view()).unwrap();
    let factored = gpu.download();
    let thin = Vec::from_iter(factored.iter().map(|qr| qr.columns(0, k).into_owned()));
    let (mut q, mut product) = (trial.case.other::<T>(&thin), trial.case.other::<T>(&given));
    solver.orgqr(q.lend().view(), &mut reflectors).unwrap();
    solver
        .ormqr(
            Side::Left,
            Apply::Adjoint,
            gpu.lend().view(),
            &mut reflectors,
            product.lend().view(),
        )
        .unwrap();
    let (q, product) = (q.download(), product.download());
    for (member, a) in a.iter().enumerate() {
        let r = half(&factored[member], Triangle::Upper, ZERO).unscale(scale);
        trial.assert_orthonormal::<T>(&q[member]);
        trial.assert_same::<T>(&[&q[member], &r.rows(0, k).into_owned()], &[a], a.norm());
        trial.assert_same::<T>(&[&product[member].unscale(scale)], &[&r], a.norm());
    }
}

fn gels<T: Number>(trial: &mut Trial<'_>) {
    let shape @ [m, n] = trial.shape();
    let scale = trial.scale::<T>([2.0, 2.0 * m as f64]);
    let full_rank = |a: &Dense| {
        let a = a + Dense::identity(m, n).scale(2.0 * a.norm().max(1.0));
        a.unscale(a.camax())
    };
    let mut a = Vec::from_iter(trial.matrices::<T>(shape).iter().map(full_rank));
    let scale_of_b = trial.case.pick([scale, scale.sqrt()]);
    let [b, mut sides] = sides::<T>(trial, m.max(n), scale_of_b);
    // These rows are only overwritten.
    sides
        .iter_mut()
        .for_each(|b| b.rows_range_mut(m..).fill(f64::NAN.into()));
    let mut gpu = trial.case.main::<T>(&scaled::<T>(&mut a, scale));
    let mut x = trial.case.other::<T>(&sides);
    let outcome = trial.case.solver.gels(gpu.lend().view(), x.lend().view());
    outcome.unwrap().check().unwrap();
    gpu.download();
    for (member, solved) in x.download().iter().enumerate() {
        let (a, adjoint) = (&a[member], &a[member].adjoint());
        let (b, x) = (
            b[member].rows(0, m).into_owned(),
            solved.rows(0, n).scale(scale / scale_of_b),
        );
        if m >= n {
            trial.assert_same::<T>(&[adjoint, a, &x], &[adjoint, &b], 2.0 * b.norm());
            let (rest, residual) = (solved.rows_range(n..).unscale(scale_of_b), a * &x - &b);
            assert!(
                (rest.norm() - residual.norm()).abs() <= 32.0 * m as f64 * T::EPSILON * b.norm()
            );
        } else {
            let shortest = adjoint * (a * adjoint).lu().solve(&b).unwrap();
            trial.assert_same::<T>(&[&x], &[&shortest], 2.0 * shortest.norm());
        }
    }
}
