//! RMS normalisation and rotary embeddings.

use miopen::ErrorKind;
use miopen::Layout::{ChannelsFirst, ChannelsLast};

use crate::support::{Data, assert_refused, dnn, shape};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn rms_norm_and_rotations_refuse_other_shapes() {
    let dnn = dnn();
    let data = |sizes: &[usize], layout| Data::<f32>::output(&dnn, shape(sizes, layout));
    let [x, mut y] = [(); 2].map(|()| data(&[2, 4, 3], ChannelsFirst));
    let [three, four] = [3, 4].map(|len| data(&[len], ChannelsFirst));
    assert_refused(
        dnn.rms_norm(x.view(), &four.buffer, 0.0, y.view_mut()),
        "the scale has 4",
    );
    assert_refused(
        dnn.rotate_pairs(x.view(), four.view(), four.view(), y.view_mut()),
        "cos is 4",
    );
    assert_refused(
        dnn.rotate_pairs(x.view(), three.view(), three.view(), y.view_mut()),
        "pairs",
    );
    let [x, mut y] = [(); 2].map(|()| data(&[2, 4, 3], ChannelsLast));
    let outcome = dnn.rms_norm(x.view(), &three.buffer, 0.0, y.view_mut());
    testing::assert_refused(outcome, ErrorKind::NotSupported, "not adjacent");
}

mod full {
    use miopen::{Dnn, bf16, f16};

    use super::*;
    use crate::support::{Number, gradient};

    fn check_rms_norm<T: Number>(dnn: &Dnn, columns: usize) {
        let (block, row) = (
            shape(&[3, columns], ChannelsFirst),
            shape(&[columns], ChannelsFirst),
        );
        let [x, dy] = [1, 2].map(|seed| Data::<T>::random(dnn, block, seed));
        let (scale, mut d_scale) = (Data::<T>::random(dnn, row, 3), Data::<T>::output(dnn, row));
        let layer = |x: &[f64], scale: &[f64]| {
            let normalise = |row: &[f64]| {
                let root = (row.iter().map(|x| x * x).sum::<f64>() / columns as f64 + 0.01).sqrt();
                Vec::from_iter(row.iter().zip(scale).map(|(x, scale)| x / root * scale))
            };
            Vec::from_iter(x.chunks(columns).flat_map(normalise))
        };
        let mut out = Data::output(dnn, block);
        dnn.rms_norm(x.view(), &scale.buffer, 0.01, out.view_mut())
            .unwrap();
        out.assert_is(&layer(&x.host, &scale.host), "y");
        dnn.rms_norm_backward(
            x.view(),
            &scale.buffer,
            0.01,
            dy.view(),
            &mut d_scale.buffer,
            out.view_mut(),
        )
        .unwrap();
        out.assert_is(
            &gradient(&x.host, &dy.host, |x| layer(x, &scale.host)),
            "dx",
        );
        d_scale.assert_is(
            &gradient(&scale.host, &dy.host, |scale| layer(&x.host, scale)),
            "d_scale",
        );
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn rms_norms() {
        let dnn = dnn();
        check_rms_norm::<f32>(&dnn, 1);
        check_rms_norm::<f32>(&dnn, 257);
        check_rms_norm::<f16>(&dnn, 33);
        check_rms_norm::<bf16>(&dnn, 33);
    }

    fn check_rotation<T: Number>(dnn: &Dnn) {
        let block = shape(&[3, 9, 10], ChannelsFirst);
        let [x, dy] = [1, 2].map(|seed| Data::<T>::random(dnn, block, seed));
        let [cos, sin] =
            [3, 4].map(|seed| Data::<T>::random(dnn, shape(&[9, 10], ChannelsFirst), seed));
        let layer = |x: &[f64]| {
            let partner = |at: usize| [-1.0, 1.0][at % 2] * x[at ^ 1];
            Vec::from_iter(
                (0..x.len()).map(|at| x[at] * cos.host[at % 90] + partner(at) * sin.host[at % 90]),
            )
        };
        let mut out = Data::output(dnn, block);
        dnn.rotate_pairs(x.view(), cos.view(), sin.view(), out.view_mut())
            .unwrap();
        out.assert_is(&layer(&x.host), "y");
        dnn.rotate_pairs_backward(dy.view(), cos.view(), sin.view(), out.view_mut())
            .unwrap();
        out.assert_is(&gradient(&x.host, &dy.host, layer), "dx");
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn rotations() {
        check_rotation::<f32>(&dnn());
        check_rotation::<f16>(&dnn());
        check_rotation::<bf16>(&dnn());
    }
}
