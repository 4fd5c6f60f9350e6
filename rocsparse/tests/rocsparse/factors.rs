//! ILU(0) with a boost, and IC(0) of blocks.

use rocsparse::ErrorKind::{InvalidArgument, NotSupported};
use rocsparse::*;
use testing::assert_refused;

use crate::solves::definite;
use crate::support::*;

/// ILU(0) at the entries of `places`, with a pivot of `value` for each of at most `tolerance`.
fn boosted_on_host(a: &Dense, places: &Dense, tolerance: f64, value: C) -> Dense {
    let n = a.shape[0];
    let mut lu = Vec::from_iter((0..n * n).map(|k| a.at(k / n, k % n)));
    let is_entry = |i, j| places.at(i, j) != C::ZERO;
    for i in 0..n {
        for k in (0..i).filter(|&k| is_entry(i, k)) {
            let factor = lu[i * n + k] / lu[k * n + k];
            lu[i * n + k] = factor;
            for j in (k + 1..n).filter(|&j| is_entry(i, j)) {
                lu[i * n + j] = lu[i * n + j] - factor * lu[k * n + j];
            }
        }
        if lu[i * n + i].norm() <= tolerance {
            lu[i * n + i] = value;
        }
    }
    Dense::new(a.shape, |i, j| lu[i * n + j])
}

/// Ones in the diagonal blocks, in the last row and column of blocks, and in some others.
fn blocks(lines: usize, side: usize) -> Dense {
    let (some, last) = (
        Dense::random::<f64>(7, [lines; 2], 2.0 / (lines + 2) as f64),
        lines - 1,
    );
    Dense::new([lines * side; 2], |i, j| {
        let (i, j) = (i.max(j) / side, i.min(j) / side);
        f64::from(i == j || i == last || some.at(i, j) != C::ZERO).into()
    })
}

/// With an entry at each of `places`, also where it is zero.
fn stored<T: Number>(sparse: &Sparse, a: &Dense, places: &Dense) -> Csr<T> {
    let entries =
        (places.triplets::<T>().into_iter()).map(|(i, j, _)| (i, j, T::narrow(a.at(i, j))));
    Csr::from_triplets(sparse.stream(), a.shape, entries).unwrap()
}

