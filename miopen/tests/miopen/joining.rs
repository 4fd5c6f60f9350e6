//! Joining tensors, and taking them apart.

use miopen::Layout::ChannelsFirst;
use miopen::{AsTensor, AsTensorMut, Dnn, Result, Shape, bf16, f16};

use crate::support::{Data, LAYOUTS, Number, assert_refused, dnn, positions, shape};

fn check<T: Number>(dnn: &Dnn, others: Shape, axis: usize, sizes: &[usize]) -> Result<()> {
    let whole = Data::<T>::random(dnn, others.resized(axis, sizes.iter().sum())?, 1);
    let (places, mut first) = (positions(whole.shape.sizes()), 0);
    let parts = Vec::from_iter(sizes.iter().map(|&size| {
        let range = first..first + size;
        first += size;
        let own = places
            .iter()
            .zip(&whole.host)
            .filter(|(at, _)| range.contains(&at[axis]));
        Data::<T>::new(
            dnn,
            others.resized(axis, size).unwrap(),
            own.map(|(_, &value)| value).collect(),
        )
    }));
    let mut y = Data::output(dnn, whole.shape);
    dnn.concatenate(
        axis,
        &Vec::from_iter(parts.iter().map(Data::view)),
        y.view_mut(),
    )?;
    y.assert_is(&whole.host, (axis, sizes));
    let mut cut = Vec::from_iter(parts.iter().map(|part| Data::output(dnn, part.shape)));
    dnn.split(
        axis,
        whole.view(),
        &mut Vec::from_iter(cut.iter_mut().map(Data::view_mut)),
    )?;
    for (got, wanted) in cut.iter().zip(&parts) {
        got.assert_is(&wanted.host, (axis, sizes));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn parts_are_joined_and_split_along_each_axis() -> Result<()> {
    let dnn = dnn();
    for layout in LAYOUTS {
        for axis in 0..3 {
            check::<f32>(&dnn, shape(&[2, 3, 5], layout), axis, &[1, 0, 33, 2])?;
        }
    }
    check::<f32>(&dnn, shape(&[0, 3], ChannelsFirst), 1, &[1, 2])?;
    check::<f32>(&dnn, shape(&[2, 3], ChannelsFirst), 1, &[])?;

    let [x, mut y] =
        [[2, 3], [2, 7]].map(|sizes| Data::<f32>::output(&dnn, shape(&sizes, ChannelsFirst)));
    assert_refused(
        dnn.concatenate(1, &[x.view(); 2], y.view_mut()),
        "adds up to 6, but the whole is 2x7",
    );
    assert_refused(
        dnn.concatenate(0, &[x.view()], y.view_mut()),
        "part 0 is 2x3, which differs",
    );
    assert_refused(dnn.split(2, x.view(), &mut [y.view_mut()]), "has no axis 2");
    Ok(())
}

/// Of a million elements, from which on MIOpen's kernel takes over.
fn check_large<T: Number>(dnn: &Dnn, rows: usize, widths: &[usize]) -> Result<()> {
    let (stream, pitch) = (dnn.stream(), widths.iter().sum());
    let value = |row: usize, column: usize| T::narrow(((row * 7 + column) % 251) as f64);
    let (mut buffers, mut first) = (Vec::new(), 0);
    for &width in widths {
        let values = (0..rows * width).map(|at| value(at / width, first + at % width));
        buffers.push((
            stream.upload(&Vec::from_iter(values))?,
            Shape::new(&[rows, width])?,
        ));
        first += width;
    }
    let parts = Vec::from_iter(buffers.iter().map(|(it, shape)| it.tensor(*shape).unwrap()));
    let mut y = stream.filled(rows * pitch, T::narrow(-1.0))?;
    dnn.concatenate(1, &parts, y.tensor_mut(Shape::new(&[rows, pitch])?)?)?;
    for (at, got) in y.to_vec()?.into_iter().enumerate() {
        assert_eq!(
            got.into(),
            value(at / pitch, at % pitch).into(),
            "{at} of {widths:?}"
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn large_parts_and_narrow_types_are_joined() -> Result<()> {
    let dnn = dnn();
    check::<bf16>(&dnn, shape(&[3, 1, 5], ChannelsFirst), 1, &[1; 9])?;
    check::<f16>(
        &dnn,
        shape(&[3, 1], ChannelsFirst),
        1,
        &testing::hard::SIZES,
    )?;
    check_large::<f32>(&dnn, 1, &[999_999, 1])?;
    check_large::<f16>(&dnn, 257, &[1, 3891, 2, 0])?;
    check_large::<bf16>(&dnn, 30_001, &[1, 2, 3, 4, 5, 6, 7, 9])
}
