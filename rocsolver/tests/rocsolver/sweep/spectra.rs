//! Eigenvalues and singular values, by each algorithm.

use hip::Buffer;
use rocsolver::{Algorithm, Complex64, Eigenvectors, Jacobi, Pencil};

use super::{THIN, Trial, is_double, scaled};
use crate::support::{Dense, Number, half};

sweep_tests! {
    eigenpairs_by_qr: heev_by_qr, &[255, 257];
    eigenpairs_by_division: heev_by_division, &[255, 257];
    eigenpairs_by_jacobi: heev_by_jacobi, &[];
    generalised_eigenpairs: hegv, &[257];
    singular_values_by_qr: gesvd_by_qr, &[255, 257];
    singular_values_by_division: gesvd_by_division, &[255, 257];
    singular_values_by_jacobi: gesvd_by_jacobi, &[];
}

brief_sweep_tests! {
    eigenpairs_by_hybrid_qr: heev_by_hybrid_qr, &[257];
    singular_values_by_hybrid_qr: gesvd_by_hybrid_qr, &[257];
}

/// Jacobi rotations on divided problems, which start at 16 rows.
mod by_division_and_jacobi {
    use super::*;
    use crate::sweep::{each_type_and_form, kinds_and_scales, sizes};

    sweep_tests!(@one #[ignore = "needs a GPU, ROCm 6.1: run `cargo xtask test`"] eigenpairs, heev_by_both, each_type_and_form(16));
    sweep_tests!(@one #[ignore = "needs a GPU, ROCm 6.1: run `cargo xtask test --full`"] each_kind_and_scale, heev_by_both, kinds_and_scales());
    sweep_tests!(@one #[ignore = "needs a GPU, ROCm 6.1: run `cargo xtask test --full`"] each_size, heev_by_both, sizes(&[]));
    sweep_tests!(@one #[ignore = "needs a GPU, ROCm 6.1: run `cargo xtask test --full`"] generalised_eigenpairs, hegv_by_both, each_type_and_form(17));
    sweep_tests!(@one #[ignore = "needs a GPU, ROCm 6.1: run `cargo xtask test --full`"] singular_values, gesvd_by_both, each_type_and_form(17));
}

/// On the GPU, and hybrid if that came by rocSOLVER 3.`minor`.
pub(super) fn qr_iterations(minor: u32) -> impl Iterator<Item = Algorithm> {
    let has_hybrid = rocsolver::version().unwrap().is_at_least(3, minor);
    [Algorithm::Qr]
        .into_iter()
        .chain(has_hybrid.then_some(Algorithm::HybridQr))
}

fn heev_by_hybrid_qr<T: Number>(trial: &mut Trial<'_>) {
    if qr_iterations(30).count() > 1 {
        return heev::<T>(trial, Algorithm::HybridQr);
    }
    let given = trial.hermitian::<T>();
    let (mut a, mut values) = (
        trial.case.main::<T>(&given),
        room::<T>(trial, trial.case.size),
    );
    let outcome = trial.case.solver.heev(
        a.lend()
            .view()
            .hermitian(rocsolver::Triangle::Lower)
            .unwrap(),
        &mut values,
        Eigenvectors::Overwrite,
        Algorithm::HybridQr,
    );
    testing::assert_refused(
        outcome,
        rocsolver::ErrorKind::NotSupported,
        "needs rocSOLVER 3.30",
    );
}

pub(super) const NAN: Complex64 = Complex64::new(f64::NAN, f64::NAN);

macro_rules! by_algorithm {
    ($($name:ident = $check:ident($algorithm:expr);)*) => {$(
        fn $name<T: Number>(trial: &mut Trial<'_>) {
            $check::<T>(trial, $algorithm);
        }
    )*};
}

by_algorithm! {
    heev_by_qr = heev(Algorithm::Qr);
    heev_by_division = heev(Algorithm::DivideAndConquer);
    heev_by_jacobi = heev(Algorithm::Jacobi(Jacobi::default()));
    heev_by_both = heev(Algorithm::DivideAndJacobi);
    hegv_by_both = hegv_by(Algorithm::DivideAndJacobi);
    gesvd_by_both = gesvd(Algorithm::DivideAndJacobi);
    gesvd_by_qr = gesvd(Algorithm::Qr);
    gesvd_by_hybrid_qr = gesvd(Algorithm::HybridQr);
    gesvd_by_division = gesvd(Algorithm::DivideAndConquer);
    gesvd_by_jacobi = gesvd(Algorithm::Jacobi(Jacobi::default()));
}

/// Room for values, full of NaNs.
pub(super) fn room<T: Number>(trial: &Trial<'_>, each: usize) -> Buffer<T::Real> {
    let nan = bytemuck::pod_read_unaligned(&[0xff; 8][..size_of::<T::Real>()]);
    let stream = trial.case.solver.stream();
    stream.filled(each * trial.case.count(), nan).unwrap()
}

/// Each member's values as a diagonal matrix, after a look at their order.
fn diagonals<T: Number>(
    values: &Buffer<T::Real>,
    each: usize,
    scale: f64,
    sign: f64,
) -> Vec<Dense> {
    let values = Vec::from_iter(values.to_vec().unwrap().into_iter().map(T::widen_real));
    let diagonal = |values: &[f64]| {
        assert!(values.is_sorted_by_key(|x| sign * x), "{values:?}");
        assert!(sign > 0.0 || values[each - 1] >= 0.0);
        Dense::from_fn(each, each, |i, j| {
            if i == j { values[i] / scale } else { 0.0 }.into()
        })
    };
    values.chunks(each).map(diagonal).collect()
}

/// One triangle of each member, with NaNs in all that does not count.
pub(super) fn poisoned(members: &[Dense], triangle: rocsolver::Triangle) -> Vec<Dense> {
    let one = |a| {
        let mut a = half(a, triangle, NAN);
        (0..a.nrows()).for_each(|i| a[(i, i)].im = f64::NAN);
        a
    };
    members.iter().map(one).collect()
}

fn heev<T: Number>(trial: &mut Trial<'_>, algorithm: Algorithm) {
    let (n, triangle) = (trial.case.size, trial.case.triangle());
    if n > THIN {
        return;
    }
    let (mut a, scale) = (trial.hermitian::<T>(), trial.scale::<T>([1.0, n as f64]));
    let stored = poisoned(&scaled::<T>(&mut a, scale), triangle);
    let [(values, vectors), (alone, _)] =
        [Eigenvectors::Overwrite, Eigenvectors::Skip].map(|job| {
            let (mut gpu, mut values) = (trial.case.main::<T>(&stored), room::<T>(trial, n));
            let outcome = (trial.case.solver).heev(
                gpu.lend().view().hermitian(triangle).unwrap(),
                &mut values,
                job,
                algorithm,
            );
            outcome.unwrap().check().unwrap();
            (diagonals::<T>(&values, n, scale, 1.0), gpu.download())
        });
    for (member, a) in a.iter().enumerate() {
        let (values, x) = (&values[member], &vectors[member]);
        trial.assert_orthonormal::<T>(x);
        trial.assert_same::<T>(&[a, x], &[x, values], a.norm());
        trial.assert_same::<T>(&[&alone[member]], &[values], a.norm());
    }
}

fn hegv<T: Number>(trial: &mut Trial<'_>) {
    let algorithm = match trial.case.size {
        100.. => Algorithm::DivideAndConquer,
        _ => trial.case.pick(crate::spectra::algorithms()),
    };
    hegv_by::<T>(trial, algorithm);
}

fn hegv_by<T: Number>(trial: &mut Trial<'_>, algorithm: Algorithm) {
    let (n, triangle) = (trial.case.size, trial.case.triangle());
    if n > THIN {
        return;
    }
    let pencil = trial.case.pick([Pencil::Ax, Pencil::Abx, Pencil::Bax]);
    println!("{algorithm:?}, {pencil:?}");
    let (mut a, mut b) = (trial.hermitian::<T>(), trial.case.positive_definite::<T>());
    b.iter_mut().for_each(|b| b.unscale_mut(2.0 * n as f64));
    let scale = trial.scale::<T>([4.0, 8.0 * n as f64]);
    // Either the values have the scale, or it cancels in them.
    let (scale_of_b, scale_of_values) = match (trial.case.random.bool(), pencil) {
        (true, _) => (1.0, scale),
        (false, Pencil::Ax) => (scale, 1.0),
        (false, _) => (1.0 / scale, 1.0),
    };
    let stored = poisoned(&scaled::<T>(&mut a, scale), triangle);
    let metric = poisoned(&scaled::<T>(&mut b, scale_of_b), triangle);
    let (mut gpu, mut metric) = (
        trial.case.main::<T>(&stored),
        trial.case.other::<T>(&metric),
    );
    let mut values = room::<T>(trial, n);
    let outcome = trial.case.solver.hegv(
        pencil,
        gpu.lend().view().hermitian(triangle).unwrap(),
        metric.lend().view().hermitian(triangle).unwrap(),
        &mut values,
        Eigenvectors::Overwrite,
        algorithm,
    );
    outcome.unwrap().check().unwrap();
    let values = diagonals::<T>(&values, n, scale_of_values, 1.0);
    for (member, x) in gpu.download().iter().enumerate() {
        let (a, b, values) = (&a[member], &b[member], &values[member]);
        let x = &match pencil {
            Pencil::Bax => x.unscale(scale_of_b.sqrt()),
            _ => x.scale(scale_of_b.sqrt()),
        };
        let (adjoint, root, norm) = (&x.adjoint(), (n as f64).sqrt(), 2.0 * a.norm());
        match pencil {
            Pencil::Ax => trial.assert_same::<T>(&[a, x], &[b, x, values], norm),
            Pencil::Abx => trial.assert_same::<T>(&[a, b, x], &[x, values], norm),
            Pencil::Bax => trial.assert_same::<T>(&[b, a, x], &[x, values], norm),
        }
        match pencil {
            Pencil::Bax => trial.assert_same::<T>(&[x, adjoint], &[b], b.norm()),
            _ => trial.assert_same::<T>(&[adjoint, b, x], &[], root),
        }
    }
}

fn gesvd<T: Number>(trial: &mut Trial<'_>, algorithm: Algorithm) {
    let shape @ [m, n] = trial.shape();
    let (k, scale) = (m.min(n), trial.scale::<T>([1.0, m.max(n) as f64]));
    let mut a = trial.matrices::<T>(shape);
    let stored = scaled::<T>(&mut a, scale);
    let is_full = trial.case.random.bool() && m.max(n) < THIN;
    println!("{shape:?}, full: {is_full}");
    let shapes = if is_full {
        [[m, m], [n, n]]
    } else {
        [[m, k], [k, n]]
    };
    let mut decompose = |is_wanted: [bool; 2]| {
        let (mut gpu, mut values) = (trial.case.main::<T>(&stored), room::<T>(trial, k));
        let [mut u, mut vh] = [0, 1].map(|side| {
            let blank = vec![Dense::repeat(shapes[side][0], shapes[side][1], NAN); a.len()];
            is_wanted[side].then(|| trial.case.other::<T>(&blank))
        });
        let outcome = trial.case.solver.gesvd(
            gpu.lend().view(),
            &mut values,
            u.as_mut().map(|u| u.lend()).as_mut().map(|u| u.view()),
            vh.as_mut().map(|vh| vh.lend()).as_mut().map(|vh| vh.view()),
            algorithm,
        );
        outcome.unwrap().check().unwrap();
        gpu.download();
        let factors = [u, vh].map(|factor| factor.map(|factor| factor.download()));
        (diagonals::<T>(&values, k, scale, -1.0), factors)
    };
    let ((values, factors), (alone, _)) = (decompose([true; 2]), decompose([false; 2]));
    let [u, vh] = factors.map(Option::unwrap);
    for (member, a) in a.iter().enumerate() {
        let (u, values, vh) = (&u[member], &values[member], &vh[member]);
        // LAPACK's QR iteration drops what is within 50 epsilons in double precision.
        let is_coarse =
            matches!(algorithm, Algorithm::Qr | Algorithm::HybridQr) && is_double::<T>();
        let norm = a.norm() * if is_coarse { 3.0 } else { 1.0 };
        trial.assert_orthonormal::<T>(u);
        trial.assert_orthonormal::<T>(&vh.adjoint());
        let (u, vh) = (u.columns(0, k).into_owned(), vh.rows(0, k).into_owned());
        trial.assert_same::<T>(&[&u, values, &vh], &[a], norm);
        trial.assert_same::<T>(&[&alone[member]], &[values], norm);
    }
}
