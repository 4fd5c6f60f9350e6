//! New values for factors that have been analysed.

use rocsparse::ErrorKind::{InvalidArgument, InvalidState, NotSupported};
use rocsparse::*;
use testing::assert_refused;

use crate::solves::definite;
use crate::support::*;

/// A band has room for its complete factors, so those of any matrix within it solve exactly.
fn in_a_band<T: Number>(n: usize, side: usize, exponent: i32) {
    let sparse = sparse();
    let stream = sparse.stream();
    let is_in_band = |i: usize, j: usize| (i / side).abs_diff(j / side) <= 2;
    let first = definite::<T>(n, 1.0).keep(is_in_band).csr::<T>(&sparse);
    let in_blocks = sparse.to_bsr(&first, side).unwrap();
    let hermitian =
        definite::<T>(n, 0.5).keep(|i, j| is_in_band(i, j) && (i == j || (i + j) % 3 > 0));
    let general = hermitian.map(|i, j, it| if i < j { it * -2.0 } else { it });
    let wanted = Dense::random::<T>(4, [n, 1], 1.0);
    let (b, mut x) = (
        wanted.scaled(exponent).vector::<T>(&sparse),
        stream.zeros::<T>(n).unwrap(),
    );
    for (host, solver, block_solver) in [
        (general, sparse.ilu0(&first), sparse.ilu0_bsr(&in_blocks)),
        (hermitian, sparse.ic0(&first), sparse.ic0_bsr(&in_blocks)),
    ] {
        let (mut solver, mut block_solver) =
            (solver.unwrap().unwrap(), block_solver.unwrap().unwrap());
        let a = host.scaled(exponent).csr::<T>(&sparse);
        solver.refactor(&a).unwrap().unwrap();
        solver.solve(&b, &mut x).unwrap();
        host.times(&Dense::column(&x))
            .assert_near::<T>(&wanted, "CSR");
        stream.fill(&mut x, T::zeroed()).unwrap();
        block_solver
            .refactor(&sparse.to_bsr(&a, side).unwrap())
            .unwrap()
            .unwrap();
        block_solver.solve(&b, &mut x).unwrap();
        host.times(&Dense::column(&x))
            .assert_near::<T>(&wanted, "BSR");
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn factors_with_room_for_fill_in_solve_another_matrix_exactly() {
    in_a_band::<f32>(10, 2, 0);
    in_a_band::<Complex32>(8, 2, -100);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn new_factors_take_each_size_and_scale() {
    for (n, side) in [
        (0, 1),
        (1, 1),
        (33, 3),
        (64, 16),
        (65, 1),
        (132, 33),
        (257, 1),
    ] {
        in_a_band::<f64>(n, side, 0);
    }
    in_a_band::<Complex64>(36, 9, 900);
    in_a_band::<f32>(12, 3, 100);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_graph_sees_new_factors_and_a_breakdown_leaves_the_old() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream();
    let diagonal =
        |values: [f32; 2]| Csr::from_triplets(stream, [2, 2], [0, 1].map(|i| (i, i, values[i])));
    let (first, b, mut x) = (
        diagonal([1.0; 2])?,
        stream.filled(2, 16f32)?,
        stream.zeros(2)?,
    );
    for (mut solver, fault) in [
        (sparse.ilu0(&first)??, PivotFault::Zero),
        (sparse.ic0(&first)??, PivotFault::NotPositive),
    ] {
        let (graph, ()) = stream.capture(|| solver.solve(&b, &mut x))?;
        for (values, wanted) in [([4.0, 0.0], [16.0; 2]), ([4.0, 16.0], [4.0, 1.0])] {
            let outcome = solver.refactor(first.view_with(&stream.upload(&values)?)?)?;
            assert_eq!(
                outcome.err().map(|it| (it.row, it.fault)),
                (values[1] == 0.0).then_some((1, fault))
            );
            graph.launch()?;
            assert_eq!(x.to_vec()?, wanted);
        }
    }
    let mut boosted = sparse.ilu0_boosted(&first, Boost::new(0.5, 8.0))??;
    boosted.refactor(&diagonal([2.0, 0.25])?)??;
    assert_eq!(boosted.factors().values().to_vec()?, [2.0, 8.0]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_matrix_that_does_not_fit_the_factors_is_named() -> Result<()> {
    let sparse = sparse();
    let with = |more: &[(usize, usize)]| {
        let places = (0..4).map(|i| (i, i)).chain(more.iter().copied());
        Csr::from_triplets(sparse.stream(), [4, 4], places.map(|(i, j)| (i, j, 1f32)))
    };
    let (first, other) = (with(&[])?, with(&[(3, 0), (1, 3)])?);
    let (mut lu, mut cholesky) = (sparse.ilu0(&first)??, sparse.ic0(&first)??);
    let mut blocks = sparse.ilu0_bsr(&sparse.to_bsr(&first, 2)?)??;
    assert_refused(lu.refactor(&other), InvalidArgument, "an entry at (1, 3)");
    assert_refused(
        cholesky.refactor(&other),
        InvalidArgument,
        "an entry at (3, 0)",
    );
    assert_refused(
        blocks.refactor(&sparse.to_bsr(&other, 2)?),
        InvalidArgument,
        "an entry at (0, 2)",
    );
    assert_refused(
        blocks.refactor(&sparse.to_bsr(&first, 4)?),
        InvalidArgument,
        "blocks of 4x4",
    );
    assert_refused(blocks.refactor(&first), NotSupported, "a Bsr matrix");
    assert_refused(lu.refactor(first.t()), NotSupported, "no transposed");
    assert_refused(
        lu.refactor(&sparse.to_coo(&first)?),
        NotSupported,
        "not a Coo",
    );
    let (small, empty) = (
        Csr::from_triplets(sparse.stream(), [3, 3], [])?,
        Csr::from_triplets(sparse.stream(), [4, 4], [])?,
    );
    assert_refused(lu.refactor(&small), InvalidArgument, "A is 3x3");
    assert_eq!(lu.refactor(&empty)?.unwrap_err().row, 0);
    sparse.stream().capture(|| {
        assert_refused(lu.refactor(&first), InvalidState, "refactor");
        Ok::<_, Error>(())
    })?;
    Ok(())
}
