//! The gated linear unit and the PReLU, in shapes for MIOpen's kernels and for ours.

use miopen::Layout::{ChannelsFirst, ChannelsLast};
use miopen::{Dnn, Result, Shape, bf16, f16};

use crate::support::{
    Data, LAYOUTS, Number, assert_refused, dnn, gradient, offset, positions, shape, specials,
};

fn check_glu<T: Number>(dnn: &Dnn, whole: Shape, axis: usize) -> Result<()> {
    let size = whole.sizes()[axis] / 2;
    let half = whole.resized(axis, size)?;
    let pairs = Vec::from_iter(positions(half.sizes()).into_iter().map(|mut at| {
        let value = offset(whole.sizes(), &at);
        at[axis] += size;
        (value, offset(whole.sizes(), &at))
    }));
    let layer =
        |x: &[f64]| Vec::from_iter(pairs.iter().map(|&(a, b)| x[a] / (1.0 + (-x[b]).exp())));
    let (x, dy) = (Data::<T>::random(dnn, whole, 1), Data::random(dnn, half, 2));
    let (mut y, mut dx) = (Data::output(dnn, half), Data::output(dnn, whole));
    for x in [&x, &specials(dnn, whole)] {
        dnn.glu(axis, x.view(), y.view_mut())?;
        y.assert_is(&layer(&x.host), axis);
    }
    dnn.glu_backward(axis, x.view(), dy.view(), dx.view_mut())?;
    dx.assert_is(&gradient(&x.host, &dy.host, layer), axis);
    Ok(())
}

fn check_prelu<T: Number>(dnn: &Dnn, block: Shape, count: usize) -> Result<()> {
    let line = shape(&[count], ChannelsFirst);
    let owners = Vec::from_iter(positions(block.sizes()).iter().map(|at| at[1] % count));
    let (slopes, dy) = (Data::<T>::random(dnn, line, 1), Data::random(dnn, block, 2));
    let (mut out, mut d_slopes) = (Data::output(dnn, block), Data::<T>::output(dnn, line));
    for x in [Data::random(dnn, block, 3), specials(dnn, block)] {
        let slope = |at: usize| {
            if x.host[at] > 0.0 {
                1.0
            } else {
                slopes.host[owners[at]]
            }
        };
        let times_slopes =
            |values: &[f64]| Vec::from_iter((0..block.len()).map(|at| values[at] * slope(at)));
        dnn.prelu(x.view(), &slopes.buffer, out.view_mut())?;
        out.assert_is(&times_slopes(&x.host), "y");
        dnn.prelu_backward(
            x.view(),
            &slopes.buffer,
            dy.view(),
            &mut d_slopes.buffer,
            out.view_mut(),
        )?;
        out.assert_is(&times_slopes(&dy.host), "dx");
        let mut sums = vec![0.0; count];
        for (at, &x) in x.host.iter().enumerate() {
            sums[owners[at]] += if x > 0.0 { 0.0 } else { x * dy.host[at] };
        }
        d_slopes.assert_is(&sums, "d_slopes");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_glu_and_a_prelu() -> Result<()> {
    let (dnn, block) = (dnn(), shape(&[2, 6, 5], ChannelsFirst));
    check_glu::<f32>(&dnn, block, 0)?;
    check_glu::<f32>(&dnn, block, 1)?;
    check_prelu::<f32>(&dnn, block, 6)?;

    let [x, mut y] = [(); 2].map(|()| Data::<f32>::output(&dnn, block));
    assert_refused(
        dnn.glu(2, x.view(), y.view_mut()),
        "axis 2 of 2x6x5 has no halves",
    );
    assert_refused(dnn.glu(3, x.view(), y.view_mut()), "has no axis 3");
    assert_refused(
        dnn.glu(1, x.view(), y.view_mut()),
        "y is 2x6x5, where 2x3x5",
    );
    assert_refused(
        dnn.glu_backward(1, x.view(), x.view(), y.view_mut()),
        "dy is 2x6x5",
    );
    assert_refused(
        dnn.prelu(x.view(), &x.buffer, y.view_mut()),
        "slopes has 60 elements, where 6",
    );
    let (six, mut five) = (x.buffer.slice(..6)?, dnn.stream().zeros(5)?);
    assert_refused(
        dnn.prelu_backward(x.view(), six, x.view(), &mut five, y.view_mut()),
        "d_slopes has 5",
    );
    Ok(())
}

fn sweep<T: Number>(dnn: &Dnn) -> Result<()> {
    for layout in LAYOUTS {
        for axis in 0..3 {
            check_glu::<T>(dnn, shape(&[2, 6, 46], layout), axis)?;
        }
        for (sizes, count) in [
            ([3, 5, 67], 5),
            ([3, 5, 67], 1),
            ([2, 3, 1025], 3),
            ([1, 257, 1], 257),
            ([0, 3, 2], 3),
        ] {
            check_prelu::<T>(dnn, shape(&sizes, layout), count)?;
        }
    }
    for size in testing::hard::SIZES {
        check_prelu::<T>(dnn, shape(&[1, 2, size], ChannelsFirst), 2)?;
    }
    for size in testing::hard::sizes_up_to(257) {
        for rows in [1, 2] {
            check_glu::<T>(dnn, shape(&[rows, 2 * size], ChannelsFirst), 1)?;
        }
    }
    check_glu::<T>(dnn, shape(&[1, 2, 1], ChannelsLast), 1)?;
    check_glu::<T>(dnn, shape(&[0, 2], ChannelsFirst), 1)
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn glus_and_prelus_of_every_type() -> Result<()> {
    let dnn = dnn();
    sweep::<f32>(&dnn)?;
    sweep::<f16>(&dnn)?;
    sweep::<bf16>(&dnn)
}
