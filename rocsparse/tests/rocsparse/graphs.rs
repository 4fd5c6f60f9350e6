//! What a graph can hold, and what it cannot.

use rocsparse::*;

use crate::solves::definite;
use crate::support::*;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn products_replay_after_their_handle_and_matrices_are_dropped() {
    let sparse = sparse();
    let stream = sparse.stream().clone();
    let (host, input) = (
        definite::<f64>(8, 0.4),
        Dense::random::<f64>(2, [8, 1], 1.0),
    );
    let csr = host.csr::<f64>(&sparse);
    let (csc, coo) = (sparse.to_csc(&csr).unwrap(), sparse.to_coo(&csr).unwrap());
    let (bsr, plan) = (
        sparse.to_bsr(&csr, 2).unwrap(),
        sparse.plan_spmv(&csr).unwrap(),
    );
    let mut sampled = csr.with_values(csr.values()).unwrap();
    let (mut x, mut y) = (
        stream.zeros::<f64>(8).unwrap(),
        stream.zeros::<f64>(8).unwrap(),
    );
    let (later, one) = (input.vector::<f64>(&sparse), stream.upload(&[1.0]).unwrap());
    let record = || {
        plan.spmv(1.0, &csr, &x, 0.0, &mut y)?;
        let column = x.row_major(8, 1)?;
        for a in [csr.view(), csc.view(), coo.view(), bsr.view()] {
            sparse.spmv(&one, a, &x, 1.0, &mut y)?;
            sparse.spmm(1.0, a, column, 1.0, y.row_major_mut(8, 1)?)?;
        }
        sparse.sddmm(1.0, column, column.t(), 0.0, &mut sampled)
    };
    let (graph, ()) = stream.capture(record).unwrap();
    drop((sparse, plan, csr, csc, coo, bsr));
    stream.copy(&later, &mut x).unwrap();
    for _ in 0..2 {
        graph.launch().unwrap();
        Dense::column(&y).assert_near::<f64>(&host.times(&input).mix(9.0, 0.0, &input), "replay");
    }
    let outer = input
        .times(&input.t())
        .keep(|i, j| host.at(i, j) != C::ZERO);
    Dense::of(&sampled).assert_near::<f64>(&outer, "sddmm");
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn solves_replay_and_what_waits_is_refused_without_harm() {
    let sparse = sparse();
    let (stream, host) = (sparse.stream(), definite::<f64>(6, 1.0));
    let (a, input) = (
        host.csr::<f64>(&sparse),
        Dense::random::<f64>(2, [6, 1], 1.0),
    );
    let (lu, cholesky) = (
        sparse.ilu0(&a).unwrap().unwrap(),
        sparse.ic0(&a).unwrap().unwrap(),
    );
    let solver = sparse
        .triangular_solver(&a, Triangle::Lower, Diagonal::Stored)
        .unwrap()
        .unwrap();
    let [mut b, mut x, mut z] = [(); 3].map(|()| stream.zeros::<f64>(6).unwrap());
    let sides = Dense::random::<f64>(3, [6, 2], 1.0);
    let [mut warm, mut many] = [(); 2].map(|()| sides.upload::<f64>(&sparse, Order::ColumnMajor));
    solver.solve_matrix(1.0, &a, warm.view_mut()).unwrap();
    let record = || {
        for refused in [
            sparse.to_csc(&a).err(),
            sparse.spgemm(1.0, &a, &a).err(),
            sparse.sparsify(b.row_major(2, 3)?).err(),
            sparse.plan_spmv(&a).err(),
            sparse.ilu0(&a).err(),
            solver.zero_pivot(&a).err(),
            solver.solve_matrix(1.0, &a, x.row_major_mut(6, 1)?).err(),
            Csr::from_triplets(stream, [1, 1], [(0, 0, 1.0)]).err(),
            Sparse::new(stream).err(),
        ] {
            assert_eq!(refused.unwrap().kind(), ErrorKind::InvalidState);
        }
        solver.solve_matrix(1.0, &a, many.view_mut())?;
        lu.solve(&b, &mut x)?;
        cholesky.solve(&b, &mut z)
    };
    let (graph, ()) = stream.capture(record).unwrap();
    drop((lu, cholesky, solver));
    stream.copy(&input.vector(&sparse), &mut b).unwrap();
    graph.launch().unwrap();
    // The matrix is full, so its incomplete factors are exact.
    for x in [x, z] {
        host.times(&Dense::column(&x))
            .assert_near::<f64>(&input, "replay");
    }
    host.keep(|i, j| i >= j)
        .times(&many.download())
        .assert_near::<f64>(&sides, "matrix");
}
