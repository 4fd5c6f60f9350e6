//! What triangular solves with 64-bit indices and COO make of pivots, new values and graphs.

use rocsparse::*;

use crate::solves::{definite, triangle_of};
use crate::support::*;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn other_formats_name_a_missing_pivot_and_solve_without_entries() -> Result<()> {
    let sparse = sparse();
    let lacking = definite::<f64>(9, 0.6).keep(|i, j| (i, j) != (4, 4) && i != 6);
    for format in 1..4 {
        let a = Solvable::<f64>::new(&sparse, &lacking, format);
        let outcome = sparse.triangular_solver(a.view(), Triangle::Lower, Diagonal::Stored)?;
        let missing = outcome.unwrap_err();
        assert_eq!((missing.row, missing.fault), (4, PivotFault::Missing));
    }
    let hosts = [lacking.keep(|_, _| false), definite::<f64>(0, 1.0), lacking];
    for (host, format) in hosts.iter().flat_map(|it| [(it, 1), (it, 2), (it, 3)]) {
        let (a, n) = (Solvable::<f64>::new(&sparse, host, format), host.shape[0]);
        for (a, host) in [(a.view(), host.clone()), (a.view().t(), host.t())] {
            let solver = sparse.triangular_solver(a, Triangle::Upper, Diagonal::Unit)??;
            let upper = triangle_of(&host, Triangle::Upper, Diagonal::Unit);
            let (b, mut x) = (
                Dense::random::<f64>(2, [n, 1], 1.0),
                sparse.stream().zeros(n)?,
            );
            solver.solve(1.0, a, &b.vector(&sparse), &mut x)?;
            (upper.times(&Dense::column(&x))).assert_near::<f64>(&b, "vector");
            solver.solve_iteratively(9, a, &b.vector(&sparse), &mut x)??;
            (upper.times(&Dense::column(&x))).assert_near::<f64>(&b, "sweeps");
            let b = Dense::random::<f64>(3, [n, 2], 1.0);
            let mut x = b.upload::<f64>(&sparse, Order::RowMajor);
            solver.solve_matrix(1.0, a, x.view_mut())?;
            upper.times(&x.download()).assert_near::<f64>(&b, "matrix");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn wide_solves_take_new_values_and_zero_pivots_in_a_graph_too() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream();
    let entries = [(0, 0, 2f64), (1, 1, 0.0), (2, 1, 1.0), (2, 2, 4.0)];
    let singular = Csr64::from_triplets(stream, [3, 3], entries)?;
    let solver = sparse.triangular_solver(&singular, Triangle::Lower, Diagonal::Stored)??;
    let (b, mut x) = (stream.upload(&[2.0, 4.0, 10.0])?, stream.zeros(3)?);
    let zero = solver.zero_pivot(&singular)?.unwrap();
    assert_eq!((zero.row, zero.fault), (1, PivotFault::Zero));
    assert_eq!(
        solver.solve_iteratively(2, &singular, &b, &mut x)?,
        Err(zero)
    );

    let (mut by_rows, mut by_columns) = (stream.filled(6, 2.0)?, stream.filled(6, 2.0)?);
    solver.solve(1.0, &singular, &b, &mut x)?;
    solver.solve_matrix(1.0, &singular, by_rows.row_major_mut(3, 2)?)?;
    for (got, sound) in [(x.to_vec()?, 1), (by_rows.to_vec()?, 2)] {
        assert!(got[..sound].iter().all(|&it| it == 1.0), "{got:?}");
        assert!(got[sound..].iter().all(|it| it.is_nan()), "{got:?}");
    }

    let a = singular.with_values(&stream.upload(&[2.0, 2.0, 1.0, 4.0])?)?;
    stream.copy(&by_columns, &mut by_rows)?;
    let (graph, ()) = stream.capture(|| {
        solver.solve(1.0, &a, &b, &mut x)?;
        solver.solve_matrix(1.0, &a, by_rows.row_major_mut(3, 2)?)?;
        solver.solve_matrix(1.0, &a, by_columns.row_major_mut(2, 3)?.t())
    })?;
    drop((solver, singular, a));
    graph.launch()?;
    assert_eq!(x.to_vec()?, [1.0, 2.0, 2.0]);
    assert_eq!(by_rows.to_vec()?, [1.0, 1.0, 1.0, 1.0, 0.25, 0.25]);
    assert_eq!(by_columns.to_vec()?, [1.0, 1.0, 0.25, 1.0, 1.0, 0.25]);
    Ok(())
}
