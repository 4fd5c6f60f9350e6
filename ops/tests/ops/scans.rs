//! Running sums and their like.

use fastrand::Rng;
use ndarray::Axis;
use ops::prelude::*;
use ops::{Complex64, f16};
use testing::exact_stream;

use crate::support::{Twin, assert_close, assert_same, on_host, random_shape, small};

fn running<T: Copy>(values: &[T], combine: impl Fn(T, T) -> T) -> Vec<T> {
    let mut all = values.to_vec();
    (1..all.len()).for_each(|i| all[i] = combine(all[i - 1], all[i]));
    all
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --quick`"]
fn sums_cross_tiles_and_levels() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(1));
    for len in [
        2,
        128,
        129,
        4095,
        4096,
        4097,
        32 * 4096,
        32 * 4096 + 1,
        70 * 4096 - 3,
    ] {
        let host = Vec::from_iter((0..len).map(|_| random.u32(..)));
        let (x, wanted) = (
            stream.upload(&host).unwrap(),
            running(&host, u32::wrapping_add),
        );
        assert_same(&x.cumsum().to_host().unwrap(), &wanted);
        assert_same(
            &x.cumsum().exclusive().to_host().unwrap(),
            &[&[0], &wanted[..len - 1]].concat(),
        );
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn along_each_axis() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(2));
    for (shape, axis) in [
        ([2, 9001, 3], 1),
        ([130, 4100, 1], 0),
        ([1, 3, 9001], 2),
        ([7, 50, 9], 2),
    ] {
        let mut host = ndarray::ArrayD::from_shape_simple_fn(&shape[..], || small(&mut random));
        let x = Array::upload(&stream, host.as_slice().unwrap(), shape).unwrap();
        host.accumulate_axis_inplace(Axis(axis), |earlier, sum| *sum += earlier);
        assert!(
            on_host(x.cumsum().along(axis as isize)) == host,
            "{shape:?}"
        );
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn of_any_layout() {
    let stream = exact_stream();
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let shape = random_shape(random, 4, 30_000);
        let ([x, mut y], axis) = (
            [(); 2].map(|()| Twin::new(&stream, random, &shape, small)),
            random.usize(..shape.len()),
        );
        y.view_mut()
            .assign((x.view() * 3).cumsum().along(axis as isize))
            .unwrap();
        y.on_host_mut().assign(&(&x.on_host() * 3));
        y.on_host_mut()
            .accumulate_axis_inplace(Axis(axis), |earlier, sum| *sum += earlier);
        y.assert_agrees();
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn floats_are_accurate_and_the_same_each_time() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(3));
    let mut host = Vec::from_iter((0..150_000).map(|_| random.f32()));
    let x = stream.upload(&host).unwrap();
    let got = x.cumsum().to_host().unwrap();
    assert_same(&x.cumsum().to_host().unwrap(), &got);
    let wanted = running(
        &Vec::from_iter(host.iter().map(|&x| f64::from(x))),
        |a, b| a + b,
    );
    got.iter()
        .zip(wanted)
        .for_each(|(&got, wanted)| assert_close(got, wanted, 1e-6));

    host[100_000] = f32::NAN;
    let wanted = running(&host, |a, b| {
        if a.is_nan() || b.is_nan() {
            f32::NAN
        } else {
            a.max(b)
        }
    });
    assert_same(
        &stream.upload(&host).unwrap().cummax().to_host().unwrap(),
        &wanted,
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn of_each_size_of_element() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(4));
    let bytes = Vec::from_iter((0..9000).map(|_| random.i8(..)));
    let wanted = [&[i8::MAX], &running(&bytes, Ord::min)[..8999]].concat();
    assert_same(
        &stream
            .upload(&bytes)
            .unwrap()
            .cummin()
            .exclusive()
            .to_host()
            .unwrap(),
        &wanted,
    );
    let wanted = Vec::from_iter((1..=9000u16).map(|count| f16::from_f32(count.into())));
    assert_same(
        &stream
            .filled(9000, f16::ONE)
            .unwrap()
            .cumsum()
            .to_host()
            .unwrap(),
        &wanted,
    );
    let turns = Vec::from_iter((0..9000).map(|_| Complex64::I.powu(random.u32(..4))));
    assert_eq!(
        stream.upload(&turns).unwrap().cumprod().to_host().unwrap(),
        running(&turns, |a, b| a * b)
    );
}
