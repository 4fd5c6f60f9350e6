//! Large copies from and to a `Vec`, and a process's way to its first result.

use std::env;
use std::process::Command;

use anyhow::Result;
use hip::Device;
use hip::sys::{Library, hipError_t, hipMemcpy, hipMemcpyKind};

use crate::foreign;
use crate::ratio::Ratio;
use crate::report::row;
use crate::timing::cpu_seconds;
use crate::worker::output_of;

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
    let ours = env::current_exe()?.with_file_name("first-gemm");
    let mut commands = [Command::new(ours), Command::new(&program)];
    let ratio = Ratio::measure(55, |side| {
        let before = seconds_of_children();
        output_of(&mut commands[side]).unwrap();
        seconds_of_children() - before
    });
    row(
        "a process's start to its first GEMM's result",
        &format!("{ratio} in time"),
        "at most 1.02x C",
        ratio.at_most(1.02),
    );
    Ok(())
}
