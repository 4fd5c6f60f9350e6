//! What a GPU achieves through our API.

use std::time::{Duration, Instant};

use hip::{Device, PinnedBuffer, Stream, f16};
use rccl::{Collectives, Config, Reduction};
use rocblas::{Blas, GemmInput, View, ViewMut};
use rocfft::{Complex32, Transform};
use rocm_loader::Library;
use serde::{Deserialize, Serialize};

use super::peak;
use crate::checks::numbers;
use crate::gpus::Gpu;
use crate::problem::Outcome;

/// Long enough for the GPU's clock to rise.
const ENOUGH: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rate {
    GemmF32,
    GemmF16,
    Fft,
    Copy,
    Upload,
    Download,
    AllReduce,
}

impl Rate {
    pub(super) const ALL: [Self; 7] = [
        Self::GemmF32,
        Self::GemmF16,
        Self::Fft,
        Self::Copy,
        Self::Upload,
        Self::Download,
        Self::AllReduce,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::GemmF32 => "GEMM in f32",
            Self::GemmF16 => "GEMM in f16",
            Self::Fft => "FFT",
            Self::Copy => "copy on the GPU",
            Self::Upload => "copy from pinned memory",
            Self::Download => "copy to pinned memory",
            Self::AllReduce => "all-reduce",
        }
    }

    pub(super) fn library(self) -> Library {
        match self {
            Self::GemmF32 | Self::GemmF16 => Library::Rocblas,
            Self::Fft => Library::Rocfft,
            Self::AllReduce => Library::Rccl,
            Self::Copy | Self::Upload | Self::Download => Library::Hip,
        }
    }

    /// Its name, and how many operations or bytes a second it is.
    pub(super) fn unit(self) -> (&'static str, f64) {
        match self {
            Self::GemmF32 | Self::GemmF16 => ("TFLOP/s", 1e12),
            _ => ("GB/s", 1e9),
        }
    }

    pub(super) fn peak(self, gpu: &Gpu) -> Option<f64> {
        match self {
            Self::GemmF32 => peak::operations(gpu).map(|[single, _]| single),
            Self::GemmF16 => peak::operations(gpu).map(|[_, half]| half),
            Self::Fft | Self::Copy => peak::bandwidth(gpu),
            Self::Upload | Self::Download | Self::AllReduce => None,
        }
    }

    /// Operations or bytes a second. `None` on a simulated GPU, which does a little of the work only
    /// to try it, and for an all-reduce without a second GPU of the kind.
    pub(crate) fn measure(self, gpu: usize) -> Outcome<Option<f64>> {
        let device = Device::new(gpu)?;
        let (stream, is_simulated) = (&device.create_stream()?, device.is_simulated()?);
        let side = match device.memory_info()?.free >> 30 {
            _ if is_simulated => 16,
            4.. => 8192,
            _ => 2048,
        };
        let (len, streams) = (side * side, std::slice::from_ref(stream));
        let (amount, seconds) = match self {
            Self::GemmF32 => (2 * side * len, gemm(stream, side, |value| value)?),
            Self::GemmF16 => (2 * side * len, gemm(stream, side, f16::from_f32)?),
            Self::Fft => {
                let transform = Transform::forward(&[side]).batch(side);
                let plan = transform.plan_in_place(device)?;
                let mut signal = stream.zeros::<Complex32>(len)?;
                let work = || Ok(plan.execute(stream, &mut signal)?);
                (2 * 8 * len, seconds_for(streams, work)?)
            }
            Self::Copy => {
                // More than the last cache holds.
                let (a, mut b) = (stream.zeros::<f32>(4 * len)?, stream.alloc(4 * len)?);
                (
                    2 * 16 * len,
                    seconds_for(streams, || Ok(stream.copy(&a, &mut b)?))?,
                )
            }
            Self::Upload | Self::Download => {
                let (mut host, mut own) = (PinnedBuffer::zeros(len)?, stream.zeros::<f32>(len)?);
                let work = || match self {
                    Self::Upload => Ok(stream.copy(&host, &mut own)?),
                    _ => Ok(stream.copy(&own, &mut host)?),
                };
                (4 * len, seconds_for(streams, work)?)
            }
            Self::AllReduce => {
                let mut peers = Device::all()?;
                peers.retain(|peer| peer.target().ok() == device.target().ok());
                match peers.len() {
                    1 => return Ok(None),
                    // Each rank sends and receives 2(n - 1)/n of the data.
                    ranks => (4 * len * 2 * (ranks - 1) / ranks, all_reduce(&peers, len)?),
                }
            }
        };
        Ok((!is_simulated).then_some(amount as f64 / seconds))
    }
}

fn gemm<T: GemmInput<Compute = f32>>(
    stream: &Stream,
    side: usize,
    narrow: fn(f32) -> T,
) -> Outcome<f64> {
    // A GPU multiplies zeros at a higher clock than real data.
    let row = numbers(1, side + 1);
    let host = Vec::from_iter(row.into_iter().map(narrow).cycle().take(side * side));
    let (a, mut c) = (stream.upload(&host)?, stream.alloc::<T>(host.len())?);
    let (blas, a) = (Blas::new(stream)?, a.row_major(side, side)?);
    seconds_for(std::slice::from_ref(stream), || {
        Ok(blas.gemm(1.0, a, a.t(), 0.0, c.row_major_mut(side, side)?)?)
    })
}

fn all_reduce(devices: &[Device], len: usize) -> Outcome<f64> {
    let streams = devices.iter().map(|device| device.create_stream());
    let streams = streams.collect::<hip::Result<Vec<_>>>()?;
    let data = streams.iter().map(|stream| stream.zeros::<f32>(len));
    let mut data = data.collect::<hip::Result<Vec<_>>>()?;
    let ranks = Config::new().connect_all(&streams)?;
    seconds_for(&streams, || {
        Ok(rccl::group(|group| {
            (ranks.iter().zip(&mut data)).try_for_each(|(rank, data)| {
                group.on(rank).all_reduce_in_place(data, Reduction::Sum)
            })
        })?)
    })
}

/// The seconds that one run takes on these streams, after one to warm up.
fn seconds_for(streams: &[Stream], mut work: impl FnMut() -> Outcome<()>) -> Outcome<f64> {
    let mut run = |times: u32| -> Outcome<Duration> {
        let start = Instant::now();
        (0..times).try_for_each(|_| work())?;
        streams.iter().try_for_each(Stream::synchronize)?;
        Ok(start.elapsed())
    };
    run(1)?;
    let (mut times, is_simulated) = (1, streams[0].device().is_simulated()?);
    loop {
        match run(times)? {
            elapsed if elapsed < ENOUGH / 2 && !is_simulated => times *= 2,
            elapsed => return Ok(elapsed.as_secs_f64() / f64::from(times)),
        }
    }
}
