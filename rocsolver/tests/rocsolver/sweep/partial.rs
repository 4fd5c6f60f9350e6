//! Parts of spectra, against all of nalgebra's values.

use std::ops::Range;

use hip::Buffer;
use rocsolver::{Algorithm, Counts, FailureCause, Outcome, Pencil, Result, Subset};

use super::spectra::{NAN, poisoned, room};
use super::{THIN, Trial, scaled};
use crate::support::{Dense, Gpu, Number};

brief_sweep_tests! {
    eigenpairs: heevx, &[257];
    generalised_eigenpairs: hegvx, &[];
    singular_triplets: gesvdx, &[257];
}

/// A part of the members' spectra, which are of moderate scale and in the routine's order.
struct Part {
    spectra: Vec<Vec<f64>>,
    subset: Subset,
    /// For each member.
    places: Vec<Range<usize>>,
    room: usize,
    scale: f64,
}

impl Part {
    fn choose(trial: &mut Trial<'_>, spectra: Vec<Vec<f64>>, scale: f64) -> Self {
        let (random, n) = (&mut trial.case.random, spectra[0].len());
        let start = random.usize(..n);
        let end = n.min(start + random.usize(1..6));
        let (mut subset, mut room) = (Subset::from(start..end), end - start);
        let mut places = vec![start..end; spectra.len()];
        if random.bool() {
            // Its ends keep clear of all values, so that no rounding decides what is in it.
            let gap = 1e-3
                * spectra
                    .concat()
                    .iter()
                    .fold(1e-3, |most, x| x.abs().max(most));
            let clear = |from: f64, way: f64| {
                let mut ends = (1..).map(|step| from + way * gap * f64::from(step));
                let is_clear =
                    |end: &f64| spectra.concat().iter().all(|x| (x - end).abs() > gap / 4.0);
                ends.find(is_clear).unwrap()
            };
            let (first, last) = (spectra[0][start], spectra[0][end - 1]);
            let (above, up_to) = (clear(first.min(last), -1.0), clear(first.max(last), 1.0));
            let is_in = |x: &&f64| above < **x && **x <= up_to;
            for (places, values) in places.iter_mut().zip(&spectra) {
                let first = values.iter().position(|x| is_in(&x)).unwrap_or(0);
                *places = first..first + values.iter().filter(is_in).count();
            }
            room = (places[0].len() + random.usize(..3)).saturating_sub(1);
            let (above, up_to) = (above * scale, up_to * scale);
            subset = Subset::Interval { above, up_to };
        }
        println!("{subset:?} with room for {room}");
        Self {
            spectra,
            subset,
            places,
            room,
            scale,
        }
    }

    fn vectors<T: Number>(&self, trial: &mut Trial<'_>, shape: [usize; 2]) -> Gpu<T> {
        (trial.case).other(&vec![
            Dense::repeat(shape[0], shape[1], NAN);
            self.spectra.len()
        ])
    }

    /// Checks the counts and the values, and gives each member's as a diagonal matrix.
    fn values<T: Number>(
        &self,
        trial: &mut Trial<'_>,
        outcome: Result<Outcome<Counts>>,
        values: &Buffer<T::Real>,
    ) -> Vec<Dense> {
        let (outcome, counts) = (outcome.unwrap(), self.places.iter().map(Range::len));
        assert_eq!(
            outcome.unchecked().to_vec().unwrap(),
            Vec::from_iter(counts.clone())
        );
        let failures = outcome.failures().unwrap().into_iter();
        let crowded = counts.enumerate().filter(|&(_, count)| count > self.room);
        assert_eq!(
            Vec::from_iter(failures.map(|failure| (failure.member, failure.cause))),
            Vec::from_iter(crowded.map(|(member, count)| (member, FailureCause::NoRoom { count })))
        );
        let values = values.to_vec().unwrap();
        let diagonal =
            |x: &[f64]| Dense::from_fn(x.len(), x.len(), |i, j| (f64::from(i == j) * x[i]).into());
        let one = |(member, (places, all)): (usize, (&Range<usize>, &Vec<f64>))| {
            let got = values[member * self.room..][..self.room].iter();
            let got = Vec::from_iter(got.map(|&x| T::widen_real(x) / self.scale));
            let (got, spare) = got.split_at(places.len().min(self.room));
            assert!(spare.iter().all(|x| x.is_nan()));
            let (got, wanted) = (diagonal(got), diagonal(&all[places.start..][..got.len()]));
            let norm = diagonal(all).norm() * (all.len() as f64).sqrt();
            if !got.is_empty() {
                trial.assert_same::<T>(&[&got], &[&wanted], norm);
            }
            got
        };
        self.places
            .iter()
            .zip(&self.spectra)
            .enumerate()
            .map(one)
            .collect()
    }
}

/// The columns that have a value, after a look at the others.
fn used(vectors: &Dense, values: &Dense) -> Dense {
    let (count, room) = (values.ncols(), vectors.ncols());
    assert_eq!(vectors.columns(count, room - count).norm(), 0.0);
    vectors.columns(0, count).into_owned()
}

/// By a shift, since nalgebra's iteration does not end on all of the graded matrices.
fn eigenvalues(a: &Dense) -> Vec<f64> {
    let (n, shift) = (a.nrows(), a.norm());
    let shifted = (a + Dense::identity(n, n).scale(shift)).map(|x| x * f64::from(x.norm() > 1e-30));
    let mut values = Vec::from_iter(shifted.symmetric_eigenvalues().iter().map(|x| x - shift));
    values.sort_by(f64::total_cmp);
    values
}

