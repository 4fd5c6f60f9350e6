//! MIOpen.

use miopen::{AsTensor, AsTensorMut, Convolution, Dnn, Shape, Softmax};

use super::{EPSILON, Trial, widened};
use crate::checks::numbers;
use crate::problem::Outcome;

pub(super) fn softmax(
    Trial {
        stream,
        sizes,
        tally,
    }: &mut Trial,
) -> Outcome<()> {
    let dnn = Dnn::new(stream)?;
    for (&n, shift) in sizes.iter().zip([0.0, 1000.0, -1000.0].into_iter().cycle()) {
        tally.check(
            format_args!("5 rows of {n} near {shift}"),
            64.0 * EPSILON,
            || {
                let host = Vec::from_iter(numbers(n, 5 * n).iter().map(|x| 8.0 * x + shift));
                let (x, mut y) = (stream.upload(&host)?, stream.alloc::<f32>(5 * n)?);
                let shape = Shape::new(&[5, n])?;
                dnn.softmax(Softmax::Plain, 1, x.tensor(shape)?, y.tensor_mut(shape)?)?;
                let wanted = host.chunks(n).flat_map(|row| {
                    let powers = row.iter().map(|&x| (f64::from(x) - f64::from(shift)).exp());
                    let sum: f64 = powers.clone().sum();
                    powers.map(move |power| power / sum)
                });
                Ok((widened(&y.to_vec()?), wanted.collect()))
            },
        );
    }
    Ok(())
}

pub(super) fn convolution(
    Trial {
        stream,
        sizes,
        tally,
    }: &mut Trial,
) -> Outcome<()> {
    const SIDE: usize = 9;
    let dnn = Dnn::new(stream)?;
    // Each case compiles kernels for some seconds.
    for (&channels, window) in sizes.iter().step_by(3).zip([3, 1].into_iter().cycle()) {
        let (filters, out) = (channels.min(64) + 1, SIDE + 1 - window);
        let case = format_args!("{filters} filters of {window} x {window} on {channels} channels");
        // Winograd's method rounds more than a plain sum.
        tally.check(case, 1e-4, || {
            let image = Shape::nchw(1, channels, SIDE, SIDE)?;
            let filter = Shape::nchw(filters, channels, window, window)?;
            let (x, w) = (numbers(1, image.len()), numbers(7, filter.len()));
            let plan = dnn.plan(Convolution::<2>::new(), image, filter)?;
            let mut y = stream.alloc::<f32>(plan.output_shape().len())?;
            let (input, weights) = (stream.upload(&x)?, stream.upload(&w)?);
            let output = y.tensor_mut(plan.output_shape())?;
            plan.forward(input.tensor(image)?, weights.tensor(filter)?, output)?;

            let taps = channels * window * window;
            let element = |at: usize| {
                let (filter, row, column) = (at / out / out, at / out % out, at % out);
                let term = |tap: usize| {
                    let (channel, i, j) =
                        (tap / window / window, tap / window % window, tap % window);
                    let pixel = x[(channel * SIDE + row + i) * SIDE + column + j];
                    f64::from(pixel) * f64::from(w[filter * taps + tap])
                };
                (0..taps).map(term).sum()
            };
            Ok((
                widened(&y.to_vec()?),
                (0..filters * out * out).map(element).collect(),
            ))
        });
    }
    Ok(())
}
