//! Reductions, whole and along axes.

use fastrand::Rng;
use ndarray::{ArrayD, ArrayViewD, Axis};
use ops::prelude::*;
use ops::{Complex64, bf16, f16};
use testing::exact_stream;

use crate::support::{Twin, assert_close, assert_same, on_host, random_shape, small};

/// `reduce` gets each result's values in row-major order.
fn along<T: Copy, R>(
    array: ArrayViewD<'_, T>,
    axes: &[isize],
    reduce: impl Fn(&[T]) -> R,
) -> ArrayD<R> {
    let (reduced, kept): (Vec<usize>, _) =
        (0..array.ndim()).partition(|&axis| axes.contains(&(axis as isize)));
    let sizes = |axes: &[usize]| Vec::from_iter(axes.iter().map(|&axis| array.len_of(Axis(axis))));
    let values = Vec::from_iter(
        array
            .view()
            .permuted_axes([&kept[..], &reduced].concat())
            .iter()
            .copied(),
    );
    let results = values.chunks(sizes(&reduced).iter().product()).map(reduce);
    ArrayD::from_shape_vec(sizes(&kept), results.collect()).unwrap()
}

fn layouts(seeds: std::ops::Range<u64>) {
    let stream = exact_stream();
    for seed in seeds {
        let random = &mut Rng::with_seed(seed);
        let shape = random_shape(random, 5, 40_000);
        let axes = Vec::from_iter((0..shape.len() as isize).filter(|_| random.u8(..3) > 0));
        let x = Twin::new(&stream, random, &shape, small);
        if seed % 2 == 0 {
            let wanted = along(x.on_host(), &axes, |row| {
                row.iter().map(|&x| i64::from(x)).sum::<i64>()
            });
            let mut y = Twin::new(&stream, random, wanted.shape(), |_| 0);
            y.view_mut()
                .assign(x.view().sum().along(&axes[..]))
                .unwrap();
            y.on_host_mut().assign(&wanted);
            y.assert_agrees();
        } else {
            let first_greatest = |row: &[i32]| {
                row.iter()
                    .position(|x| Some(x) == row.iter().max())
                    .unwrap() as i64
            };
            assert_eq!(
                on_host(x.view().argmax().along(&axes[..])),
                along(x.on_host(), &axes, first_greatest),
                "{seed}"
            );
        }
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn along_any_axes_of_any_layout() {
    layouts(0..6);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn many_more_layouts() {
    layouts(6..100);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --quick`"]
fn rows_and_columns_of_every_proportion() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(1));
    for shape in [[5, 70_001], [70_001, 5], [700, 129], [33, 2049], [257, 17]] {
        let host = ArrayD::from_shape_simple_fn(&shape[..], || i64::from(small(&mut random)));
        let x = Array::upload(&stream, host.as_slice().unwrap(), shape).unwrap();
        for axis in [0, 1] {
            let wanted = host.sum_axis(Axis(axis)).insert_axis(Axis(axis));
            assert_eq!(on_host(x.sum().along(axis as isize).keep_axes()), wanted);
        }
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_long_sum_is_accurate_and_the_same_each_time() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(2));
    let host = Vec::from_iter((0..300_007).map(|_| random.f32()));
    let x = stream.upload(&host).unwrap();
    let sums = [(); 4].map(|()| (&x * &x).sum().item().unwrap());
    assert_same(&sums, &[sums[0]; 4]);
    assert_close(sums[0], host.iter().map(|&x| f64::from(x * x)).sum(), 3e-7);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn nan_and_no_values_are_as_in_numpy() {
    let stream = exact_stream();
    let (nan, inf) = (f32::NAN, f32::INFINITY);
    let mut rows = [[1.0f32; 1500]; 4];
    (rows[0][1400], rows[0][700], rows[0][3]) = (nan, nan, -inf);
    (rows[1][900], rows[1][20], rows[1][5]) = (-2.0, -2.0, 3.0);
    (rows[2], rows[3][8]) = ([inf; 1500], inf);
    let x = Array::upload(&stream, &rows.concat(), [4, 1500]).unwrap();
    assert_same(&x.min().along(1).to_host().unwrap(), &[nan, -2.0, inf, 1.0]);
    assert_same(&x.max().along(1).to_host().unwrap(), &[nan, 3.0, inf, inf]);
    assert_eq!(x.argmin().along(1).to_host().unwrap(), [700, 20, 0, 0]);
    assert_same(
        &x.product().along(1).to_host().unwrap(),
        &[nan, 12.0, inf, inf],
    );
    let (norms, variances) = (
        x.norm().along(1).to_host().unwrap(),
        x.variance(0).along(1).to_host().unwrap(),
    );
    assert_same(
        &[norms[0], norms[2], variances[0], variances[2], variances[3]],
        &[nan, inf, nan, nan, nan],
    );

    let none = stream.zeros::<f32>(0).unwrap();
    let got = [
        none.sum().item(),
        none.product().item(),
        none.mean().item(),
        none.variance(0).item(),
        none.norm().item(),
    ];
    assert_same(&got.map(Result::unwrap), &[0.0, 1.0, nan, nan, 0.0]);
    let too_few = stream.upload(&[1.0f32, 2.0]).unwrap();
    assert_same(
        &[
            too_few.variance(2).item().unwrap(),
            too_few.variance(1).item().unwrap(),
        ],
        &[inf, 0.5],
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn masks_are_counted() {
    let x = exact_stream()
        .upload(&Vec::from_iter(0..20_001u32))
        .unwrap();
    for (len, limit) in [
        (20_001, 0),
        (20_001, 1),
        (20_001, 20_000),
        (20_001, 20_001),
        (0, 5),
    ] {
        let mask = x.slice(..len).unwrap().less(limit);
        let got = (
            mask.any().item().unwrap(),
            mask.all().item().unwrap(),
            mask.count().item().unwrap(),
        );
        let wanted = Ord::min(len as i64, limit.into());
        assert_eq!(got, (wanted > 0, wanted == len as i64, wanted));
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn spreads_and_norms_survive_hard_scales() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(3));
    let noise = Vec::from_iter((0..20_000).map(|_| random.f32() - 0.5));
    let widened = |host: &[f32]| ndarray::Array1::from_iter(host.iter().map(|&x| f64::from(x)));
    let far = Vec::from_iter(noise.iter().map(|x| x + 1000.0));
    assert_close(
        stream.upload(&far).unwrap().variance(1).item().unwrap(),
        widened(&far).var(1.0),
        1e-4,
    );
    for exponent in testing::hard::scales(-135..=118, 12).chain([2f64.powi(-59), 2f64.powi(41)]) {
        let host = Vec::from_iter(noise.iter().map(|&x| (f64::from(x) * exponent) as f32));
        let wanted = widened(&host).dot(&widened(&host)).sqrt();
        assert_close(
            stream.upload(&host).unwrap().norm().item().unwrap(),
            wanted,
            1e-6 + 1e-45 / wanted,
        );
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn narrow_types_accumulate_in_wide_ones() {
    let stream = exact_stream();
    assert_eq!(
        stream
            .filled(40_000, f16::ONE)
            .unwrap()
            .sum()
            .item()
            .unwrap(),
        f16::from_f32(40_000.0)
    );
    assert_eq!(
        stream
            .filled(40_000, bf16::from_f32(3.0))
            .unwrap()
            .mean()
            .item()
            .unwrap(),
        bf16::from_f32(3.0)
    );
    let bytes = stream.upload(&[200u8, 255, 250, 3].repeat(1000)).unwrap();
    assert_eq!(
        (bytes.sum().item().unwrap(), bytes.mean().item().unwrap()),
        (708_000u64, 177.0)
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn complex_numbers_and_integers_have_spreads() {
    let stream = exact_stream();
    let host =
        Vec::from_iter((0..3000).map(|i| Complex64::from_polar(1.0 + 1e-4, f64::from(i)) + 1e-3));
    let (z, mean) = (
        stream.upload(&host).unwrap(),
        host.iter().sum::<Complex64>() / 3000.0,
    );
    assert!((z.mean().item().unwrap() - mean).norm() < 1e-15);
    let product = host.iter().product::<Complex64>();
    assert!((z.product().item().unwrap() - product).norm() < 1e-12 * product.norm());
    let squares = |about: Complex64| host.iter().map(|z| (z - about).norm_sqr()).sum::<f64>();
    assert_close(
        z.std_dev(0).item().unwrap(),
        (squares(mean) / 3000.0).sqrt(),
        1e-13,
    );
    assert_close(
        (&z * Complex64::from(1e300)).norm().item().unwrap(),
        squares(0.0.into()).sqrt() * 1e300,
        1e-13,
    );
    let x = stream.upload(&[i64::MIN, 0, i64::MAX]).unwrap();
    assert_close(x.std_dev(1).item().unwrap(), 2f64.powi(63), 1e-15);
    assert_eq!(
        (x.min().item().unwrap(), x.max().item().unwrap()),
        (i64::MIN, i64::MAX)
    );
}
