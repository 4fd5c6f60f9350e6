//! Some of the entries of a matrix.

use rocsparse::ErrorKind::{InvalidArgument, InvalidState};
use rocsparse::Pruning::{Percentage, Threshold};
use rocsparse::*;
use testing::assert_refused;

use crate::support::*;

/// Entries are copied, so they must agree to the bit.
#[track_caller]
fn assert_has<T: Number>(sparse: &Sparse, got: Result<Csr<T>>, wanted: &Dense) {
    let got = got.unwrap();
    assert_well_formed(sparse, &got);
    assert_eq!(
        (got.shape(), got.nnz()),
        (wanted.shape, wanted.triplets::<C>().len())
    );
    assert_eq!(Dense::of(&got).triplets::<C>(), wanted.triplets::<C>());
}

fn check<T: Number>(sparse: &Sparse, shape @ [m, n]: [usize; 2], density: f64, exponent: i32) {
    let host = Dense::random::<T>((m + n) as u64, shape, density).keep(|i, _| i % 5 != 3);
    let host = host.scaled(exponent).map(|_, _, it| T::narrow(it).widen());
    let (a, dense) = (
        host.csr::<T>(sparse),
        host.upload::<T>(sparse, ORDERS[m % 2]),
    );
    let above = |limit: f64| host.keep(|i, j| host.at(i, j).norm() > limit);
    let threshold = 0.25 * 2f64.powi(exponent);
    assert_has(
        sparse,
        sparse.prune(&a, Threshold(threshold)),
        &above(threshold),
    );

    let mut sizes = Vec::from_iter((0..m * n).map(|k| host.at(k / n, k % n).norm()));
    sizes.sort_by(f64::total_cmp);
    let limit = |sizes: &[f64], percent: usize| {
        let last = (sizes.len() * percent).div_ceil(100).checked_sub(1);
        last.map_or(0.0, |last| sizes[last])
    };
    let stored = &sizes[m * n - a.nnz()..];
    assert_has(
        sparse,
        sparse.prune(&a, Percentage(30.0)),
        &above(limit(stored, 30)),
    );
    assert_has(
        sparse,
        sparse.prune_dense(dense.view(), Percentage(80.0)),
        &above(limit(&sizes, 80)),
    );
    assert_has(sparse, sparse.tril(&a, 0), &host.keep(|i, j| j <= i));
    assert_has(sparse, sparse.triu(&a, 2), &host.keep(|i, j| j >= i + 2));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn pruning_agrees_with_a_sort_on_the_host() {
    let sparse = sparse();
    check::<f32>(&sparse, [9, 70], 0.5, 0);
    check::<f64>(&sparse, [6, 7], 0.5, 0);
    check::<Complex64>(&sparse, [6, 5], 0.7, -1000);
    for shape in [[0, 3], [3, 0], [2, 2]] {
        check::<f32>(&sparse, shape, 0.0, 0);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn pruning_takes_each_size_and_scale() {
    fn sweep<T: Number>(sparse: &Sparse, turn: usize) {
        for size in testing::hard::SIZES.into_iter().skip(turn).step_by(2) {
            check::<T>(sparse, [size, 9], 0.6, 0);
            check::<T>(sparse, [3, size], 1.0, 0);
        }
        for exponent in [-T::EXPONENT + 2, T::EXPONENT] {
            check::<T>(sparse, [7, 20], 0.9, exponent);
        }
    }
    let sparse = sparse();
    sweep::<f32>(&sparse, 0);
    sweep::<f64>(&sparse, 1);
    sweep::<Complex32>(&sparse, 1);
    sweep::<Complex64>(&sparse, 0);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn pruning_keeps_nan_and_the_smallest_numbers() -> Result<()> {
    let sparse = sparse();
    let values = [
        0.0,
        f32::NAN,
        -1e-44,
        -0.0,
        0.1,
        f32::NEG_INFINITY,
        -0.1,
        2.0,
    ];
    let entries = values.into_iter().enumerate().map(|(j, it)| (0, j, it));
    let a = Csr::from_triplets(sparse.stream(), [1, 8], entries)?;
    for (pruning, kept) in [
        (Threshold(-0.0), &[1, 2, 4, 5, 6, 7][..]),
        (Threshold(0.1), &[1, 5, 7]),
        (Threshold(1e300), &[1, 5]),
        (Threshold(f64::INFINITY), &[1]),
        (Percentage(0.0), &[0, 1, 2, 3, 4, 5, 6, 7]),
        (Percentage(50.0), &[1, 5, 7]),
        (Percentage(100.0), &[1]),
    ] {
        assert_eq!(
            sparse.prune(&a, pruning)?.columns().to_vec()?,
            kept,
            "{pruning:?}"
        );
    }
    let dense = a.values().row_major(1, 8)?;
    assert_eq!(sparse.prune_dense(dense, Threshold(0.0))?.nnz(), 6);
    assert_eq!(sparse.tril(&a, isize::MAX)?.nnz(), 8);
    assert_eq!(sparse.tril(&a, -1)?.nnz(), 0);
    assert_eq!(sparse.triu(&a, isize::MIN)?.nnz(), 8);

    for (pruning, words) in [
        (Threshold(-1.0), "threshold is -1"),
        (Threshold(f64::NAN), "threshold is NaN"),
        (Percentage(101.0), "percentage is 101"),
        (Percentage(f64::NAN), "percentage is NaN"),
    ] {
        assert_refused(sparse.prune(&a, pruning), InvalidArgument, words);
        assert_refused(sparse.prune_dense(dense, pruning), InvalidArgument, words);
    }
    sparse.stream().capture(|| {
        assert_refused(sparse.prune(&a, Threshold(0.0)), InvalidState, "prune");
        assert_refused(sparse.tril(&a, 0), InvalidState, "tril");
        Ok::<_, Error>(())
    })?;
    Ok(())
}
