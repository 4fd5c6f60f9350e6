//! Offsets and lengths that do not fit 32 bits.

use hip::{Buffer, Stream};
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

/// 251 is a prime, so no power of two is a period of these.
fn residues(stream: &Stream) -> Buffer<u8> {
    let mut x = stream.alloc::<u8>(LEN).unwrap();
    let whole = x
        .slice_mut(..LEN / 251 * 251)
        .unwrap()
        .shaped_mut([LEN / 251, 251])
        .unwrap();
    whole.assign(arange(251).convert()).unwrap();
    x.slice_mut(LEN / 251 * 251..)
        .unwrap()
        .assign(arange(LEN % 251).convert())
        .unwrap();
    x
}

fn end_of(x: &Buffer<u8>) -> Vec<u8> {
    x.slice(LEN - 5000..).unwrap().to_vec().unwrap()
}

fn sum_before(end: usize) -> usize {
    end / 251 * (250 * 251 / 2) + (0..end % 251).sum::<usize>()
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test --full`"]
fn more_than_two_to_the_32_elements() {
    let stream = exact_stream();
    let (mut x, last) = (residues(&stream), LEN - 5000..LEN);
    assert_eq!(x.sum().item().unwrap(), sum_before(LEN) as u64);
    let at = stream.upload(&[LEN as u64 - 1, 252]).unwrap();
    assert_eq!(
        x.gather(&at).to_host().unwrap(),
        [((LEN - 1) % 251) as u8, 1]
    );

    let mut y = stream.alloc(LEN).unwrap();
    y.assign(x.cumsum()).unwrap();
    assert_eq!(
        end_of(&y),
        Vec::from_iter(last.clone().map(|i| sum_before(i + 1) as u8))
    );
    let mut count = stream.alloc(1).unwrap();
    x.filter(x.less(255)).write_to(&mut y, &mut count).unwrap();
    assert_eq!(
        (count.to_vec().unwrap(), end_of(&y)),
        (vec![LEN as i64], end_of(&x))
    );

    x.update(|x| x + 1).unwrap();
    assert_eq!(
        end_of(&x),
        Vec::from_iter(last.map(|i| (i % 251 + 1) as u8))
    );
    x.scatter_add(at.slice(..1).unwrap(), 255 - end_of(&x)[4999])
        .unwrap();
    assert_eq!(x.argmax().item().unwrap(), LEN as i64 - 1);
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test --full`"]
fn as_many_are_counted_and_sorted() {
    let stream = exact_stream();
    let x = residues(&stream);
    assert_eq!(x.histogram(1, 0.0..=250.0).item().unwrap(), LEN as i64);
    let (sorted, values) = (x.sort().eval().unwrap(), arange(252).convert::<u8>());
    let starts = (0..252).map(|value| (value * (LEN / 251) + value.min(LEN % 251)) as i64);
    assert_eq!(
        sorted.search_sorted(values).to_host().unwrap(),
        Vec::from_iter(starts)
    );
    assert_eq!(end_of(sorted.buffer()), [250; 5000]);
}