/// They are the larger half of the eigenvalues of the Hermitian matrix with `a` beside its diagonal.
fn singular_values(a: &Dense) -> Vec<f64> {
    let a = if a.nrows() < a.ncols() {
        a.adjoint()
    } else {
        a.clone()
    };
    let (a, k) = (a.map(|x| x * f64::from(x.norm() > 1e-30)), a.ncols());
    let a = if a.nrows() >= THIN { a.qr().r() } else { a };
    let mut both = Dense::zeros(a.nrows() + k, a.nrows() + k);
    both.view_mut((k, 0), a.shape()).copy_from(&a);
    eigenvalues(&(both.adjoint() + both))
        .into_iter()
        .rev()
        .take(k)
        .collect()
}

fn heevx<T: Number>(trial: &mut Trial<'_>) {
    let (solver, n, triangle) = (trial.case.solver, trial.case.size, trial.case.triangle());
    if n > THIN {
        return;
    }
    let (mut a, scale) = (
        trial.hermitian::<T>(),
        trial.scale::<T>([1.0, 2.0 * n as f64]),
    );
    let stored = poisoned(&scaled::<T>(&mut a, scale), triangle);
    let part = Part::choose(trial, a.iter().map(eigenvalues).collect(), scale);
    let mut x = part.vectors::<T>(trial, [n, part.room]);
    let [_, values] = [None, Some(x.lend().view())].map(|vectors| {
        let (mut gpu, mut values) = (trial.case.main::<T>(&stored), room::<T>(trial, part.room));
        let mut a = gpu.lend();
        let a = a.view().hermitian(triangle).unwrap();
        let outcome = solver.heevx(a, part.subset.clone(), &mut values, vectors);
        part.values::<T>(trial, outcome, &values)
    });
    for ((x, values), a) in x.download().iter().zip(&values).zip(&a) {
        let x = used(x, values);
        if !x.is_empty() {
            trial.assert_orthonormal::<T>(&x);
            trial.assert_same::<T>(&[a, &x], &[&x, values], a.norm());
        }
    }
}

fn hegvx<T: Number>(trial: &mut Trial<'_>) {
    let (solver, n, triangle) = (trial.case.solver, trial.case.size, trial.case.triangle());
    if n > THIN {
        return;
    }
    let (mut a, mut b) = (trial.hermitian::<T>(), trial.case.positive_definite::<T>());
    b.iter_mut().for_each(|b| b.unscale_mut(2.0 * n as f64));
    let scale = trial.scale::<T>([4.0, 8.0 * n as f64]);
    let mut gpu = (trial.case).main::<T>(&poisoned(&scaled::<T>(&mut a, scale), triangle));
    let mut metric = (trial.case).other::<T>(&poisoned(&scaled::<T>(&mut b, 1.0), triangle));
    let standard = |(a, b): (&Dense, &Dense)| {
        let inverse = b
            .clone()
            .cholesky()
            .unwrap()
            .unpack()
            .try_inverse()
            .unwrap();
        eigenvalues(&(&inverse * a * inverse.adjoint()))
    };
    let part = Part::choose(trial, a.iter().zip(&b).map(standard).collect(), scale);
    let (mut x, mut values) = (
        part.vectors::<T>(trial, [n, part.room]),
        room::<T>(trial, part.room),
    );
    let outcome = solver.hegvx(
        Pencil::Ax,
        gpu.lend().view().hermitian(triangle).unwrap(),
        metric.lend().view().hermitian(triangle).unwrap(),
        part.subset.clone(),
        &mut values,
        Some(x.lend().view()),
    );
    let values = part.values::<T>(trial, outcome, &values);
    for (member, x) in x.download().iter().enumerate() {
        let (a, b, values) = (&a[member], &b[member], &values[member]);
        let x = &used(x, values);
        if !x.is_empty() {
            trial.assert_same::<T>(&[a, x], &[b, x, values], 2.0 * a.norm());
            trial.assert_same::<T>(&[&x.adjoint(), b, x], &[], (n as f64).sqrt());
        }
    }
}

fn gesvdx<T: Number>(trial: &mut Trial<'_>) {
    let (solver, shape @ [m, n]) = (trial.case.solver, trial.shape());
    let (mut a, scale) = (
        trial.matrices::<T>(shape),
        trial.scale::<T>([1.0, 2.0 * m.max(n) as f64]),
    );
    let stored = scaled::<T>(&mut a, scale);
    let part = Part::choose(trial, a.iter().map(singular_values).collect(), scale);
    let algorithm = trial
        .case
        .pick([Algorithm::Qr, Algorithm::DivideAndConquer]);
    let [mut u, mut vh] =
        [[m, part.room], [part.room, n]].map(|shape| part.vectors::<T>(trial, shape));
    let [_, values] = [
        (None, None),
        (Some(u.lend().view()), Some(vh.lend().view())),
    ]
    .map(|(u, vh)| {
        let (mut gpu, mut values) = (trial.case.main::<T>(&stored), room::<T>(trial, part.room));
        let outcome = solver.gesvdx(
            gpu.lend().view(),
            part.subset.clone(),
            &mut values,
            u,
            vh,
            algorithm,
        );
        part.values::<T>(trial, outcome, &values)
    });
    let (u, vh) = (u.download(), vh.download());
    for (member, (a, values)) in a.iter().zip(&values).enumerate() {
        let (u, v) = (
            used(&u[member], values),
            used(&vh[member].adjoint(), values),
        );
        if !values.is_empty() {
            trial.assert_orthonormal::<T>(&u);
            trial.assert_orthonormal::<T>(&v);
            trial.assert_same::<T>(&[a, &v], &[&u, values], 3.0 * a.norm());
        }
    }
}
