//! Block-tridiagonal systems, against the dense LU of the whole matrix.

use rocsolver::ErrorKind::InvalidArgument;
use rocsolver::*;
use testing::assert_refused;

use crate::support::*;

/// The blocks of the diagonal that starts at block (`row`, `column`), in one line.
fn line(a: &Dense, side: usize, (row, column): (usize, usize), is_stacked: bool) -> Dense {
    let len = a.nrows() - side * (row + column);
    let at = |k: usize, i, j| a[((k + row) * side + i, (k + column) * side + j)];
    match is_stacked {
        true => Dense::from_fn(len, side, |i, j| at(i / side, i % side, j)),
        false => Dense::from_fn(side, len, |i, j| at(j / side, i, j % side)),
    }
}

fn matrices<T: Number>(case: &mut Case<'_>, blocks: usize) -> Vec<Dense> {
    let side = case.size;
    let is_kept = |i: usize, j: usize| (i / side).abs_diff(j / side) <= 1;
    let banded = |a: &Dense| a.map_with_location(|i, j, it| it * f64::from(is_kept(i, j)));
    case.dominant::<T>([side * blocks; 2])
        .iter()
        .map(banded)
        .collect()
}

fn factor<T: Number>(case: &mut Case<'_>, a: &[Dense]) -> Outcome<BlockTridiagonalLu<T>> {
    let (side, is_stacked) = (case.size, case.random.bool());
    let [lower, diagonal, upper] = [(1, 0), (0, 0), (0, 1)]
        .map(|start| Vec::from_iter(a.iter().map(|a| line(a, side, start, is_stacked))));
    let mut parts = [
        case.other::<T>(&lower),
        case.main(&diagonal),
        case.other(&upper),
    ];
    let mut lent = parts.each_mut().map(Gpu::lend);
    let views = lent.each_mut().map(Lent::view);
    let [lower, diagonal, upper] = views.each_ref().map(MatrixMut::as_matrix);
    case.solver.geblttrf_npvt(lower, diagonal, upper).unwrap()
}

/// Rows and columns take turns at the powers of two in `scales`, and B has the last as well.
fn solve<T: Number>(
    case: &mut Case<'_>,
    blocks: usize,
    [of_rows, of_columns, of_b]: [[i32; 2]; 3],
) {
    let (a, columns) = (matrices::<T>(case, blocks), case.pick([1, 2, 5]));
    let b = case.random::<T>([case.size * blocks, columns]);
    let scaled = |all: &[Dense], by: &dyn Fn(usize, usize) -> i32| {
        let one = |a: &Dense| a.map_with_location(|i, j, it| it * 2f64.powi(by(i, j)));
        Vec::from_iter(all.iter().map(one))
    };
    let lu = factor::<T>(
        case,
        &scaled(&a, &|i, j| of_rows[i % 2] + of_columns[j % 2]),
    );
    let lu = lu.check().unwrap();
    assert_eq!(
        (lu.block_size(), lu.size()),
        (case.size, case.size * blocks)
    );
    let mut x = case.other::<T>(&scaled(&b, &|i, j| of_rows[i % 2] + of_b[j % 2]));
    case.solver.geblttrs_npvt(&lu, x.lend().view()).unwrap();
    let x = scaled(&x.download(), &|i, j| of_columns[i % 2] - of_b[j % 2]);
    for ((a, b), x) in a.iter().zip(&b).zip(&x).filter(|((a, _), _)| !a.is_empty()) {
        assert_close::<T>(x, &a.clone().lu().solve(b).unwrap());
    }
}

