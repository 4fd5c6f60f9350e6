//! What is measured in a process of its own, and how that process is started.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, hint};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use hip::{Device, ErrorKind, rtc};
use rocblas::{Blas, View, ViewMut};

use crate::{
    arrays, calls, collectives, decode, defaults, drop_in, kernels, libraries, ours, scaling,
    transfers,
};

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Job {
    Calls,
    DropIn,
    Peer,
    Scaling,
    Collectives,
    OtherRank,
    ArrayWork,
    ArrayCost,
    Libraries,
    Defaults,
    AllReduce,
    DecodeCost,
    DecodeWork,
    LargeCopies,
    Start,
    BuildUnary,
    RustSaxpy,
    // These print the seconds that they took.
    UnaryFromCode,
    UnaryFromSource,
    Compile,
    FirstExpression,
    FirstWithHeaders,
    NoRocm,
    Sgemm,
}

impl Job {
    /// A command that does the job, through the program and arguments in `runner` if there are any.
    pub(crate) fn under(self, runner: &[OsString]) -> Result<Command> {
        let words = [runner, &[env::current_exe()?.into()]].concat();
        let name = self.to_possible_value().context("every job has a name")?;
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).args(["--job", name.get_name()]);
        Ok(command)
    }

    pub(crate) fn perform(self, peer: Option<&Path>) -> Result<()> {
        match self {
            Self::Calls => calls::beside_c(),
            Self::Defaults => defaults::beside_tuned_c(),
            Self::DropIn => drop_in::beside_c(),
            Self::Peer => calls::beside_peer(peer.context("no peer is named")?),
            Self::Scaling => scaling::at_ten_times_the_size(),
            Self::Collectives => collectives::beside_unchecked(),
            Self::OtherRank => collectives::be_the_other_rank(),
            Self::ArrayWork => arrays::gpu_work(),
            Self::ArrayCost => arrays::host_cost(),
            Self::FirstExpression => time(arrays::first_use()?),
            Self::FirstWithHeaders => time(arrays::first_use_with_headers()?),
            Self::Libraries => libraries::beside_c(),
            Self::AllReduce => libraries::all_reduce_beside_c(),
            Self::DecodeCost => decode::host_cost(),
            Self::DecodeWork => decode::gpu_work(),
            Self::LargeCopies => transfers::large_copies(),
            Self::Start => transfers::start_beside_c(),
            Self::BuildUnary => kernels::build_unary(),
            Self::RustSaxpy => kernels::rust_beside_hip(),
            Self::UnaryFromCode => time(kernels::first_launch(&kernels::unary("native"))?),
            Self::UnaryFromSource => time(kernels::first_launch(&kernels::unary("none"))?),
            Self::Compile => {
                let device = Device::new(0)?;
                device.target()?;
                time(|| Ok(rtc::Program::new(ours::SOURCE).compile(device)?))
            }
            Self::NoRocm => time(|| {
                let error = Device::new(0).err().context("there is a ROCm")?;
                ensure!(error.kind() == ErrorKind::NotInstalled, error);
                Ok(())
            }),
            Self::Sgemm => sgemm(),
        }
    }
}

fn time<R>(work: impl FnOnce() -> Result<R>) -> Result<()> {
    let start = Instant::now();
    hint::black_box(work()?);
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}

fn sgemm() -> Result<()> {
    const N: usize = 1024;
    let stream = Device::new(0)?.create_stream()?;
    let host = Vec::from_iter((0..N * N).map(|index| (index % 7) as f32 - 3.0));
    let (blas, a, mut c) = (
        Blas::new(&stream)?,
        stream.upload(&host)?,
        stream.zeros::<f32>(N * N)?,
    );
    let a = a.row_major(N, N)?;
    let mut multiply = || {
        blas.gemm(1.0, a, a, 0.0, c.row_major_mut(N, N)?)?;
        // The wait for an event sleeps. That for a stream would spin on one of the simulator's cores.
        Ok(stream.record_event()?.synchronize()?)
    };
    // The first call loads the kernels.
    multiply()?;
    time(multiply)?;
    let corner: f32 = (0..N)
        .map(|l| host[(N - 1) * N + l] * host[l * N + N - 1])
        .sum();
    ensure!(
        c.slice(N * N - 1..)?.to_vec()? == [corner],
        "the product is wrong"
    );
    Ok(())
}

/// Runs a job that prints its own rows.
pub(crate) fn show(command: &mut Command) -> Result<()> {
    print!("{}", output_of(command)?);
    Ok(())
}

pub(crate) fn seconds(command: &mut Command) -> Result<f64> {
    Ok(output_of(command)?.trim().parse()?)
}

pub(crate) fn least_seconds(command: &mut Command, runs: usize) -> Result<f64> {
    (0..runs).try_fold(f64::INFINITY, |least, _| Ok(least.min(seconds(command)?)))
}

/// What it prints, or its last complaint. ROCm's own chatter is dropped.
pub(crate) fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_owned();
    let output = command
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot run {}", program.display()))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let complaint = errors
        .lines()
        .find(|line| line.starts_with("error"))
        .or(errors.lines().last());
    ensure!(
        output.status.success(),
        "{} ({})",
        complaint.unwrap_or("it failed"),
        output.status
    );
    Ok(String::from_utf8(output.stdout)?)
}
