//! Local response normalisation.

use miopen::Layout::ChannelsLast;
use miopen::{Dnn, LocalResponse, Result, Shape, bf16, f16};

use crate::support::{Data, LAYOUTS, Number, assert_refused, dnn, gradient, groups, shape};

fn check<T: Number>(dnn: &Dnn, block: Shape, size: usize) -> Result<()> {
    let settings = LocalResponse::new(size).alpha(0.5).beta(0.625).k(2.0);
    let lines = groups(block, |at| (at[0], at[2..].to_vec()));
    let layer = |x: &[f64]| {
        let mut y = x.to_vec();
        for (line, channel) in lines
            .iter()
            .flat_map(|line| (0..line.len()).map(move |channel| (line, channel)))
        {
            let window =
                &line[channel.saturating_sub(size / 2)..line.len().min(channel + size.div_ceil(2))];
            let mean = window.iter().map(|&at| x[at] * x[at]).sum::<f64>() / size as f64;
            y[line[channel]] /= (2.0 + 0.5 * mean).powf(0.625);
        }
        y
    };
    let ([x, dy], mut out) = (
        [1, 2].map(|seed| Data::<T>::random(dnn, block, seed)),
        Data::output(dnn, block),
    );
    // Each of these reaches only its own windows.
    for first in [1.0, 32768.0].into_iter().chain(testing::hard::SPECIALS) {
        let values = x
            .host
            .iter()
            .enumerate()
            .map(|(at, &it)| if at == 0 { first } else { it });
        let x = Data::<T>::new(dnn, block, values.collect());
        dnn.local_response_norm(settings, x.view(), out.view_mut())?;
        out.assert_is(&layer(&x.host), (size, first));
    }
    dnn.local_response_norm_backward(settings, x.view(), dy.view(), out.view_mut())?;
    out.assert_is(&gradient(&x.host, &dy.host, layer), size);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_local_response_norm() -> Result<()> {
    let dnn = dnn();
    check::<f32>(&dnn, shape(&[2, 9, 3], ChannelsLast), 4)?;
    let [x, mut y] =
        [[2, 3], [3, 2]].map(|sizes| Data::<f32>::output(&dnn, shape(&sizes, ChannelsLast)));
    let [none, three] = [0, 3].map(LocalResponse::new);
    assert_refused(
        dnn.local_response_norm(none, x.view(), y.view_mut()),
        "a window is 1 to",
    );
    assert_refused(
        dnn.local_response_norm(three, x.view(), y.view_mut()),
        "y is 3x2",
    );
    assert_refused(
        dnn.local_response_norm_backward(three, x.view(), x.view(), y.view_mut()),
        "dx is 3x2",
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn local_response_norms_of_every_type() -> Result<()> {
    let dnn = dnn();
    for layout in LAYOUTS {
        for size in [1, 2, 5, 30, i32::MAX as usize] {
            check::<f32>(&dnn, shape(&[2, 11, 3, 4], layout), size)?;
        }
        for channels in testing::hard::sizes_up_to(257) {
            check::<f32>(&dnn, shape(&[1, channels, 1], layout), 5)?;
        }
        check::<f16>(&dnn, shape(&[3, 7, 2], layout), 5)?;
        check::<bf16>(&dnn, shape(&[3, 7], layout), 5)?;
        check::<f32>(&dnn, shape(&[3, 0, 2], layout), 5)?;
    }
    Ok(())
}