fn any_layout<T: Number>(case: &mut Case<'_>) {
    let blocks = case.pick([1, 2, 3]);
    solve::<T>(case, blocks, [[0; 2]; 3]);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn block_tridiagonal_solves() {
    let solver = solver();
    for (form, side) in FORMS.into_iter().zip(2..) {
        solve::<f32>(&mut case(&solver, form, side), 3, [[0; 2]; 3]);
    }
    for solve in [solve::<f64>, solve::<Complex32>, solve::<Complex64>] {
        solve(&mut case(&solver, Form::Single, 2), 2, [[0; 2]; 3]);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn block_tridiagonal_solves_take_each_type_and_layout() {
    sweep([
        any_layout::<f32>,
        any_layout::<f64>,
        any_layout::<Complex32>,
        any_layout::<Complex64>,
    ]);
}

fn case(solver: &Solver, form: Form, size: usize) -> Case<'_> {
    let (random, order) = (fastrand::Rng::with_seed(size as u64), ORDERS[size % 2]);
    Case {
        solver,
        random,
        form,
        order,
        size,
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn block_tridiagonal_solves_take_each_size_and_scale() {
    let solver = solver();
    for side in [16, 17, 31, 32, 33, 63, 64, 65] {
        solve::<f32>(&mut case(&solver, Form::Single, side), 3, [[0; 2]; 3]);
    }
    solve::<f64>(&mut case(&solver, Form::Strided, 33), 2, [[0; 2]; 3]);
    solve::<f64>(&mut case(&solver, Form::Single, 2), 130, [[0; 2]; 3]);
    let signs = [
        [[-2, -2], [0, 0], [0, 0]],
        [[2, 2], [0, 0], [0, 0]],
        [[2, -2], [0, 0], [0, 0]],
        [[0, 0], [2, -2], [0, 0]],
        [[0, 0], [0, 0], [-2, 2]],
        [[1, -1], [-1, 1], [1, -1]],
    ];
    for signs in signs {
        let times = |unit: i32| signs.map(|pair| pair.map(|sign| sign * unit));
        solve::<f32>(&mut case(&solver, Form::Single, 18), 2, times(58));
        solve::<Complex32>(&mut case(&solver, Form::Strided, 3), 3, times(58));
        solve::<Complex64>(&mut case(&solver, Form::Single, 2), 3, times(500));
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_bad_block_tridiagonal_member_spoils_only_itself() -> Result<()> {
    let solver = solver();
    let case = &mut case(&solver, Form::Strided, 2);
    for special in [0.0, f64::NAN, f64::INFINITY] {
        let (mut a, b) = (matrices::<f32>(case, 3), case.random::<f32>([6, 1]));
        a[0].view_mut((3, 0), (1, 6)).fill(special.into());
        let (outcome, mut x) = (factor::<f32>(case, &a), case.main::<f32>(&b));
        let failures = Vec::from_iter(outcome.failures()?.iter().map(|it| (it.member, it.cause)));
        let wanted = (special == 0.0).then_some((0, FailureCause::Singular { index: 3 }));
        assert_eq!(failures, wanted.as_slice());
        solver.geblttrs_npvt(outcome.unchecked(), x.lend().view())?;
        let x = x.download();
        assert!(special == 0.0 || !x[0][3].is_finite());
        assert_close::<f32>(&(&a[1] * &x[1]), &b[1]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn one_block_tridiagonal_matrix_serves_a_batch_in_a_graph() -> Result<()> {
    let solver = solver();
    let stream = solver.stream();
    let (mut diagonal, beside) = (stream.upload(&[1f32; 2])?, stream.upload(&[1f32])?);
    let mut b = stream.upload(&[5f32, 3.0, 10.0, 6.0])?;
    let (graph, outcome) = stream.capture(|| {
        let beside = beside.row_major(1, 1)?;
        let outcome = solver.geblttrf_npvt(beside, diagonal.row_major(2, 1)?, beside)?;
        solver.geblttrs_npvt(outcome.unchecked(), b.row_major_mut(2, 1)?.batched(2, 2)?)?;
        Ok::<_, Error>(outcome)
    })?;
    stream.copy_from_host(&[4.0, 2.25], &mut diagonal)?;
    graph.launch()?;
    outcome.check()?;
    assert_eq!(b.to_vec()?, [1.03125, 0.875, 2.0625, 1.75]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn block_tridiagonal_operands_that_do_not_fit_are_named() -> Result<()> {
    let solver = solver();
    let (a, mut b) = (
        solver.stream().zeros::<f32>(16)?,
        solver.stream().zeros::<f32>(16)?,
    );
    let (block, two) = (a.row_major(2, 2)?, a.row_major(4, 2)?);
    let refused = solver.geblttrf_npvt(block, a.row_major(5, 2)?, block);
    assert_refused(refused, InvalidArgument, "the diagonal is 5x2");
    let refused = solver.geblttrf_npvt(block, two, two);
    assert_refused(
        refused,
        InvalidArgument,
        "the upper diagonal is 4x2, where 2x2",
    );
    let refused = solver.geblttrf_npvt(block, two.batched(2, 8)?, block);
    assert_refused(
        refused,
        InvalidArgument,
        "the lower diagonal has 1 members, where 2",
    );
    let blocks = block.batched(2, 0)?;
    let lu = solver
        .geblttrf_npvt(blocks, two.batched(2, 8)?, blocks)?
        .ignore_failures();
    let refused = solver.geblttrs_npvt(&lu, b.row_major_mut(3, 1)?);
    assert_refused(refused, InvalidArgument, "B is 3x1, where 4x1");
    let refused = solver.geblttrs_npvt(&lu, b.row_major_mut(4, 1)?.batched(3, 4)?);
    assert_refused(refused, InvalidArgument, "A has 2 members, where 3");

    solver.geblttrs_npvt(&lu, b.row_major_mut(4, 0)?.batched(2, 4)?)?;
    let none = block.batched(0, 0)?;
    let lu = solver
        .geblttrf_npvt(none, two.batched(0, 8)?, none)?
        .check()?;
    solver.geblttrs_npvt(&lu, b.row_major_mut(4, 1)?.batched(0, 4)?)
}
