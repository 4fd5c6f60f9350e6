//! Our views and those of rocBLAS, rocFFT and MIOpen describe the same elements.

use miopen::AsTensor;
use ops::prelude::*;
use ops::{ArrayView, ArrayViewMut, Complex32, ErrorKind::InvalidArgument};
use rocblas::{Blas, View, ViewMut};
use rocfft::Transform;
use testing::{assert_refused, exact_stream};

fn counting(stream: &hip::Stream, shape: &[usize]) -> Array<f32> {
    let host = Vec::from_iter((0..shape.iter().product()).map(|i: usize| i as f32));
    Array::upload(stream, &host, shape).unwrap()
}

/// Where each element lies, which needs no kernel.
fn places(view: ArrayView<'_, f32>) -> Vec<usize> {
    let (memory, offset) = view.memory().unwrap();
    let all = ndarray::ArrayD::from_shape_fn(view.shape(), |index| {
        let steps = view
            .strides()
            .iter()
            .enumerate()
            .map(|(axis, stride)| index[axis] as isize * stride);
        memory
            .as_raw()
            .addr()
            .strict_add_signed(4 * (offset as isize + steps.sum::<isize>()))
    });
    all.into_iter().collect()
}

#[test]
#[ignore = "needs a GPU, rocblas: run `cargo xtask test`"]
fn rocblas_multiplies_our_views_and_we_write_its() {
    let stream = exact_stream();
    let (x, mut y) = (
        counting(&stream, &[3, 4]),
        Array::<f32>::zeros(&stream, [3, 3]).unwrap(),
    );
    let (part, blas) = (x.slice(s![1.., 1..]).unwrap(), Blas::new(&stream).unwrap());
    let product = y.slice_mut(s![1.., 1..]).unwrap().into_matrix().unwrap();
    blas.gemm(
        1.0,
        part.as_matrix().unwrap(),
        part.t().as_matrix().unwrap(),
        0.0,
        product,
    )
    .unwrap();
    let first_column = y
        .row_major_mut(3, 3)
        .unwrap()
        .column_mut(0)
        .unwrap()
        .reversed();
    ArrayViewMut::try_from(first_column)
        .unwrap()
        .assign(arange(3).convert())
        .unwrap();
    assert_eq!(
        y.to_vec().unwrap(),
        [2.0, 0.0, 0.0, 1.0, 110.0, 182.0, 0.0, 182.0, 302.0]
    );
    let backwards = x.slice(s![..;-1, 1]).unwrap().as_vector().unwrap();
    assert_eq!(
        blas.dot(backwards, x.slice(s![0, ..3]).unwrap().as_vector().unwrap())
            .unwrap(),
        5.0 + 2.0
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn matrices_vectors_and_batches_come_back_as_they_went() {
    let x = counting(&exact_stream(), &[3, 4, 5]);
    let at = |cuts: &[ops::Cut]| x.slice(cuts).unwrap();
    for view in [
        x.view(),
        at(&s![1]).t(),
        at(&s![..;2, 1..3, 2..]),
        at(&s![.., 2]),
        at(&s![0, 1..2, ..;2]),
        at(&s![0, ..0]),
    ] {
        let back = ArrayView::try_from(view.as_matrix().unwrap()).unwrap();
        assert_eq!((back.shape(), places(back)), (view.shape(), places(view)));
    }
    for view in [
        at(&s![1, ..;-2, 3]),
        at(&s![.., ..;-1, 1]),
        at(&s![2, 3, 4..]),
    ] {
        let back = ArrayView::try_from(view.as_vector().unwrap()).unwrap();
        assert_eq!((back.shape(), places(back)), (view.shape(), places(view)));
    }
    assert_refused(
        at(&s![0, .., ..;-1]).as_matrix(),
        InvalidArgument,
        "is negative",
    );
    assert_refused(
        at(&s![0, 0]).as_matrix(),
        InvalidArgument,
        "has neither 2 axes nor 3",
    );
    assert_refused(at(&s![.., .., 0]).as_matrix(), InvalidArgument, "stride");
    let z = x.stream().zeros::<Complex32>(4).unwrap();
    assert_refused(
        ArrayView::try_from(z.row_major(2, 2).unwrap().adjoint()),
        InvalidArgument,
        "adjoint",
    );
}

#[test]
#[ignore = "needs a GPU, rocfft: run `cargo xtask test`"]
fn rocfft_transforms_the_columns_of_a_view() {
    let stream = exact_stream();
    let mut z = Array::upload(&stream, &[Complex32::ONE; 12], [4, 3]).unwrap();
    let (memory, layout) = z.slice_mut(s![.., 1..]).unwrap().t().into_fft().unwrap();
    let transform = Transform::forward(&[4])
        .batch(2)
        .input_layout(layout.clone())
        .output_layout(layout.clone());
    transform
        .plan_in_place(stream.device())
        .unwrap()
        .execute(&stream, memory)
        .unwrap();
    let wanted = [1.0, 4.0, 4.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0];
    assert_eq!(z.to_vec().unwrap(), wanted.map(Complex32::from));
    let back = ArrayView::from_fft(&z, [2, 4], &layout).unwrap();
    assert_eq!((back.strides(), back.memory().unwrap().1), (&[1, 3][..], 1));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_tensor_has_its_channels_first_or_last() {
    let x = counting(&exact_stream(), &[2, 4, 5, 3]);
    let last = x.view().permute([0, 3, 1, 2]).unwrap();
    let shape = miopen::Shape::nhwc(2, 4, 5, 3).unwrap();
    assert_eq!(last.as_tensor().unwrap().shape(), shape);
    assert_eq!(
        places(x.tensor(shape).unwrap().try_into().unwrap()),
        places(last)
    );
    let second = x.slice(s![1..]).unwrap();
    assert_eq!(
        places(second.as_tensor().unwrap().try_into().unwrap()),
        places(second)
    );
    assert_refused(
        x.t().as_tensor(),
        InvalidArgument,
        "has gaps, or its channels neither first nor last",
    );
}
