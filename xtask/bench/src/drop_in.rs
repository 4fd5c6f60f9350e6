//! The host's cost of a launch through the drop-in for cudarc.

use anyhow::Result;
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;

use crate::foreign::Foreign;
use crate::ours::Ours;
use crate::report::row;
use crate::stepping;
use crate::timing::{Contender, compare, show_allocations};

const SHAPE: LaunchConfig = LaunchConfig {
    grid_dim: (1, 1, 1),
    block_dim: (64, 1, 1),
    shared_mem_bytes: 0,
};

pub(crate) fn beside_c() -> Result<()> {
    let ours = Ours::new()?;
    let (c, context) = (Foreign::plain_c(&ours)?, CudaContext::new(0)?);
    // SAFETY: it is dropped before `ours`, whose stream C has too.
    let stream = unsafe { context.wrap_borrowed_stream(ours.stream.as_raw().cast()) };
    // With a second stream, cudarc would record an event for each slice.
    let _second = context.new_stream()?;
    let module = context.load_module(Ptx::from_binary(ours.code.as_bytes().into()))?;
    let kernel = module.load_function("scale")?;
    let (x, mut y) = (
        stream.alloc_zeros::<f32>(64)?,
        stream.alloc_zeros::<f32>(64)?,
    );
    let mut launch = |times| {
        for _ in 0..times {
            let mut launch = stream.launch_builder(&kernel);
            launch.arg(&mut y).arg(&x).arg(&2.0f32).arg(&64u32);
            // SAFETY: both have the 64 elements that the kernel touches.
            unsafe { launch.launch(SHAPE) }.unwrap();
        }
    };

    let (theirs, settle) = (c.work("launch")?, c.settle()?);
    let settle = &|| settle();
    let comparison = compare([
        Contender {
            work: &mut launch,
            settle,
        },
        Contender {
            work: &mut |times| theirs(times),
            settle,
        },
    ]);
    row(
        "launch through the drop-in for cudarc",
        &comparison.to_string(),
        "at most 1.1x C",
        comparison.at_most(1.1, 1.1),
    );
    show_allocations(&mut launch);
    if stepping::IS_POSSIBLE {
        let mut calls = stepping::calls_in(&mut || launch(1));
        calls.retain(|call| call.starts_with("hip") && call != "hipGetDevice");
        row(
            "  its calls of ROCm",
            &calls.join(" "),
            "C's, and no event",
            calls == ["hipModuleLaunchKernel"],
        );
    }
    Ok(())
}
