//! `rocm-ops`: its work on the GPU beside rocPRIM's, and its cost to the host.

use std::process::Command;

use anyhow::{Result, ensure};
use hip::sys::hipStream_t;
use hip::{Buffer, Device, Pod, Stream, rtc};
use libloading::os::unix::Library;
use ops::prelude::*;
use testing::simulator::{Figures, profile_of};

use crate::ours::Ours;
use crate::report::row;
use crate::timing::{Contender, compare, show_allocations};
use crate::worker::output_of;

// As in `rocprim.hip`.
const LEN: usize = 1 << 20;
const BINS: usize = 256;

/// [`fused`] as a kernel that moves its data with rocPRIM.
const WITH_HEADERS: &str = r#"
#include <rocprim/rocprim.hpp>

extern "C" __global__ __launch_bounds__(256) void fused(float* y, float a, const float* x, const float* b, unsigned n) {
    unsigned first = blockIdx.x * 1024;
    float xs[4], bs[4];
    rocprim::block_load_direct_blocked(threadIdx.x, x + first, xs, n - first);
    rocprim::block_load_direct_blocked(threadIdx.x, b + first, bs, n - first);
    for (int i = 0; i < 4; i++) xs[i] = a * xs[i] + expf(bs[i]);
    rocprim::block_store_direct_blocked(threadIdx.x, y + first, xs, n - first);
}"#;

#[inline]
fn fused([y, x, b]: &mut [Buffer<f32>; 3]) -> ops::Result<()> {
    y.assign(2.0 * &*x + b.exp())
}

fn operands(stream: &Stream) -> Result<[Buffer<f32>; 3]> {
    Ok([stream.zeros(LEN)?, stream.zeros(LEN)?, stream.zeros(LEN)?])
}

fn instructions(figures: Figures) -> u64 {
    figures.scalar + figures.vector + figures.lds + figures.memory
}

fn bytes(figures: Figures) -> u64 {
    figures.bytes_read + figures.bytes_written
}

/// The total of the kernels of `work`. A block that waits for another counts more, so the least of
/// several runs is taken, and the first also sets things up.
fn work_of(stream: &Stream, mut work: impl FnMut() -> Result<()>) -> Result<Figures> {
    let mut runs = Vec::new();
    for _ in 0..6 {
        stream.synchronize()?;
        let (mut outcome, mut total) = (Ok(()), Figures::default());
        let profile = profile_of(|| outcome = work().and_then(|()| Ok(stream.synchronize()?)));
        outcome?;
        for kernel in profile.into_values() {
            total.launches += kernel.launches;
            total.scalar += kernel.scalar;
            total.vector += kernel.vector;
            total.lds += kernel.lds;
            total.memory += kernel.memory;
            total.bytes_read += kernel.bytes_read;
            total.bytes_written += kernel.bytes_written;
        }
        runs.push(total);
    }
    Ok(runs
        .into_iter()
        .min_by_key(|run| bytes(*run))
        .unwrap_or_default())
}

fn build_rocprim(device: Device) -> Result<Library> {
    let folder = tempfile::tempdir()?;
    std::fs::write(
        folder.path().join("rocprim.hip"),
        include_str!("rocprim.hip"),
    )?;
    let target = format!("--offload-arch={}", device.target()?.architecture());
    let mut hipcc = Command::new("hipcc");
    hipcc
        .current_dir(&folder)
        .args(["-O3", "-std=c++17", "-shared", "-fPIC", &target]);
    output_of(hipcc.args(["rocprim.hip", "-o", "rocprim.so"]))?;
    // SAFETY: we have just built it, and it only registers its kernels with HIP.
    Ok(unsafe { Library::new(folder.path().join("rocprim.so")) }?)
}

