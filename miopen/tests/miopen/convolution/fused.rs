//! Convolutions with a bias, a residual and an activation.

use miopen::Activation;

use super::*;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_fused_plan_refuses_other_shapes() {
    let Trial {
        plan, x, w, mut dy, ..
    } = GROUPED.trial::<f32>(&dnn(), ChannelsFirst);
    let (fused, bias) = (
        plan.fuse(Activation::Relu).unwrap(),
        x.buffer.slice(..6).unwrap(),
    );
    assert_refused(
        fused.forward(x.view(), w.view(), &x.buffer, dy.view_mut()),
        "the bias has 448 elements, where 6 are needed",
    );
    assert_refused(
        fused.forward(w.view(), w.view(), bias, dy.view_mut()),
        "x is 6x2x3x2",
    );
    assert_refused(
        fused.forward_with_residual(x.view(), w.view(), bias, x.view(), dy.view_mut()),
        "the residual is 2x4x7x8",
    );
}

mod full {
    use super::*;

    fn on_cpu(activation: Option<Activation>, x: f64) -> f64 {
        match activation {
            None => x,
            Some(Activation::Relu) if x <= 0.0 => 0.0,
            Some(Activation::LeakyRelu(slope)) if x <= 0.0 => x * f64::from(slope),
            Some(Activation::Relu | Activation::LeakyRelu(_)) => x,
            Some(Activation::Sigmoid) => 1.0 / (1.0 + (-x).exp()),
            Some(Activation::Tanh) => x.tanh(),
            Some(other) => panic!("{other:?} has no reference here"),
        }
    }

    /// Returns whether the kernel was MIOpen's.
    fn check<T: Number>(
        dnn: &Dnn,
        case: &Case<2>,
        layout: Layout,
        activation: Option<Activation>,
    ) -> bool {
        let trial = case.trial::<T>(dnn, layout);
        let sums = trial.wanted(Pass::Forward);
        let Trial {
            plan,
            x,
            w,
            dy: residual,
            ..
        } = trial;
        let (fused, maps) = (plan.fuse(activation).unwrap(), residual.shape);
        let mut bias = Data::<T>::random(dnn, shape(&[case.w[0]], layout), 4).host;
        bias[..3].copy_from_slice(&[f64::NEG_INFINITY, f64::NAN, f64::INFINITY]);
        let bias = Data::<T>::new(dnn, shape(&[case.w[0]], layout), bias);
        let wanted = |share: f64| {
            let places = positions(maps.sizes()).into_iter().enumerate();
            let sums = places
                .map(|(at, place)| sums[at] + bias.host[place[1]] + share * residual.host[at]);
            Vec::from_iter(sums.map(|sum| on_cpu(activation, sum)))
        };
        let mut y = Data::output(dnn, maps);
        let run = || fused.forward(x.view(), w.view(), &bias.buffer, y.view_mut());
        dnn.stream().capture(run).unwrap().0.launch().unwrap();
        y.assert_is(&wanted(0.0), activation);
        fused
            .forward_with_residual(
                x.view(),
                w.view(),
                &bias.buffer,
                residual.view(),
                y.view_mut(),
            )
            .unwrap();
        y.assert_is(&wanted(1.0), (activation, "with a residual"));
        fused.is_one_kernel()
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn fused_convolutions_of_special_values() {
        let (dnn, relu) = (dnn(), Some(Activation::Relu));
        assert!(!check::<f32>(&dnn, &PLAIN, ChannelsFirst, relu));
        check::<f32>(&dnn, &GROUPED, ChannelsLast, Some(Activation::Sigmoid));
        check::<f16>(&dnn, &PLAIN, ChannelsLast, relu);
        check::<bf16>(&dnn, &PLAIN, ChannelsFirst, None);
        check::<f32>(&dnn, &SEARCHED, ChannelsFirst, Some(Activation::Tanh));
    }

    #[test]
    #[ignore = "needs gfx90a: run `cargo xtask test --full`"]
    fn fused_kernels_of_miopen() {
        for activation in [None, Some(Activation::LeakyRelu(0.25))] {
            assert!(check::<f32>(&dnn(), &PLAIN, ChannelsFirst, activation));
        }
    }
}
