//! The workspace, graphs, and batches that share one matrix or have none.

use rocsolver::{
    Algorithm, Error, ErrorKind, Pivots, PointersMut, Result, Solver, Triangle, View, ViewMut,
};

use crate::support::solver;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_version_is_three_numbers() {
    let version = rocsolver::version().unwrap();
    assert!(version.is_at_least(3, 24), "{version}");
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_workspace_grows_unless_it_is_fixed() -> Result<()> {
    let blas = solver().blas().clone();
    let solver = Solver::sharing(&blas)?;
    let (mut a, mut b) = (
        blas.stream().upload(&[2.0f64, 0.0])?,
        blas.stream().upload(&[6.0, 1.0])?,
    );
    let mut fit = || {
        solver
            .gels(a.column_major_mut(2, 1)?, b.column_major_mut(2, 1)?)?
            .check()
    };

    blas.fix_workspace(1)?;
    let error = fit().unwrap_err();
    assert!(
        matches!(
            error,
            Error::Call {
                function: "rocsolver_dgels",
                ..
            }
        ),
        "{error}"
    );
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);

    blas.resize_workspace(1)?;
    fit()?;
    assert!(blas.workspace_bytes()? > 1);
    assert_eq!(b.to_vec()?[0], 3.0);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn one_factorisation_serves_a_batch_and_an_empty_batch_works() -> Result<()> {
    let solver = solver();
    let stream = solver.stream();
    // The factors of [[0, 2], [4, 0]].
    let mut lu = stream.upload(&[4.0f32, 0.0, 0.0, 2.0])?;
    let pivots = Pivots::upload(stream, 2, 1, &[1, 1])?;
    let mut sides = [stream.upload(&[2.0, 4.0])?, stream.upload(&[6.0, 8.0])?];
    solver.getrs(
        lu.column_major(2, 2)?,
        &pivots,
        PointersMut::new(stream, &mut sides)?.column_major_mut(2, 1)?,
    )?;
    assert_eq!(
        [sides[0].to_vec()?, sides[1].to_vec()?],
        [[1.0, 1.0], [2.0, 3.0]]
    );

    let none = solver.gesv(
        lu.row_major_mut(2, 2)?.batched(0, 4)?,
        sides[0].row_major_mut(2, 1)?.batched(0, 2)?,
    )?;
    assert_eq!(none.check()?.count(), 0);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_graph_replays_solves_and_keeps_its_pivots_to_itself() -> Result<()> {
    let solver = solver();
    let stream = &solver.stream().clone();
    let mut source = stream.zeros::<f64>(4)?;
    let mut solutions = stream.zeros::<f64>(6)?;
    let (graph, outcome) = stream.capture(|| {
        stream.fill(&mut solutions, 8.0)?;
        let a = || stream.duplicate(&source);
        solver
            .posv(
                a()?.row_major_mut(2, 2)?.hermitian(Triangle::Lower)?,
                solutions.slice_mut(..2)?.row_major_mut(2, 1)?,
            )?
            .ignore_failures();
        solver
            .gels(
                a()?.row_major_mut(2, 2)?,
                solutions.slice_mut(2..4)?.row_major_mut(2, 1)?,
            )?
            .ignore_failures();
        solver.gesv(
            a()?.row_major_mut(2, 2)?,
            solutions.slice_mut(4..)?.row_major_mut(2, 1)?,
        )
    })?;

    let misuse =
        |a: &mut hip::Buffer<f64>| solver.getri(a.row_major_mut(2, 2)?, outcome.unchecked());
    assert_eq!(
        misuse(&mut source).unwrap_err().kind(),
        ErrorKind::InvalidState
    );
    assert_eq!(
        stream.capture(|| misuse(&mut source)).unwrap_err().kind(),
        ErrorKind::InvalidState
    );
    let iterating = stream.capture(|| {
        solver.gesvd(
            source.row_major_mut(2, 2)?,
            solutions.slice_mut(..2)?,
            None,
            None,
            Algorithm::Qr,
        )
    });
    assert_eq!(iterating.unwrap_err().kind(), ErrorKind::InvalidState);
    drop(solver);

    graph.launch()?;
    assert_eq!(outcome.failures()?.len(), 1);
    stream.copy_from_host(&[4.0, 0.0, 0.0, 16.0], &mut source)?;
    graph.launch()?;
    assert_eq!(outcome.failures()?, []);
    assert_eq!(solutions.to_vec()?, [2.0, 0.5].repeat(3));
    Ok(())
}
