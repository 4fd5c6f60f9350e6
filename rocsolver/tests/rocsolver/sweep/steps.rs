//! Reflections, panels, exchanges and rotations, against their definitions.

use hip::Slice;
use rocsolver::{Apply, Complex64, Direction, ErrorKind, Panel, Pivots, Planes, Side, Triangle};

use super::reductions::{blank, reals};
use super::spectra::{NAN, poisoned};
use super::{THIN, Trial, scaled};
use crate::support::{CANARY, Dense, Number, half};

brief_sweep_tests! { each_type = each_type =>
    one_reflection: larfg, &[255, 256, 257];
    blocks_of_reflections: larft, &[257];
    tridiagonal_panels: latrd, &[257];
    bidiagonal_panels: labrd, &[257];
    exchanges: laswp, &[255, 256, 257];
    rotations: lasr, &[255, 256, 257];
}

const SIDES: [Side; 2] = [Side::Left, Side::Right];
const DIRECTIONS: [Direction; 2] = [Direction::Forward, Direction::Backward];

fn numbers<T: Number>(values: Slice<'_, T>) -> Vec<Complex64> {
    values.to_vec().unwrap().into_iter().map(T::widen).collect()
}

fn in_turn(direction: Direction, len: usize) -> impl DoubleEndedIterator<Item = usize> {
    (0..len).map(move |i| match direction {
        Direction::Forward => i,
        Direction::Backward => len - 1 - i,
    })
}

/// The product of the reflections `I - τ v vᴴ`, whose vectors are the columns of `v`.
struct Product<'a> {
    v: &'a Dense,
    scales: &'a [Complex64],
    direction: Direction,
}

impl<'a> Product<'a> {
    fn of(member: usize, v: &'a [Dense], scales: &'a [Complex64], direction: Direction) -> Self {
        let (v, k) = (&v[member], v[member].ncols());
        let scales = &scales[member * k..][..k];
        Self {
            v,
            scales,
            direction,
        }
    }

    fn multiply(&self, side: Side, apply: Apply, c: &Dense) -> Dense {
        if side == Side::Right {
            let other = if apply == Apply::Q {
                Apply::Adjoint
            } else {
                Apply::Q
            };
            return self.multiply(Side::Left, other, &c.adjoint()).adjoint();
        }
        let reflect = |c: Dense, j: usize, scale: Complex64| {
            let v = self.v.column(j);
            &c - v * (v.adjoint() * &c * scale)
        };
        let steps = in_turn(self.direction, self.scales.len());
        match apply {
            Apply::Q => steps.rfold(c.clone(), |c, j| reflect(c, j, self.scales[j])),
            _ => steps.fold(c.clone(), |c, j| reflect(c, j, self.scales[j].conj())),
        }
    }

    /// `I - τ v vᴴ` is unitary if `|τ|² |v|² = 2 Re τ`.
    #[track_caller]
    fn assert_unitary<T: Number>(&self) {
        for (v, scale) in self.v.column_iter().zip(self.scales) {
            let error = scale.norm_sqr() * v.norm_squared() - 2.0 * scale.re;
            let tolerance = 16.0 * (v.len() as f64).sqrt() * T::EPSILON;
            assert!(error.abs() <= tolerance, "off by {error:e}");
        }
    }
}

/// Something to be multiplied from this side by a matrix of size `n`, its scale, and it at that scale.
fn operand<T: Number>(
    trial: &mut Trial<'_>,
    side: Side,
    n: usize,
) -> (Vec<Dense>, f64, Vec<Dense>) {
    let other = trial.case.pick([1, 3, n.min(70)]);
    let shape = if side == Side::Left {
        [n, other]
    } else {
        [other, n]
    };
    let (mut c, scale) = (
        trial.case.random::<T>(shape),
        trial.scale::<T>([4.0, 16.0 * n as f64]),
    );
    let given = scaled::<T>(&mut c, scale);
    (c, scale, given)
}

