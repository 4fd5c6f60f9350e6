//! Arrays that lie on the GPU and on the host alike, in random layouts.

use std::fmt::Debug;

use fastrand::Rng;
use hip::Stream;
use ndarray::{ArrayD, ArrayViewD, ArrayViewMutD, Slice};
use ops::{Array, ArrayView, ArrayViewMut, Computation, Cut, Element, Number};

/// An array, and a way to view a part of it that has a given shape.
pub(crate) struct Twin<T: Number> {
    pub(crate) gpu: Array<T>,
    pub(crate) host: ArrayD<T>,
    ranges: Vec<(usize, usize, isize)>,
    order: Vec<usize>,
}

impl<T: Number> Twin<T> {
    /// Its axes may be in any order, and each may be padded, stepped over or reversed.
    pub(crate) fn new(
        stream: &Stream,
        random: &mut Rng,
        shape: &[usize],
        mut value: impl FnMut(&mut Rng) -> T,
    ) -> Self {
        let mut order = Vec::from_iter(0..shape.len());
        if random.bool() {
            random.shuffle(&mut order);
        }
        let (mut ranges, mut sizes) = (vec![(0, 0, 1); shape.len()], vec![0; shape.len()]);
        for (&size, &axis) in shape.iter().zip(&order) {
            let (step, pad) =
                [(1, 0), (1, 0), (1, 0), (1, 1), (2, 0), (-1, 1isize)][random.usize(..6)];
            let (step, start): (isize, _) = (step, pad.unsigned_abs());
            ranges[axis] = (start, start + size * step.unsigned_abs(), step);
            sizes[axis] = ranges[axis].1 + start;
        }
        let host = ArrayD::from_shape_simple_fn(sizes, || value(random));
        let gpu = Array::upload(stream, host.as_slice().unwrap(), host.shape()).unwrap();
        Self {
            gpu,
            host,
            ranges,
            order,
        }
    }

    fn cuts(&self) -> Vec<Cut> {
        let cut = |&(start, end, step): &(usize, usize, isize)| Cut::from(start..end).step_by(step);
        self.ranges.iter().map(cut).collect()
    }

    pub(crate) fn view(&self) -> ArrayView<'_, T> {
        self.gpu
            .slice(self.cuts())
            .unwrap()
            .permute(&self.order)
            .unwrap()
    }

    pub(crate) fn view_mut(&mut self) -> ArrayViewMut<'_, T> {
        let cuts = self.cuts();
        self.gpu
            .slice_mut(cuts)
            .unwrap()
            .permute(&self.order)
            .unwrap()
    }

    pub(crate) fn on_host(&self) -> ArrayViewD<'_, T> {
        let part = self.host.slice_each_axis(|it| part(self.ranges[it.axis.0]));
        part.permuted_axes(&*self.order)
    }

    pub(crate) fn on_host_mut(&mut self) -> ArrayViewMutD<'_, T> {
        let part = self
            .host
            .slice_each_axis_mut(|it| part(self.ranges[it.axis.0]));
        part.permuted_axes(&*self.order)
    }

    /// Also compares what lies outside the view.
    #[track_caller]
    pub(crate) fn assert_agrees(&self) {
        assert_same(&self.gpu.to_vec().unwrap(), self.host.as_slice().unwrap());
    }
}

fn part((start, end, step): (usize, usize, isize)) -> Slice {
    Slice::from(start..end).step_by(step)
}

/// Up to `rank` axes, with about `most` elements at most.
pub(crate) fn random_shape(random: &mut Rng, rank: usize, most: usize) -> Vec<usize> {
    let mut room = most;
    let mut shape = Vec::from_iter((0..random.usize(1..=rank)).map(|_| {
        let size = random
            .choice([1, 2, 3, 4, 7, 8, 33, 64, 300, 1025])
            .unwrap()
            .min(room);
        room /= size;
        size
    }));
    random.shuffle(&mut shape);
    shape
}

pub(crate) fn small(random: &mut Rng) -> i32 {
    random.i32(-50..=50)
}

pub(crate) fn on_host<T: Element>(computation: impl Computation<Output = T>) -> ArrayD<T> {
    let array = computation.eval().unwrap();
    ArrayD::from_shape_vec(array.shape(), array.to_vec().unwrap()).unwrap()
}

/// Compares as printed, so that NaN equals NaN, and 0 differs from -0.
#[track_caller]
pub(crate) fn assert_same<T: Debug + Element>(got: &[T], wanted: &[T]) {
    assert_eq!(got.len(), wanted.len());
    for (index, (got, wanted)) in got.iter().zip(wanted).enumerate() {
        let stored = [got, wanted].map(|it| it.to_stored());
        if bytemuck::bytes_of(&stored[0]) != bytemuck::bytes_of(&stored[1]) {
            assert_eq!(format!("{got:?}"), format!("{wanted:?}"), "at {index}");
        }
    }
}

pub(crate) fn is_close(got: f64, wanted: f64, tolerance: f64) -> bool {
    got == wanted
        || got.is_nan() && wanted.is_nan()
        || wanted.is_finite() && (got - wanted).abs() <= tolerance * wanted.abs()
}

#[track_caller]
pub(crate) fn assert_close(got: impl Into<f64>, wanted: f64, tolerance: f64) {
    let got = got.into();
    assert!(
        is_close(got, wanted, tolerance),
        "{got:e} is not {wanted:e}"
    );
}

/// The expressions as the rows of one, so that one kernel serves them all.
macro_rules! stacked {
    ($($row:expr),+ $(,)?) => {{
        let [index, _] = ops::indices([[$(stringify!($row)),+].len(), 1]);
        stacked!(@from index, 0, $($row),+)
    }};
    (@from $index:ident, $number:expr, $last:expr) => { $last };
    (@from $index:ident, $number:expr, $row:expr, $($rest:expr),+) => {
        $index.equal($number).select($row, stacked!(@from $index, $number + 1, $($rest),+))
    };
}
pub(crate) use stacked;
