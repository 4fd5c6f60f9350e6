//! Reflections into QL, tridiagonal and bidiagonal form, and the spectra of two bands.

use hip::Slice;
use rocsolver::{
    Algorithm, Apply, Complex64, MatrixMut, Order, Real, Result, Side, Triangle, ViewMut,
};

use super::spectra::{NAN, poisoned, qr_iterations};
use super::{THIN, Trial, is_double, scaled};
use crate::support::{Dense, Gpu, Number, ORDERS};

brief_sweep_tests! {
    ql_factors: geqlf, &[257];
    tridiagonal_forms: hetrd, &[257];
    bidiagonal_forms: gebrd, &[257];
    spectra_of_bands: bands, &[257];
}

pub(super) fn blank<T: Number>(trial: &mut Trial<'_>, [m, n]: [usize; 2]) -> Gpu<T> {
    let members = vec![Dense::repeat(m, n, NAN); trial.case.count()];
    trial.case.other(&members)
}

pub(super) fn reals<T: Number>(values: Slice<'_, T::Real>, scale: f64) -> Vec<f64> {
    let values = values.to_vec().unwrap().into_iter();
    values.map(|x| T::widen_real(x) / scale).collect()
}

/// One member's bands as a matrix, with the second in each of `triangles`.
fn banded(n: usize, member: usize, [d, e]: &[Vec<f64>; 2], triangles: &[Triangle]) -> Dense {
    Dense::from_fn(n, n, |i, j| {
        let triangle = if i < j {
            Triangle::Upper
        } else {
            Triangle::Lower
        };
        Complex64::from(match i.abs_diff(j) {
            0 => d[member * n + i],
            1 if triangles.contains(&triangle) => e[member * (n - 1) + i.min(j)],
            _ => 0.0,
        })
    })
}