fn larfg<T: Number>(trial: &mut Trial<'_>) {
    let (solver, n, count) = (trial.case.solver, trial.case.size, trial.case.count());
    let (mut x, scale) = (
        trial.matrices::<T>([n, 1]),
        trial.scale::<T>([1.0, 4.0 * n as f64]),
    );
    let mut gpu = trial.case.main::<T>(&scaled::<T>(&mut x, scale));
    let mut tau = solver.stream().filled(count, T::narrow(NAN)).unwrap();
    solver.larfg(gpu.lend().view(), &mut tau).unwrap();
    let (found, scales) = (gpu.download(), numbers(tau.as_slice()));
    let mut v = found.clone();
    v.iter_mut().for_each(|v| v[0] = Complex64::ONE);
    let product = |member| Product::of(member, &v, &scales, Direction::Forward);
    for (member, x) in x.iter().enumerate() {
        product(member).assert_unitary::<T>();
        assert_eq!(found[member][0].im, 0.0);
        let wanted = Dense::identity(n, 1).scale(found[member][0].re / scale);
        let got = product(member).multiply(Side::Left, Apply::Adjoint, x);
        trial.assert_same::<T>(&[&got], &[&wanted], x.norm());
    }

    for side in SIDES {
        let (apply, (c, scale, given)) = (
            trial.case.pick([Apply::Q, Apply::Adjoint]),
            operand::<T>(trial, side, n),
        );
        let mut got = trial.case.other::<T>(&given);
        (solver.larf(
            side,
            apply,
            gpu.lend().view().as_matrix(),
            &tau,
            got.lend().view(),
        ))
        .unwrap();
        for (member, got) in got.download().iter().enumerate() {
            let wanted = product(member).multiply(side, apply, &c[member]);
            trial.assert_same::<T>(&[&got.unscale(scale)], &[&wanted], wanted.norm());
        }
    }
    assert!(gpu.download() == found);
}

fn larft<T: Number>(trial: &mut Trial<'_>) {
    let (solver, n, direction) = (
        trial.case.solver,
        trial.case.size,
        trial.case.pick(DIRECTIONS),
    );
    let k = trial
        .case
        .pick([n, n, n.div_ceil(2), 1])
        .min(if n < THIN { 70 } else { 5 });
    println!("{k} {direction:?}");
    // How far an element is past the one of its column, towards the zeros.
    let past = |i: usize, j: usize| match direction {
        Direction::Forward => j as isize - i as isize,
        Direction::Backward => (i + k) as isize - (j + n) as isize,
    };
    let mut random = trial.matrices::<T>([n, k]);
    scaled::<T>(&mut random, 1.0);
    let with = |known: &dyn Fn(isize) -> Complex64| {
        let element = |i, j, x| if past(i, j) < 0 { x } else { known(past(i, j)) };
        Vec::from_iter(random.iter().map(|v| v.map_with_location(element)))
    };
    let (v, given) = (with(&|past| f64::from(past == 0).into()), with(&|_| NAN));
    // These make each reflection unitary, and some the identity.
    let tau = Vec::from_iter(v.iter().flat_map(Dense::column_iter).map(|v| {
        let turn = T::narrow(Complex64::cis(7.0 * trial.case.random.f64())).widen();
        let turn = trial.case.pick([turn, turn, turn, -Complex64::ONE]);
        T::narrow((1.0 + turn.unscale(turn.norm())) / v.norm_squared())
    }));
    let tau = solver.stream().upload(&tau).unwrap();
    let scales = numbers(tau.as_slice());

    let (mut gpu, mut t) = (trial.case.main::<T>(&given), blank::<T>(trial, [k, k]));
    (solver.larft(
        direction,
        gpu.lend().view().as_matrix(),
        &tau,
        t.lend().view(),
    ))
    .unwrap();
    let triangle = match direction {
        Direction::Forward => Triangle::Upper,
        Direction::Backward => Triangle::Lower,
    };
    let x = trial.probe(n);
    for (member, t) in t.download().iter().enumerate() {
        assert!(*t == half(t, triangle, Complex64::ZERO));
        let wanted = Product::of(member, &v, &scales, direction).multiply(Side::Left, Apply::Q, &x);
        let got = &x - &v[member] * (t * (v[member].adjoint() * &x));
        trial.assert_same::<T>(&[&got], &[&wanted], x.norm());
    }

    for side in SIDES {
        let (apply, (c, scale, given)) = (
            trial.case.pick([Apply::Q, Apply::Adjoint]),
            operand::<T>(trial, side, n),
        );
        let (mut got, mut gpu, mut t) = (trial.case.other::<T>(&given), gpu.lend(), t.lend());
        let (gpu, t) = (gpu.view(), t.view());
        (solver.larfb(
            side,
            apply,
            direction,
            gpu.as_matrix(),
            t.as_matrix(),
            got.lend().view(),
        ))
        .unwrap();
        for (member, got) in got.download().iter().enumerate() {
            let wanted =
                Product::of(member, &v, &scales, direction).multiply(side, apply, &c[member]);
            trial.assert_same::<T>(&[&got.unscale(scale)], &[&wanted], wanted.norm());
        }
    }
}

