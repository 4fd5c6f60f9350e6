use miopen::Layout::{ChannelsFirst, ChannelsLast};
use miopen::{Activation, Affine, Dnn, FrozenNorm, Shape};

use crate::support::{Data, Number, assert_refused, dnn, positions, shape};

const EPSILON: f64 = 0.01;

/// The scale, the bias, the mean and the variance.
struct Trained([Data<f32>; 4]);

impl Trained {
    fn new(dnn: &Dnn, channels: usize) -> Self {
        let vector = shape(&[channels], ChannelsFirst);
        let mut all = [3, 4, 5, 6].map(|seed| Data::random(dnn, vector, seed));
        all[3] = Data::new(dnn, vector, all[3].host.iter().map(|it| it.abs()).collect());
        Self(all)
    }

    fn norm(&self) -> FrozenNorm<'_> {
        let [scale, bias, mean, variance] = self.0.each_ref().map(|data| &data.buffer);
        FrozenNorm::new(Affine::new(scale, bias), mean, variance, EPSILON)
    }

    fn on_cpu(&self, channel: usize, x: f64) -> f64 {
        let [scale, bias, mean, variance] = self.0.each_ref().map(|data| data.host[channel]);
        scale * (x - mean) / (variance + EPSILON).sqrt() + bias
    }
}

fn relu(x: f64) -> f64 {
    if x <= 0.0 { 0.0 } else { x }
}

fn check<T: Number>(dnn: &Dnn, shape: Shape, function: Activation, on_cpu: fn(f64) -> f64) {
    let trained = Trained::new(dnn, shape.sizes()[1]);
    let mut x = Data::<T>::random(dnn, shape, 1).host;
    (x.iter_mut().skip(1).zip(testing::hard::SPECIALS)).for_each(|(x, special)| *x = special);
    let (x, mut y) = (Data::<T>::new(dnn, shape, x), Data::output(dnn, shape));
    dnn.batch_norm_and_activate(trained.norm(), function, x.view(), y.view_mut())
        .unwrap();
    let elements = positions(shape.sizes()).into_iter().zip(&x.host);
    let wanted = elements.map(|(at, &x)| on_cpu(trained.on_cpu(at[1], x)));
    y.assert_is(&Vec::from_iter(wanted), function);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_frozen_norm_with_a_relu() {
    let dnn = dnn();
    for layout in [ChannelsFirst, ChannelsLast] {
        for sizes in [[2, 3, 5, 7], [0, 3, 2, 2], [2, 0, 2, 2]] {
            check::<f32>(&dnn, shape(&sizes, layout), Activation::Relu, relu);
        }
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_frozen_norm_refuses_other_channels() {
    let (dnn, function) = (dnn(), Activation::Relu);
    let trained = Trained::new(&dnn, 3);
    let [x, mut y, mut w, mut bias] = [&[1, 2, 2][..], &[1, 2, 2], &[3, 2, 1], &[2]]
        .map(|sizes| Data::<f32>::output(&dnn, shape(sizes, ChannelsFirst)));
    let norm = trained.norm();
    assert_refused(
        dnn.batch_norm_and_activate(norm, function, x.view(), y.view_mut()),
        "the scale has 3 elements, where 2",
    );
    assert_refused(
        dnn.batch_norm_and_activate(norm, function, x.view(), w.view_mut()),
        "y is 3x2x1",
    );
    assert_refused(
        dnn.fold_batch_norm(norm, y.view_mut(), &mut bias.buffer),
        "the scale has 3 elements, where 1",
    );
    assert_refused(
        dnn.fold_batch_norm(norm, w.view_mut(), &mut bias.buffer),
        "the convolution's bias has 2",
    );
}

mod full {
    use miopen::{Convolution, bf16, f16};

    use super::*;

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn frozen_norms_of_hard_sizes_and_other_types() {
        let dnn = dnn();
        for size in testing::hard::SIZES {
            for sizes in [[2, size, 1], [1, 2, size], [size, 3, 2]] {
                check::<f32>(&dnn, shape(&sizes, ChannelsFirst), Activation::Relu, relu);
            }
        }
        let (x, many) = (
            shape(&[2, 5, 3, 3], ChannelsLast),
            shape(&[3, 2, 9000], ChannelsFirst),
        );
        check::<f32>(&dnn, many, Activation::Relu, relu);
        check::<f16>(&dnn, x, Activation::ClippedRelu(1.5), |x| x.clamp(0.0, 1.5));
        check::<bf16>(&dnn, x, Activation::Tanh, f64::tanh);
    }

    fn check_folding<T: Number>(dnn: &Dnn, filter: Shape) {
        let channels = filter.sizes()[0];
        let (trained, mut w) = (
            Trained::new(dnn, channels),
            Data::<T>::random(dnn, filter, 1),
        );
        let mut bias = Data::<T>::random(dnn, shape(&[channels], ChannelsFirst), 2);
        dnn.fold_batch_norm(trained.norm(), w.view_mut(), &mut bias.buffer)
            .unwrap();
        let weights = positions(filter.sizes()).into_iter().zip(&w.host);
        let wanted = weights.map(|(at, &w)| trained.on_cpu(at[0], w) - trained.on_cpu(at[0], 0.0));
        w.assert_is(&Vec::from_iter(wanted), "w");
        let wanted = (0..channels).map(|at| trained.on_cpu(at, bias.host[at]));
        bias.assert_is(&Vec::from_iter(wanted), "the bias");
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn folding_into_filters_of_hard_sizes() {
        let dnn = dnn();
        for size in testing::hard::SIZES.into_iter().chain([0, 4099]) {
            check_folding::<f32>(&dnn, shape(&[size, 2, 1], ChannelsFirst));
            check_folding::<f32>(&dnn, shape(&[3, size, 1], ChannelsFirst));
        }
        check_folding::<f16>(&dnn, shape(&[5, 3, 2, 2], ChannelsLast));
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn a_folded_convolution_is_one_with_a_norm_after_it() {
        let dnn = dnn();
        let [x, mut w, mut bias] = [(&[1, 2, 2, 2][..], 1), (&[3, 2, 1, 1], 2), (&[3], 7)]
            .map(|(sizes, seed)| Data::<f32>::random(&dnn, shape(sizes, ChannelsFirst), seed));
        let trained = Trained::new(&dnn, 3);
        let plan = dnn.plan(Convolution::<2>::new(), x.shape, w.shape).unwrap();
        let mut y = Data::output(&dnn, plan.output_shape());
        dnn.fold_batch_norm(trained.norm(), w.view_mut(), &mut bias.buffer)
            .unwrap();
        let fused = plan.fuse(Activation::Relu).unwrap();
        fused
            .forward(x.view(), w.view(), &bias.buffer, y.view_mut())
            .unwrap();
        let wanted = (0..12).map(|at| {
            let (channel, pixel) = (at / 4, at % 4);
            let terms = [0, 1].map(|from| w.host[2 * channel + from] * x.host[4 * from + pixel]);
            relu(trained.on_cpu(channel, terms[0] + terms[1] + bias.host[channel]))
        });
        y.assert_is(&Vec::from_iter(wanted), "y");
    }
}
