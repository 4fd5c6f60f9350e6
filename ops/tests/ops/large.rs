//! Offsets and lengths that do not fit 32 bits.

use hip::{Buffer, Pod, Stream};
use ops::prelude::*;
use ops::{ArrayView, ArrayViewMut};
use testing::exact_stream;

const LEN: usize = (1 << 32) + 4099;

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn a_view_reaches_past_four_gibibytes() {
    let stream = exact_stream();
    let mut bytes = stream.alloc::<u8>(LEN).unwrap();
    let strides = [-((1 << 32) + 1), 1];
    let [row, column] = indices([2, 300]);
    let rows = ArrayViewMut::<u8>::new(&mut bytes, [2, 300], strides, (1 << 32) + 1).unwrap();
    rows.assign((row + column / 2).convert()).unwrap();
    assert_eq!(
        bytes
            .slice((1 << 32) + 299..)
            .unwrap()
            .slice(..2)
            .unwrap()
            .to_vec()
            .unwrap(),
        [149; 2]
    );
    let rows = ArrayView::<u8>::new(&bytes, [2, 300], strides, (1 << 32) + 1).unwrap();
    assert_eq!(
        rows.sum().along(1).to_host().unwrap(),
        [149 * 150, 150 * 151]
    );
    assert_eq!(rows.cummax().to_host().unwrap()[599], 150);
}

/// All ones, but for the last three, which lie past 2³².
fn ones_and_an_end(stream: &Stream) -> Buffer<u8> {
    let mut x = stream.filled(LEN, 1).unwrap();
    stream
        .copy_from_host(&[0, 9, 5], x.slice_mut(LEN - 3..).unwrap())
        .unwrap();
    x
}

/// The wait for an event sleeps, where that for a stream would take a core from the simulator.
fn last_of<T: Pod>(count: usize, x: &Buffer<T>) -> Vec<T> {
    x.stream().record_event().unwrap().synchronize().unwrap();
    x.slice(x.len() - count..).unwrap().to_vec().unwrap()
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test --full`"]
fn more_than_two_to_the_32_elements() {
    let stream = exact_stream();
    let (mut x, sum) = (ones_and_an_end(&stream), LEN as u64 - 3 + 14);
    assert_eq!(last_of(1, x.sum().eval().unwrap().buffer()), [sum]);
    let at = stream.upload(&[LEN as u64 - 1, 7]).unwrap();
    assert_eq!(x.gather(&at).to_host().unwrap(), [5, 1]);
    x.scatter_add(&at, 10).unwrap();
    x.update(|x| x + x).unwrap();
    assert_eq!(last_of(4, &x), [2, 0, 18, 30]);
    let (mut y, total) = (stream.alloc(LEN).unwrap(), 2 * (sum + 20));
    y.assign(x.cumsum()).unwrap();
    assert_eq!(last_of(2, &y), [total - 30, total].map(|sum| sum as u8));
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test --full`"]
fn as_many_are_filtered() {
    let stream = exact_stream();
    let (x, mut y, mut count) = (
        ones_and_an_end(&stream),
        stream.alloc(LEN).unwrap(),
        stream.alloc(1).unwrap(),
    );
    x.filter(x.not_equal(0))
        .write_to(&mut y, &mut count)
        .unwrap();
    assert_eq!(last_of(1, &count), [LEN as i64 - 1]);
    assert_eq!(last_of(4, &y)[..3], [1, 9, 5]);
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test --full`"]
fn as_many_are_sorted_and_searched() {
    let sorted = ones_and_an_end(&exact_stream()).sort().eval().unwrap();
    assert_eq!(last_of(3, sorted.buffer()), [1, 5, 9]);
    let places = sorted.search_sorted(arange(3).convert::<u8>()).right();
    assert_eq!(
        places.to_host().unwrap(),
        [1, LEN as i64 - 2, LEN as i64 - 2]
    );
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test --full`"]
fn as_many_are_counted() {
    let counts = ones_and_an_end(&exact_stream())
        .histogram(2, 0.0..=9.0)
        .eval()
        .unwrap();
    assert_eq!(last_of(2, counts.buffer()), [LEN as i64 - 2, 2]);
}
