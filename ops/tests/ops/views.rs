//! Slicing, which needs memory but no kernel.

use ndarray::ArrayD;
use ops::prelude::*;
use ops::{ArrayView, ArrayViewMut, ErrorKind::InvalidArgument};
use testing::{assert_refused, exact_stream};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
#[allow(
    clippy::reversed_empty_ranges,
    reason = "a negative bound counts from the end"
)]
fn slices_take_what_ndarrays_take() {
    let host = ArrayD::from_shape_vec(vec![5, 6, 7], Vec::from_iter(0..210)).unwrap();
    let array = Array::upload(&exact_stream(), host.as_slice().unwrap(), host.shape()).unwrap();
    macro_rules! check {
        ($([$($cuts:tt)*]),*) => {$({
            let ours = array.slice(s![$($cuts)*]).unwrap();
            let theirs = { use ndarray::{NewAxis, s}; let _ = NewAxis; host.slice(s![$($cuts)*]).into_dyn() };
            let (_, offset) = ours.memory().unwrap();
            let found = ArrayD::from_shape_fn(ours.shape(), |index| {
                let steps = ours.strides().iter().enumerate().map(|(axis, stride)| index[axis] as isize * stride);
                (offset as isize + steps.sum::<isize>()) as i32
            });
            assert_eq!(found, theirs);
        })*};
    }
    check!([.., .., ..], [1..-1, 2.., ..=3], [-1, ..;2, ..;-3], [1..4;-2, NewAxis, 0, -2..], [2..2, .., ..=-2], [4, 5, 6]);
    assert_eq!(array.slice(s![1]).unwrap().t().shape(), [7, 6]);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn no_view_leaves_its_memory() {
    let mut buffer = exact_stream().zeros::<f32>(12).unwrap();
    let view = buffer.shaped([3, 4]).unwrap();
    for (outcome, words) in [
        (
            buffer.shaped([5, 3]),
            "the shape [5, 3] has 15 elements, but there are 12",
        ),
        (buffer.shaped([1; 9]), "at most 8 axes, not 9"),
        (
            buffer.shaped([0, usize::MAX, 2]),
            "more than 2^63 - 1 elements",
        ),
        (
            view.slice(s![.., 2..5]),
            "2..5 is not a range within the 4 elements of axis 1",
        ),
        (
            view.slice(s![-4]),
            "-4 is not a position within the 3 elements of axis 0",
        ),
        (view.slice(s![..=usize::MAX]), "is not a range"),
        (view.slice(s![..;0]), "the step along axis 0 is 0"),
        (view.slice(s![0, 0, 0]), "fewer than 3 axes"),
        (view.slice([NewAxis.into(); 7]), "at most 8 axes"),
        (view.slice([NewAxis.into(); 70]), "at most 8 axes"),
        (view.permute([0, 0]), "does not name each axis"),
        (view.t().reshape([12]), "is not row-major without gaps"),
        (view.reshape([13]), "differ in their number of elements"),
        (
            view.broadcast([3, 8]),
            "[3, 4] does not broadcast to [3, 8]",
        ),
        (
            ArrayView::new(&buffer, [3, 4], [4, 1], 1),
            "reaches elements 1 to 12, but there are 12",
        ),
        (
            ArrayView::new(&buffer, [2], [-1], 0),
            "reaches elements -1 to 0",
        ),
        (
            ArrayView::new(&buffer, [3], [isize::MIN], 0),
            "reaches elements",
        ),
        (ArrayView::new(&buffer, [3], [1, 1], 0), "needs 1 strides"),
    ] {
        assert_refused(outcome, InvalidArgument, words);
    }
    assert_eq!(
        view.slice(s![..;isize::MIN, ..;isize::MAX])
            .unwrap()
            .shape(),
        [1, 1]
    );
    for strides in [[0, 1], [3, 1], [2, -2]] {
        let outcome = ArrayViewMut::<f32>::new(
            &mut buffer,
            [2, 4],
            strides,
            8 * usize::from(strides[1] < 0),
        );
        assert_refused(outcome, InvalidArgument, "may overlap itself");
    }
}