/// That the panel's reflections leave of `a` its bands, and the rest that its updates give.
fn assert_reduced<T: Number>(
    trial: &mut Trial<'_>,
    panel: &Panel<T>,
    (a, scale): (&[Dense], f64),
    is_hermitian: bool,
) {
    let ((m, n), k) = (a[0].shape(), panel.diagonal().len() / a.len());
    let mut download = |matrix: rocsolver::Matrix<'_, T>| {
        let [rows, columns] = matrix.shape();
        let mut to = trial
            .case
            .other::<T>(&vec![Dense::repeat(rows, columns, CANARY); a.len()]);
        let (blas, [one, zero]) = (
            trial.case.solver.blas(),
            [1.0, 0.0].map(|x| T::narrow(x.into())),
        );
        (blas.geam(one, matrix, zero, matrix, to.lend().view())).unwrap();
        to.download()
    };
    let [v, u] = SIDES.map(|side| download(panel.vectors(side).unwrap()));
    let [y, x] = SIDES.map(|side| download(panel.updates(side).unwrap()));
    let [left, right] = SIDES.map(|side| numbers(panel.scales(side)));
    let [d, e] = [panel.diagonal(), panel.off_diagonal()].map(|it| reals::<T>(it, scale));
    for (member, a) in a.iter().enumerate() {
        let [q, p] = [(&v, &left), (&u, &right)]
            .map(|(v, scales)| Product::of(member, v, scales, Direction::Forward));
        q.assert_unitary::<T>();
        p.assert_unitary::<T>();
        let wanted = p.multiply(
            Side::Right,
            Apply::Q,
            &q.multiply(Side::Left, Apply::Adjoint, a),
        );
        let rest =
            a - q.v * y[member].unscale(scale).adjoint() - x[member].unscale(scale) * p.v.adjoint();
        let got = rest.map_with_location(|i, j, x| match i.abs_diff(j) {
            _ if i.min(j) >= k => x,
            0 => d[member * k + i].into(),
            1 if is_hermitian || (i > j) == (m < n) => e[member * k + i.min(j)].into(),
            _ => Complex64::ZERO,
        });
        trial.assert_same::<T>(&[&got], &[&wanted], a.norm());
    }
}

/// A number of steps that leaves something of a matrix with this smaller size.
fn steps(trial: &mut Trial<'_>, size: usize) -> usize {
    trial.case.pick([size - 1, size - 1, size / 2]).min(33)
}

fn latrd<T: Number>(trial: &mut Trial<'_>) {
    let (n, triangle) = (trial.case.size, trial.case.triangle());
    if n > THIN {
        return;
    }
    let (mut a, scale) = (
        trial.hermitian::<T>(),
        trial.scale::<T>([4.0, 4.0 * n as f64]),
    );
    let mut gpu = (trial.case).main::<T>(&poisoned(&scaled::<T>(&mut a, scale), triangle));
    let (solver, k) = (trial.case.solver, steps(trial, n));
    let panel = solver.latrd(
        gpu.lend().view().as_matrix().hermitian(triangle).unwrap(),
        k,
    );
    assert_reduced(trial, &panel.unwrap(), (&a, scale), true);
}

