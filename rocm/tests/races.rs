//! The simulator's race detector on AMD's own kernels, called as C would call them, and through us.

#![cfg(target_os = "linux")]

use rocm::miopen::sys::*;
use rocm::miopen::{self, Shape, Softmax};
use rocm::prelude::*;
use rocm::rocblas::{self, sys::rocblas_fill};
use rocm::rocsolver;
use testing::{exact_stream, in_own_process, simulator};

/// The reports that `work` adds.
fn races_in(stream: &Stream, work: impl FnOnce()) -> Vec<String> {
    simulator::detect_races(1);
    let known = simulator::races().len();
    work();
    stream.synchronize().unwrap();
    simulator::races().split_off(known)
}

#[test]
#[ignore = "needs the simulator, MIOpen's kernels, rocblas: run `cargo xtask test`"]
fn miopens_softmax_races_and_ours_does_not() {
    in_own_process(|| {
        let stream = exact_stream();
        let (dnn, shape) = (Dnn::new(&stream).unwrap(), Shape::new(&[2, 1000]).unwrap());
        let x = stream
            .upload(&Vec::from_iter((0..2000).map(|i| (i as f32).sin())))
            .unwrap();
        let mut y = stream.zeros::<f32>(2000).unwrap();
        let ours = || {
            dnn.softmax(
                Softmax::Plain,
                1,
                x.tensor(shape).unwrap(),
                y.tensor_mut(shape).unwrap(),
            )
            .unwrap()
        };
        assert_eq!(races_in(&stream, ours), [""; 0]);

        let theirs = || {
            dnn.with_raw(|handle, op| {
                let (x, y, mut tensor) = (op.read(&x)?, op.write(&mut y)?, std::ptr::null_mut());
                let [one, zero] = [&1.0f32, &0.0].map(|it| std::ptr::from_ref(it).cast());
                let (algorithm, mode) = (
                    miopenSoftmaxAlgorithm_t::MIOPEN_SOFTMAX_ACCURATE,
                    miopenSoftmaxMode_t::MIOPEN_SOFTMAX_MODE_INSTANCE,
                );
                let check = |status| miopen::Error::check("MIOpen", status);
                // SAFETY: both buffers have the elements that the descriptor counts.
                unsafe {
                    check(miopenCreateTensorDescriptor(&mut tensor))?;
                    check(miopenSet4dTensorDescriptor(
                        tensor,
                        miopenDataType_t::miopenFloat,
                        2,
                        1000,
                        1,
                        1,
                    ))?;
                    check(miopenSoftmaxForward_V2(
                        handle,
                        one,
                        tensor,
                        x.cast(),
                        zero,
                        tensor,
                        y.cast(),
                        algorithm,
                        mode,
                    ))?;
                    check(miopenDestroyTensorDescriptor(tensor))
                }
            })
            .unwrap()
        };
        let races = races_in(&stream, theirs);
        assert!(
            races.iter().any(|race| race.contains("SoftMax")),
            "{races:?}"
        );
    });
}

#[test]
#[ignore = "needs the simulator, rocsolver: run `cargo xtask test`"]
fn rocsolvers_cholesky_races_and_rocblass_product_does_not() {
    in_own_process(|| {
        const N: usize = 96;
        let stream = exact_stream();
        let solver = Solver::new(&stream).unwrap();
        let host =
            Vec::from_iter((0..N * N).map(|i| if i % (N + 1) == 0 { 200.0f32 } else { 1.0 }));
        let (a, mut square) = (
            stream.upload(&host).unwrap(),
            stream.zeros::<f32>(N * N).unwrap(),
        );
        let (a, mut info) = (a.row_major(N, N).unwrap(), stream.zeros::<i32>(1).unwrap());
        let product = || {
            solver
                .blas()
                .gemm(1.0, a, a.t(), 0.0, square.row_major_mut(N, N).unwrap())
                .unwrap()
        };
        assert_eq!(races_in(&stream, product), [""; 0]);

        let factorise = || {
            (solver.blas().with_raw(|handle, op| {
                let (square, info, n) = (op.write(&mut square)?, op.write(&mut info)?, N as i32);
                // SAFETY: the matrix is `n` by `n`, and there is one `info`.
                let status = unsafe {
                    rocsolver::sys::rocsolver_spotrf(
                        handle,
                        rocblas_fill::rocblas_fill_lower,
                        n,
                        square,
                        n,
                        info,
                    )
                };
                rocblas::Error::check("rocsolver_spotrf", status)
            }))
            .unwrap()
        };
        let races = races_in(&stream, factorise);
        assert!(races.iter().any(|race| race.contains("potf2")), "{races:?}");
    });
}
