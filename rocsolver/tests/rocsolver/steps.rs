//! The steps of factorisations: how they fit the whole ones, and what they refuse.

use rocsolver::{
    Apply, Complex64, Direction, ErrorKind, Order, Pencil, Pivots, Planes, Result, Side, Triangle,
    View, ViewMut,
};
use testing::assert_refused_exactly;

use crate::support::{Dense, assert_close, solver};

const FORWARD: Direction = Direction::Forward;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_reflections_of_a_qr_become_one_block_in_a_graph() -> Result<()> {
    let solver = solver();
    let stream = solver.stream();
    let a = Dense::from_fn(4, 3, |i, j| Complex64::cis((i * i + 3 * i * j + j) as f64));
    for (order, strides) in [(Order::ColumnMajor, [1, 4]), (Order::RowMajor, [3, 1])] {
        let given = if order == Order::RowMajor {
            a.transpose()
        } else {
            a.clone()
        };
        let (mut qr, mut t) = (stream.upload(given.as_slice())?, stream.zeros(9)?);
        let reflectors = solver.geqrf(qr.strided_mut([4, 3], strides)?)?;
        let mut scales = reflectors.scales().to_vec()?;
        if order == Order::RowMajor {
            scales.iter_mut().for_each(|scale| *scale = scale.conj());
        }
        // One block serves both members.
        let (scales, mut c) = (
            stream.upload(&scales)?,
            stream.upload(&a.as_slice().repeat(2))?,
        );
        let v = qr.strided([4, 3], strides)?;
        let (graph, ()) = stream.capture(|| {
            solver.larft(FORWARD, v, &scales, t.row_major_mut(3, 3)?)?;
            let c = c.column_major_mut(4, 3)?.batched(2, 12)?;
            solver.larfb(
                Side::Left,
                Apply::Adjoint,
                FORWARD,
                v,
                t.row_major(3, 3)?,
                c,
            )
        })?;
        graph.launch()?;
        let qr = qr.to_vec()?;
        let r = Dense::from_fn(4, 3, |i, j| {
            qr[i * strides[0] + j * strides[1]] * f64::from(i <= j)
        });
        for member in c.to_vec()?.chunks(12) {
            assert_close::<Complex64>(&Dense::from_column_slice(4, 3, member), &r);
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn one_factor_serves_a_batch_and_exchanges_fit_a_tall_matrix() -> Result<()> {
    let (solver, lower) = (solver(), Triangle::Lower);
    let stream = solver.stream();
    let (l, mut a) = (stream.upload(&[2.0f64])?, stream.upload(&[4.0, 12.0])?);
    let batch = a.column_major_mut(1, 1)?.batched(2, 1)?.hermitian(lower)?;
    solver.hegst(Pencil::Ax, batch, l.column_major(1, 1)?.triangular(lower)?)?;
    assert_eq!(a.to_vec()?, [1.0, 3.0]);

    let mut tall = stream.upload(&[1.0f64, 2.0, 3.0])?;
    let mut b = stream.duplicate(&tall)?;
    let pivots = solver.getrf(tall.column_major_mut(3, 1)?)?.check()?;
    solver.laswp(&pivots, FORWARD, b.column_major_mut(3, 1)?)?;
    assert_eq!(b.to_vec()?, [3.0, 2.0, 1.0]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn empty_matrices_and_batches_are_left_alone() -> Result<()> {
    let (solver, lower, left) = (solver(), Triangle::Lower, Side::Left);
    let stream = solver.stream();
    let (ones, mut c) = (stream.filled(4, 1.0f64)?, stream.filled(4, 2.0)?);
    for (n, count) in [(0, 1), (2, 0)] {
        let (a, none) = (
            ones.column_major(n, n)?.batched(count, 4)?,
            ones.slice(..0)?,
        );
        let mut c = c.column_major_mut(n, n)?.batched(count, 4)?;
        let pivots = Pivots::upload(stream, n, count, &[])?;
        solver.laswp(&pivots, FORWARD, c.reborrow())?;
        solver.larft(FORWARD, a, none, c.reborrow())?;
        solver.larfb(left, Apply::Q, FORWARD, a, a, c.reborrow())?;
        let v = ones.column_major(n, 1)?.batched(count, 2)?;
        solver.larf(left, Apply::Q, v, ones.slice(..count)?, c.reborrow())?;
        if rocsolver::version()?.is_at_least(3, 28) {
            solver.lasr(left, Planes::WithLast, FORWARD, none, none, c.reborrow())?;
        }
        solver.lauum(c.reborrow().triangular(lower)?)?;
        solver.hegst(
            Pencil::Abx,
            c.reborrow().hermitian(lower)?,
            a.triangular(lower)?,
        )?;
        solver.getri_into(a, &pivots, c)?.check()?;
    }
    let (one, none) = (
        ones.column_major(2, 2)?,
        ones.column_major(2, 2)?.batched(0, 4)?,
    );
    assert!(solver.labrd(one, 0)?.diagonal().is_empty());
    assert!(
        solver
            .latrd(one.hermitian(lower)?, 0)?
            .diagonal()
            .is_empty()
    );
    assert!(solver.labrd(none, 1)?.diagonal().is_empty());
    assert!(
        solver
            .latrd(none.hermitian(lower)?, 1)?
            .diagonal()
            .is_empty()
    );
    assert_eq!(c.to_vec()?, [2.0; 4]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn operands_that_do_not_fit_are_refused() -> Result<()> {
    let (solver, lower, left, q) = (solver(), Triangle::Lower, Side::Left, Apply::Q);
    let stream = solver.stream();
    let (ones, mut c, mut tau) = (
        stream.filled(9, 1.0f32)?,
        stream.filled(9, 2.0)?,
        stream.zeros(2)?,
    );
    let of = |m, n| ones.column_major(m, n).unwrap();
    let mut c = c.column_major_mut(3, 3)?;
    let (pivots, two) = (
        Pivots::upload(stream, 2, 1, &[1, 1])?,
        Pivots::upload(stream, 3, 2, &[0; 6])?,
    );
    let refusals = [
        (
            solver.larfg(c.reborrow(), &mut tau),
            "larfg: x is 3x3, where 3x1 is needed",
        ),
        (
            solver.larfg(c.reborrow().block_mut(0..3, 0..1)?, &mut tau),
            "larfg: scale has 2 elements, where 1 are needed",
        ),
        (
            solver.larf(left, q, of(2, 1), &tau, c.reborrow()),
            "larf: v is 2x1, where 3x1 is needed",
        ),
        (
            solver.larft(FORWARD, of(2, 3), &tau, c.reborrow()),
            "larft: V is 2x3, and so has more vectors than rows",
        ),
        (
            solver.larft(FORWARD, of(3, 2), &tau, c.reborrow()),
            "larft: T is 3x3, where 2x2 is needed",
        ),
        (
            solver.larft(FORWARD, of(3, 3), &tau, c.reborrow()),
            "larft: scales has 2 elements, where 3 are needed",
        ),
        (
            solver.larfb(left, q, FORWARD, of(2, 2), of(2, 2), c.reborrow()),
            "larfb: V is 2x2, where 3x2 is needed",
        ),
        (
            solver.larfb(left, q, FORWARD, of(3, 2), of(3, 3), c.reborrow()),
            "larfb: T is 3x3, where 2x2 is needed",
        ),
        (
            solver.labrd(of(3, 2), 2).map(drop),
            "labrd: 2 steps leave nothing of a 3x2 matrix",
        ),
        (
            solver.latrd(of(3, 3).hermitian(lower)?, 4).map(drop),
            "latrd: 4 steps leave nothing of a 3x3 matrix",
        ),
        (
            solver.laswp(&pivots, FORWARD, c.reborrow()),
            "laswp: the pivots are for 2 rows, not for 3",
        ),
        (
            solver.laswp(&two, FORWARD, c.reborrow()),
            "laswp: the pivots are for 2 members, not for 1",
        ),
        (
            solver.lasr(left, Planes::Neighbours, FORWARD, &tau, &ones, c.reborrow()),
            "lasr: sines has 9 elements, where 2 are needed",
        ),
        (
            solver.hegst(
                Pencil::Ax,
                c.reborrow().hermitian(lower)?,
                of(2, 2).triangular(lower)?,
            ),
            "hegst: the factor is 2x2, where 3x3 is needed",
        ),
        (
            solver.getri_into(of(2, 2), &pivots, c.reborrow()).map(drop),
            "getri_into: the inverse is 3x3, where 2x2 is needed",
        ),
        (
            solver.getri_into(of(3, 3), &pivots, c.reborrow()).map(drop),
            "getri_into: the pivots are for 1 of 2x2, not for 1 of 3x3",
        ),
    ];
    for (outcome, message) in refusals {
        assert_refused_exactly(outcome, ErrorKind::InvalidArgument, message);
    }
    let unit = of(3, 3).triangular(lower)?.unit_diagonal();
    assert_refused_exactly(
        solver.hegst(Pencil::Ax, c.hermitian(lower)?, unit),
        ErrorKind::NotSupported,
        "hegst: the factor's diagonal must be the stored one",
    );
    Ok(())
}
