//! Empty, huge, singular and refused operands of sums, vectors, block and banded solves and orders.

use rocsparse::ErrorKind::{InvalidArgument, NotSupported};
use rocsparse::*;
use testing::assert_refused;

use crate::support::*;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn operands_without_entries_or_rows_work() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream();
    for n in [0, 4] {
        let a = Csr::<f32>::from_triplets(stream, [n, n], [])?;
        let (blocks, wide) = (sparse.to_bsr(&a, 2)?, sparse.to_csr64(&a)?);
        assert_eq!(
            sparse.geam(1.0, &a, 1.0, &a)?.offsets().to_vec()?,
            vec![0; n + 1]
        );
        assert_eq!(
            sparse.geam(1.0, &wide, 1.0, &wide)?.offsets().to_vec()?,
            vec![0; n + 1]
        );
        assert_eq!(sparse.spgemm_bsr(1.0, &blocks, &blocks)?.nnz(), 0);
        let colouring = sparse.colour(&a)?;
        assert_eq!(colouring.count(), n.min(1));
        assert_eq!(sparse.permute(&a, Some(colouring.order()), None)?.nnz(), 0);

        let (b, mut x) = (stream.filled(n, 3f32)?, stream.zeros(n)?);
        let solver = sparse.triangular_solver(&blocks, Triangle::Lower, Diagonal::Unit)??;
        solver.solve(2.0, &blocks, &b, &mut x)?;
        solver.solve_matrix(0.5, &blocks, x.row_major_mut(n, 1)?)?;
        assert_eq!(x.to_vec()?, vec![3.0; n]);

        let mut nothing = SparseVector::from_host(stream, n, &[0; 0], &[])?;
        sparse.axpby(1.0, &nothing, 2.0, &mut x)?;
        sparse.gather_and_clear(&mut x, &mut nothing)?;
        assert_eq!(
            (sparse.dot(&nothing, &x)?, x.to_vec()?),
            (0.0, vec![6.0; n])
        );
        let beside = stream.zeros(n.saturating_sub(1))?;
        sparse.gtsv(
            [&beside, &b, &beside],
            x.row_major_mut(n, 1)?,
            Pivoting::Likely,
        )?;
        assert_eq!(x.to_vec()?, vec![2.0; n]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_zero_pivot_in_a_block_is_found_and_makes_nan() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream();
    let values = [1f32, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0];
    let a = Bsr::from_host(stream, [4, 4], 2, &[0, 1, 2], &[0, 1], &values)?;
    let solver = sparse.triangular_solver(&a, Triangle::Lower, Diagonal::Stored)??;
    assert_eq!(solver.zero_pivot(&a)?.map(|it| it.row), Some(3));
    let (b, mut x) = (stream.filled(4, 2.0)?, stream.zeros(4)?);
    solver.solve(1.0, &a, &b, &mut x)?;
    let x = x.to_vec()?;
    assert!(x[..3] == [2.0; 3] && x[3].is_nan(), "{x:?}");
    let zero = sparse.ilu0_bsr(&a)?.unwrap_err();
    assert_eq!((zero.row, zero.fault), (3, PivotFault::Zero));
    let gap = Bsr::from_host(stream, [4, 4], 2, &[0, 1, 2], &[0, 0], &values)?;
    let missing = sparse.ilu0_bsr(&gap)?.unwrap_err();
    assert_eq!((missing.row, missing.fault), (2, PivotFault::Missing));
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn vectors_orders_and_solves_replay() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream().clone();
    let mut x = SparseVector::from_host(&stream, 2, &[1], &[0f32])?;
    let a = Bsr::from_host(&stream, [2, 2], 2, &[0, 1], &[0], &[2f32, 0.0, 0.0, 4.0])?;
    let (factors, order) = (
        sparse.ilu0_bsr(&a)??,
        Permutation::from_host(&stream, &[1, 0])?,
    );
    let (main, beside) = (stream.zeros(2)?, stream.filled(1, 0.5f32)?);
    let (mut y, mut z, mut dot) = (stream.zeros(2)?, stream.zeros(2)?, stream.zeros(1)?);
    let (graph, ()) = stream.capture(|| {
        sparse.axpby(2.0, &x, 0.0, &mut y)?;
        factors.solve(&y, &mut z)?;
        sparse.gtsv(
            [&beside, &main, &beside],
            z.row_major_mut(2, 1)?,
            Pivoting::Likely,
        )?;
        sparse.permute_vector(&order, &z, &mut y)?;
        sparse.dot_into(&x, &y, &mut dot)
    })?;
    drop((sparse, factors, order));
    stream.fill(x.values_mut(), 6.0)?;
    graph.launch()?;
    assert_eq!((y.to_vec()?, dot.to_vec()?), (vec![0.0, 6.0], vec![36.0]));
    Ok(())
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn indices_reach_past_32_bits() -> Result<()> {
    let (sparse, far) = (sparse(), (1 << 31) + 5);
    let stream = sparse.stream();
    // Only the pages that are touched take memory.
    let mut x = stream.alloc::<f32>(far + 1)?;
    let mut few = SparseVector::from_host(stream, far + 1, &[3, far], &[2.0, 5.0])?;
    sparse.scatter(&few, &mut x)?;
    assert_eq!(x.slice(far..)?.to_vec()?, [5.0]);
    assert_eq!(
        (sparse.dot(&few, &x)?, few.indices_to_vec()?),
        (29.0, vec![3, far])
    );
    assert_refused(
        sparse.gather_and_clear(&mut x, &mut few),
        NotSupported,
        "32-bit",
    );

    let entries = [(0, 3, 1f32), (0, far, 10.0), (1, far, -1.0)];
    let csr = Csr64::from_triplets(stream, [2, far + 1], entries)?;
    let coo = Coo64::from_triplets(stream, [2, far + 1], entries)?;
    let twice = sparse.geam(1.0, &csr, 1.0, &csr)?;
    assert_eq!(twice.columns().to_vec()?, [3, far as i64, far as i64]);
    for (alpha, a) in [(1.0, csr.view()), (1.0, coo.view()), (0.5, twice.view())] {
        let mut y = stream.zeros(2)?;
        sparse.spmv(alpha, a, &x, 0.0, &mut y)?;
        assert_eq!(y.to_vec()?, [52.0, -5.0]);
    }
    assert_refused(
        sparse.to_csr(&csr),
        NotSupported,
        "too many for 32-bit indices",
    );
    let huge = Coo64::<f32>::from_triplets(stream, [1, 1 << 32], []);
    assert_refused(huge, NotSupported, "too many for rocSPARSE's kernels");
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn what_does_not_fit_is_refused() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream();
    let vector = |indices: &[i64]| SparseVector::from_host(stream, 4, indices, &[1f32, 2.0]);
    assert_refused(
        vector(&[1, 4]),
        InvalidArgument,
        "indices[1] is 4, outside 0..4",
    );
    assert_refused(vector(&[1, 1]), InvalidArgument, "indices[1] is 1 after 1");
    assert_refused(
        vector(&[1]),
        InvalidArgument,
        "values has 2 elements, where 1",
    );
    let order = |order: &[i32]| Permutation::from_host(stream, order);
    assert_refused(
        order(&[0, 2]),
        InvalidArgument,
        "order[1] is 2, outside 0..2",
    );
    assert_refused(order(&[1, 0, 1]), InvalidArgument, "order[2] is 1 again");
    let made = Csr64::from_host(stream, [1, 2], &[0, 1], &[2], &[1f32]);
    assert_refused(made, InvalidArgument, "columns[0] is 2, outside 0..2");

    let (x, mut y) = (vector(&[0, 3])?, stream.zeros::<f32>(3)?);
    assert_refused(
        sparse.scatter(&x, &mut y),
        InvalidArgument,
        "y has 3 elements, where 4",
    );
    let dense = stream.zeros::<f32>(12)?;
    assert_refused(
        sparse.gemvi(1.0, dense.row_major(3, 4)?, &x, 0.0, &mut y),
        NotSupported,
        "row-major",
    );
    let main = dense.slice(..3)?;
    let solved = sparse.gtsv([main; 3], y.row_major_mut(3, 1)?, Pivoting::Likely);
    assert_refused(
        solved,
        InvalidArgument,
        "diagonal 0 has 3 elements, where 2",
    );

    let a = Csr::from_triplets(stream, [4, 4], [(0, 0, 1f32)])?;
    let short = order(&[1, 0])?;
    assert_refused(
        sparse.permute(&a, None, Some(&short)),
        InvalidArgument,
        "has 2 elements, where 4",
    );
    let [small, large] = [sparse.to_bsr(&a, 2)?, sparse.to_bsr(&a, 4)?];
    assert_refused(
        sparse.geam(1.0, &small, 1.0, &large),
        InvalidArgument,
        "blocks of 2x2, but B of 4x4",
    );
    assert_refused(
        sparse.spgemm_bsr(1.0, &small, &large),
        InvalidArgument,
        "blocks of 2x2",
    );
    let (coo, wide) = (sparse.to_coo(&a)?, sparse.to_csr64(&a)?);
    assert_refused(
        sparse.geam(1.0, &coo, 1.0, &coo),
        NotSupported,
        "takes no Coo",
    );
    assert_refused(
        sparse.spgemm(1.0, &wide, &wide),
        NotSupported,
        "32-bit indices",
    );
    let solver = sparse.triangular_solver(&sparse.to_csc64(&a)?, Triangle::Lower, Diagonal::Unit);
    assert_refused(solver, NotSupported, "takes no Csc");
    Ok(())
}
