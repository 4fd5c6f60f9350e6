//! Ordering, graphs, raw addresses and errors.

use std::sync::Arc;

use cudarc::driver::sys::{CUgraphInstantiate_flags, CUresult, CUstreamCaptureMode};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaSlice, CudaStream, DevicePtr, DriverError, LaunchConfig,
    PushKernelArg, result,
};
use cudarc::nvrtc::{Ptx, compile_ptx};
use testing::{in_own_process_with, simulator};

use crate::{Outcome, assert_fails, stream};

const SOURCE: &str = r#"extern "C" __global__ void add(int* y, const int* x, size_t n) {
    if (threadIdx.x < n) y[threadIdx.x] += x ? x[threadIdx.x] : 1;
}"#;
const ONE_WARP: LaunchConfig = LaunchConfig {
    grid_dim: (1, 1, 1),
    block_dim: (32, 1, 1),
    shared_mem_bytes: 0,
};
const CAPTURE: CUstreamCaptureMode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;

fn adder(stream: &CudaStream) -> CudaFunction {
    let saved = compile_ptx(SOURCE).unwrap().to_src();
    let module = stream.context().load_module(saved.into()).unwrap();
    module.load_function("add").unwrap()
}

fn add(
    stream: &Arc<CudaStream>,
    kernel: &CudaFunction,
    y: &mut CudaSlice<i32>,
    x: &CudaSlice<i32>,
) -> Result<(), DriverError> {
    let len = y.len();
    // SAFETY: the tests' slices have one length.
    unsafe {
        stream
            .launch_builder(kernel)
            .arg(y)
            .arg(x)
            .arg(&len)
            .launch(ONE_WARP)
    }
    .map(drop)
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn slices_are_ordered_across_streams_on_delayed_queues() {
    in_own_process_with(&[("ROCM_SIM_RANDOM_DELAY_US", "2000")], || {
        let (first, second) = (stream(), stream());
        let kernel = adder(&first);
        let mut total = first.alloc_zeros::<i32>(4).unwrap();
        for round in 1..=20 {
            // Each is dropped while the other stream still has to read it, and its memory used again.
            let x = second.clone_htod(&[round; 4]).unwrap();
            add(&first, &kernel, &mut total, &x).unwrap();
            add(&second, &kernel, &mut total, &x).unwrap();
            let copy = first.alloc_zeros::<i32>(4).unwrap();
            let (to, from) = (copy.device_ptr(&first), x.device_ptr(&first));
            // SAFETY: both have 16 bytes, and are guarded.
            unsafe { result::memcpy_dtod_async(to.0, from.0, 16, first.cu_stream()) }.unwrap();
            add(&second, &kernel, &mut total, &copy).unwrap();
        }
        assert_eq!(second.clone_dtoh(&total).unwrap(), [3 * 210; 4]);
    });
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn warm_work_allocates_nothing_and_waits_for_nothing() {
    in_own_process_with(&[], || {
        let stream = CudaContext::new(0).unwrap().per_thread_stream();
        let kernel = adder(&stream);
        let step = || {
            let (x, mut y) = (
                stream.clone_htod(&[5; 4]).unwrap(),
                stream.alloc_zeros(4).unwrap(),
            );
            add(&stream, &kernel, &mut y, &x).map(|()| y).unwrap()
        };
        stream.clone_dtoh(&step()).unwrap();
        let allocations = simulator::live_allocations();
        // Whatever waited for the GPU would wait for ever.
        simulator::hold_queues();
        (0..10).for_each(|_| drop(step()));
        let last = step();
        simulator::release_queues();
        assert_eq!(stream.clone_dtoh(&last).unwrap(), [5; 4]);
        assert_eq!(simulator::live_allocations(), allocations);
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_graph_keeps_its_kernel_its_uploads_and_its_temporaries() -> Outcome {
    let stream = stream();
    let (kernel, mut total) = (adder(&stream), stream.alloc_zeros::<i32>(4)?);
    assert_fails(
        stream.end_capture(CUgraphInstantiate_flags(0)),
        "has not begun a capture",
    );
    stream.begin_capture(CAPTURE)?;
    assert_fails(stream.begin_capture(CAPTURE), "already capturing");
    assert_fails(stream.clone_dtoh(&total), "cannot be captured");
    add(
        &stream,
        &kernel,
        &mut total,
        &stream.clone_htod(&vec![7; 4])?,
    )?;
    let graph = stream.end_capture(CUgraphInstantiate_flags(0))?.unwrap();
    drop(kernel);
    let bystander = stream.clone_htod(&[-1; 4])?;
    graph.launch().and_then(|()| graph.launch())?;
    assert_eq!(
        [stream.clone_dtoh(&total)?, stream.clone_dtoh(&bystander)?],
        [[14; 4], [-1; 4]]
    );

    // A thread that ends in a capture leaves the stream usable.
    let theirs = stream.clone();
    std::thread::spawn(move || theirs.begin_capture(CAPTURE))
        .join()
        .unwrap()?;
    graph.launch()?;
    assert_eq!(stream.clone_dtoh(&total)?, [21; 4]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_address_goes_through_the_raw_layers_and_back() -> Outcome {
    let stream = stream();
    let (kernel, mut host) = (adder(&stream), [0; 3]);
    let (mut address, mut null, mut len) = (stream.clone_htod(&[1, 2, 3])?.leak(), 0u64, 3usize);
    let mut arguments = [
        (&raw mut address).cast(),
        (&raw mut null).cast(),
        (&raw mut len).cast(),
    ];
    let (one, handle) = ((1, 1, 1), stream.cu_stream());
    // SAFETY: the address has 3 elements until the slice that takes it back is dropped.
    let slice = unsafe {
        result::launch_kernel(
            kernel.cu_function(),
            one,
            (32, 1, 1),
            0,
            handle,
            &mut arguments,
        )?;
        stream
            .launch_builder(&kernel)
            .arg(&address)
            .arg(&0usize)
            .arg(&2usize)
            .launch(ONE_WARP)?;
        result::memcpy_dtoh_async(&mut host, address, handle)?;
        stream.upgrade_device_ptr::<i32>(address, 3)
    };
    assert_eq!((host, Vec::try_from(slice)?), ([3, 4, 4], vec![3, 4, 4]));
    Ok(stream.synchronize()?)
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn each_mistake_is_an_error_that_tells_its_cause() -> Outcome {
    let stream = stream();
    let (context, kernel, mut y) = (
        stream.context(),
        adder(&stream),
        stream.alloc_zeros::<i32>(4)?,
    );
    // SAFETY: none of them is launched.
    unsafe {
        let mut launch = stream.launch_builder(&kernel);
        assert_fails(
            launch.arg(&y).arg(&y).launch(ONE_WARP),
            "add takes 3 arguments, but was given 2",
        );
        assert_fails(
            launch.arg(&4u32).launch(ONE_WARP),
            "argument 3 of add takes 8 bytes, but was given 4",
        );
    }
    assert_fails(
        stream.memcpy_htod(&[0; 5], &mut y),
        "5 elements but the destination 4",
    );
    assert_fails(stream.alloc_zeros::<i32>(usize::MAX), "are too many");
    assert_fails(
        context.load_module(".version 8.0\n.target sm_80".into()),
        "NVIDIA's PTX",
    );
    assert_fails(
        context.load_module(Ptx::from_file("no such.ptx")),
        "no such.ptx",
    );
    assert_fails(
        context.load_module(Ptx::from_binary(vec![0x7f, 0, 1])),
        "INVALID_IMAGE",
    );
    assert_fails(
        context
            .load_module(compile_ptx(SOURCE)?)?
            .load_function("sub"),
        "[\"add\"]",
    );
    let error = CudaContext::new(99).unwrap_err();
    assert_eq!(error, DriverError(CUresult::CUDA_ERROR_INVALID_DEVICE));
    assert_fails(
        std::thread::spawn(move || Err::<(), _>(error.to_string()))
            .join()
            .unwrap(),
        "no GPU 99",
    );
    Ok(())
}
