//! Large copies from and to a `Vec`, and a process's way to its first result.

use std::process::Command;

use anyhow::{Result, ensure};
use hip::Device;
use hip::sys::{Library, hipError_t, hipMemcpy, hipMemcpyKind};
use rocblas::{Blas, View, ViewMut};

use crate::foreign;
use crate::ratio::Ratio;
use crate::report::row;
use crate::timing::cpu_seconds;
use crate::worker::{Job, output_of};

pub(crate) fn large_copies() -> Result<()> {
    const BYTES: usize = 256 << 20;
    let stream = Device::new(0)?.create_stream()?;
    let (mut host, mut buffer) = (vec![1u8; BYTES], stream.zeros::<u8>(BYTES)?);
    stream.synchronize()?;
    for (name, is_upload) in [("upload", true), ("download", false)] {
        let mut copy = |side| match (side, is_upload) {
            (0, true) => stream.copy_from_host(&host, &mut buffer).unwrap(),
            (0, false) => stream.copy_to_host(&buffer, &mut host).unwrap(),
            _ => {
                let (own, host) = (buffer.as_raw(), host.as_mut_ptr());
                let (to, from) = if is_upload { (own, host) } else { (host, own) };
                let kind = hipMemcpyKind::hipMemcpyDefault;
                // SAFETY: both have this length, and no other work is queued.
                let status = unsafe { hipMemcpy(to.cast(), from.cast(), BYTES, kind) };
                assert_eq!(status.unwrap(), hipError_t::hipSuccess);
            }
        };
        let ratio = Ratio::measure(9, |side| cpu_seconds(|| copy(side)));
        row(
            &format!("{name} of 256 MiB with a Vec"),
            &format!("{ratio} in time"),
            "at most 1x hipMemcpy",
            ratio.at_most(1.0),
        );
    }
    Ok(())
}

/// The program of `first_gemm.c`.
pub(crate) fn first_gemm() -> Result<()> {
    let stream = Device::new(0)?.create_stream()?;
    let (a, mut c) = (stream.upload(&[1.0f32; 1024])?, stream.alloc::<f32>(1024)?);
    let a = a.column_major(32, 32)?;
    Blas::new(&stream)?.gemm(1.0, a, a, 0.0, c.column_major_mut(32, 32)?)?;
    ensure!(c.to_vec()? == [32.0; 1024], "the product is wrong");
    // SAFETY: it ends the process, without the time that ROCm takes to wind down.
    unsafe { libc::_exit(0) }
}

pub(crate) fn preloaded_gemm() -> Result<()> {
    Library::Rocblas.load()?;
    first_gemm()
}

/// The processor's seconds of all children that have ended, in all their threads.
fn seconds_of_children() -> f64 {
    // SAFETY: zeros are a valid usage, which the call overwrites.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}

pub(crate) fn start_beside_c() -> Result<()> {
    let (source, libraries) = (
        include_str!("first_gemm.c"),
        [Library::Hip, Library::Rocblas],
    );
    let program = foreign::compile(source, &libraries, &[])?;
    for (name, job) in [
        (
            "a process's start to its first GEMM's result",
            Job::FirstGemm,
        ),
        (
            "  with rocBLAS loaded before HIP starts",
            Job::PreloadedGemm,
        ),
    ] {
        let mut commands = [job.under(&[])?, Command::new(&program)];
        let ratio = Ratio::measure(15, |side| {
            let before = seconds_of_children();
            output_of(&mut commands[side]).unwrap();
            seconds_of_children() - before
        });
        row(
            name,
            &format!("{ratio} in time"),
            "at most 1.02x C",
            ratio.at_most(1.02),
        );
    }
    Ok(())
}