pub(crate) fn gpu_work() -> Result<()> {
    let stream = Device::new(0)?.create_stream()?;
    let mut three = operands(&stream)?;
    let work = work_of(&stream, || Ok(fused(&mut three)?))?;
    let [read, written] =
        [work.bytes_read, work.bytes_written].map(|bytes| bytes as f64 / (4 * LEN) as f64);
    let waves = (LEN / 4) as f64 / f64::from(stream.device().properties()?.wave_size);
    let accesses = work.memory as f64 / waves;
    row(
        "y = a * x + exp(b)",
        &format!(
            "{} launch, {read:.2} arrays read, {written:.2} written, {accesses:.0} accesses for 4",
            work.launches
        ),
        "1, 2 and 1, in vectors",
        // One access for each element would make 12, beside those of the arguments.
        work.launches == 1 && read < 2.05 && written == 1.0 && accesses < 12.0,
    );

    // Multiples of 2^-16, so that the two sides' histograms agree to the last count.
    let mut random = fastrand::Rng::with_seed(1);
    let x = stream.upload(&Vec::from_iter(
        (0..LEN).map(|_| f32::from(random.u16(..)) / 65536.0),
    ))?;
    let rocprim = Rocprim {
        library: std::mem::ManuallyDrop::new(build_rocprim(stream.device())?),
        x: &x,
    };
    let is_close = |ours: f32, theirs: f32| (ours - theirs).abs() <= 1e-5 * theirs;
    rocprim.beside("reduce", 1, |y| y.assign(x.sum()), is_close)?;
    rocprim.beside("scan", LEN, |y| y.assign(x.cumsum()), is_close)?;
    rocprim.beside(
        "sort",
        LEN,
        |y| y.assign(x.sort()),
        |ours, theirs| ours == theirs,
    )?;
    rocprim.beside(
        "histogram",
        BINS,
        |y| y.assign(x.histogram(BINS, 0.0..=1.0)),
        |ours, theirs| ours == theirs,
    )
}

struct Rocprim<'a> {
    /// Never closed, since HIP keeps its kernels.
    library: std::mem::ManuallyDrop<Library>,
    x: &'a Buffer<f32>,
}

impl Rocprim<'_> {
    /// Its function `name` writes `len` elements of `T`.
    fn beside<T: Pod>(
        &self,
        name: &str,
        len: usize,
        ours: impl Fn(&mut Buffer<T>) -> ops::Result<()>,
        agrees: impl Fn(T, T) -> bool,
    ) -> Result<()> {
        let stream = self.x.stream();
        let (mut our_result, mut their_result) = (stream.zeros(len)?, stream.zeros(len)?);
        // SAFETY: each of its functions has this type.
        let function = *unsafe {
            self.library
                .get::<unsafe extern "C" fn(*const f32, *mut T, hipStream_t)>(name)
        }?;
        let ours = work_of(stream, || Ok(ours(&mut our_result)?))?;
        let theirs = work_of(stream, || {
            stream.submit(|op| {
                let (from, to) = (op.read(self.x)?, op.write(&mut their_result)?);
                // SAFETY: it reads `LEN` elements and writes `len`, on this stream.
                unsafe { function(from, to, op.raw_stream()) };
                Ok(())
            })
        })?;
        let mut pairs = our_result.to_vec()?.into_iter().zip(their_result.to_vec()?);
        ensure!(
            pairs.all(|(ours, theirs)| agrees(ours, theirs)),
            "the two results of {name} differ"
        );

        for (what, count, limit) in [
            ("bytes", bytes as fn(_) -> _, 1.0),
            ("instructions", instructions, 1.25),
        ] {
            let ratio = count(ours) as f64 / count(theirs) as f64;
            let figure = format!("{ratio:.3}x ({} to {})", count(ours), count(theirs));
            row(
                &format!("{name} of 2^20 f32: {what}"),
                &figure,
                &format!("at most {limit}x rocPRIM"),
                ratio <= limit,
            );
        }
        Ok(())
    }
}

pub(crate) fn host_cost() -> Result<()> {
    let mut plain = Ours::new()?;
    let stream = plain.stream.clone();
    let (mut three, settle) = (operands(&stream)?, || stream.synchronize().unwrap());
    let mut work = |times| (0..times).for_each(|_| fused(&mut three).unwrap());
    let comparison = compare([
        Contender {
            work: &mut work,
            settle: &settle,
        },
        Contender {
            work: &mut |times| plain.launch(times),
            settle: &settle,
        },
    ]);
    let (figure, verdict) = (comparison.to_string(), comparison.at_most(1.2, 1.2));
    row(
        "a warm expression",
        &figure,
        "at most 1.2x a launch",
        verdict,
    );
    show_allocations(work);
    Ok(())
}

/// What comes before the first use of an expression, and that use.
pub(crate) fn first_use() -> Result<impl FnOnce() -> Result<()>> {
    let mut three = operands(&Device::new(0)?.create_stream()?)?;
    three[0].stream().synchronize()?;
    Ok(move || Ok(fused(&mut three)?))
}

/// The same for a kernel that includes rocPRIM.
pub(crate) fn first_use_with_headers() -> Result<impl FnOnce() -> Result<()>> {
    let device = Device::new(0)?;
    operands(&device.create_stream()?)?[0]
        .stream()
        .synchronize()?;
    Ok(move || {
        let code = rtc::Program::new(WITH_HEADERS)
            .device_libraries()
            .compile(device)?;
        Ok(device.load(&code)?.kernel("fused").map(drop)?)
    })
}
