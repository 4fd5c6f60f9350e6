//! The host's cost of our calls.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use hip::{Buffer, Stream};

use crate::foreign::Foreign;
use crate::ours::Ours;
use crate::report::{row, unmeasured};
use crate::timing::{Contender, Cost, compare, instructions};
use crate::{heap, stepping};

type Work = fn(&mut Ours, usize);

/// Our cost and the other's, for the work that is called `name` there.
fn race(ours: &mut Ours, work: Work, other: &Foreign, name: &str) -> Result<[Cost; 2]> {
    let (theirs, settle, stream) = (other.work(name)?, other.settle()?, ours.stream.clone());
    Ok(compare([
        Contender {
            work: &mut |times| work(ours, times),
            settle: &|| stream.synchronize().unwrap(),
        },
        Contender {
            work: &mut |times| theirs(times),
            settle: &|| settle(),
        },
    ]))
}

pub(crate) fn beside_c() -> Result<()> {
    let ours = &mut Ours::new()?;
    let c = &Foreign::plain_c(ours)?;
    let [raw, direct] = race(ours, Ours::raw_call, c, "raw_call")?;
    match raw.instructions - direct.instructions {
        extra if extra.is_nan() => unmeasured("a -sys call", "instructions cannot be counted here"),
        extra => row(
            "a -sys call",
            &format!("{extra:.0} instructions over a direct call"),
            "at most 5",
            extra <= 5.0,
        ),
    }

    for (title, name, work, needed) in [
        (
            "kernel launch with 4 arguments",
            "launch",
            Ours::launch as Work,
            "hipModuleLaunchKernel",
        ),
        (
            "the same through its generated type",
            "launch",
            Ours::typed_launch,
            "hipModuleLaunchKernel",
        ),
        ("small GEMM", "gemm", Ours::gemm, "rocblas_sgemm"),
        ("FFT execute", "fft", Ours::fft, "rocfft_execute"),
        ("async copy", "copy", Ours::copy, "hipMemcpyDtoDAsync"),
    ] {
        let [safe, plain] = race(ours, work, c, name)?;
        row(
            title,
            &safe.describe_ratio_to(plain),
            "at most 1.05x C",
            safe.steady_ratio_to(plain) <= 1.05,
        );
        let allocations = heap::allocations_in(|| work(ours, 16));
        row(
            "  its heap allocations",
            &format!("{allocations} in 16 calls"),
            "none",
            allocations == 0,
        );
        if stepping::IS_POSSIBLE {
            let mut calls = stepping::calls_in(&mut || work(ours, 1));
            calls.retain(|call| call.starts_with("hip") || call.starts_with("roc"));
            let is_lean = calls
                .iter()
                .filter(|call| *call != "hipGetDevice")
                .eq([needed]);
            row(
                "  its calls of ROCm",
                &calls.join(" "),
                "C's, and the device check",
                is_lean,
            );
        }
    }

    let [cached, plain] = race(ours, Ours::allocate_free, c, "allocate_free")?;
    row(
        "allocate and free a warm buffer",
        &cached.describe_gain_on(plain),
        "20x faster than C",
        plain.nanoseconds >= 20.0 * cached.nanoseconds,
    );
    loop_beside(ours, c, "C")
}

pub(crate) fn beside_peer(library: &Path) -> Result<()> {
    let ours = &mut Ours::new()?;
    let peer = Foreign::open(library, ours)?;
    loop_beside(
        ours,
        &peer,
        &library
            .file_stem()
            .context("the peer has no name")?
            .to_string_lossy(),
    )
}

fn loop_beside(ours: &mut Ours, other: &Foreign, name: &str) -> Result<()> {
    let [safe, theirs] = race(
        ours,
        Ours::allocate_launch_free,
        other,
        "allocate_launch_free",
    )?;
    row(
        &format!("allocate, launch, free beside {name}"),
        &safe.describe_gain_on(theirs),
        "faster",
        safe.nanoseconds < theirs.nanoseconds,
    );
    Ok(())
}

pub(crate) fn at_ten_times_the_size() -> Result<()> {
    type Measure = fn(&Ours, usize) -> Result<Cost>;
    let ours = &Ours::new()?;
    for (what, size, measure) in [
        ("live buffers", 200, with_buffers as Measure),
        ("streams", 4, with_streams),
        ("graph nodes", 200, with_nodes),
    ] {
        let (few, many) = (measure(ours, size)?, measure(ours, 10 * size)?);
        let name = format!("the same with {} {what}, to {size}", 10 * size);
        row(
            &name,
            &many.describe_ratio_to(few),
            "within 1.2x",
            many.steady_ratio_to(few) <= 1.2,
        );
    }
    Ok(())
}

fn with_buffers(ours: &Ours, count: usize) -> Result<Cost> {
    let live = (0..count).map(|index| ours.stream.alloc::<f32>(64 + index % 97 * 128));
    let mut live = live.collect::<hip::Result<Vec<_>>>()?;
    // As many again lie in the cache, in sizes of their own.
    drop(
        (0..count)
            .map(|index| ours.stream.alloc::<f32>(64 + index % 89 * 128))
            .collect::<hip::Result<Vec<_>>>()?,
    );
    Ok(in_turn(ours, &[(ours.stream.clone(), live.swap_remove(0))]))
}

fn with_streams(ours: &Ours, count: usize) -> Result<Cost> {
    let lane = |_| {
        let stream = ours.stream.device().create_stream()?;
        Ok((stream.clone(), stream.alloc(64)?))
    };
    Ok(in_turn(
        ours,
        &(0..count).map(lane).collect::<Result<Vec<_>>>()?,
    ))
}

/// The loop on each stream in turn, with an input of that stream's.
fn in_turn(ours: &Ours, lanes: &[(Stream, Buffer<f32>)]) -> Cost {
    let mut turns = lanes.iter().cycle();
    let mut work = |times| {
        (turns.by_ref().take(times)).for_each(|(stream, x)| ours.allocate_launch_free_on(stream, x))
    };
    let settle = || {
        lanes
            .iter()
            .for_each(|(stream, _)| stream.synchronize().unwrap())
    };
    let [cost] = compare([Contender {
        work: &mut work,
        settle: &settle,
    }]);
    cost
}

/// The time is the mean of recording each node, and the instructions are those of one more.
fn with_nodes(ours: &Ours, count: usize) -> Result<Cost> {
    let (stream, x) = (&ours.stream, ours.stream.alloc(64)?);
    let mut work = |times| (0..times).for_each(|_| ours.allocate_launch_free_on(stream, &x));
    let mut nanoseconds = f64::INFINITY;
    for _ in 0..7 {
        let (_, elapsed) = stream.capture(|| {
            let start = Instant::now();
            work(count);
            anyhow::Ok(start.elapsed())
        })?;
        nanoseconds = nanoseconds.min(elapsed.as_secs_f64() * 1e9 / count as f64);
    }
    let (_, [instructions]) = stream.capture(|| {
        work(count);
        anyhow::Ok(instructions(&mut [Contender {
            work: &mut work,
            settle: &|| (),
        }]))
    })?;
    Ok(Cost {
        nanoseconds,
        instructions,
    })
}
