//! Sparse factors, and the solutions that come from them.

use rocsolver::{Complex64, Real, SparseMethod, SparseTriangle};

use super::factorisations::{assert_solved, sides};
use super::{Plan, Trial, kinds_and_scales, plan, run, scaled, sizes};
use crate::support::{CANARY, Dense, Form, Number};

/// Both methods in both precisions, which stand in for the four types.
fn check_all(plans: impl IntoIterator<Item = Plan>) {
    let form = Some(Form::Single);
    run(
        [lu::<f32>, lu::<f64>, cholesky::<f32>, cholesky::<f64>],
        Vec::from_iter(plans.into_iter().map(|plan| Plan { form, ..plan })),
    );
}

#[test]
#[ignore = "needs a GPU, rocsparse: run `cargo xtask test`"]
fn each_type_and_method() {
    check_all((0..4).map(|i| plan(5 * i, i, [9, 12, 12, 33][i])));
}

#[test]
#[ignore = "needs a GPU, rocsparse: run `cargo xtask test --full`"]
fn each_kind_and_scale() {
    check_all(kinds_and_scales());
}

#[test]
#[ignore = "needs a GPU, rocsparse: run `cargo xtask test --full`"]
fn each_size() {
    check_all(sizes(&[255, 256, 257]));
}

/// rocSPARSE's Cholesky kernel keeps a row in a table, and looks there for the column that it lacks.
#[test]
#[ignore = "needs a GPU, rocsparse: run `cargo xtask test --full`"]
fn a_longest_row_may_fill_the_kernels_table() {
    let longest = [32, 64, 128, 256, 512, 513, 1024].into_iter();
    check_all(longest.flat_map(|len| [1, 2].map(|number| plan(0, number, len + 1))));
}

fn lu<T: Number + Real>(trial: &mut Trial<'_>) {
    check::<T>(trial, true);
}

fn cholesky<T: Number + Real>(trial: &mut Trial<'_>) {
    check::<T>(trial, false);
}

/// Which entries a matrix has: some near the diagonal, a few anywhere, and all but the first of the
/// last row. Cholesky's are symmetric.
fn pattern(trial: &mut Trial<'_>, is_lu: bool) -> Vec<Vec<bool>> {
    let (n, random) = (trial.case.size, &mut trial.case.random);
    let mut has = vec![vec![false; n]; n];
    for (i, row) in has.iter_mut().enumerate() {
        row[i] = true;
        let reach = if i % 8 == 0 { n } else { 4 };
        for _ in 0..2 {
            let j = random.usize(i.saturating_sub(reach)..n.min(i + reach));
            row[j] |= i.max(j) < n - 1;
        }
    }
    has[n - 1][1..].fill(true);
    has[1.min(n - 1)][0] |= n > 2;
    for (i, j) in (0..n).flat_map(|i| (0..n).map(move |j| (i, j))) {
        has[i][j] |= !is_lu && has[j][i];
    }
    has
}

/// One of the plan's kind, with these entries and a dominant diagonal.
fn matrix<T: Number>(trial: &mut Trial<'_>, has: &[Vec<bool>], is_lu: bool) -> Dense {
    let n = has.len();
    let mut a = (trial.plan.kind).make::<T>(&mut trial.case.random, [n, n], !is_lu);
    a = a.map_with_location(|i, j, x| x * f64::from(has[i][j]));
    for i in 0..n {
        a[(i, i)] = (1.0 + a.row(i).iter().map(|x| x.norm()).sum::<f64>()).into();
    }
    a.unscale(a.camax())
}

fn dense<T: Number + Real>(triangle: &SparseTriangle<T>) -> Dense {
    let [offsets, columns] = [&triangle.offsets, &triangle.columns].map(|it| it.to_vec().unwrap());
    let (values, n) = (triangle.values.to_vec().unwrap(), offsets.len() - 1);
    assert_eq!([offsets[0], offsets[n]], [0, values.len() as i32]);
    let mut a = Dense::zeros(n, n);
    for i in 0..n {
        let row = offsets[i] as usize..offsets[i + 1] as usize;
        assert!(columns[row.clone()].is_sorted_by(|x, y| x < y));
        row.for_each(|at| a[(i, columns[at] as usize)] = values[at].widen());
    }
    a
}

fn check<T: Number + Real>(trial: &mut Trial<'_>, is_lu: bool) {
    let (solver, n, has) = (trial.case.solver, trial.case.size, pattern(trial, is_lu));
    let [rows, columns] = [(); 2].map(|()| {
        let mut order = Vec::from_iter(0..n as i32);
        trial.case.random.shuffle(&mut order);
        order
    });
    let (method, columns) = match is_lu {
        true => (
            SparseMethod::Lu {
                rows: &rows,
                columns: &columns,
            },
            &columns,
        ),
        false => (SparseMethod::Cholesky { order: &rows }, &rows),
    };
    let [row_places, column_places] = [&rows, columns].map(|order| {
        let mut places = Vec::from_iter(0..n);
        places.sort_by_key(|&place| order[place]);
        places
    });
    let place = |i: usize, j: usize| (row_places[i], column_places[j]);
    let (mut offsets, mut entries) = (vec![0], Vec::new());
    for i in 0..n {
        entries.extend(
            (0..n)
                .map(|j| (i, j))
                .filter(|&(i, j)| has[place(i, j).0][place(i, j).1]),
        );
        offsets.push(entries.len() as i32);
    }
    let indices = Vec::from_iter(entries.iter().map(|&(_, j)| j as i32));

    let scale = trial.scale::<T>([4.0 * n as f64, 8.0 * n as f64]);
    let mut factors = None;
    for scale in [1.0, scale] {
        let mut ordered = [matrix::<T>(trial, &has, is_lu)];
        let given = scaled::<T>(&mut ordered, scale).remove(0);
        let value = |&(i, j): &(usize, usize)| match is_lu || j <= i {
            true => T::narrow(given[place(i, j)]),
            false => T::narrow(CANARY),
        };
        let values = Vec::from_iter(entries.iter().map(value));
        let values = solver.stream().upload(&values).unwrap();
        let factors = match &mut factors {
            None => factors.insert(
                solver
                    .csrrf(method, &offsets, &indices, &values)
                    .unwrap()
                    .check()
                    .unwrap(),
            ),
            Some(factors) => {
                factors.refactor(&values).unwrap().check().unwrap();
                factors
            }
        };
        assert_eq!(factors.size(), n);

        let (l, u) = factors.triangles().unwrap();
        let (l, u) = match (dense(&l), u) {
            (l, Some(u)) if is_lu => (l, dense(&u).unscale(scale)),
            (l, None) if !is_lu => (l.unscale(scale.sqrt()), l.unscale(scale.sqrt()).adjoint()),
            _ => panic!("the triangles are not the method's"),
        };
        assert!(l == l.lower_triangle() && u == u.upper_triangle());
        assert!(!is_lu || l.diagonal().iter().all(|&x| x == Complex64::ONE));
        trial.assert_same::<T>(&[&l, &u], &[&ordered[0]], ordered[0].norm());

        let a = [Dense::from_fn(n, n, |i, j| ordered[0][place(i, j)])];
        for _ in 0..2 {
            let [b, stored] = sides::<T>(trial, n, scale);
            let mut x = trial.case.other::<T>(&stored);
            factors.solve(x.lend().view()).unwrap();
            assert_solved::<T>(trial, &a, &x.download(), &b);
        }
    }
}