/// That `multiply` does what the square `factors` do, from some side and turned some way.
pub(super) fn assert_multiplies<T: Number>(
    trial: &mut Trial<'_>,
    factors: &[Dense],
    multiply: impl FnOnce(Side, Apply, MatrixMut<'_, T>) -> Result<()>,
) {
    let (n, side) = (
        factors[0].nrows(),
        trial.case.pick([Side::Left, Side::Right]),
    );
    if factors[0].ncols() != n {
        return;
    }
    let apply = trial.case.pick([Apply::Q, Apply::Adjoint]);
    let mut c = (trial.case).random::<T>(if side == Side::Left { [n, 3] } else { [3, n] });
    let scale = trial.scale::<T>([1.0, 8.0 * n as f64]);
    let mut gpu = trial.case.other::<T>(&scaled::<T>(&mut c, scale));
    multiply(side, apply, gpu.lend().view()).unwrap();
    for ((got, c), q) in gpu.download().iter().zip(&c).zip(factors) {
        let q = if apply == Apply::Q {
            q.clone()
        } else {
            q.adjoint()
        };
        let wanted = if side == Side::Left { q * c } else { c * q };
        trial.assert_same::<T>(&[&wanted], &[&got.unscale(scale)], c.norm());
    }
}

pub(super) fn geqlf<T: Number>(trial: &mut Trial<'_>) {
    let (solver, shape @ [m, n]) = (trial.case.solver, trial.shape());
    let (k, scale) = (m.min(n), trial.scale::<T>([1.0, 4.0 * m as f64]));
    let mut a = trial.matrices::<T>(shape);
    let given = scaled::<T>(&mut a, scale);
    // Each order has a C function of its own.
    for (order, columns) in ORDERS.into_iter().zip([k, if m < THIN { m } else { k }]) {
        trial.case.order = order;
        let (mut gpu, mut q) = (
            trial.case.main::<T>(&given),
            blank::<T>(trial, [m, columns]),
        );
        let mut reflectors = solver.geqlf(gpu.lend().view()).unwrap();
        (solver.orgql(
            gpu.lend().view().as_matrix(),
            &mut reflectors,
            q.lend().view(),
        ))
        .unwrap();
        let q = q.download();
        for ((ql, q), a) in gpu.download().iter().zip(&q).zip(&a) {
            let l = ql.map_with_location(|i, j, x| {
                if i + n >= j + m {
                    x / scale
                } else {
                    0.0.into()
                }
            });
            trial.assert_orthonormal::<T>(q);
            trial.assert_same::<T>(
                &[q, &l.rows(m - columns, columns).into_owned()],
                &[a],
                a.norm(),
            );
        }
        assert_multiplies::<T>(trial, &q, |side, apply, c| {
            solver.ormql(side, apply, gpu.lend().view(), &mut reflectors, c)
        });
    }
}

pub(super) fn hetrd<T: Number>(trial: &mut Trial<'_>) {
    let (solver, n, triangle) = (trial.case.solver, trial.case.size, trial.case.triangle());
    if n > THIN {
        return;
    }
    let (mut a, scale) = (trial.hermitian::<T>(), trial.scale::<T>([1.0, n as f64]));
    let mut gpu = (trial.case).main::<T>(&poisoned(&scaled::<T>(&mut a, scale), triangle));
    let mut reduced = (solver.hetrd(gpu.lend().view().hermitian(triangle).unwrap())).unwrap();
    let mut q = blank::<T>(trial, [n, n]);
    (solver.orgtr(gpu.lend().view().as_matrix(), &mut reduced, q.lend().view())).unwrap();
    let bands = [reduced.diagonal(), reduced.off_diagonal()].map(|it| reals::<T>(it, scale));
    let q = q.download();
    for (member, (q, a)) in q.iter().zip(&a).enumerate() {
        let t = banded(n, member, &bands, &[Triangle::Upper, Triangle::Lower]);
        trial.assert_orthonormal::<T>(q);
        trial.assert_same::<T>(&[q, &t, &q.adjoint()], &[a], a.norm());
    }
    assert_multiplies::<T>(trial, &q, |side, apply, c| {
        solver.ormtr(side, apply, gpu.lend().view(), &mut reduced, c)
    });
}

pub(super) fn gebrd<T: Number>(trial: &mut Trial<'_>) {
    let (solver, shape @ [m, n]) = (trial.case.solver, trial.shape());
    let (k, scale) = (m.min(n), trial.scale::<T>([1.0, m.max(n) as f64]));
    let mut a = trial.matrices::<T>(shape);
    let mut gpu = trial.case.main::<T>(&scaled::<T>(&mut a, scale));
    let mut reduced = solver.gebrd(gpu.lend().view()).unwrap();
    let is_full = trial.case.random.bool() && m.max(n) < THIN;
    let shapes = if is_full {
        [[m, m], [n, n]]
    } else {
        [[m, k], [k, n]]
    };
    let [q, ph] = [(Side::Left, shapes[0]), (Side::Right, shapes[1])].map(|(factor, shape)| {
        let (mut to, mut a) = (blank::<T>(trial, shape), gpu.lend());
        (solver.orgbr(factor, a.view().as_matrix(), &mut reduced, to.lend().view())).unwrap();
        to.download()
    });
    let p = Vec::from_iter(ph.iter().map(Dense::adjoint));
    let bands = [reduced.diagonal(), reduced.off_diagonal()].map(|it| reals::<T>(it, scale));
    for (member, a) in a.iter().enumerate() {
        let b = banded(k, member, &bands, &[reduced.triangle()]);
        trial.assert_orthonormal::<T>(&q[member]);
        trial.assert_orthonormal::<T>(&p[member]);
        let (q, ph) = (
            q[member].columns(0, k).into_owned(),
            ph[member].rows(0, k).into_owned(),
        );
        trial.assert_same::<T>(&[&q, &b, &ph], &[a], a.norm());
    }
    for (factor, whole) in [(Side::Left, q), (Side::Right, p)] {
        assert_multiplies::<T>(trial, &whole, |side, apply, c| {
            solver.ormbr(factor, side, apply, gpu.lend().view(), &mut reduced, c)
        });
    }
}

fn bands<T: Number>(trial: &mut Trial<'_>) {
    match is_double::<T>() {
        true => real_bands::<f64>(trial),
        false => real_bands::<f32>(trial),
    }
}

fn real_bands<T: Number + Real>(trial: &mut Trial<'_>) {
    let (solver, n) = (trial.case.solver, trial.case.size);
    if n > THIN {
        return;
    }
    let (mut a, scale) = (trial.hermitian::<T>(), trial.scale::<T>([1.0, 4.0]));
    let (given, stream) = (scaled::<T>(&mut a, scale).remove(0), solver.stream());
    let band = |k: usize| {
        stream
            .upload(&Vec::from_iter(
                (k..n).map(|i| T::narrow(given[(i, i - k)])),
            ))
            .unwrap()
    };
    let (e, bands) = (
        band(1),
        [0, 1].map(|k| reals::<T>(band(k).as_slice(), scale)),
    );
    let room = || stream.filled(n * n, T::narrow(NAN)).unwrap();
    let order = trial.case.order;
    let strides = if order == Order::RowMajor {
        [n, 1]
    } else {
        [1, n]
    };
    let read = |x: &hip::Buffer<T>| {
        let x = x.to_vec().unwrap();
        Dense::from_fn(n, n, |i, j| x[i * strides[0] + j * strides[1]].widen())
    };
    let diagonal = |d: &hip::Buffer<T>, sign: f64| {
        let d = reals::<T>(d.as_slice(), scale);
        assert!(d.is_sorted_by_key(|x| sign * x), "{d:?}");
        banded(n, 0, &[d, Vec::new()], &[])
    };

    let t = banded(n, 0, &bands, &[Triangle::Upper, Triangle::Lower]);
    for algorithm in qr_iterations(30).chain([Algorithm::DivideAndConquer]) {
        println!("stev by {algorithm:?}");
        let (mut d, mut alone, mut x) = (band(0), band(0), room());
        let vectors = Some(x.strided_mut([n, n], strides).unwrap());
        (solver.stev(&mut d, &e, vectors, algorithm).unwrap().check()).unwrap();
        (solver
            .stev(&mut alone, &e, None, algorithm)
            .unwrap()
            .check())
        .unwrap();
        let (x, values) = (read(&x), diagonal(&d, 1.0));
        trial.assert_orthonormal::<T>(&x);
        trial.assert_same::<T>(&[&t, &x], &[&x, &values], t.norm());
        trial.assert_same::<T>(&[&diagonal(&alone, 1.0)], &[&values], t.norm());
    }
    for algorithm in qr_iterations(28) {
        let triangle = trial.case.triangle();
        println!("bdsqr by {algorithm:?}, {triangle:?}");
        let (b, mut d, mut factors) =
            (banded(n, 0, &bands, &[triangle]), band(0), [room(), room()]);
        let [u, vt] = factors
            .each_mut()
            .map(|it| it.strided_mut([n, n], strides).ok());
        (solver
            .bdsqr(&mut d, &e, triangle, u, vt, algorithm)
            .unwrap()
            .check())
        .unwrap();
        let ([u, vt], values) = (factors.each_ref().map(read), diagonal(&d, -1.0));
        assert!(values[(n - 1, n - 1)].re >= 0.0);
        trial.assert_orthonormal::<T>(&u);
        trial.assert_orthonormal::<T>(&vt);
        trial.assert_same::<T>(&[&u, &values, &vt], &[&b], 3.0 * b.norm());
    }
}
