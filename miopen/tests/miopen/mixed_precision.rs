use miopen::Layout::ChannelsFirst;
use miopen::{Adam, AdamState, LossScale, MixedPrecision, f16};

use crate::support::{Data, assert_refused, dnn, shape};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn mixed_precision_refuses_bad_scales_lengths_and_settings() {
    let dnn = dnn();
    let stream = dnn.stream();
    for scale in [0, 3, 1 << 31] {
        assert_refused(
            LossScale::new(stream, scale, 1),
            &format!("2^30, not {scale}"),
        );
    }
    assert_refused(LossScale::new(stream, 1, 0), "steps, not 0");
    let [mut three, four] = [3, 4].map(|len| stream.zeros::<f16>(len).unwrap());
    let (mut w, mut state) = (stream.zeros(4).unwrap(), AdamState::new(stream, 4).unwrap());
    let (adam, mixed) = (Adam::transformers(0.1, true), || MixedPrecision::new(&four));
    assert_refused(
        dnn.adam_step_mixed(adam, &mut state, mixed().copy_to(&mut three), &mut w),
        "the copy has 3",
    );
    assert_refused(
        dnn.adam_step_mixed(adam.weight_decay(0.5), &mut state, mixed(), &mut w),
        "a plain one of 0.5",
    );
    let mut state = AdamState::for_amsgrad(stream, 4).unwrap();
    assert_refused(
        dnn.adam_step_mixed(adam, &mut state, mixed(), &mut w),
        "AMSGrad",
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_loss_scale_finds_overflows_and_stays_within_its_range() {
    let dnn = dnn();
    let mut scale = LossScale::new(dnn.stream(), 2, 2).unwrap();
    let (infinity, nan) = (f64::INFINITY, f64::NAN);
    for (len, last, wanted) in [
        (1, 65504.0, 2),
        (257, -infinity, 1),
        (2049, nan, 1),
        (0, 0.0, 1),
        (64, -0.0, 2),
        (33, infinity, 1),
    ] {
        let values = (1..=len).map(|at| if at == len { last } else { 1.0 });
        let gradients = Data::<f16>::new(&dnn, shape(&[len], ChannelsFirst), values.collect());
        scale.check(&gradients.buffer).unwrap();
        assert_eq!(scale.has_overflowed().unwrap(), !last.is_finite());
        scale.update().unwrap();
        assert_eq!(scale.get().unwrap(), wanted, "after {last}");
    }
    let mut scale = LossScale::new(dnn.stream(), 1 << 30, 1).unwrap();
    scale.update().unwrap();
    assert_eq!(scale.as_slice().unwrap().to_vec().unwrap(), [1 << 30]);
}

mod full {
    use miopen::{Dnn, bf16};

    use super::*;
    use crate::support::Number;

    const RATE: f64 = 0.125;
    const BETAS: [f64; 2] = [0.75, 0.5];
    const EPSILON: f64 = 0.25;
    const DECAY: f64 = 0.5;

    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Kind {
        AdamW,
        AmsGrad,
        Transformers,
        Bert,
    }

    impl Kind {
        fn settings(self) -> Adam {
            let adam = match self {
                Self::AdamW | Self::AmsGrad => Adam::new(RATE as f32),
                _ => Adam::transformers(RATE as f32, self == Self::Transformers),
            };
            let adam = adam.betas(BETAS[0] as f32, BETAS[1] as f32);
            adam.epsilon(EPSILON as f32)
                .decoupled_weight_decay(DECAY as f32)
        }

        fn on_cpu(self, step: i32, slope: f64, [value, mean, square, most]: &mut [f64; 4]) {
            *mean = BETAS[0] * *mean + (1.0 - BETAS[0]) * slope;
            *square = BETAS[1] * *square + (1.0 - BETAS[1]) * slope * slope;
            *most = if self == Self::AmsGrad {
                most.max(*square)
            } else {
                *square
            };
            let [first, second] = BETAS.map(|beta| 1.0 - beta.powi(step));
            let (kept, plain) = (1.0 - RATE * DECAY, RATE * *mean / (most.sqrt() + EPSILON));
            *value = match self {
                Self::Transformers => (*value - plain * second.sqrt() / first) * kept,
                Self::Bert => (*value - plain) * kept,
                _ => *value * kept - RATE * *mean / first / ((*most / second).sqrt() + EPSILON),
            };
        }

        /// Launches a graph of a whole round four times. With a scale, the second one overflows.
        fn check<T: Number>(self, dnn: &Dnn, len: usize, is_scaled: bool) {
            let (stream, row) = (dnn.stream(), shape(&[len], ChannelsFirst));
            let mut w = Data::<f32>::random(dnn, row, 1);
            let [mut dw, mut copy] = [row; 2].map(|row| Data::<T>::output(dnn, row));
            let mut scale = LossScale::new(stream, 1024, 2).unwrap();
            let mut state = match self {
                Self::AmsGrad => AdamState::for_amsgrad(stream, len).unwrap(),
                _ => AdamState::new(stream, len).unwrap(),
            };
            let round = || {
                if is_scaled {
                    scale.apply(&mut dw.buffer)?;
                    scale.check(&dw.buffer)?;
                }
                let mixed = MixedPrecision::new(&dw.buffer).copy_to(&mut copy.buffer);
                let mixed = if is_scaled {
                    mixed.scaled_by(&scale)
                } else {
                    mixed
                };
                dnn.adam_step_mixed(self.settings(), &mut state, mixed, &mut w.buffer)?;
                scale.update()
            };
            let graph = stream.capture(round).unwrap().0;
            let mut model = Vec::from_iter(w.host.iter().map(|&value| [value, 0.0, 0.0, 0.0]));
            let mut steps = 0;
            for (seed, (size, next_scale)) in
                (2..).zip([(16.0, 1024), (1.0, 512), (0.25, 512), (1.0, 1024)])
            {
                let slopes = Data::<T>::random(dnn, row, seed).host;
                let mut slopes = Vec::from_iter(slopes.iter().map(|slope| slope * size));
                if is_scaled && seed == 3 {
                    // It is finite until it is scaled.
                    slopes[len - 1] = 2f64.powi(T::EXPONENTS[1]);
                } else {
                    steps += 1;
                    (model.iter_mut().zip(&slopes))
                        .for_each(|(own, &slope)| self.on_cpu(steps, slope, own));
                }
                stream
                    .copy(&Data::<T>::new(dnn, row, slopes).buffer, &mut dw.buffer)
                    .unwrap();
                graph.launch().unwrap();
                let wanted = Vec::from_iter(model.iter().map(|own| own[0]));
                w.assert_is(&wanted, (self, seed));
                copy.assert_is(&wanted, (self, seed, "the copy"));
                assert_eq!(state.steps.to_vec().unwrap(), [steps]);
                assert!(!is_scaled || scale.get().unwrap() == next_scale);
            }
        }
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn adam_in_mixed_precision_skips_a_round_that_overflows() {
        let dnn = dnn();
        for len in [1, 65, 257] {
            Kind::AdamW.check::<f16>(&dnn, len, true);
        }
        Kind::AmsGrad.check::<f16>(&dnn, 33, true);
        Kind::AdamW.check::<f16>(&dnn, 33, false);
        Kind::AdamW.check::<f32>(&dnn, 33, true);
        Kind::AdamW.check::<bf16>(&dnn, 33, true);
        Kind::AdamW.check::<bf16>(&dnn, 33, false);
    }

    /// On one handle with PyTorch's, since MIOpen keeps the kernels of both under one problem.
    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn the_adamw_of_transformers() {
        let dnn = dnn();
        for kind in [Kind::Transformers, Kind::AdamW, Kind::Bert] {
            kind.check::<f16>(&dnn, 257, true);
            kind.check::<f32>(&dnn, 65, false);
        }
    }
}
