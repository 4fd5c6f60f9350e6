//! Group normalisation.

use miopen::Layout::ChannelsFirst;
use miopen::{Affine, AffineBackward, Dnn, Result, Shape, bf16, f16};

use crate::support::{
    Data, LAYOUTS, Number, assert_close, assert_refused, dnn, gradient, groups, positions, shape,
};

const EPSILON: f64 = 0.01;

/// `change` makes each element of `x` from its place and a random number.
fn check<T: Number>(
    dnn: &Dnn,
    block: Shape,
    count: usize,
    change: impl Fn(usize, f64) -> f64,
) -> Result<()> {
    let (width, line) = (
        block.sizes()[1] / count,
        shape(&block.sizes()[1..2], ChannelsFirst),
    );
    let channels = Vec::from_iter(positions(block.sizes()).iter().map(|at| at[1]));
    let groups = groups(block, |at| (at[0], at[1] / width));
    let moments = |x: &[f64], group: &[usize]| {
        let mean = group.iter().map(|&at| x[at]).sum::<f64>() / group.len() as f64;
        let variance =
            group.iter().map(|&at| (x[at] - mean).powi(2)).sum::<f64>() / group.len() as f64;
        (mean, (variance + EPSILON).sqrt().recip())
    };
    let layer = |x: &[f64], scale: &[f64], bias: &[f64]| {
        let mut y = x.to_vec();
        for group in &groups {
            let (mean, inverse) = moments(x, group);
            for &at in group {
                y[at] = (x[at] - mean) * inverse * scale[channels[at]] + bias[channels[at]];
            }
        }
        y
    };
    let [x, dy] = [1, 2].map(|seed| Data::<T>::random(dnn, block, seed));
    let x = Data::<T>::new(
        dnn,
        block,
        x.host
            .iter()
            .enumerate()
            .map(|(at, &it)| change(at, it))
            .collect(),
    );
    let [scale, bias, mut d_scale, mut d_bias] =
        [3, 4, 5, 6].map(|seed| Data::<T>::random(dnn, line, seed));
    let mut out = Data::output(dnn, block);
    let affine = Affine::new(&scale.buffer, &bias.buffer);
    let saved = dnn.group_norm(count, x.view(), affine, EPSILON, out.view_mut())?;
    out.assert_is(&layer(&x.host, &scale.host, &bias.host), "y");
    let inverses = Vec::from_iter(groups.iter().map(|group| moments(&x.host, group).1));
    assert_close(
        &saved.inverse_deviation().to_vec()?,
        &inverses,
        T::TOLERANCE,
        block,
    );
    if x.host.iter().any(|it| !it.is_finite()) {
        return Ok(());
    }

    let affine = AffineBackward::new(&scale.buffer, &mut d_scale.buffer, &mut d_bias.buffer);
    dnn.group_norm_backward(&saved, x.view(), dy.view(), affine, out.view_mut())?;
    // The differences are taken about zero, where a step is not rounded.
    let first = x.host.first().copied().unwrap_or(0.0);
    let x = Vec::from_iter(x.host.iter().map(|it| it - first));
    if block.len() < 2000 {
        out.assert_is(
            &gradient(&x, &dy.host, |x| layer(x, &scale.host, &bias.host)),
            "dx",
        );
        d_scale.assert_is(
            &gradient(&scale.host, &dy.host, |it| layer(&x, it, &bias.host)),
            "d_scale",
        );
        d_bias.assert_is(
            &gradient(&bias.host, &dy.host, |it| layer(&x, &scale.host, it)),
            "d_bias",
        );
    } else {
        // Differences would take too long, so these are the formulas.
        let normal = layer(&x, &vec![1.0; line.len()], &vec![0.0; line.len()]);
        let scaled = |at: usize| dy.host[at] * scale.host[channels[at]];
        let mut dx = x.clone();
        for (group, inverse) in groups.iter().zip(inverses) {
            let mean = |term: &dyn Fn(usize) -> f64| {
                group.iter().map(|&at| term(at)).sum::<f64>() / group.len() as f64
            };
            let (shift, slope) = (mean(&scaled), mean(&|at| scaled(at) * normal[at]));
            group
                .iter()
                .for_each(|&at| dx[at] = (scaled(at) - shift - normal[at] * slope) * inverse);
        }
        out.assert_is(&dx, "dx");
        let (mut of_scale, mut of_bias) = (vec![0.0; line.len()], vec![0.0; line.len()]);
        for (at, &channel) in channels.iter().enumerate() {
            of_scale[channel] += dy.host[at] * normal[at];
            of_bias[channel] += dy.host[at];
        }
        d_scale.assert_is(&of_scale, "d_scale");
        d_bias.assert_is(&of_bias, "d_bias");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn groups_with_large_means() -> Result<()> {
    let dnn = dnn();
    for layout in LAYOUTS {
        check::<f32>(&dnn, shape(&[3, 6, 5], layout), 2, |_, x| x + 32768.0)?;
    }
    let [x, mut y] = [(); 2].map(|()| Data::<f32>::output(&dnn, shape(&[2, 6], ChannelsFirst)));
    let [six, mut d_scale, mut d_bias] = [(); 3].map(|()| dnn.stream().zeros::<f32>(6).unwrap());
    let affine = Affine::new(&six, &six);
    for count in [0, 4, 12] {
        assert_refused(
            dnn.group_norm(count, x.view(), affine, 0.0, y.view_mut()),
            "of 2x6 do not make",
        );
    }
    assert_refused(
        dnn.group_norm(2, x.view(), Affine::new(&six, &x.buffer), 0.0, y.view_mut()),
        "the bias has 12",
    );
    let of_groups = dnn.group_norm(2, x.view(), affine, 0.0, y.view_mut())?;
    let of_layer = dnn.layer_norm(1, x.view(), affine, 0.0, y.view_mut())?;
    let affine = AffineBackward::new(&six, &mut d_scale, &mut d_bias);
    assert_refused(
        dnn.group_norm_backward(&of_layer, x.view(), x.view(), affine, y.view_mut()),
        "are a layer normalisation's",
    );
    let affine = AffineBackward::new(&six, &mut d_scale, &mut d_bias);
    assert_refused(
        dnn.batch_norm_backward(&of_groups, x.view(), x.view(), affine, y.view_mut()),
        "are a group normalisation's",
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn group_norms_of_every_type_and_shape() -> Result<()> {
    let (dnn, plain) = (dnn(), |_, x| x);
    for layout in LAYOUTS {
        // The first has several teams for a channel, if those come last.
        for (sizes, count) in [
            (&[2, 33, 23, 23][..], 3),
            (&[2, 4, 65], 4),
            (&[2, 257], 1),
            (&[33, 2, 1], 2),
            (&[0, 4, 3], 2),
        ] {
            check::<f32>(&dnn, shape(sizes, layout), count, plain)?;
        }
        for size in testing::hard::sizes_up_to(65) {
            check::<f32>(&dnn, shape(&[2, 4, size], layout), 2, plain)?;
            check::<f32>(&dnn, shape(&[2, size, 3], layout), 1, plain)?;
        }
        check::<f16>(&dnn, shape(&[2, 6, 3, 3], layout), 3, plain)?;
        check::<bf16>(&dnn, shape(&[2, 6, 3, 3], layout), 3, plain)?;
        for special in testing::hard::SPECIALS {
            check::<f32>(&dnn, shape(&[2, 4, 3], layout), 2, |at, x| {
                if at == 6 { special } else { x }
            })?;
        }
    }
    // More samples than a grid's second axis has blocks.
    check::<f32>(&dnn, shape(&[65_537, 1, 3], ChannelsFirst), 1, plain)
}
