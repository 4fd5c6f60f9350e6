//! The k-th value, in shapes for MIOpen's kernel and for ours.

use miopen::Layout::{ChannelsFirst, ChannelsLast};
use miopen::{Dnn, Result, Shape, bf16, f16};
use testing::hard;

use crate::support::{Data, Number, assert_refused, dnn, groups, is_same, shape};

fn check<T: Number>(dnn: &Dnn, block: Shape, axis: usize) -> Result<()> {
    let (size, reduced) = (block.sizes()[axis], block.reduced(&[axis])?);
    let mut values = Data::<T>::random(dnn, block, 1).host;
    let tiny = 2f64.powi(T::EXPONENTS[0] - 2);
    let hard = hard::SPECIALS.into_iter().chain([-f64::NAN, tiny, -tiny]);
    values
        .iter_mut()
        .skip(1)
        .step_by(3)
        .zip(hard)
        .for_each(|(value, hard)| *value = hard);
    let x = Data::<T>::new(dnn, block, values);
    let lines = groups(block, |mut at| {
        at[axis] = 0;
        // The outputs are read as they lie.
        if block.layout() == ChannelsLast {
            at[1..].rotate_left(1);
        }
        at
    });
    for k in [1, size.div_ceil(2), size] {
        let (mut y, mut indices) = (
            Data::<T>::output(dnn, reduced),
            dnn.stream().filled(reduced.len(), !0)?,
        );
        dnn.kth_value(axis, k, x.view(), y.view_mut(), &mut indices)?;
        for ((line, got), index) in lines.iter().zip(y.buffer.to_vec()?).zip(indices.to_vec()?) {
            let mut sorted = Vec::from_iter(line.iter().map(|&at| x.host[at]));
            sorted.sort_by(|a, b| a.partial_cmp(b).unwrap_or(a.is_nan().cmp(&b.is_nan())));
            for got in [got.into(), x.host[line[index as usize]]] {
                assert!(
                    is_same(got, sorted[k - 1]),
                    "{k} of {block}: {got}, not {}",
                    sorted[k - 1]
                );
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_kth_value_and_its_place() -> Result<()> {
    let dnn = dnn();
    check::<f32>(&dnn, shape(&[2, 9, 3], ChannelsLast), 2)?;
    check::<f32>(&dnn, shape(&[2, 300], ChannelsFirst), 1)?;

    let [x, mut y] =
        [[2, 3], [2, 1]].map(|sizes| Data::<f32>::output(&dnn, shape(&sizes, ChannelsFirst)));
    let mut indices = dnn.stream().zeros(2)?;
    for (axis, k, words) in [
        (1, 0, "k is 0"),
        (1, 4, "k is 4, but counts from 1 to the 3"),
        (0, 1, "y is 2x1"),
        (2, 1, "no axis 2"),
    ] {
        assert_refused(
            dnn.kth_value(axis, k, x.view(), y.view_mut(), &mut indices),
            words,
        );
    }
    assert_refused(
        dnn.kth_value(1, 1, x.view(), y.view_mut(), indices.slice_mut(1..)?),
        "indices has 1",
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU, ROCm 7: run `cargo xtask test`"]
fn a_kth_value_needs_no_headers() {
    let variables = [
        ("HIPRTC_COMPILE_OPTIONS_APPEND", "-nostdinc++"),
        ("MIOPEN_DISABLE_CACHE", "1"),
    ];
    let log = testing::in_own_process_with(&variables, || {
        check::<f32>(&dnn(), shape(&[2, 300], ChannelsFirst), 1).unwrap();
    });
    assert!(
        log.matches("Code object build failed").count() <= 1,
        "{log}"
    );
}

fn sweep<T: Number>(dnn: &Dnn) -> Result<()> {
    for size in hard::SIZES.into_iter().chain([299, 8193]) {
        check::<T>(dnn, shape(&[2, size], ChannelsFirst), 1)?;
    }
    check::<T>(dnn, shape(&[2, 301, 3], ChannelsLast), 1)?;
    check::<T>(dnn, shape(&[301, 35], ChannelsFirst), 0)?;
    check::<T>(dnn, shape(&[0, 301], ChannelsFirst), 1)
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn kth_values_of_every_type() -> Result<()> {
    let dnn = dnn();
    sweep::<f32>(&dnn)?;
    sweep::<f16>(&dnn)?;
    sweep::<bf16>(&dnn)
}
