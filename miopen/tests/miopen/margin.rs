//! The multi-margin loss, in shapes for MIOpen's kernel and for ours.

use miopen::Layout::ChannelsFirst;
use miopen::{Dnn, MultiMargin, Result, bf16, f16};

use crate::support::{Data, Number, assert_refused, dnn, gradient, shape, specials};

/// No difference of two scores is on this edge.
const MARGIN: f64 = 0.7;

fn check<T: Number>(
    dnn: &Dnn,
    [samples, classes]: [usize; 2],
    power: i32,
    is_weighted: bool,
) -> Result<()> {
    let [block, row, column] =
        [&[samples, classes][..], &[classes], &[samples]].map(|it| shape(it, ChannelsFirst));
    let (weights, d_losses) = (
        Data::<T>::random(dnn, row, 1),
        Data::<T>::random(dnn, column, 2),
    );
    let layer = |x: &[f64], targets: &[i64]| {
        Vec::from_iter(x.chunks(classes).zip(targets).map(|(scores, &target)| {
            let Some(own) = scores.get(target as usize) else {
                return f64::NAN;
            };
            let others = (0..classes).filter(|&class| class != target as usize);
            let sum: f64 = others
                .map(|class| {
                    (MARGIN - own + scores[class])
                        .clamp(0.0, f64::INFINITY)
                        .powi(power)
                })
                .sum();
            sum / classes as f64
                * if is_weighted {
                    weights.host[target as usize]
                } else {
                    1.0
                }
        }))
    };
    let good = Vec::from_iter((0..samples).map(|sample| (sample * 5 % classes) as i64));
    let bad = Vec::from_iter(
        [-1, classes as i64, 1 << 32]
            .into_iter()
            .cycle()
            .take(samples),
    );
    let (x, hard) = (Data::<T>::random(dnn, block, 3), specials(dnn, block));
    let (mut losses, mut dx) = (Data::<T>::random(dnn, column, 4), Data::output(dnn, block));
    for (x, targets) in [(&x, &good), (&hard, &good), (&x, &bad)] {
        let on_gpu = dnn.stream().upload(targets)?;
        let plain = MultiMargin::new(&on_gpu)
            .margin(MARGIN as f32)
            .squared(power == 2);
        let loss = if is_weighted {
            plain.class_weights(&weights.buffer)
        } else {
            plain
        };
        dnn.multi_margin_loss(loss, x.view(), &mut losses.buffer)?;
        losses.assert_is(&layer(&x.host, targets), (classes, power, is_weighted));
        dnn.multi_margin_loss_backward(loss, x.view(), &d_losses.buffer, dx.view_mut())?;
        if x.host.iter().all(|it| it.is_finite()) {
            dx.assert_is(
                &gradient(&x.host, &d_losses.host, |x| layer(x, targets)),
                (power, is_weighted),
            );
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_multi_margin_loss() -> Result<()> {
    let dnn = dnn();
    check::<f32>(&dnn, [9, 4], 1, true)?;
    check::<f32>(&dnn, [3, 40], 2, false)?;

    let [x, mut dx, none] = [[2, 3], [3, 2], [2, 0]]
        .map(|sizes| Data::<f32>::output(&dnn, shape(&sizes, ChannelsFirst)));
    let (targets, mut two) = (dnn.stream().zeros(2)?, dnn.stream().zeros(2)?);
    let loss = MultiMargin::new(&targets);
    assert_refused(
        dnn.multi_margin_loss(loss, none.view(), &mut two),
        "x is 2x0, not samples by",
    );
    assert_refused(
        dnn.multi_margin_loss(loss, dx.view(), &mut two),
        "targets has 2 elements, where 3",
    );
    assert_refused(
        dnn.multi_margin_loss(loss, x.view(), &mut dx.buffer),
        "losses has 6",
    );
    assert_refused(
        dnn.multi_margin_loss(loss.class_weights(&x.buffer), x.view(), &mut two),
        "class_weights has 6",
    );
    assert_refused(
        dnn.multi_margin_loss_backward(loss, x.view(), &two, dx.view_mut()),
        "dx is 3x2",
    );
    assert_refused(
        dnn.multi_margin_loss_backward(loss, x.view(), &x.buffer, dx.view_mut()),
        "d_losses has 6",
    );
    Ok(())
}

fn sweep<T: Number>(dnn: &Dnn) -> Result<()> {
    for sizes in [[0, 3], [4, 1], [257, 3], [5, 33], [5, 34], [3, 257]] {
        for (power, is_weighted) in [(1, false), (1, true), (2, true)] {
            check::<T>(dnn, sizes, power, is_weighted)?;
        }
    }
    for size in testing::hard::sizes_up_to(65) {
        check::<T>(dnn, [2, size], 2, false)?;
        check::<T>(dnn, [size, 2], 1, false)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn multi_margin_losses_of_every_type() -> Result<()> {
    let dnn = dnn();
    sweep::<f32>(&dnn)?;
    sweep::<f16>(&dnn)?;
    sweep::<bf16>(&dnn)
}
