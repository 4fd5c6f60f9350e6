//! Sorting, and what rests on an order.

use std::cmp::Ordering;

use fastrand::Rng;
use hip::Stream;
use ops::prelude::*;
use ops::{Real, bf16, f16};
use testing::{exact_stream, hard};

use crate::support::assert_same;

#[allow(clippy::eq_op, reason = "only NaN differs from itself")]
fn compare<T: PartialOrd>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b).unwrap_or_else(|| (a != a).cmp(&(b != b)))
}

/// Sorts each row both ways, and compares the keys and where they came from.
fn check<T: Real + PartialOrd>(stream: &Stream, shape: [usize; 2], key: impl FnMut() -> T) {
    let host = Vec::from_iter(std::iter::repeat_with(key).take(shape[0] * shape[1]));
    let (x, mut positions) = (
        Array::upload(stream, &host, shape).unwrap(),
        Array::alloc(stream, shape).unwrap(),
    );
    for descends in [false, true] {
        let (mut wanted, mut wanted_positions) = (Vec::new(), Vec::new());
        for row in host.chunks(shape[1]) {
            let mut order = Vec::from_iter(0..row.len());
            order.sort_by(|&a, &b| {
                if descends {
                    compare(&row[b], &row[a])
                } else {
                    compare(&row[a], &row[b])
                }
            });
            wanted.extend(order.iter().map(|&at| row[at]));
            wanted_positions.extend(order.iter().map(|&at| at as i64));
        }
        let sorted = if descends {
            x.sort().descending()
        } else {
            x.sort()
        };
        assert_same(
            &sorted.with_positions(&mut positions).to_host().unwrap(),
            &wanted,
        );
        assert_same(&positions.to_vec().unwrap(), &wanted_positions);
    }
}

fn hard_float(random: &mut Rng) -> f64 {
    match random.u8(..8) {
        0 => random.choice(hard::SPECIALS).unwrap() * random.choice([1.0, -1.0]).unwrap(),
        1 => f64::from(random.i8(..)),
        _ => (random.f64() - 0.5) * 2f64.powi(random.i32(-20..20)),
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --quick`"]
fn floats_sort_stably_with_nan_last() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(1));
    for shape in [[1, 2], [9, 33], [2, 256], [3, 257], [1, 4096], [2, 9000]] {
        check(&stream, shape, || hard_float(&mut random) as f32);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn so_does_every_other_type() {
    let (stream, random) = (&exact_stream(), &mut Rng::with_seed(2));
    for shape in [[3, 1], [3, 100], [2, 5000], [1, 140_000]] {
        check(stream, shape, || random.i8(..));
        check(stream, shape, || random.u8(..));
        check(stream, shape, || random.i16(..));
        check(stream, shape, || random.u16(..));
        check(stream, shape, || random.i32(..));
        check(stream, shape, || random.u32(..3));
        check(stream, shape, || random.i64(..));
        check(stream, shape, || random.u64(..));
        check(stream, shape, || hard_float(random));
        check(stream, shape, || f16::from_f64(hard_float(random)));
        check(stream, shape, || bf16::from_f64(hard_float(random)));
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_best_few_and_values_by_key() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(3));
    let host = Vec::from_iter((0..2 * 500).map(|_| random.i32(..100) as f32));
    let x = Array::upload(&stream, &host, [2, 500]).unwrap();
    let best = Vec::from_iter(host.chunks(500).enumerate().flat_map(|(row, keys)| {
        let mut order = Vec::from_iter(0..500);
        order.sort_by(|&a, &b| keys[b].total_cmp(&keys[a]));
        order.into_iter().take(8).map(move |at| (row, at))
    }));
    let keys = Vec::from_iter(best.iter().map(|(row, at)| host[500 * row + at]));
    let mut positions = Array::alloc(&stream, [2, 8]).unwrap();
    assert_eq!(
        x.top_k(8).with_positions(&mut positions).to_host().unwrap(),
        keys
    );
    let wanted = Vec::from_iter(best.iter().map(|&(_, at)| at as i64));
    assert_eq!(positions.to_vec().unwrap(), wanted);
    assert_eq!(x.argsort().descending().take(8).to_host().unwrap(), wanted);

    let ([row, column], mut sorted) = (indices([2, 500]), Array::alloc(&stream, [2, 8]).unwrap());
    let values = (row * 1000 + column)
        .sort_by_key(&x)
        .descending()
        .take(8)
        .with_keys(&mut sorted);
    assert_eq!(
        values.to_host().unwrap(),
        Vec::from_iter(best.iter().map(|(row, at)| (1000 * row + at) as i64))
    );
    assert_eq!(sorted.to_vec().unwrap(), keys);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn unique_values_and_their_places() {
    let (stream, mut random) = (exact_stream(), Rng::with_seed(4));
    for len in [1, 7, 5000] {
        let host = Vec::from_iter((0..len).map(|_| hard_float(&mut random).round() as f32));
        let (x, mut wanted) = (stream.upload(&host).unwrap(), host.clone());
        wanted.sort_by(compare);
        let places = |before: &[Ordering]| {
            let place =
                |value| wanted.partition_point(|key| before.contains(&compare(key, value))) as i64;
            Vec::from_iter(host.iter().map(place))
        };
        if len > 1 {
            let sorted = x.sort().eval().unwrap();
            assert_eq!(
                sorted.search_sorted(&x).to_host().unwrap(),
                places(&[Ordering::Less])
            );
            assert_eq!(
                sorted.search_sorted(&x).right().to_host().unwrap(),
                places(&[Ordering::Less, Ordering::Equal])
            );
        }
        wanted.dedup_by(|a, b| compare(a, b).is_eq());
        assert_same(&x.unique().eval().unwrap().to_vec().unwrap(), &wanted);
    }
}