fn labrd<T: Number>(trial: &mut Trial<'_>) {
    let shape @ [m, n] = trial.shape();
    let (mut a, scale) = (
        trial.matrices::<T>(shape),
        trial.scale::<T>([4.0, 4.0 * m.max(n) as f64]),
    );
    let given = scaled::<T>(&mut a, scale);
    let mut gpu = trial.case.main::<T>(&given);
    let (solver, k) = (trial.case.solver, steps(trial, m.min(n)));
    let panel = solver.labrd(gpu.lend().view().as_matrix(), k).unwrap();
    assert!(gpu.download() == given);
    assert_reduced(trial, &panel, (&a, scale), false);
}

fn laswp<T: Number>(trial: &mut Trial<'_>) {
    let (solver, shape @ [m, _]) = (trial.case.solver, trial.shape());
    let (mut a, scale) = (trial.matrices::<T>(shape), trial.scale::<T>([1.0, 1.0]));
    let a = scaled::<T>(&mut a, scale);
    let count = trial.case.pick([1, a.len()]);
    let rows = Vec::from_iter((0..m * count).map(|_| trial.case.random.usize(..m)));
    let pivots = Pivots::upload(solver.stream(), m, count, &rows).unwrap();
    let mut gpu = trial.case.main::<T>(&a);
    (solver.laswp(&pivots, Direction::Forward, gpu.lend().view())).unwrap();
    let mut wanted = a.clone();
    for (a, rows) in wanted.iter_mut().zip(rows.chunks(m).cycle()) {
        (0..m).for_each(|i| a.swap_rows(i, rows[i]));
    }
    assert!(gpu.download() == wanted);
    (solver.laswp(&pivots, Direction::Backward, gpu.lend().view())).unwrap();
    assert!(gpu.download() == a);
}

fn lasr<T: Number>(trial: &mut Trial<'_>) {
    for planes in [Planes::Neighbours, Planes::WithFirst, Planes::WithLast] {
        rotate::<T>(trial, planes);
    }
}

fn rotate<T: Number>(trial: &mut Trial<'_>, planes: Planes) {
    let (solver, shape @ [m, n]) = (trial.case.solver, trial.shape());
    let (side, direction) = (trial.case.pick(SIDES), trial.case.pick(DIRECTIONS));
    println!("{side:?}, {planes:?}, {direction:?}");
    let (mut a, scale) = (
        trial.matrices::<T>(shape),
        trial.scale::<T>([4.0, 2.0 * m.max(n) as f64]),
    );
    let mut gpu = trial.case.main::<T>(&scaled::<T>(&mut a, scale));
    let last = if side == Side::Left { m - 1 } else { n - 1 };
    let angles = Vec::from_iter((0..last * a.len()).map(|_| 7.0 * trial.case.random.f64()));
    let [cosines, sines] = [f64::cos, f64::sin].map(|of| {
        let values = Vec::from_iter(angles.iter().map(|&angle| T::narrow_real(of(angle))));
        solver.stream().upload(&values).unwrap()
    });
    let done = solver.lasr(side, planes, direction, &cosines, &sines, gpu.lend().view());
    if !rocsolver::version().unwrap().is_at_least(3, 28) {
        return testing::assert_refused(done, ErrorKind::UnsupportedVersion, "lasr");
    }
    done.unwrap();
    let [cosines, sines] = [cosines, sines].map(|it| reals::<T>(it.as_slice(), 1.0));
    let turned = |a: &Dense| {
        if side == Side::Left {
            a.clone()
        } else {
            a.transpose()
        }
    };
    for (member, got) in gpu.download().iter().map(turned).enumerate() {
        let mut wanted = turned(&a[member]);
        for step in in_turn(direction, last) {
            let (i, j) = match planes {
                Planes::Neighbours => (step, step + 1),
                Planes::WithFirst => (0, step + 1),
                _ => (step, last),
            };
            let (c, s) = (cosines[member * last + step], sines[member * last + step]);
            let (x, y) = (wanted.row(i).into_owned(), wanted.row(j).into_owned());
            wanted.set_row(i, &(x.scale(c) + y.scale(s)));
            wanted.set_row(j, &(y.scale(c) - x.scale(s)));
        }
        trial.assert_same::<T>(&[&got.unscale(scale)], &[&wanted], wanted.norm());
    }
}