fn boosts<T: Number>(sparse: &Sparse, lines: usize, side: usize) {
    let (n, places) = (lines * side, blocks(lines, side));
    // The first pivot is zero, and the last and each third one are small.
    let host = Dense::random::<T>(3, [n; 2], 1.0).map(|i, j, it| match i == j {
        true if i == 0 => C::ZERO,
        true if i % 3 != 0 && i + 1 != n => (4 * n) as f64 + it,
        _ => it * places.at(i, j),
    });
    let value = T::narrow(C::new(-3.0, 1.0) * n as f64);
    let (a, boost) = (stored::<T>(sparse, &host, &places), Boost::new(1.5, value));
    let wanted = boosted_on_host(&host, &places, 1.5, value.widen());
    assert_eq!(wanted.at(n - 1, n - 1), value.widen());
    let what = format!("{lines} blocks of {side}");
    Dense::of(sparse.ilu0_boosted(&a, boost).unwrap().unwrap().factors())
        .assert_near::<T>(&wanted, &what);
    let in_blocks = sparse
        .ilu0_bsr_boosted(&sparse.to_bsr(&a, side).unwrap(), boost)
        .unwrap()
        .unwrap();
    Dense::of(&sparse.to_csr(in_blocks.factors()).unwrap())
        .assert_near::<T>(&wanted, &format!("BSR, {what}"));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_boost_replaces_small_pivots() {
    let sparse = sparse();
    boosts::<f32>(&sparse, 4, 2);
    boosts::<f64>(&sparse, 5, 1);
    boosts::<Complex32>(&sparse, 2, 3);
    boosts::<Complex64>(&sparse, 3, 2);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn a_boost_reaches_each_kernel() {
    let sparse = sparse();
    for side in [1, 2, 7, 8, 9, 16, 17, 32, 33, 64, 65] {
        boosts::<f32>(&sparse, 3, side);
        boosts::<Complex64>(&sparse, 2, side);
    }
    for lines in [1, 31, 32, 64, 65, 128, 257, 513, 1025] {
        boosts::<f64>(&sparse, lines, 1);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_boost_that_cannot_work_is_refused() -> Result<()> {
    let sparse = sparse();
    let diagonal = |values: [f32; 2]| {
        let entries = [0, 1].map(|i| (i, i, Complex32::from(values[i])));
        Csr::from_triplets(sparse.stream(), [2, 2], entries)
    };
    let run = |values, tolerance, value: f32| {
        sparse.ilu0_boosted(&diagonal(values)?, Boost::new(tolerance, value.into()))
    };
    assert_refused(
        run([1.0, 0.0], -1.0, 1.0),
        InvalidArgument,
        "tolerance is -1",
    );
    assert_refused(
        run([1.0, 0.0], f64::NAN, 1.0),
        InvalidArgument,
        "tolerance is NaN",
    );
    assert_refused(run([1.0, 0.0], 0.0, 0.0), InvalidArgument, "new pivot is 0");
    assert_refused(
        run([1.0, 0.0], 0.0, f32::INFINITY),
        InvalidArgument,
        "new pivot is inf",
    );
    assert_refused(
        run([1.0, 0.0], 0.0, 1e-25),
        NotSupported,
        "the pivot of row 1 is",
    );
    assert_refused(run([1e25, 0.0], 0.0, 1.0), NotSupported, "a value is");
    assert_refused(
        run([f32::NAN, 0.0], 0.0, 1.0),
        NotSupported,
        "a value is NaN",
    );
    let factors = run([1.0, 1e-30], 1e-8, 2.0)??.factors().values().to_vec()?;
    assert_eq!(factors[1], 2.0.into());
    let real = Csr::from_triplets(sparse.stream(), [1, 1], [(0, 0, f32::NAN)])?;
    let kept = sparse.ilu0_boosted(&real, Boost::new(1.0, 1.0))??;
    assert!(kept.factors().values().to_vec()?[0].is_nan());
    let lacking = Csr::from_triplets(sparse.stream(), [2, 2], [(0, 0, 1f32)])?;
    let fault = sparse
        .ilu0_boosted(&lacking, Boost::new(0.0, 1.0))?
        .unwrap_err();
    assert_eq!((fault.row, fault.fault), (1, PivotFault::Missing));
    Ok(())
}

fn cholesky<T: Number>(sparse: &Sparse, lines: usize, side: usize, exponent: i32) {
    let (n, places) = (lines * side, blocks(lines, side));
    let host = definite::<T>(n, 0.8).map(|i, j, it| it * places.at(i, j));
    // The upper triangle is not read.
    let given = host
        .scaled(exponent)
        .map(|i, j, it| if j > i { f64::NAN.into() } else { it });
    let a = sparse
        .to_bsr(&stored::<T>(sparse, &given, &places), side)
        .unwrap();
    let solver = sparse.ic0_bsr(&a).unwrap().unwrap();
    let l = Dense::of(&sparse.to_csr(solver.factors()).unwrap()).scaled(-exponent / 2);
    let what = format!("{lines} blocks of {side}, times 2^{exponent}");
    l.assert_near::<T>(&l.keep(|i, j| j <= i && places.at(i, j) != C::ZERO), &what);
    let product = l.times(&l.adjoint());
    product
        .map(|i, j, it| it * places.at(i, j))
        .assert_near::<T>(&host, &what);
    let (b, mut x) = (
        Dense::random::<T>(5, [n, 1], 1.0),
        sparse.stream().zeros::<T>(n).unwrap(),
    );
    solver
        .solve(&b.scaled(exponent).vector(sparse), &mut x)
        .unwrap();
    product
        .times(&Dense::column(&x))
        .assert_near::<T>(&b, &what);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn ic0_of_blocks_agrees_with_the_matrix_at_its_entries() {
    let sparse = sparse();
    cholesky::<f32>(&sparse, 5, 3, 0);
    cholesky::<f64>(&sparse, 4, 2, 0);
    cholesky::<Complex32>(&sparse, 4, 2, -100);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn ic0_of_blocks_reaches_each_kernel() {
    let sparse = sparse();
    for side in [1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17, 32, 33, 64, 65] {
        cholesky::<f64>(&sparse, if side < 30 { 6 } else { 3 }, side, 0);
    }
    for lines in [1, 32, 33, 64, 65, 128, 129] {
        cholesky::<f32>(&sparse, lines, 2, 0);
    }
    for (lines, side) in [(33, 9), (65, 9), (33, 17)] {
        cholesky::<f32>(&sparse, lines, side, 0);
    }
    for sign in [-1, 1] {
        cholesky::<f32>(&sparse, 4, 3, sign * 110);
        cholesky::<Complex64>(&sparse, 4, 9, sign * 1000);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn ic0_of_blocks_names_the_row_at_which_it_breaks_down() -> Result<()> {
    let sparse = sparse();
    let (stream, places) = (sparse.stream(), blocks(3, 2));
    for pivot in [-5.0, 0.0, f64::NAN] {
        let host = definite::<f32>(6, 1.0)
            .map(|i, j, it| if (i, j) == (3, 3) { pivot.into() } else { it });
        let a = sparse.to_bsr(&stored::<f32>(&sparse, &host, &places), 2)?;
        let fault = sparse.ic0_bsr(&a)?.unwrap_err();
        assert_eq!((fault.row, fault.fault), (3, PivotFault::NotPositive));
    }
    let make = |shape, offsets: &[i32], columns: &[i32]| {
        Bsr::from_host(
            stream,
            shape,
            2,
            offsets,
            columns,
            &vec![1f32; 4 * columns.len()],
        )
    };
    let fault = sparse
        .ic0_bsr(&make([4, 4], &[0, 1, 1], &[0])?)?
        .unwrap_err();
    assert_eq!((fault.row, fault.fault), (2, PivotFault::Missing));
    assert_refused(
        sparse.ic0_bsr(&make([2, 4], &[0, 1], &[0])?),
        InvalidArgument,
        "A is 2x4",
    );
    let empty = sparse.ic0_bsr(&make([0, 0], &[0], &[])?)??;
    empty.solve(&stream.zeros(0)?, &mut stream.zeros(0)?)
}
