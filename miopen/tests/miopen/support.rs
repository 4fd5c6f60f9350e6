//! Tensors with a copy on the host, which is row-major whatever the layout on the device.

use std::fmt::Debug;

use hip::Buffer;
use miopen::{
    AsTensor, AsTensorMut, Dnn, Element, ErrorKind, Layout, Shape, Tensor, TensorMut, bf16, f16,
};

pub(crate) const LAYOUTS: [Layout; 2] = [Layout::ChannelsFirst, Layout::ChannelsLast];

pub(crate) trait Number: Element + Debug + Into<f64> {
    const TOLERANCE: f64;
    /// Of the least and the greatest normal power of two.
    const EXPONENTS: [i32; 2];
    fn narrow(value: f64) -> Self;
}

impl Number for f32 {
    const TOLERANCE: f64 = 2e-5;
    const EXPONENTS: [i32; 2] = [-126, 127];
    fn narrow(value: f64) -> Self {
        value as f32
    }
}

impl Number for f16 {
    const TOLERANCE: f64 = 4e-3;
    const EXPONENTS: [i32; 2] = [-14, 15];
    fn narrow(value: f64) -> Self {
        Self::from_f64(value)
    }
}

impl Number for bf16 {
    const TOLERANCE: f64 = 3e-2;
    const EXPONENTS: [i32; 2] = [-126, 127];
    fn narrow(value: f64) -> Self {
        Self::from_f64(value)
    }
}

/// Without the memory cache, the simulator checks each buffer to the byte.
pub(crate) fn dnn() -> Dnn {
    Dnn::new(&testing::exact_stream()).unwrap()
}

pub(crate) fn shape(sizes: &[usize], layout: Layout) -> Shape {
    Shape::new(sizes).unwrap().with_layout(layout)
}

/// The coordinates of each element, in row-major order.
pub(crate) fn positions(sizes: &[usize]) -> Vec<Vec<usize>> {
    sizes.iter().fold(vec![vec![]], |starts, &size| {
        let extend = |start: Vec<usize>| (0..size).map(move |next| [&start[..], &[next]].concat());
        starts.into_iter().flat_map(extend).collect()
    })
}

pub(crate) fn offset(sizes: &[usize], position: &[usize]) -> usize {
    let axes = sizes.iter().zip(position);
    axes.fold(0, |offset, (size, at)| offset * size + at)
}

/// Where each element lies on the device.
fn places(shape: Shape) -> Vec<usize> {
    let in_memory = |numbers: &[usize]| {
        let mut numbers = numbers.to_vec();
        if shape.layout() == Layout::ChannelsLast {
            numbers[1..].rotate_left(1);
        }
        numbers
    };
    let place = |position: Vec<usize>| offset(&in_memory(shape.sizes()), &in_memory(&position));
    positions(shape.sizes()).into_iter().map(place).collect()
}

pub(crate) struct Data<T: Number> {
    pub(crate) shape: Shape,
    pub(crate) host: Vec<f64>,
    pub(crate) buffer: Buffer<T>,
}

impl<T: Number> Data<T> {
    pub(crate) fn new(dnn: &Dnn, shape: Shape, host: Vec<f64>) -> Self {
        let mut memory = vec![T::default(); shape.len()];
        for (place, &value) in places(shape).into_iter().zip(&host) {
            memory[place] = T::narrow(value);
        }
        let buffer = dnn.stream().upload(&memory).unwrap();
        Self {
            shape,
            host,
            buffer,
        }
    }

    /// Numbers between -2 and 2 that every type holds exactly. None is zero, and none repeats within
    /// 256 elements, so a maximum has no ties.
    pub(crate) fn random(dnn: &Dnn, shape: Shape, seed: u64) -> Self {
        let mut values: Vec<_> = (-128..128)
            .map(|step| (f64::from(step) + 0.5) / 64.0)
            .collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut values);
        Self::new(
            dnn,
            shape,
            values.into_iter().cycle().take(shape.len()).collect(),
        )
    }

    /// Full of NaN, which shows if a layer reads its output or leaves a part of it.
    pub(crate) fn output(dnn: &Dnn, shape: Shape) -> Self {
        Self::new(dnn, shape, vec![f64::NAN; shape.len()])
    }

    pub(crate) fn view(&self) -> Tensor<'_, T> {
        self.buffer.tensor(self.shape).unwrap()
    }

    pub(crate) fn view_mut(&mut self) -> TensorMut<'_, T> {
        self.buffer.tensor_mut(self.shape).unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_is(&self, wanted: &[f64], what: impl Debug) {
        let memory = self.buffer.to_vec().unwrap();
        let got: Vec<T> = places(self.shape)
            .into_iter()
            .map(|place| memory[place])
            .collect();
        assert_close(&got, wanted, T::TOLERANCE, (what, self.shape));
    }
}

#[track_caller]
pub(crate) fn assert_close<T: Number>(got: &[T], wanted: &[f64], tolerance: f64, what: impl Debug) {
    assert_eq!(got.len(), wanted.len());
    let finite = wanted.iter().filter(|value| value.is_finite());
    let scale = finite.fold(1.0, |most, value| value.abs().max(most));
    for (at, (&got, wanted)) in got.iter().zip(wanted).enumerate() {
        let (got, name): (f64, _) = (got.into(), std::any::type_name::<T>());
        assert!(
            (got - wanted).abs() <= tolerance * scale || is_same(got, *wanted),
            "{what:?} in {name}: element {at} is {got}, not {wanted}"
        );
    }
}

pub(crate) fn is_same(a: f64, b: f64) -> bool {
    a == b || (a.is_nan() && b.is_nan())
}

/// The gradient of `layer(x) . dy`, by central differences.
pub(crate) fn gradient(x: &[f64], dy: &[f64], layer: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
    const STEP: f64 = 1e-5;
    let loss = |at: usize, step: f64| {
        let mut x = x.to_vec();
        x[at] += step;
        layer(&x).iter().zip(dy).map(|(y, dy)| y * dy).sum::<f64>()
    };
    (0..x.len())
        .map(|at| (loss(at, STEP) - loss(at, -STEP)) / (2.0 * STEP))
        .collect()
}

/// The elements, in groups that agree in `key`.
pub(crate) fn groups<K: Ord>(shape: Shape, key: impl Fn(Vec<usize>) -> K) -> Vec<Vec<usize>> {
    let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
    for (at, position) in positions(shape.sizes()).into_iter().enumerate() {
        groups.entry(key(position)).or_default().push(at);
    }
    groups.into_values().collect()
}

#[track_caller]
pub(crate) fn assert_refused<T>(result: miopen::Result<T>, words: &str) {
    testing::assert_refused(result, ErrorKind::InvalidArgument, words);
}

/// The special values, in turn with numbers of both signs.
pub(crate) fn specials<T: Number>(dnn: &Dnn, shape: Shape) -> Data<T> {
    let values = testing::hard::SPECIALS.into_iter().chain([1.5, -0.5]);
    Data::new(dnn, shape, values.cycle().take(shape.len()).collect())
}
