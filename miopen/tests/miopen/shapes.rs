use miopen::{AsTensor, AsTensorMut, Convolution, Pooling, Shape};

use crate::support::{assert_refused, dnn};

#[test]
fn a_shape_fits_32_bits() {
    assert_eq!(
        Shape::new(&[i32::MAX as usize]).unwrap().len(),
        i32::MAX as usize
    );
    assert_refused(Shape::new(&[1 << 16, 1 << 15]), "2^31");
    assert_refused(Shape::new(&[0, usize::MAX]), "2^31");
    assert_refused(Shape::new(&[]), "not 0");
    assert_refused(Shape::new(&[1; 9]), "not 9");
    assert_eq!(Shape::nhwc(2, 5, 7, 3).unwrap().sizes(), [2, 3, 5, 7]);
}

#[test]
fn output_shapes_are_those_of_resnets_first_layers() -> miopen::Result<()> {
    let stem = Convolution::new().stride([2, 2]).padding([3, 3]);
    let maps = stem.output_shape(Shape::nhwc(8, 224, 224, 3)?, Shape::nhwc(64, 7, 7, 3)?)?;
    assert_eq!(maps, Shape::nhwc(8, 112, 112, 64)?);
    let pooling = Pooling::max([3, 3]).stride([2, 2]).padding([1, 1]);
    assert_eq!(pooling.output_shape(maps)?, Shape::nhwc(8, 56, 56, 64)?);
    Ok(())
}

#[test]
fn impossible_layers_are_refused() -> miopen::Result<()> {
    let (x, w) = (Shape::nchw(1, 4, 5, 5)?, Shape::nchw(6, 4, 3, 3)?);
    let plain = Convolution::new();
    for (layer, words) in [
        (plain.stride([1, 0]), "a stride is"),
        (plain.dilation([usize::MAX, 1]), "a dilation is"),
        (plain.dilation([1, 3]), "spans 7 does not fit axis 3"),
        (plain.padding([usize::MAX, 0]), "2^31"),
        (plain.groups(0), "0 groups"),
        (plain.groups(2), "2 groups"),
    ] {
        assert_refused(layer.output_shape(x, w), words);
    }
    assert_refused(
        plain.output_shape(x, Shape::nhwc(6, 3, 3, 4)?),
        "channels last",
    );
    assert_refused(
        plain.output_shape(Shape::new(&[4])?, w),
        "4 axes are needed",
    );
    assert_refused(Pooling::max([0, 1]).output_shape(x), "a window is");
    assert_refused(
        Pooling::max([2, 2]).padding([2, 0]).output_shape(x),
        "more than half",
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_tensor_is_the_start_of_its_buffer() -> miopen::Result<()> {
    let mut buffer = dnn().stream().upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0])?;
    assert_refused(
        buffer.tensor(Shape::new(&[2, 3])?),
        "needs 6 elements, but there are 5",
    );
    assert_refused(buffer.tensor_mut(Shape::new(&[6])?), "needs 6");
    let mut square = buffer.tensor_mut(Shape::new(&[2, 2])?)?;
    assert_eq!(square.reborrow().shape(), square.as_tensor().shape());
    assert_eq!(
        hip::Slice::from(square.as_tensor()).to_vec()?,
        [1.0, 2.0, 3.0, 4.0]
    );
    Ok(())
}
