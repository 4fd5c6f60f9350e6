//! Kernels in Rust. It is one test, since all of it needs the one build of `core`.

use hip::{Bundle, ErrorKind, Grid, Stream};
use rocm_kernel_build::Build;
use test_kernels::{atomics, functions, math, pick, together, values};
use testing::{assert_passes, assert_refused, is_rerun, rerun};

use crate::support::{assert_fails, bundle_of, device};

fn build() -> Build {
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/größe 核");
    Build::new()
        .rust_package("rocm-test-kernels")
        .targets(["native"])
        .out_dir(folder)
        .strict()
}

#[test]
#[ignore = "needs a GPU, ROCm 7, rust-src: run `cargo xtask test --full`"]
fn kernels_in_rust_give_the_cpus_results() -> hip::Result<()> {
    if let Ok(function) = std::env::var("WRONG_MATH") {
        assert_fails(
            build().bundle(),
            &format!("uses LLVM's `{function}`, which gives wrong results"),
        );
        return Ok(());
    }
    let (bundle, stream) = (bundle_of(&build()), device().create_stream()?);
    if is_rerun() {
        // A fault takes the GPU from the process.
        return an_index_out_of_range_is_a_fault(&bundle, &stream);
    }
    values_arrive_whole(&bundle, &stream)?;
    math_is_the_hosts(&bundle, &stream)?;
    threads_meet(&bundle, &stream)?;
    atomics_lose_nothing(&bundle, &stream)?;
    assert_passes(&mut rerun());
    for function in ["exp", "sin"] {
        assert_passes(rerun().env("WRONG_MATH", function));
    }
    Ok(())
}

fn values_arrive_whole(bundle: &Bundle, stream: &Stream) -> hip::Result<()> {
    let (kernel, mut out) = (values::load(bundle, device())?, stream.zeros::<f64>(47)?);
    let (odd, large) = (
        std::array::from_fn(|i| 100 + i as u16),
        std::array::from_fn(|i| 0.5 * i as f64),
    );
    // SAFETY: the kernel has no `unsafe`.
    let mut launch =
        |grid| unsafe { kernel.launch(stream, grid, true, odd, -7, large, None, &mut out) };
    assert_refused(
        launch(Grid::new(1, [4, 2])),
        ErrorKind::InvalidArgument,
        "only the axis x",
    );
    launch(Grid::new(2, 5))?;
    assert_eq!(
        out.to_vec()?,
        [&[1.0, -7.0, 0.0][..], &odd.map(f64::from), &large, &[-1.0]].concat()
    );
    Ok(())
}

fn math_is_the_hosts(bundle: &Bundle, stream: &Stream) -> hip::Result<()> {
    let host = [1e-9, 0.1, 0.5, 0.93];
    let singles = host.map(|x| functions(x).0).concat();
    let doubles = host.map(|x| functions(x).1).concat();
    let (kernel, len) = (math::load(bundle, device())?, singles.len());
    let (x, mut single, mut double) = (
        stream.upload(&host)?,
        stream.zeros(len)?,
        stream.zeros(len)?,
    );
    // SAFETY: the kernel has no `unsafe`.
    unsafe {
        kernel.launch(
            stream,
            Grid::for_elements(len),
            &x,
            &mut single,
            &mut double,
        )?
    };
    let (single, double) = (single.to_vec()?, double.to_vec()?);
    for i in 0..len {
        assert!(
            (single[i] - singles[i]).abs() <= 1e-6 * singles[i].abs(),
            "{i}: {} {}",
            single[i],
            singles[i]
        );
        assert!(
            (double[i] - doubles[i]).abs() <= 2e-15 * doubles[i].abs(),
            "{i}: {} {}",
            double[i],
            doubles[i]
        );
    }
    Ok(())
}

fn threads_meet(bundle: &Bundle, stream: &Stream) -> hip::Result<()> {
    let (kernel, mut out) = (together::load(bundle, device())?, stream.zeros(256)?);
    // SAFETY: there is a number for each thread of a block, and a row for each of the grid.
    let mut launch =
        |len| unsafe { kernel.launch(stream, Grid::new([1, 1, 2], [16, 8]), len, &mut out) };
    assert_refused(
        launch(usize::MAX),
        ErrorKind::InvalidArgument,
        "shared memory",
    );
    launch(128)?;
    let size = u64::from(device().target()?.capabilities().unwrap().wave_size);
    for (own, row) in (0..).zip(&out.to_vec()?[128..]) {
        let (value, lane) = (|thread: u64| thread << 32 | 1, own % size);
        let wave = || own - lane..own - lane + size;
        let wanted = [
            value(127 - own) + 0xff,
            wave().map(value).sum(),
            value(if lane < 3 { own } else { own - 3 }),
            value(if lane + 3 < size { own + 3 } else { own }),
            wave()
                .filter(|it| it % 3 == 0)
                .map(|it| 1 << (it % size))
                .sum(),
            if wave().contains(&40) { 1 } else { 2 },
            2 * size,
        ];
        assert_eq!(*row, wanted, "thread {own}");
    }
    Ok(())
}

fn atomics_lose_nothing(bundle: &Bundle, stream: &Stream) -> hip::Result<()> {
    let (mut integers, mut bits, mut floats) =
        (stream.zeros(3)?, stream.zeros(4)?, stream.zeros(2)?);
    // SAFETY: the kernel has no `unsafe`.
    unsafe {
        atomics::load(bundle, device())?.launch(
            stream,
            Grid::new(3, 101),
            &mut integers,
            &mut bits,
            &mut floats,
        )?
    };
    assert_eq!(integers.to_vec()?, [303 * 151, -302, 606]);
    assert_eq!(
        bits.to_vec()?,
        [0xfffff, (0..303).fold(0, |a, b| a ^ b), 1, 302]
    );
    assert_eq!(floats.to_vec()?, [151.5, 302.0]);
    Ok(())
}

fn an_index_out_of_range_is_a_fault(bundle: &Bundle, stream: &Stream) -> hip::Result<()> {
    let (kernel, from, mut to) = (
        pick::load(bundle, device())?,
        stream.upload(&[4, 5, 6])?,
        stream.zeros(1)?,
    );
    let mut picked = |index| {
        // SAFETY: `to` has one element.
        unsafe { kernel.launch(stream, Grid::new(1, 1), from.slice(..2)?, index, &mut to)? };
        to.to_vec()
    };
    assert_eq!(picked(1)?, [5]);
    assert_refused(picked(2), ErrorKind::Fault, "crashed");
    Ok(())
}
