//! What else is made from triangular factors: inverses out of place, products and standard forms.

use rocsolver::{Complex64, FailureCause, Pencil, Triangle};

use super::factorisations::assert_inverted;
use super::reductions::blank;
use super::spectra::poisoned;
use super::{THIN, Trial, scaled};
use crate::support::{CANARY, Dense, Number, half, stored};

brief_sweep_tests! {
    inverses_out_of_place: getri_into, &[257];
    standard_forms: hegst, &[257];
}

brief_sweep_tests! { each_type = each_type =>
    products_with_the_adjoint: lauum, &[257];
}

const ZERO: Complex64 = Complex64::ZERO;

/// The Hermitian matrix that has this triangle of `a`.
fn mirrored(a: &Dense, triangle: Triangle) -> Dense {
    let mut mirror = half(a, triangle, ZERO).adjoint();
    mirror.fill_diagonal(ZERO);
    half(a, triangle, ZERO) + mirror
}

fn getri_into<T: Number>(trial: &mut Trial<'_>) {
    let (solver, n) = (trial.case.solver, trial.case.size);
    if n > THIN {
        return;
    }
    let (mut a, scale) = (trial.definite::<T>(), trial.scale::<T>([2.0, 4.0]));
    for is_pivoted in [false, true] {
        for a in a.iter_mut().filter(|_| is_pivoted) {
            (1..n).for_each(|i| a.swap_rows(i, trial.case.random.usize(..=i)));
        }
        let mut lu = trial.case.main::<T>(&scaled::<T>(&mut a, scale));
        let pivots = match is_pivoted {
            true => solver.getrf(lu.lend().view()).unwrap().check().map(Some),
            false => (solver.getrf_npvt(lu.lend().view()).unwrap().check()).map(|()| None),
        };
        let (pivots, factors) = (pivots.unwrap(), lu.download());
        let mut inverse = trial
            .case
            .main::<T>(&vec![factors[0].map(|_| CANARY); a.len()]);
        let mut of_adjoint = blank::<T>(trial, [n, n]);
        for (is_adjoint, to) in [(false, &mut inverse), (true, &mut of_adjoint)] {
            let (mut lu, mut to) = (lu.lend(), to.lend());
            let lu = lu.view();
            let lu = [lu.as_matrix(), lu.as_matrix().adjoint()][usize::from(is_adjoint)];
            let outcome = match &pivots {
                Some(pivots) => solver.getri_into(lu, pivots, to.view()),
                None => solver.getri_npvt_into(lu, to.view()),
            };
            outcome.unwrap().check().unwrap();
        }
        assert!(lu.download() == factors);
        assert_inverted::<T>(trial, &a, &inverse.download(), scale);
        let adjoints = Vec::from_iter(a.iter().map(Dense::adjoint));
        assert_inverted::<T>(trial, &adjoints, &of_adjoint.download(), scale);
    }

    let index = trial.case.random.usize(..n);
    a.fill(Dense::identity(n, n));
    a[0][(index, index)] = ZERO;
    let (mut lu, mut to) = (trial.case.main::<T>(&a), blank::<T>(trial, [n, n]));
    let outcome = solver.getri_npvt_into(lu.lend().view().as_matrix(), to.lend().view());
    let failures = outcome.unwrap().failures().unwrap();
    assert_eq!(
        Vec::from_iter(failures.iter().map(|it| (it.member, it.cause))),
        [(0, FailureCause::Singular { index })]
    );
}

fn lauum<T: Number>(trial: &mut Trial<'_>) {
    let (n, triangle) = (trial.case.size, trial.case.triangle());
    if n > THIN {
        return;
    }
    let mut a = trial.matrices::<T>([n, n]);
    let root = 2f64.powi(trial.scale::<T>([4.0, 4.0 * n as f64]).log2() as i32 / 2);
    let mut gpu = (trial.case).main::<T>(&stored(&scaled::<T>(&mut a, root), triangle));
    let solver = trial.case.solver;
    (solver.lauum(gpu.lend().view().triangular(triangle).unwrap())).unwrap();
    for (got, a) in gpu.download().iter().zip(&a) {
        assert!(*got == half(got, triangle, CANARY));
        let (got, a) = (mirrored(got, triangle), half(a, triangle, ZERO));
        let upper = if triangle == Triangle::Upper {
            a
        } else {
            a.adjoint()
        };
        let (got, norm) = (got.unscale(root * root), upper.norm_squared());
        trial.assert_same::<T>(&[&upper, &upper.adjoint()], &[&got], norm);
    }
}

pub(super) fn hegst<T: Number>(trial: &mut Trial<'_>) {
    let (n, [triangle, of_factor]) = (trial.case.size, [(); 2].map(|()| trial.case.triangle()));
    if n > THIN {
        return;
    }
    let pencil = trial.case.pick([Pencil::Ax, Pencil::Abx, Pencil::Bax]);
    println!("{pencil:?}, {triangle:?}, {of_factor:?}");
    let factor = |b: &Dense| b.unscale(2.0 * n as f64).cholesky().unwrap().unpack();
    let mut l = Vec::from_iter(trial.case.positive_definite::<T>().iter().map(factor));
    let (mut a, scale) = (
        trial.hermitian::<T>(),
        trial.scale::<T>([4.0, 8.0 * n as f64]),
    );
    // Either the result has the scale, or most of it cancels.
    let root = trial.case.pick([1.0, 2f64.powi(scale.log2() as i32 / 2)]);
    let scale_of_l = if pencil == Pencil::Ax {
        root
    } else {
        1.0 / root
    };
    let turned = |l: Dense| {
        if of_factor == Triangle::Lower {
            l
        } else {
            l.adjoint()
        }
    };
    let factors = Vec::from_iter(scaled::<T>(&mut l, scale_of_l).into_iter().map(turned));
    let factors = stored(&factors, of_factor);
    let mut gpu = (trial.case).main::<T>(&poisoned(&scaled::<T>(&mut a, scale), triangle));
    let mut factor = trial.case.other::<T>(&factors);
    let done = trial.case.solver.hegst(
        pencil,
        gpu.lend().view().hermitian(triangle).unwrap(),
        factor
            .lend()
            .view()
            .as_matrix()
            .triangular(of_factor)
            .unwrap(),
    );
    done.unwrap();
    assert!(factor.download() == factors);
    for ((got, a), l) in gpu.download().iter().zip(&a).zip(&l) {
        let rest = got.iter().filter(|x| x.is_nan()).count();
        assert_eq!(rest, n * (n - 1) / 2, "the other triangle was written");
        let (c, adjoint) = (
            mirrored(got, triangle).unscale(scale / (root * root)),
            l.adjoint(),
        );
        match pencil {
            Pencil::Ax => trial.assert_same::<T>(&[l, &c, &adjoint], &[a], 2.0 * a.norm()),
            _ => trial.assert_same::<T>(&[&adjoint, a, l], &[&c], 2.0 * a.norm()),
        }
    }
}
