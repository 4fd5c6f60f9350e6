//! Modules and launchers from the build script.

use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{DevicePtr, DevicePtrMut, LaunchConfig, PushKernelArg};
use half::{bf16, f16};
use rocm_cuda_tests::*;

use crate::{Outcome, assert_fails, stream};

fn input() -> Vec<f32> {
    (0..64)
        .map(|index| (index % 7 + index / 32) as f32)
        .collect()
}

/// For each element, the sum of `f` over its warp of 32.
fn warp_sums(input: &[f32], f: impl Fn(f32) -> f32) -> Vec<f32> {
    let sums = input
        .chunks(32)
        .map(|warp| [warp.iter().copied().map(&f).sum(); 32]);
    sums.flatten().collect()
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_modules_kernel_runs_though_its_neighbour_has_inline_ptx() -> Outcome {
    let stream = stream();
    let module = stream.context().load_module(MODULE.into())?;
    let (x, mut y) = (stream.clone_htod(&input())?, stream.alloc_zeros::<f32>(64)?);
    let config = LaunchConfig {
        block_dim: (64, 1, 1),
        ..LaunchConfig::for_num_elems(1)
    };
    let sums = module.load_function("sums_f32")?;
    // SAFETY: both have an element for each thread.
    unsafe {
        stream
            .launch_builder(&sums)
            .arg(&mut y)
            .arg(&x)
            .launch(config)?
    };
    let wanted = warp_sums(&input(), |x| x)
        .into_iter()
        .map(|sum| sum + 100.0);
    assert_eq!(stream.clone_dtoh(&y)?, Vec::from_iter(wanted));
    assert_fails(module.load_function("lane"), "module.cu:7: inline PTX");
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_launcher_runs_an_instance_of_its_template_and_can_be_captured() -> Outcome {
    let stream = stream();
    let (mut x, mut y) = (stream.clone_htod(&input())?, stream.alloc_zeros::<f32>(64)?);
    let mut launch = |factor| {
        let (y, x) = (y.device_ptr_mut(&stream), x.device_ptr(&stream));
        // SAFETY: both have the launcher's 64 elements.
        unsafe { launch_squares(y.0, x.0, factor, stream.cu_stream()) };
    };
    launch(0.5);
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    launch(-2.0);
    let graph = stream.end_capture(CUgraphInstantiate_flags(0))?.unwrap();
    assert_eq!(stream.clone_dtoh(&y)?, warp_sums(&input(), |x| x * x * 0.5));

    stream.memcpy_htod(&[3.0; 64], &mut x)?;
    graph.launch()?;
    assert_eq!(stream.clone_dtoh(&y)?, [-2.0 * 9.0 * 32.0; 64]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_launcher_allocates_scans_and_hears_of_its_own_mistake() -> Outcome {
    let stream = stream();
    let mut sums = stream.alloc_zeros::<i32>(5)?;
    let address = sums.device_ptr_mut(&stream).0;
    // SAFETY: the first writes 5 elements, and the second is refused.
    let status = unsafe {
        launch_running_sums(address, 5, stream.cu_stream());
        launch_too_many_threads(address, stream.cu_stream())
    };
    assert_eq!(
        (status, stream.clone_dtoh(&sums)?),
        (1, vec![0, 1, 3, 6, 10])
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn inline_ptx_gives_way_to_an_older_gpus_code_or_fails_the_next_call() -> Outcome {
    let stream = stream();
    let mut out = stream.alloc_zeros::<i32>(2)?;
    let address = out.device_ptr_mut(&stream).0;
    // SAFETY: each writes at most 2 elements.
    unsafe {
        launch_for_capability(address, stream.cu_stream());
        launch_assembly(address, stream.cu_stream());
    }
    assert_fails(stream.clone_dtoh(&out), "launchers.cu:40: inline PTX");
    assert_eq!(stream.clone_dtoh(&out)?, [610, 610]);
    Ok(())
}

#[test]
fn host_code_rounds_16_bit_floats_as_the_half_crate_does() {
    for bits in 0..=u16::MAX {
        // Each value, and those halfway and just past halfway to the next.
        let around = |x: f32, next: f32| [x, x.midpoint(next), x.midpoint(next).next_up()];
        let halves = around(f16::from_bits(bits).into(), f16::from_bits(bits ^ 1).into());
        let brains = around(
            bf16::from_bits(bits).into(),
            bf16::from_bits(bits ^ 1).into(),
        );
        for x in halves.into_iter().chain(brains).filter(|x| !x.is_nan()) {
            let (half, brain, mut back) = (f16::from_f32(x), bf16::from_f32(x), [0.0; 2]);
            // SAFETY: it writes one float.
            let found = unsafe {
                [
                    narrowed(x.into(), false, &mut back[0]),
                    narrowed(x.into(), true, &mut back[1]),
                ]
            };
            assert_eq!(found, [half.to_bits(), brain.to_bits()], "{x:e}");
            assert_eq!(back, [half.to_f32(), brain.to_f32()], "{x:e}");
        }
    }
}
