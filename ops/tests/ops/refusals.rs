//! Bad input is an error that names the cause, and writes nothing.

use ops::ErrorKind::InvalidArgument;
use ops::prelude::*;
use testing::{assert_refused, exact_stream, exact_stream_on};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn shapes_axes_and_ranges() {
    let stream = exact_stream();
    let (x, empty) = (
        Array::<f32>::zeros(&stream, [2, 3]).unwrap(),
        stream.zeros::<f32>(0).unwrap(),
    );
    let (mut y, mut count) = (
        stream.filled(4, 7.0f32).unwrap(),
        stream.zeros::<i64>(1).unwrap(),
    );
    let huge = arange(1 << 40).convert::<f32>();
    let [tall, _] = indices([1 << 40, 1]);
    for (outcome, words) in [
        (
            y.assign(&x + 1.0),
            "assign: the shape [2, 3] does not broadcast to [4]",
        ),
        (
            (&x + x.t()).eval().map(drop),
            "the shapes [2, 3] and [3, 2] do not broadcast together",
        ),
        (
            y.assign(x.sum().along(0)),
            "sum: the result has the shape [3], but the output has [4]",
        ),
        (y.assign(x.sum().along(2)), "the shape [2, 3] has no axis 2"),
        (y.assign(x.sum().along([1, -1])), "axis -1 is named twice"),
        (y.assign(x.cumsum().along(-3)), "has no axis -3"),
        (
            empty.max().eval().map(drop),
            "max: the shape [0] has no values along the axes [0]",
        ),
        (empty.argmin().eval().map(drop), "has no values"),
        (x.item().map(drop), "has not just one element"),
        (
            y.assign(x.top_k(4)),
            "top_k: a row of the shape [2, 3] has fewer than 4 elements",
        ),
        (
            x.sort_by_key(x.t()).eval().map(drop),
            "the keys have the shape [3, 2], but the values have [2, 3]",
        ),
        (
            x.sort().with_positions(&mut count).eval().map(drop),
            "but the output has [1]",
        ),
        (x.search_sorted(0.0).eval().map(drop), "and not one axis"),
        (
            x.filter(x.less(1.0)).write_to(&mut y, &mut count),
            "room for all 6 elements",
        ),
        (
            x.gather(arange(2)).per_row().eval().map(drop),
            "do not have the rows of the shape [2, 3]",
        ),
        (
            y.scatter_add(arange(2), &x),
            "[2, 3] does not broadcast to [2]",
        ),
        (x.histogram(0, 0.0..=1.0).eval().map(drop), "bins, not 0"),
        (
            x.histogram(usize::MAX, 0.0..=1.0).eval().map(drop),
            "there are 1 to",
        ),
        (
            x.histogram(4, 1.0..=1.0).eval().map(drop),
            "is not a finite range that ascends",
        ),
        (
            x.histogram(4, 0.0..=f64::NAN).eval().map(drop),
            "is not a finite range",
        ),
        (
            x.histogram(400, 1e16..=1e16 + 8.0).eval().map(drop),
            "cannot tell 400 bins",
        ),
        (arange(3).eval().map(drop), "name one with `.on(&stream)`"),
        (
            (huge * tall.convert()).on(&stream).sum().eval().map(drop),
            "more than 2^63 - 1 elements",
        ),
        (
            count.assign(arange(usize::MAX).sum()),
            "a shape of indices has more than",
        ),
    ] {
        assert_refused(outcome, InvalidArgument, words);
    }
    assert_refused(huge.on(&stream).eval(), ops::ErrorKind::OutOfMemory, "");
    assert_eq!(y.to_vec().unwrap(), [7.0; 4]);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_expression_has_limits() {
    let stream = exact_stream();
    let x = stream.upload(&Vec::from_iter(0..40)).unwrap();
    let mut y = stream.zeros::<i32>(2).unwrap();
    let next = std::cell::Cell::new(0);
    let part = || {
        x.slice(next.get()..next.replace(next.get() + 1) + 2)
            .unwrap()
    };
    macro_rules! times {
        ($term:expr; $first:tt $($more:tt)*) => { times!($term; $($more)*) + times!($term; $($more)*) };
        ($term:expr;) => { $term };
    }
    y.assign(times!(part(); 2 2 2 2 2)).unwrap();
    assert_eq!(y.to_vec().unwrap(), [(0..32).sum::<i32>(), (1..33).sum()]);
    next.set(0);
    assert_refused(
        y.assign(times!(part(); 2 2 2 2 2) + part()),
        InvalidArgument,
        "at most 32 different arrays",
    );
    assert_refused(
        (times!(&x + 1; 2 2 2 2 2 2) + 1).eval(),
        InvalidArgument,
        "at most 64 scalars",
    );
    assert_refused(
        times!(!!!!!!!&x; 2 2 2 2 2 2).eval(),
        InvalidArgument,
        "at most 512 terms",
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_elements_of_an_update_stay_in_it() {
    let stream = exact_stream();
    let (mut wide, mut narrow) = (
        stream.zeros::<f64>(0).unwrap(),
        stream.zeros::<u8>(4).unwrap(),
    );
    let mut kept = None;
    wide.update(|old| *kept.insert(old)).unwrap();
    let escaped = kept.unwrap();
    assert_refused(
        narrow.assign(escaped.convert()),
        InvalidArgument,
        "mean nothing outside of it",
    );
    assert_refused(
        escaped.on(&stream).sum().item(),
        InvalidArgument,
        "mean nothing outside of it",
    );
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn operands_are_on_one_gpu() {
    let (here, there) = (exact_stream(), exact_stream_on(1));
    let (x, mut y) = (
        there.upload(&[1i32, 2]).unwrap(),
        here.zeros::<i32>(2).unwrap(),
    );
    assert_refused(
        y.assign(&x),
        InvalidArgument,
        "cannot be used by a stream of",
    );
    assert_refused(
        (x.on(&here) + x.on(&there)).eval(),
        InvalidArgument,
        "name different streams",
    );
    assert_eq!(x.to_host().unwrap(), [1, 2]);
}
