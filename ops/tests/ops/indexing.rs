//! Gathering and scattering, and indices that are out of range.

use fastrand::Rng;
use ndarray::Axis;
use ops::prelude::*;
use ops::{ErrorKind, IndexCheck};
use testing::{assert_refused, assert_refused_exactly, exact_stream};

use crate::support::{Twin, assert_same, on_host, small};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_gather_takes_what_ndarray_selects() {
    let (stream, random) = (exact_stream(), &mut Rng::with_seed(1));
    let x = Twin::new(&stream, random, &[5, 40, 7], small);
    for axis in [0, 1] {
        let host = Vec::from_iter((0..12).map(|_| random.usize(..x.view().shape()[axis])));
        let at = Array::upload(
            &stream,
            &Vec::from_iter(host.iter().map(|&at| at as i32)),
            [3, 4],
        )
        .unwrap();
        let (got, wanted) = (
            on_host(x.view().gather(&at).along(axis as isize)),
            x.on_host().select(Axis(axis), &host),
        );
        assert_eq!(got.shape()[axis..axis + 2], [3, 4]);
        assert!(got.iter().eq(&wanted));
    }
    let x = Array::upload(&stream, &[10, 11, 12, 20, 21, 22], [2, 3]).unwrap();
    let at = Array::upload(&stream, &[2, 0, 1, 1], [2, 2]).unwrap();
    assert_eq!(x.gather(&at).per_row().to_host().unwrap(), [12, 10, 21, 21]);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_scatter_adds_in_the_order_of_its_indices() {
    let (stream, random) = (exact_stream(), &mut Rng::with_seed(2));
    for (rows, count) in [(3, 100), (256, 600), (257, 600), (70_000, 5000)] {
        let host = Vec::from_iter((0..count).map(|_| random.i32(0..rows)));
        let values = ndarray::Array2::from_shape_simple_fn([count, 3], || random.f32());
        let mut wanted = ndarray::Array2::from_shape_simple_fn([rows as usize, 3], || random.f32());
        let [mut y, x] = [&wanted, &values]
            .map(|it| Array::upload(&stream, it.as_slice().unwrap(), it.shape()).unwrap());
        y.scatter_add(&stream.upload(&host).unwrap(), &x).unwrap();
        for (&at, row) in host.iter().zip(values.rows()) {
            wanted
                .row_mut(at as usize)
                .zip_mut_with(&row, |sum, x| *sum += x);
        }
        assert_same(&y.to_vec().unwrap(), wanted.as_slice().unwrap());
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_index_out_of_range_writes_nothing() {
    let stream = exact_stream();
    let (x, mut y) = (
        stream.upload(&[1, 2, 3]).unwrap(),
        Array::from(stream.filled(6, 7).unwrap()),
    );
    for bad in [3, -1, i32::MIN] {
        let at = stream.upload(&[0, bad, 2]).unwrap();
        let message =
            |name| format!("{name}: the index {bad} at position 1 is out of range for 3 elements");
        for cut in [s![..3], s![..;2]] {
            let gathered = y.slice_mut(cut).unwrap().assign(x.gather(&at));
            assert_refused_exactly(gathered, ErrorKind::InvalidArgument, &message("gather"));
            let scattered = y.slice_mut(cut).unwrap().scatter_add(&at, &x);
            assert_refused_exactly(
                scattered,
                ErrorKind::InvalidArgument,
                &message("scatter_add"),
            );
        }
    }
    let from_nothing = x.slice(..0).unwrap().gather(&x).eval();
    assert_refused(
        from_nothing,
        ErrorKind::InvalidArgument,
        "out of range for 0 elements",
    );
    assert_eq!(y.to_vec().unwrap(), [7; 6]);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_graph_leaves_the_verdict_to_a_check() {
    let stream = exact_stream();
    let (x, mut at) = (
        stream.upload(&[1, 2, 3]).unwrap(),
        stream.upload(&[2, 2, 0]).unwrap(),
    );
    let ([mut y, mut sums], mut check) = (
        [(); 2].map(|()| stream.zeros(3).unwrap()),
        IndexCheck::new(&stream).unwrap(),
    );
    assert_refused(
        stream.capture(|| y.assign(x.gather(&at))),
        ErrorKind::InvalidState,
        "give it an IndexCheck",
    );
    let record = || {
        y.assign(x.gather(&at).checked_by(&mut check))?;
        check.scatter_add(&mut sums, &at, &x)
    };
    let (graph, ()) = stream.capture(record).unwrap();
    for (indices, is_good, wanted) in [
        ([2, 2, 0], true, [[3, 3, 1], [3, 0, 3]]),
        ([1, 9, 1], false, [[3, 3, 1], [3, 0, 3]]),
        ([1, 1, 1], true, [[2, 2, 2], [3, 6, 3]]),
    ] {
        stream.copy_from_host(&indices, &mut at).unwrap();
        graph.launch().unwrap();
        assert_eq!(check.verdict().is_ok(), is_good);
        assert_eq!([y.to_vec().unwrap(), sums.to_vec().unwrap()], wanted);
    }
}
