//! Descriptors that C code has made, or is given.

use std::ptr::null_mut;

use miopen::ErrorKind::NotSupported;
use miopen::sys::{self, miopenActivationMode_t as Function, miopenDataType_t, miopenStatus_t};
use miopen::{Activation, Convolution, Pooling, Result, Shape, f16};

use crate::support::{Data, LAYOUTS, assert_refused, dnn, shape};

macro_rules! c {
    ($function:ident($($argument:expr),*)) => {
        assert_eq!(sys::$function($($argument),*).unwrap(), miopenStatus_t::miopenStatusSuccess)
    };
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn shapes_go_to_c_and_come_back() -> Result<()> {
    let dnn = dnn();
    for (rank, layout) in (1..=8).flat_map(|rank| LAYOUTS.map(|layout| (rank, layout))) {
        let shape = shape(&[2, 3, 4, 5, 1, 2, 1, 3][..rank], layout);
        // SAFETY: the descriptor is lent for the call.
        let back =
            shape.with_descriptor::<f16, _>(|raw| unsafe { Shape::from_descriptor::<f16>(raw) })?;
        assert_eq!(back, shape);
    }
    let mut x = Data::<f32>::random(&dnn, Shape::nhwc(2, 3, 4, 5)?, 1);
    x.shape.with_descriptor::<f32, _>(|raw| {
        dnn.with_raw(|handle, op| {
            let (x, factor) = (op.write(&mut x.buffer)?.cast(), 3.0f32);
            // SAFETY: the buffer has the descriptor's elements.
            unsafe {
                c!(miopenScaleTensor(
                    handle,
                    raw,
                    x,
                    (&raw const factor).cast()
                ))
            };
            Ok(())
        })
    })?;
    x.assert_is(
        &Vec::from_iter(x.host.iter().map(|it| 3.0 * it)),
        "scaled in C",
    );
    testing::assert_refused(
        Shape::new(&[0])?.with_descriptor::<f32, _>(|_| Ok(())),
        NotSupported,
        "is empty",
    );

    let mut raw = null_mut();
    // SAFETY: the descriptor is made first and destroyed last, and each array has the rank.
    unsafe {
        c!(miopenCreateTensorDescriptor(&mut raw));
        let read = |sizes: [usize; 2], strides: [usize; 2]| {
            c!(miopenSetTensorDescriptorV2(
                raw,
                miopenDataType_t::miopenFloat,
                2,
                sizes.as_ptr(),
                strides.as_ptr()
            ));
            Shape::from_descriptor::<f32>(raw)
        };
        assert_eq!(read([1, 3], [7, 1])?, Shape::new(&[1, 3])?);
        for (sizes, strides) in [
            ([2, 3], [4, 1]),
            ([2, 3], [1, 2]),
            ([(1 << 32) + 2, 3], [3, 1]),
            ([2, 3], [(1 << 32) + 3, 1]),
        ] {
            testing::assert_refused(
                read(sizes, strides),
                NotSupported,
                "gaps or an unknown layout",
            );
        }
        assert_refused(
            Shape::from_descriptor::<f16>(raw),
            "miopenFloat, not miopenHalf",
        );
        c!(miopenDestroyTensorDescriptor(raw));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn layers_are_read_from_c() -> Result<()> {
    use sys::miopenConvolutionMode_t as Mode;
    miopen::version()?;
    let (mut convolution, mut pooling, mut activation) = (null_mut(), null_mut(), null_mut());
    // SAFETY: each descriptor is made first and destroyed last.
    unsafe {
        c!(miopenCreateConvolutionDescriptor(&mut convolution));
        c!(miopenInitConvolutionDescriptor(
            convolution,
            Mode::miopenConvolution,
            1,
            2,
            3,
            4,
            5,
            6
        ));
        c!(miopenSetConvolutionGroupCount(convolution, 7));
        let layer = Convolution::new()
            .padding([1, 2])
            .stride([3, 4])
            .dilation([5, 6])
            .groups(7);
        assert_eq!(Convolution::from_descriptor(convolution)?, layer);
        c!(miopenSetConvolutionAttribute(
            convolution,
            sys::miopenConvolutionAttrib_t::MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC,
            1
        ));
        assert_eq!(
            Convolution::from_descriptor(convolution)?,
            layer.deterministic(true)
        );
        assert_refused(
            Convolution::<3>::from_descriptor(convolution),
            "2 axes of space, not 3",
        );
        c!(miopenInitConvolutionDescriptor(
            convolution,
            Mode::miopenTranspose,
            0,
            0,
            1,
            1,
            1,
            1
        ));
        testing::assert_refused(
            Convolution::<2>::from_descriptor(convolution),
            NotSupported,
            "backward_data",
        );
        c!(miopenDestroyConvolutionDescriptor(convolution));

        c!(miopenCreatePoolingDescriptor(&mut pooling));
        let inclusive = sys::miopenPoolingMode_t::miopenPoolingAverageInclusive;
        c!(miopenSet2dPoolingDescriptor(
            pooling, inclusive, 5, 6, 1, 2, 3, 4
        ));
        let layer = Pooling::average_with_padding([5, 6])
            .padding([1, 2])
            .stride([3, 4]);
        assert_eq!(Pooling::from_descriptor(pooling)?, layer);
        assert_refused(
            Pooling::<3>::from_descriptor(pooling),
            "2 axes of space, not 3",
        );
        c!(miopenSet2dPoolingDescriptor(
            pooling, inclusive, 5, 6, -1, 2, 3, 4
        ));
        assert_refused(Pooling::<2>::from_descriptor(pooling), "a negative number");
        c!(miopenDestroyPoolingDescriptor(pooling));

        c!(miopenCreateActivationDescriptor(&mut activation));
        let read = |function, alpha| {
            c!(miopenSetActivationDescriptor(
                activation, function, alpha, 1.0, 0.0
            ));
            Activation::from_descriptor(activation)
        };
        assert_eq!(
            read(Function::miopenActivationELU, 0.25)?,
            Activation::Elu(0.25)
        );
        assert_eq!(read(Function::miopenActivationRELU, 0.0)?, Activation::Relu);
        assert_eq!(read(Function::miopenActivationTANH, 1.0)?, Activation::Tanh);
        for function in [
            Function::miopenActivationTANH,
            Function::miopenActivationPOWER,
        ] {
            testing::assert_refused(read(function, 2.0), NotSupported, "has no variant");
        }
        c!(miopenDestroyActivationDescriptor(activation));
    }
    Ok(())
}
