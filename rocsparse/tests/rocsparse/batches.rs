//! One sparse matrix times a batch of dense ones.

use rocblas::Pointers;
use rocsparse::ErrorKind::{InvalidArgument, NotSupported};
use rocsparse::*;
use testing::assert_refused;

use crate::support::*;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_batch_replays_and_a_nan_stays_in_its_rows_and_member() -> Result<()> {
    let sparse = sparse();
    let host = Dense::random::<f32>(1, [6, 5], 0.4);
    let a = host.csr::<f32>(&sparse);
    let mut b = [2, 3, 4].map(|seed| Dense::random::<f32>(seed, [5, 3], 1.0));
    b[1] = b[1].map(|i, j, it| {
        if (i, j) == (0, 1) {
            f64::NAN.into()
        } else {
            it
        }
    });
    let old = [5, 6, 7].map(|seed| Dense::random::<f32>(seed, [6, 3], 1.0));
    let given = Members::<f32>::upload(&sparse, &b, Order::RowMajor, false);
    let [mut each, mut shared] =
        [(); 2].map(|()| Members::<f32>::upload(&sparse, &old, Order::RowMajor, false));
    let (graph, ()) = sparse.stream().capture(|| {
        sparse.spmm(2.0, &a, given.view(), 0.5, each.view_mut())?;
        sparse.spmm(2.0, &a, given.first(), 0.5, shared.view_mut())
    })?;
    graph.launch()?;
    for (k, (each, shared)) in each.download().iter().zip(shared.download()).enumerate() {
        each.assert_near::<f32>(&host.times(&b[k]).mix(2.0, 0.5, &old[k]), "each");
        shared.assert_near::<f32>(&host.times(&b[0]).mix(2.0, 0.5, &old[k]), "shared");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn a_batch_may_be_longer_than_a_grid() -> Result<()> {
    let (sparse, count) = (sparse(), 65_538);
    let a = Csr::from_triplets(sparse.stream(), [1, 1], [(0, 0, 3f32)])?;
    let host = Vec::from_iter((0..count).map(|it| it as f32));
    let (b, mut c) = (
        sparse.stream().upload(&host)?,
        sparse.stream().zeros(count)?,
    );
    let (from, to) = (
        b.row_major(1, 1)?.batched(count, 1)?,
        c.row_major_mut(1, 1)?.batched(count, 1)?,
    );
    sparse.spmm(1.0, &a, from, 0.0, to)?;
    assert!(
        c.to_vec()?
            .iter()
            .zip(host)
            .all(|(&got, it)| got == 3.0 * it)
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn batches_must_agree_and_may_be_empty() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream();
    let a = Dense::random::<f32>(1, [2, 2], 1.0).csr::<f32>(&sparse);
    let (b, mut c) = (stream.zeros::<f32>(6)?, stream.filled(6, 1f32)?);
    let mut run =
        |a, b, count| sparse.spmm(1.0, a, b, 2.0, c.row_major_mut(2, 1)?.batched(count, 2)?);
    let column = b.row_major(2, 1)?;
    assert_refused(
        run(&a, column.batched(3, 2)?, 2),
        InvalidArgument,
        "B has 3 members, where 2",
    );
    let table = Pointers::new(stream, [&b, &b])?;
    assert_refused(
        run(&a, table.row_major(2, 1)?, 2),
        NotSupported,
        "B is a batch of pointers",
    );
    run(&a, column.batched(0, 2)?, 0)?;
    let no_terms = Csr::from_triplets(stream, [2, 0], [])?;
    run(&no_terms, b.row_major(0, 1)?.batched(3, 2)?, 3)?;
    assert_eq!(c.to_vec()?, [2.0; 6]);
    Ok(())
}
