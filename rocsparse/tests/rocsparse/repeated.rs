//! Sparse products on a fixed pattern.

use rocsparse::ErrorKind::{InvalidArgument, InvalidState, NotSupported};
use rocsparse::*;
use testing::assert_refused;

use crate::support::*;

/// rocSPARSE chooses a kernel for each row of the product by its length.
fn rows_of<T: Number>(lengths: &[usize]) {
    let (sparse, m, n) = (sparse(), lengths.len(), lengths.iter().max().unwrap() + 7);
    // Each row of the product is the sum of two rows of B, which overlap.
    let left = Dense::random::<T>(1, [m, 2 * m], 1.0).keep(|i, k| k / 2 == i);
    let right = Dense::random::<T>(2, [2 * m, n], 1.0)
        .keep(|k, j| j + lengths[k / 2] >= n && j % 3 != k % 2);
    let (a, b) = (left.csr::<T>(&sparse), right.csr::<T>(&sparse));
    let plan = sparse.plan_spgemm(&a, &b).unwrap();
    let mut c = plan.zeros().unwrap();
    assert_eq!(c.nnz(), lengths.iter().sum());
    assert_well_formed(&sparse, &c);
    let [first, second] = factors::<T>();
    let on_device = sparse.stream().upload(&[second]).unwrap();
    for (factor, alpha) in [(Factor::from(first), first), ((&on_device).into(), second)] {
        plan.spgemm(factor, &a, &b, &mut c).unwrap();
        let wanted = left.times(&right).map(|_, _, it| it * alpha.widen());
        Dense::of(&c).assert_near::<T>(&wanted, "rows");
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_repeated_product_skips_no_long_row() {
    rows_of::<Complex64>(&[3, 2049, 0]);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn a_repeated_product_has_rows_of_each_length() {
    let lengths = [
        4097, 0, 1, 16, 17, 32, 33, 256, 257, 512, 513, 1024, 1025, 2048, 2049, 4096,
    ];
    rows_of::<f32>(&lengths);
    rows_of::<f64>(&lengths);
    rows_of::<Complex32>(&lengths);
    rows_of::<Complex64>(&lengths);
    // So many that the sort by length takes several blocks.
    rows_of::<f32>(&Vec::from_iter((0..2100).map(|i| i * 7 % 19)));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_repeated_product_may_have_no_entries() -> Result<()> {
    let sparse = sparse();
    let make =
        |shape, entries: &[_]| Csr::<f32>::from_triplets(sparse.stream(), shape, entries.to_vec());
    for (a, b) in [
        (make([0, 2], &[])?, make([2, 2], &[(0, 0, 1.0)])?),
        (make([2, 0], &[])?, make([0, 2], &[])?),
        (make([2, 2], &[(0, 0, 1.0)])?, make([2, 0], &[])?),
        (make([2, 2], &[(0, 0, 1.0)])?, make([2, 2], &[(1, 0, 1.0)])?),
    ] {
        let plan = sparse.plan_spgemm(&a, &b)?;
        let mut c = plan.zeros()?;
        plan.spgemm(1.0, &a, &b, &mut c)?;
        assert_eq!((c.shape(), c.nnz()), ([a.shape()[0], b.shape()[1]], 0));
        assert_well_formed(&sparse, &c);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_repeated_product_takes_only_its_own_indices() -> Result<()> {
    let sparse = sparse();
    let [a, mut other] =
        [1, 2].map(|seed| Dense::random::<f32>(seed, [3, 3], 1.0).csr::<f32>(&sparse));
    let wide = Dense::random::<f32>(3, [2, 4], 1.0).csr::<f32>(&sparse);
    assert_refused(sparse.plan_spgemm(&a, &wide), InvalidArgument, "B is 2x4");
    let plan = sparse.plan_spgemm(&a, &a)?;
    let mut c = plan.zeros()?;
    assert_refused(
        plan.spgemm(1.0, &other, &a, &mut c),
        InvalidArgument,
        "A does not share",
    );
    assert_refused(
        plan.spgemm(1.0, &a, &other, &mut c),
        InvalidArgument,
        "B does not share",
    );
    assert_refused(
        plan.spgemm(1.0, &a, &a, &mut other),
        InvalidArgument,
        "C does not share",
    );
    assert_refused(
        plan.spgemm(1.0, a.t(), &a, &mut c),
        NotSupported,
        "no transposed",
    );
    assert_refused(
        plan.spgemm(a.values(), &a, &a, &mut c),
        InvalidArgument,
        "a factor has 9",
    );
    sparse.stream().capture(|| {
        assert_refused(plan.spgemm(1.0, &a, &a, &mut c), InvalidState, "spgemm");
        assert_refused(sparse.plan_spgemm(&a, &a), InvalidState, "plan_spgemm");
        Ok::<_, Error>(())
    })?;
    Ok(())
}
