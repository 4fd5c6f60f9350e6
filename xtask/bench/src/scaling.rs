//! The cost of one operation with ten times the buffers, streams, threads, handles or graph nodes.

use std::sync::Barrier;
use std::thread;

use anyhow::Result;
use hip::{Buffer, Stream};
use rocblas::{Blas, View, ViewMut};

use crate::ours::Ours;
use crate::ratio::Ratio;
use crate::report::row;
use crate::timing::{Comparison, Contender, cpu_seconds, instructions, undisturbed};

const ROUNDS: usize = 15;

#[derive(Clone, Copy)]
enum Unit {
    Seconds,
    Instructions,
}

/// Makes so many of a thing, measures one operation beside them, and drops them again.
type Measure = fn(&Ours, usize, Unit) -> Result<f64>;

pub(crate) fn at_ten_times_the_size() -> Result<()> {
    let ours = &Ours::new()?;
    for (what, few, measure) in [
        ("live buffers", 200, with_buffers as Measure),
        ("streams", 4, with_streams),
        ("threads", 2, with_threads),
        ("rocBLAS handles", 2, with_handles),
        ("graph nodes", 200, with_nodes),
    ] {
        let sizes = [10 * few, few];
        let cost = |size, unit| {
            let cost = measure(ours, size, unit).unwrap();
            ours.stream.device().trim_cache().unwrap();
            cost
        };
        let comparison = Comparison {
            time: Ratio::measure(ROUNDS, |side| cost(sizes[side], Unit::Seconds)),
            instructions: sizes.map(|size| cost(size, Unit::Instructions)),
        };
        row(
            &format!("an operation with {} {what}, to {few}", sizes[0]),
            &comparison.to_string(),
            "within 1.2x",
            comparison.at_most(1.2, 1.2),
        );
    }
    Ok(())
}

/// `work` takes `turns` operations to come round to each stream or handle.
fn cost_of(mut contender: Contender<'_>, turns: usize, unit: Unit) -> f64 {
    // The first use of each of HIP's pages for arguments is a page fault.
    (contender.work)(32 * turns);
    (contender.settle)();
    match unit {
        Unit::Instructions => instructions(&mut [contender])[0],
        Unit::Seconds => {
            let rounds = (0..5).map(|_| contender.seconds(2 * turns, 120));
            rounds.fold(f64::INFINITY, f64::min)
        }
    }
}

fn lanes(ours: &Ours, count: usize) -> Result<Vec<(Stream, Buffer<f32>)>> {
    let lane = |_| {
        let stream = ours.stream.device().create_stream()?;
        Ok((stream.clone(), stream.alloc(64)?))
    };
    (0..count).map(lane).collect()
}

/// Allocates, launches and frees on each stream in turn, with an input of that stream's.
fn in_turn(ours: &Ours, lanes: &[(Stream, Buffer<f32>)], unit: Unit) -> f64 {
    let mut turns = lanes.iter().cycle();
    let work = &mut |times| {
        (turns.by_ref().take(times)).for_each(|(stream, x)| ours.allocate_launch_free_on(stream, x))
    };
    let settle = &|| lanes.iter().for_each(|lane| lane.0.synchronize().unwrap());
    cost_of(Contender { work, settle }, lanes.len(), unit)
}

fn with_buffers(ours: &Ours, count: usize, unit: Unit) -> Result<f64> {
    let buffers = |kinds| {
        let buffer = |index| ours.stream.alloc::<f32>(64 + index % kinds * 128);
        (0..count).map(buffer).collect::<hip::Result<Vec<_>>>()
    };
    let mut live = buffers(97)?;
    // As many again lie in the cache, in sizes of their own.
    drop(buffers(89)?);
    let lane = (ours.stream.clone(), live.swap_remove(0));
    Ok(in_turn(ours, &[lane], unit))
}

fn with_streams(ours: &Ours, count: usize, unit: Unit) -> Result<f64> {
    Ok(in_turn(ours, &lanes(ours, count)?, unit))
}

/// Each has a stream, and all start at once. The instructions are those of one beside the idle rest.
fn with_threads(ours: &Ours, count: usize, unit: Unit) -> Result<f64> {
    const TIMES: usize = 128;
    let (lanes, start) = (lanes(ours, count)?, &Barrier::new(count));
    let on_a_thread = |(stream, x): &(Stream, Buffer<f32>)| {
        let work = |times| (0..times).for_each(|_| ours.allocate_launch_free_on(stream, x));
        work(TIMES);
        stream.synchronize().unwrap();
        if start.wait().is_leader() {
            testing::simulator::hold_queues();
        }
        start.wait();
        work(2);
        let seconds = cpu_seconds(|| work(TIMES));
        if start.wait().is_leader() {
            testing::simulator::release_queues();
        }
        stream.synchronize().unwrap();
        seconds
    };
    let seconds: f64 = thread::scope(|scope| {
        let threads = Vec::from_iter(lanes.iter().map(|it| scope.spawn(|| on_a_thread(it))));
        threads.into_iter().map(|it| it.join().unwrap()).sum()
    });
    Ok(match unit {
        Unit::Seconds => seconds / (count * TIMES) as f64,
        Unit::Instructions => in_turn(ours, &lanes[..1], unit),
    })
}

fn with_handles(ours: &Ours, count: usize, unit: Unit) -> Result<f64> {
    let stream = &ours.stream;
    let handles = (0..count).map(|_| Blas::new(stream));
    let handles = handles.collect::<rocblas::Result<Vec<_>>>()?;
    let (x, mut y) = (stream.alloc::<f32>(1024)?, stream.alloc::<f32>(1024)?);
    let (a, mut turns) = (x.column_major(32, 32)?, handles.iter().cycle());
    let work = &mut |times| {
        for blas in turns.by_ref().take(times) {
            let c = y.column_major_mut(32, 32).unwrap();
            blas.gemm(1.0, a, a, 0.0, c).unwrap();
        }
    };
    let settle = &|| stream.synchronize().unwrap();
    Ok(cost_of(Contender { work, settle }, count, unit))
}

/// The time is the mean of recording each node, and the instructions are those of one more.
fn with_nodes(ours: &Ours, count: usize, unit: Unit) -> Result<f64> {
    let (stream, x) = (&ours.stream, ours.stream.alloc(64)?);
    let work = &mut |times| (0..times).for_each(|_| ours.allocate_launch_free_on(stream, &x));
    let (_, cost) = stream.capture(|| {
        work(1);
        let seconds = undisturbed(|| cpu_seconds(|| work(count)));
        let settle = &|| ();
        anyhow::Ok(match unit {
            Unit::Seconds => seconds / count as f64,
            Unit::Instructions => instructions(&mut [Contender { work, settle }])[0],
        })
    })?;
    Ok(cost)
}
