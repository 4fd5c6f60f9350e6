//! The layers that have both a kernel of MIOpen's and one of ours.

use hip::Buffer;
use miopen::{AsTensor, AsTensorMut, Dnn, MultiMargin, Result, Shape};
use testing::simulator::profile_of;

use crate::support::dnn;

const HALF: usize = 500_000;

/// Each layer on a shape that MIOpen takes, and into an output of its own.
fn run(dnn: &Dnn, x: &Buffer<f32>, outputs: &mut [Buffer<f32>; 7]) -> Result<()> {
    let [gated, d_gates, d_slopes, dx, least, losses, joined] = outputs;
    let (rows, row) = (Shape::new(&[2, 300])?, Shape::new(&[1, 300])?);
    let (both, one) = (x.tensor(rows)?, x.tensor(row)?);
    dnn.glu(0, both, gated.tensor_mut(row)?)?;
    dnn.glu_backward(0, both, one, d_gates.tensor_mut(rows)?)?;
    dnn.prelu_backward(both, one, both, d_slopes, dx.tensor_mut(rows)?)?;

    let (targets, mut places) = (dnn.stream().zeros(2)?, dnn.stream().zeros(2)?);
    let least = least.tensor_mut(rows.reduced(&[1])?)?;
    dnn.kth_value(1, 9, both, least, &mut places)?;
    let loss = MultiMargin::new(&targets).class_weights(x.slice(..3)?);
    dnn.multi_margin_loss(loss, x.tensor(Shape::new(&[2, 3])?)?, losses)?;

    let parts = [x.tensor(Shape::new(&[HALF])?)?; 2];
    dnn.concatenate(0, &parts, joined.tensor_mut(Shape::new(&[2 * HALF])?)?)
}

/// Our kernels stand in for one that fails, so a right result does not show that MIOpen's ran.
#[test]
#[ignore = "needs the simulator, ROCm 7, g++: run `cargo xtask test --full`"]
fn simulated_graphs_hold_the_newer_kernels_of_miopen() {
    testing::in_own_process(|| {
        let dnn = dnn();
        let values = Vec::from_iter((0..HALF).map(|at| (at % 601) as f32 / 64.0 - 3.0));
        let x = dnn.stream().upload(&values).unwrap();
        let nans = |len| dnn.stream().filled(len, f32::NAN).unwrap();
        let [mut replayed, mut direct] =
            [(); 2].map(|()| [300, 600, 300, 600, 2, 2, 2 * HALF].map(nans));
        let (graph, ()) = dnn
            .stream()
            .capture(|| run(&dnn, &x, &mut replayed))
            .unwrap();
        dnn.stream().synchronize().unwrap();
        let kernels = profile_of(|| {
            graph.launch().unwrap();
            dnn.stream().synchronize().unwrap();
        });
        for name in [
            "GLUFwd",
            "GLUBwd",
            "PReLUMW",
            "Kthvalue",
            "MultiMargin",
            "Cat2",
        ] {
            assert!(
                kernels.keys().any(|it| it.contains(name)),
                "{name} is not in {:?}",
                kernels.keys()
            );
        }
        run(&dnn, &x, &mut direct).unwrap();
        for (index, (got, wanted)) in replayed.iter().zip(&direct).enumerate() {
            assert!(
                got.to_vec().unwrap() == wanted.to_vec().unwrap(),
                "output {index}"
            );
        }
    });
}
