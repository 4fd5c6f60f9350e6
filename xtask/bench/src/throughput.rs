//! What a real GPU achieves through our API.

use std::time::Instant;

use anyhow::Result;
use hip::{Device, PinnedBuffer, Stream};
use rccl::{Collectives, Config, Reduction};
use rocblas::{Blas, GemmInput, View, ViewMut, f16};
use rocfft::{Complex32, Transform};

use crate::report::{note, unmeasured};

const TIMES: u32 = 10;

/// `side` is that of the matrices, and the other operands have as many elements as one of those.
pub(crate) fn report(side: usize) -> Result<()> {
    let device = Device::new(0)?;
    let (stream, len) = (&device.create_stream()?, side * side);
    let kind = if device.is_simulated()? {
        "simulated, so these figures mean nothing"
    } else {
        "real"
    };
    note("the GPU", &format!("{} ({kind})", device.name()?));
    gemm(stream, side, "f32", |value| value)?;
    gemm(stream, side, "f16", f16::from_f32)?;

    let bandwidth = |name: &str, bytes: usize, seconds: f64| {
        note(name, &format!("{:.1} GB/s", bytes as f64 / seconds / 1e9))
    };
    let plan = Transform::forward(&[side])
        .batch(side)
        .plan_in_place(device)?;
    let mut signal = stream.zeros::<Complex32>(len)?;
    let seconds = seconds_for(&[stream], || Ok(plan.execute(stream, &mut signal)?))?;
    bandwidth(
        &format!("FFT of {side} x {side}, read and written"),
        2 * 8 * len,
        seconds,
    );

    let (a, mut b, mut host) = (
        stream.zeros::<f32>(len)?,
        stream.zeros::<f32>(len)?,
        PinnedBuffer::<f32>::zeros(len)?,
    );
    bandwidth(
        "copy on the GPU, read and written",
        2 * 4 * len,
        seconds_for(&[stream], || Ok(stream.copy(&a, &mut b)?))?,
    );
    bandwidth(
        "copy from pinned memory",
        4 * len,
        seconds_for(&[stream], || Ok(stream.copy(&host, &mut b)?))?,
    );
    bandwidth(
        "copy to pinned memory",
        4 * len,
        seconds_for(&[stream], || Ok(stream.copy(&a, &mut host)?))?,
    );

    const ALL_REDUCE: &str = "all-reduce bus bandwidth";
    match Device::count()? {
        1 => unmeasured(ALL_REDUCE, "there is one GPU"),
        _ if !rccl::sys::Library::Rccl.is_installed() => {
            unmeasured(ALL_REDUCE, "RCCL is not installed")
        }
        // Each rank sends and receives 2(n - 1)/n of the data.
        ranks => bandwidth(
            ALL_REDUCE,
            4 * len * 2 * (ranks - 1) / ranks,
            all_reduce(len)?,
        ),
    }
    Ok(())
}

fn gemm<T: GemmInput<Compute = f32>>(
    stream: &Stream,
    side: usize,
    name: &str,
    narrow: fn(f32) -> T,
) -> Result<()> {
    // A GPU multiplies zeros at a higher clock than real data.
    let host = Vec::from_iter((0..side * side).map(|index| narrow((index as f32).sin())));
    let (blas, a, mut c) = (
        Blas::new(stream)?,
        stream.upload(&host)?,
        stream.alloc::<T>(host.len())?,
    );
    let a = a.row_major(side, side)?;
    let seconds = seconds_for(&[stream], || {
        Ok(blas.gemm(1.0, a, a.t(), 0.0, c.row_major_mut(side, side)?)?)
    })?;
    let teraflops = 2.0 * (side as f64).powi(3) / seconds / 1e12;
    note(
        &format!("GEMM of {side}^3 in {name}"),
        &format!("{teraflops:.1} TFLOP/s"),
    );
    Ok(())
}

fn all_reduce(len: usize) -> Result<f64> {
    let streams = Device::all()?
        .into_iter()
        .map(Device::create_stream)
        .collect::<hip::Result<Vec<_>>>()?;
    let mut data = streams
        .iter()
        .map(|stream| stream.zeros::<f32>(len))
        .collect::<hip::Result<Vec<_>>>()?;
    let ranks = Config::new().connect_all(&streams)?;
    seconds_for(&Vec::from_iter(&streams), || {
        Ok(rccl::group(|group| {
            (ranks.iter().zip(&mut data)).try_for_each(|(rank, data)| {
                group.on(rank).all_reduce_in_place(data, Reduction::Sum)
            })
        })?)
    })
}

/// The seconds that one run takes on these streams, after one to warm up.
fn seconds_for(streams: &[&Stream], mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut run = |times| {
        let start = Instant::now();
        (0..times).try_for_each(|_| work())?;
        streams.iter().try_for_each(|stream| stream.synchronize())?;
        anyhow::Ok(start.elapsed())
    };
    run(1)?;
    Ok((run(TIMES)? / TIMES).as_secs_f64())
}
