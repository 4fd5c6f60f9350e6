//! The GPU instructions of our own kernels, against those of the MIOpen functions that they replace.

use std::ffi::c_void;
use std::ptr::{from_ref, null_mut};

use hip::Buffer;
use miopen::sys::{self, miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use miopen::{
    Activation, Affine, AffineBackward, AsTensor, AsTensorMut, Convolution, Dnn, Method, Pass,
    Pooling, Result, Shape, Softmax, f16,
};
use testing::simulator::instructions_of;

const ONE: *mut c_void = from_ref(&1.0f32).cast_mut().cast();
const ZERO: *mut c_void = from_ref(&0.0f32).cast_mut().cast();
const SIZES: [usize; 4] = [2, 8, 32, 32];
const LEN: usize = 1 << 14;

/// Calls a C function, which must succeed.
macro_rules! c {
    ($function:ident($($argument:expr),*)) => {
        assert_eq!(sys::$function($($argument),*).unwrap(), miopenStatus_t::miopenStatusSuccess)
    };
}

fn describe(sizes: [usize; 4]) -> miopenTensorDescriptor_t {
    describe_as(sys::miopenDataType_t::miopenFloat, sizes)
}

fn describe_as(element: sys::miopenDataType_t, sizes: [usize; 4]) -> miopenTensorDescriptor_t {
    let (mut raw, [n, c, h, w]) = (null_mut(), sizes.map(|size| size as i32));
    // SAFETY: MIOpen makes a descriptor and sets it. It is never freed.
    unsafe {
        c!(miopenCreateTensorDescriptor(&raw mut raw));
        c!(miopenSet4dTensorDescriptor(raw, element, n, c, h, w));
    }
    raw
}

/// Two inputs and three outputs, each of `LEN` elements.
struct Bench {
    dnn: Dnn,
    inputs: [Buffer<f32>; 2],
    outputs: [Buffer<f32>; 3],
    ratios: Vec<(String, f64)>,
}

impl Bench {
    fn compare(
        &mut self,
        name: &str,
        mut ours: impl FnMut(&Dnn, &[Buffer<f32>; 2], &mut [Buffer<f32>; 3]) -> Result<()>,
        theirs: impl Fn(miopenHandle_t, [*mut c_void; 5]),
    ) {
        let Self {
            dnn,
            inputs,
            outputs,
            ..
        } = self;
        let plain = instructions_of(|| {
            let call = dnn.with_raw(|handle, op| {
                let [a, b] = inputs.each_ref().map(|it| op.read(it).unwrap().cast_mut());
                let [c, d, e] = outputs.each_mut().map(|it| op.write(it).unwrap());
                theirs(handle, [a, b, c, d, e].map(<*mut f32>::cast));
                Ok(())
            });
            call.unwrap();
            dnn.stream().synchronize().unwrap();
        });
        let cured = instructions_of(|| {
            ours(dnn, inputs, outputs).unwrap();
            dnn.stream().synchronize().unwrap();
        });
        self.ratios
            .push((name.to_owned(), cured as f64 / plain as f64));
    }

    fn activations(&mut self, shape: Shape) {
        use sys::miopenActivationMode_t as Mode;
        let all = describe([1, 1, 1, LEN]);
        for (function, mode) in [
            (Activation::Relu, Mode::miopenActivationRELU),
            (
                Activation::ClippedRelu(1.0),
                Mode::miopenActivationCLIPPEDRELU,
            ),
            (Activation::Elu(1.0), Mode::miopenActivationELU),
            (Activation::Softplus, Mode::miopenActivationSOFTRELU),
            (Activation::Abs, Mode::miopenActivationABS),
        ] {
            let mut raw = null_mut();
            // SAFETY: the descriptors are live, and each buffer has `LEN` elements.
            unsafe {
                c!(miopenCreateActivationDescriptor(&raw mut raw));
                c!(miopenSetActivationDescriptor(raw, mode, 1.0, 1.0, 1.0));
                self.compare(
                    &format!("{function:?}"),
                    |dnn, [x, _], [y, ..]| {
                        dnn.activate(function, x.tensor(shape)?, y.tensor_mut(shape)?)
                    },
                    |dnn, [x, _, y, ..]| {
                        c!(miopenActivationForward(dnn, raw, ONE, all, x, ZERO, all, y))
                    },
                );
                self.compare(
                    "backward",
                    |dnn, [x, y], [dx, ..]| {
                        dnn.activate_backward(
                            function,
                            x.tensor(shape)?,
                            y.tensor(shape)?,
                            y.tensor(shape)?,
                            dx.tensor_mut(shape)?,
                        )
                    },
                    |dnn, [x, y, dx, ..]| {
                        c!(miopenActivationBackward(
                            dnn, raw, ONE, all, y, all, y, all, x, ZERO, all, dx
                        ))
                    },
                );
            }
        }
    }

    fn rows(&mut self, columns: usize) {
        let rows = LEN / columns;
        let (shape, all) = (
            Shape::new(&[rows, columns]).unwrap(),
            describe([rows, columns, 1, 1]),
        );
        let (kind, raw) = (
            Softmax::Plain,
            sys::miopenSoftmaxAlgorithm_t::MIOPEN_SOFTMAX_ACCURATE,
        );
        let mode = sys::miopenSoftmaxMode_t::MIOPEN_SOFTMAX_MODE_INSTANCE;
        let affine = sys::miopenNormMode_t::MIOPEN_WEIGHT_BIAS;
        let [row, column] = [[1, 1, 1, columns], [rows, 1, 1, 1]].map(describe);
        let saved = std::cell::RefCell::new(None);
        // SAFETY: the descriptors are live, and none has more than `LEN` elements.
        unsafe {
            self.compare(
                &format!("softmax of {columns}"),
                |dnn, [x, _], [y, ..]| dnn.softmax(kind, 1, x.tensor(shape)?, y.tensor_mut(shape)?),
                |dnn, [x, _, y, ..]| {
                    c!(miopenSoftmaxForward_V2(
                        dnn, ONE, all, x, ZERO, all, y, raw, mode
                    ))
                },
            );
            self.compare(
                "backward",
                |dnn, [y, dy], [dx, ..]| {
                    dnn.softmax_backward(
                        kind,
                        1,
                        y.tensor(shape)?,
                        dy.tensor(shape)?,
                        dx.tensor_mut(shape)?,
                    )
                },
                |dnn, [y, dy, dx, ..]| {
                    c!(miopenSoftmaxBackward_V2(
                        dnn, ONE, all, y, all, dy, ZERO, all, dx, raw, mode
                    ))
                },
            );
            self.compare(
                &format!("layer norm of {columns}"),
                |dnn, [x, w], [y, ..]| {
                    let affine = Affine::new(w.slice(..columns)?, w.slice(..columns)?);
                    saved.replace(Some(dnn.layer_norm(
                        1,
                        x.tensor(shape)?,
                        affine,
                        1e-5,
                        y.tensor_mut(shape)?,
                    )?));
                    Ok(())
                },
                |dnn, [x, w, y, mean, inverse]| {
                    c!(miopenLayerNormForward(
                        dnn, affine, all, x, row, w, row, w, 1e-5, 1, all, y, column, mean, column,
                        inverse
                    ))
                },
            );
            let saved = saved.take().unwrap();
            self.compare(
                "backward",
                |dnn, [x, w], [dx, dw, db]| {
                    let affine = AffineBackward::new(
                        w.slice(..columns)?,
                        dw.slice_mut(..columns)?,
                        db.slice_mut(..columns)?,
                    );
                    dnn.layer_norm_backward(
                        &saved,
                        x.tensor(shape)?,
                        w.tensor(shape)?,
                        affine,
                        dx.tensor_mut(shape)?,
                    )
                },
                |dnn, [x, w, dx, dw, db]| {
                    c!(miopenLayerNormBackward(
                        dnn,
                        affine,
                        null_mut(),
                        0,
                        all,
                        w,
                        all,
                        x,
                        row,
                        w,
                        column,
                        w,
                        column,
                        w,
                        1,
                        all,
                        dx,
                        row,
                        dw,
                        row,
                        db
                    ))
                },
            );
        }
    }

    fn channels(&mut self, shape: Shape) {
        let (count, spatial) = (SIZES[1], sys::miopenBatchNormMode_t::miopenBNSpatial);
        let [all, vector] = [SIZES, [1, count, 1, 1]].map(describe);
        let saved = std::cell::RefCell::new(None);
        // SAFETY: the descriptors are live, and none has more than `LEN` elements.
        unsafe {
            self.compare(
                "batch norm",
                |dnn, [x, w], [y, ..]| {
                    let affine = Affine::new(w.slice(..count)?, w.slice(..count)?);
                    saved.replace(Some(dnn.batch_norm_for_training(
                        x.tensor(shape)?,
                        affine,
                        None,
                        1e-5,
                        y.tensor_mut(shape)?,
                    )?));
                    Ok(())
                },
                |dnn, [x, w, y, mean, inverse]| {
                    c!(miopenBatchNormalizationForwardTraining(
                        dnn,
                        spatial,
                        ONE,
                        ZERO,
                        all,
                        x,
                        all,
                        y,
                        vector,
                        w,
                        w,
                        0.0,
                        null_mut(),
                        null_mut(),
                        1e-5,
                        mean,
                        inverse
                    ))
                },
            );
            let saved = saved.take().unwrap();
            self.compare(
                "backward",
                |dnn, [x, w], [dx, dw, db]| {
                    let affine = AffineBackward::new(
                        w.slice(..count)?,
                        dw.slice_mut(..count)?,
                        db.slice_mut(..count)?,
                    );
                    dnn.batch_norm_backward(
                        &saved,
                        x.tensor(shape)?,
                        w.tensor(shape)?,
                        affine,
                        dx.tensor_mut(shape)?,
                    )
                },
                |dnn, [x, w, dx, dw, db]| {
                    c!(miopenBatchNormalizationBackward(
                        dnn, spatial, ONE, ZERO, ONE, ZERO, all, x, all, w, all, dx, vector, w, dw,
                        db, 0.0, w, w
                    ))
                },
            );
            self.compare(
                "bias",
                |dnn, [dy, _], [db, ..]| {
                    dnn.bias_backward(dy.tensor(shape)?, db.slice_mut(..count)?)
                },
                |dnn, [dy, _, db, ..]| {
                    c!(miopenConvolutionBackwardBias(
                        dnn, ONE, all, dy, ZERO, vector, db
                    ))
                },
            );
        }
    }

    /// In `f16`, with the third output as MIOpen's workspace.
    fn gemm_gradients(&mut self) {
        let sizes = [[8, 8, 18, 18], [16, 8, 3, 3], [8, 16, 16, 16]];
        let [x, w, y] = sizes.map(|sizes| describe_as(sys::miopenDataType_t::miopenHalf, sizes));
        let [from, filter, to] = sizes.map(|sizes| Shape::new(&sizes).unwrap());
        let mut plan = self
            .dnn
            .plan::<f16, 2>(Convolution::new(), from, filter)
            .unwrap();
        let [data, weights] = [Pass::BackwardData, Pass::BackwardWeights].map(|pass| {
            let mut listed = plan.algorithms(pass).unwrap().into_iter();
            let gemm = listed.find(|it| it.method == Method::Gemm).unwrap();
            assert!(gemm.workspace_bytes <= 4 * LEN);
            plan.select(pass, gemm.id).unwrap();
            gemm.id
        });
        let (mut layer, mode) = (null_mut(), sys::miopenConvolutionMode_t::miopenConvolution);
        // SAFETY: the descriptors are live, and neither they nor a workspace pass a buffer's bytes.
        unsafe {
            c!(miopenCreateConvolutionDescriptor(&raw mut layer));
            c!(miopenInitConvolutionDescriptor(
                layer, mode, 0, 0, 1, 1, 1, 1
            ));
            self.compare(
                "gemm for the input",
                |_, [a, b], [out, ..]| {
                    let [a, b] = [a, b].map(|it| it.as_slice().cast().unwrap());
                    let out = out.as_slice_mut().cast()?;
                    plan.backward_data(a.tensor(to)?, b.tensor(filter)?, out.tensor_mut(from)?)
                },
                |dnn, [a, b, out, _, work]| {
                    c!(miopenConvolutionBackwardDataImmediate(
                        dnn,
                        y,
                        a,
                        w,
                        b,
                        layer,
                        x,
                        out,
                        work,
                        4 * LEN,
                        data
                    ))
                },
            );
            self.compare(
                "gemm for the filter",
                |_, [a, b], [out, ..]| {
                    let [a, b] = [a, b].map(|it| it.as_slice().cast().unwrap());
                    let out = out.as_slice_mut().cast()?;
                    plan.backward_weights(a.tensor(to)?, b.tensor(from)?, out.tensor_mut(filter)?)
                },
                |dnn, [a, b, out, _, work]| {
                    c!(miopenConvolutionBackwardWeightsImmediate(
                        dnn,
                        y,
                        a,
                        x,
                        b,
                        layer,
                        w,
                        out,
                        work,
                        4 * LEN,
                        weights
                    ))
                },
            );
        }
    }

    fn maxima(&mut self, from: Shape, size: usize, padding: usize) {
        let layer = Pooling::max([size; 2]).stride([2; 2]).padding([padding; 2]);
        let (to, mut raw, pooled) = (
            layer.output_shape(from).unwrap(),
            null_mut(),
            std::cell::RefCell::new(None),
        );
        let [large, small] = [from, to].map(|shape| describe(shape.sizes().try_into().unwrap()));
        let (mode, size, pad) = (
            sys::miopenPoolingMode_t::miopenPoolingMax,
            size as i32,
            padding as i32,
        );
        // SAFETY: the descriptors are live, and none has more than `LEN` elements, nor the indices.
        unsafe {
            c!(miopenCreatePoolingDescriptor(&raw mut raw));
            c!(miopenSet2dPoolingDescriptor(
                raw, mode, size, size, pad, pad, 2, 2
            ));
            c!(miopenSetPoolingIndexType(
                raw,
                sys::miopenIndexType_t::miopenIndexUint32
            ));
            c!(miopenSetPoolingWorkSpaceIndexMode(
                raw,
                sys::miopenPoolingWorkspaceIndexMode_t::miopenPoolingWorkspaceIndexImage
            ));
            self.compare(
                &format!("maximum of {size}x{size}"),
                |dnn, [x, _], [y, ..]| {
                    pooled.replace(Some(dnn.pool_for_training(
                        layer,
                        x.tensor(from)?,
                        y.tensor_mut(to)?,
                    )?));
                    Ok(())
                },
                |dnn, [x, _, y, indices, _]| {
                    c!(miopenPoolingForward(
                        dnn,
                        raw,
                        ONE,
                        large,
                        x,
                        ZERO,
                        small,
                        y,
                        true,
                        indices,
                        4 * LEN
                    ))
                },
            );
            let pooled = pooled.take().unwrap();
            self.compare(
                "backward",
                |dnn, [dy, _], [dx, ..]| {
                    dnn.pool_backward(&pooled, dy.tensor(to)?, dx.tensor_mut(from)?)
                },
                |dnn, [dy, x, dx, indices, _]| {
                    c!(miopenPoolingBackward(
                        dnn, raw, ONE, small, dy, small, dy, large, x, ZERO, large, dx, indices
                    ))
                },
            );
        }
    }
}

mod full {
    use super::*;

    #[test]
    #[ignore = "needs the simulator, rocrand: run `cargo xtask test --full`"]
    fn simulated_cures_at_most_double_the_instructions() {
        let printed = testing::in_own_process(|| {
            let (dnn, shape) = (crate::support::dnn(), Shape::new(&SIZES).unwrap());
            let values = Vec::from_iter((0..LEN).map(|i| (i * 37 % 101) as f32 / 25.0 - 2.0));
            let buffer = |()| dnn.stream().upload(&values).unwrap();
            let (inputs, outputs) = ([(); 2].map(buffer), [(); 3].map(buffer));
            let mut bench = Bench {
                dnn,
                inputs,
                outputs,
                ratios: Vec::new(),
            };
            bench.activations(shape);
            bench.rows(512);
            bench.rows(4096);
            bench.channels(shape);
            bench.maxima(shape, 2, 0);
            bench.maxima(shape, 3, 1);
            bench.gemm_gradients();
            bench
                .ratios
                .iter()
                .for_each(|(name, ratio)| eprintln!("{name}: {ratio:.2}"));
            assert!(bench.ratios.iter().all(|(_, ratio)| *ratio <= 2.0));
        });
        eprint!("{printed}");
    }
}
