//! The launch builder: arguments, ordering and limits.

use hip::ErrorKind::{InvalidArgument, InvalidState};
use hip::{Buffer, Device, Grid, Launch, PinnedBuffer, Result, Slice, SliceMut, Stream};

use super::{kernel, one_thread};
use crate::support::{assert_refused, counting, device, in_own_process, simulator, stream};

/// y = 3x
fn triple<'a>(
    stream: &Stream,
    y: impl Into<SliceMut<'a, u32>>,
    x: impl Into<Slice<'a, u32>>,
) -> Result<()> {
    static AFFINE: std::sync::LazyLock<hip::Kernel> = std::sync::LazyLock::new(|| kernel("affine"));
    let (y, x) = (y.into(), x.into());
    let n = x.len().min(y.len());
    let mut launch = AFFINE.on(stream);
    launch.arg(y).arg(x).null_arg().arg(3u32).arg(n);
    // SAFETY: both slices have `n` elements.
    unsafe { launch.launch(Grid::for_elements(n)) }
}

fn times(factor: u32, len: usize) -> Vec<u32> {
    counting(len).into_iter().map(|x| factor * x).collect()
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --quick`"]
fn buffers_slices_frozen_and_host_buffers_are_arguments() -> Result<()> {
    let stream = stream();
    let x = stream.upload(&counting(1000))?.freeze()?;
    let mut y = stream.zeros(1000)?;
    triple(&stream, &mut y, &x)?;
    let mut pinned = PinnedBuffer::from_slice(&[7; 5])?;
    triple(&stream, pinned.slice_mut(1..4)?, y.slice(997..)?)?;
    assert_eq!(*pinned.read()?, [7, 9 * 997, 9 * 998, 9 * 999, 7]);
    assert_eq!(y.to_vec()?, times(3, 1000));
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn helpers_push_arguments_and_an_absent_buffer_is_null() -> Result<()> {
    fn push_inputs<'a>(launch: &mut Launch<'a>, x: &'a Buffer<u32>, bias: Option<&'a Buffer<u32>>) {
        launch.arg(x).arg(bias).arg(2u32).arg(x.len());
    }
    let (stream, affine) = (stream(), kernel("affine"));
    let (x, mut y) = (stream.upload(&counting(70))?, stream.zeros::<u32>(70)?);
    for (bias, factor) in [(None, 2), (Some(&x), 3)] {
        let mut launch = affine.on(&stream);
        push_inputs(launch.arg(&mut y), &x, bias);
        // SAFETY: all buffers have `n` elements.
        unsafe { launch.launch(Grid::for_elements(70))? };
        assert_eq!(y.to_vec()?, times(factor, 70));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn values_of_every_size_arrive_also_in_a_graph() -> Result<()> {
    let (stream, echo) = (stream(), kernel("echo"));
    let mut out = stream.zeros::<f64>(7)?;
    let large: [[u32; 30]; 10] = [[44; 30]; 10];
    let launch = |out: &mut Buffer<f64>| {
        let mut launch = echo.on(&stream);
        launch.arg(out).arg(-3i8).arg(0.1).arg(-300i16).arg(true);
        launch.arg(2.5f32).arg(&large).arg(1i64 << 40);
        // SAFETY: the kernel writes 7 elements.
        unsafe { launch.launch(one_thread()) }
    };
    let wanted = [-3.0, 0.1, -300.0, 1.0, 2.5, 44.0, 2f64.powi(40)];
    launch(&mut out)?;
    assert_eq!(out.to_vec()?, wanted);
    let (graph, ()) = stream.capture(|| launch(&mut out))?;
    stream.fill(&mut out, 0.0)?;
    graph.launch()?;
    assert_eq!(out.to_vec()?, wanted);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn arguments_that_do_not_fit_the_kernel_are_refused() -> Result<()> {
    let (stream, poke) = (stream(), kernel("poke"));
    let (mut x, y) = (stream.zeros::<u32>(1)?, stream.zeros::<u32>(1)?);
    let assert_misfit = |launch: &mut Launch<'_>, words| {
        // SAFETY: nothing is launched.
        assert_refused(
            unsafe { launch.launch(one_thread()) },
            InvalidArgument,
            words,
        );
    };
    let start = || poke.on(&stream);
    let count = "poke takes 2 arguments (unsigned* x, size_t i), but was given 1 (a pointer)";
    assert_misfit(start().arg(&x), count);
    assert_misfit(start().arg(&x).arg(0usize).arg(0u8), "was given 3");
    let size = "argument 2 of poke, `size_t i`, takes 8 bytes, but was given 4 bytes";
    assert_misfit(start().arg(&mut x).arg(0), size);
    assert_misfit(
        start().arg(0u64).arg(0u64),
        "takes a pointer, but was given 8 bytes",
    );
    assert_misfit(start().arg(&mut x).arg(&y), "but was given a pointer");
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_grid_has_three_axes_and_limits() -> Result<()> {
    let (stream, shape) = (stream(), kernel("shape"));
    let mut out = stream.zeros::<u32>(6)?;
    let mut launch = shape.on(&stream);
    launch.arg(&mut out);
    // SAFETY: the kernel writes 6 elements.
    let try_grid = |grid| unsafe { launch.launch(grid) };
    for (grid, words) in [
        (
            Grid::new(1 << 24, 256),
            "along x pass the limit of 4294967295 threads",
        ),
        (Grid::covering(usize::MAX, 256), "limit of 4294967295"),
        (
            Grid::new([1, 1 << 24], [1, 256]),
            "along y pass the limit of 4294967295",
        ),
        (
            Grid::new([1, 1, 1 << 20], 1),
            "1048576 blocks along z pass the limit of",
        ),
        (Grid::new(1, [64, 32]), "has 1 to 1024 threads, not 64x32"),
        (Grid::new(1, [1 << 32, 1 << 32]), "has 1 to 1024 threads"),
        (Grid::new(1, 0), "threads, not 0"),
        (
            one_thread().with_shared_bytes(1 << 32),
            "memory, not 4294967296",
        ),
    ] {
        assert_refused(try_grid(grid), InvalidArgument, words);
    }
    try_grid(Grid::new([2, 3, 4], [5, 6, 7]))?;
    try_grid(Grid::for_elements(0))?;
    try_grid(Grid::new([9, 0], 9))?;
    assert_eq!(out.to_vec()?, [2, 3, 4, 5, 6, 7]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn shared_memory_attributes_and_occupancy_agree() -> Result<()> {
    let (stream, reverse) = (stream(), kernel("reverse"));
    let attributes = reverse.attributes();
    assert_eq!(
        (
            attributes.max_threads_per_block,
            attributes.static_shared_bytes
        ),
        (128, 512)
    );
    assert!(
        attributes.registers > 0 && attributes.local_bytes == 0,
        "{attributes:?}"
    );
    let most = attributes.max_dynamic_shared_bytes;
    assert!(reverse.max_active_blocks(128, most)? < reverse.max_active_blocks(128, 0)?);
    assert_refused(
        reverse.max_active_blocks(129, 0),
        InvalidArgument,
        "1 to 128 threads",
    );
    let fullest = reverse.fullest_grid(512)?;
    let per_multiprocessor = reverse.max_active_blocks(fullest.threads.volume(), 512)?;
    assert!(fullest.blocks.volume() > 0 && fullest.blocks.volume() % per_multiprocessor == 0);

    let mut x = stream.upload(&counting(100))?;
    let mut launch = reverse.on(&stream);
    launch.arg(&mut x);
    // SAFETY: there is an element and a shared word for each thread.
    let with_shared = |bytes| unsafe { launch.launch(Grid::new(1, 100).with_shared_bytes(bytes)) };
    assert_refused(
        with_shared(most + 1),
        InvalidArgument,
        &format!("room for {most} bytes"),
    );
    with_shared(most)?;
    assert_eq!(x.to_vec()?, Vec::from_iter((1000..1100).rev()));
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_launch_on_another_stream_is_fenced_for_each_kind_of_operand() -> Result<()> {
    let (home, other, number, poke) = (stream(), stream(), kernel("number"), kernel("poke"));
    let mut x = home.zeros::<u32>(300)?;
    let span = [x.as_raw() as usize, x.len()];
    // SAFETY: the span is all of `x`.
    unsafe {
        number
            .on(&other)
            .arg(span)
            .uses(&mut x)
            .launch(Grid::for_elements(300))?
    };
    assert_eq!((other.fence_count(), x.to_vec()?), (1, counting(300)));
    // SAFETY: the index is inside `x`, which no other thread has.
    unsafe {
        poke.on(&other)
            .shared_mut_arg(&x)
            .arg(0usize)
            .launch(one_thread())?
    };
    assert_eq!((other.fence_count(), x.to_vec()?[0]), (2, 1));
    other.set_strict(true);
    assert_refused(
        triple(&other, &mut other.zeros(1)?, &x),
        InvalidState,
        "strict",
    );
    Ok(())
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn simulated_delays_do_not_reorder_launches_or_unload_their_code() {
    let body = || -> Result<()> {
        let (a, b) = (stream(), stream());
        let (mut x, mut y) = (a.upload(&counting(64))?, b.zeros(64)?);
        simulator::set_delay(0, 3000, 1);
        for _ in 0..4 {
            triple(&a, &mut y, &x)?;
            triple(&b, &mut x, &y)?;
        }
        // SAFETY: the index is inside `x`.
        unsafe {
            kernel("poke")
                .on(&b)
                .arg(&mut x)
                .arg(0usize)
                .launch(one_thread())?
        };
        let mut wanted = times(3u32.pow(8), 64);
        wanted[0] = 1;
        assert_eq!(x.to_vec()?, wanted);
        Ok(())
    };
    in_own_process(|| body().unwrap());
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_graph_keeps_the_module_and_the_buffers_of_a_launch() -> Result<()> {
    let (stream, affine) = (stream(), kernel("affine"));
    let (x, mut y) = (stream.upload(&counting(9))?, stream.zeros::<u32>(9)?);
    let (graph, ()) = stream.capture(|| {
        let mut launch = affine.on(&stream);
        launch.arg(&mut y).arg(&x).arg(&x).arg(4u32).arg(9usize);
        // SAFETY: all buffers have `n` elements.
        unsafe {
            assert_refused(launch.launch_timed(one_thread()), InvalidState, "captured");
            assert_refused(
                launch.launch_cooperative(one_thread()),
                InvalidState,
                "captured",
            );
            launch.launch(Grid::for_elements(9))
        }
    })?;
    drop((affine, x));
    let _in_its_place = stream.zeros::<u32>(9)?;
    assert_eq!(y.to_vec()?, [0; 9]);
    graph.launch()?;
    assert_eq!(y.to_vec()?, times(5, 9));
    Ok(())
}

#[test]
#[ignore = "needs a GPU, ROCm 6.1: run `cargo xtask test`"]
fn a_timed_launch_lies_between_its_events() -> Result<()> {
    let (stream, shape) = (stream(), kernel("shape"));
    let mut out = stream.zeros::<u32>(6)?;
    let mut launch = shape.on(&stream);
    launch.arg(&mut out);
    let before = stream.record_timed_event()?;
    // SAFETY: the kernel writes 6 elements.
    let [timing, empty] = [[2, 3, 4], [0, 1, 1]]
        .map(|blocks| unsafe { launch.launch_timed(Grid::new(blocks, [5, 6, 7])) });
    let (timing, after) = (timing?, stream.record_timed_event()?);
    let (inner, outer) = (timing.elapsed()?, after.elapsed_since(&before)?);
    assert!(!inner.is_zero() && inner <= outer, "{inner:?} in {outer:?}");
    assert!(empty?.elapsed()?.is_zero());
    assert_eq!(out.to_vec()?, [2, 3, 4, 5, 6, 7]);
    Ok(())
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn simulated_peers_buffers_are_passed_only_on_request() {
    let body = || -> Result<()> {
        let (near, far, poke) = (stream(), Device::new(1)?.create_stream()?, kernel("poke"));
        let mut x = far.zeros::<u32>(2)?;
        device().enable_peer_access(far.device())?;
        // SAFETY: the index is inside `x`, which this GPU can reach.
        unsafe {
            let unasked = poke.on(&near).arg(&mut x).arg(0usize).launch(one_thread());
            assert_refused(unasked, InvalidArgument, "a buffer on GPU 1");
            let misplaced = poke.on(&far).arg(&mut x).arg(0usize).launch(one_thread());
            assert_refused(misplaced, InvalidArgument, "made for GPU 0");
            poke.on(&near)
                .peer_arg(&mut x)
                .arg(1usize)
                .launch(one_thread())?;
        }
        assert_eq!(x.to_vec()?, [0, 1]);
        Ok(())
    };
    in_own_process(|| body().unwrap());
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
#[cfg(unix)]
fn a_kernel_prints_to_standard_output() {
    let printed = in_own_process(|| {
        // SAFETY: it takes two open descriptors. Only what goes to standard error comes back.
        unsafe { libc::dup2(2, 1) };
        let source =
            r#"extern "C" __global__ void say(int n) { printf("%s %d %.1f\n", "GPU:", n, 0.5); }"#;
        let (stream, say) = (
            stream(),
            device().compile(source).unwrap().kernel("say").unwrap(),
        );
        // SAFETY: the kernel touches no memory.
        unsafe { say.on(&stream).arg(42).launch(one_thread()) }.unwrap();
        stream.synchronize().unwrap();
        // There is nothing to compare in this process.
        std::process::exit(0);
    });
    assert!(printed.contains("GPU: 42 0.5\n"), "{printed}");
}
