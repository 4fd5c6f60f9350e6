//! `cargo xtask bench`: our cost beside C's and the peers', as ratios from one run.

mod arrays;
mod builds;
mod calls;
mod collectives;
mod decode;
mod defaults;
mod drop_in;
mod foreign;
mod heap;
mod kernels;
mod libraries;
mod ours;
mod ratio;
mod report;
mod scaling;
mod stepping;
mod timing;
mod transfers;
mod worker;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use crate::report::{row, unmeasured};
use crate::worker::Job;

/// Measures the host's cost of our calls beside the same in C and in other crates.
#[derive(Parser)]
#[command(name = "cargo xtask bench", bin_name = "cargo xtask bench")]
struct Options {
    /// Measure only these [default: all]
    parts: Vec<Part>,
    /// Compare the simulator with this command, which runs its arguments on another
    #[arg(long, value_name = "COMMAND")]
    baseline_simulator: Option<PathBuf>,
    /// The simulator's program
    #[arg(long, hide = true, default_value = "rocm-sim")]
    simulator: PathBuf,
    /// Be the child process that does this job
    #[arg(long, hide = true)]
    job: Option<Job>,
    #[arg(long, hide = true)]
    peer: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Calls,
    Cudarc,
    Candle,
    Peers,
    Scaling,
    Collectives,
    Libraries,
    Defaults,
    Gpt2,
    Copies,
    Start,
    Arrays,
    Compile,
    Kernels,
    NoRocm,
    Build,
    Simulator,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let outcome = match options.job {
        Some(job) => job.perform(options.peer.as_deref()),
        None => (Part::value_variants().iter())
            .filter(|part| options.parts.is_empty() || options.parts.contains(part))
            .try_for_each(|part| options.measure(*part)),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

impl Options {
    fn measure(&self, part: Part) -> Result<()> {
        match part {
            Part::Calls => worker::show(&mut self.dry_run(Job::Calls)?),
            Part::Cudarc => worker::show(&mut self.dry_run(Job::DropIn)?),
            Part::Candle => self.candle(),
            Part::Scaling => worker::show(&mut self.dry_run(Job::Scaling)?),
            Part::Collectives => [Job::AllReduce, Job::Collectives]
                .into_iter()
                .try_for_each(|job| self.libraries(job, "--gpus=2")),
            Part::Arrays => self.arrays(),
            Part::Peers => builds::PEERS.iter().try_for_each(|peer| self.beside(peer)),
            Part::Compile => self.second_compilation(),
            Part::Kernels => self.kernels_built_ahead(),
            Part::NoRocm => no_rocm(),
            Part::Build => builds::compare_clean_builds(),
            Part::Simulator => self.simulator_speed(),
            Part::Libraries => self.libraries(Job::Libraries, "--gpus=1"),
            Part::Defaults => self.default_kernels(),
            Part::Gpt2 => {
                worker::show(&mut self.dry_run(Job::DecodeCost)?)?;
                worker::show(&mut self.simulated(Job::DecodeWork)?)
            }
            Part::Copies => worker::show(&mut self.simulated(Job::LargeCopies)?),
            Part::Start => worker::show(&mut self.simulated(Job::Start)?),
        }
    }

    fn simulated(&self, job: Job) -> Result<Command> {
        self.simulated_with(job, &["--with=rocblas,rocfft"])
    }

    fn simulated_with(&self, job: Job, options: &[&str]) -> Result<Command> {
        let options = options.iter().chain(&["--"]).map(OsString::from);
        let runner = [self.simulator.clone().into()].into_iter().chain(options);
        job.under(&Vec::from_iter(runner))
    }

    /// On a simulator that runs no kernels, so that only the host's work is left.
    fn dry_run(&self, job: Job) -> Result<Command> {
        let mut command = self.simulated(job)?;
        command.env("ROCM_SIM_DRY_RUN", "1");
        Ok(command)
    }

    fn default_kernels(&self) -> Result<()> {
        for gpu in ["--gpu=mi210", "--gpu=rx9070xt"] {
            let options = [gpu, "--with=rocblas,hipblaslt,rocsolver,rocfft"];
            let mut command = self.simulated_with(Job::Defaults, &options)?;
            worker::show(&mut command)?;
            worker::show(command.env("ROCM_SIM_DRY_RUN", "1"))?;
        }
        Ok(())
    }

    fn candle(&self) -> Result<()> {
        let mut command = Command::new(&self.simulator);
        command
            .args(["--with=rocblas", "--"])
            .arg(builds::candle()?);
        worker::show(command.env("ROCM_SIM_DRY_RUN", "1"))
    }

    fn libraries(&self, job: Job, gpus: &str) -> Result<()> {
        let libraries = "--with=rocfft,hipblaslt,miopen,rocsparse,rccl";
        let mut command = self.simulated_with(job, &[libraries, gpus])?;
        let rows = worker::output_of(command.env("ROCM_SIM_DRY_RUN", "1"))?;
        // RCCL prints its version there too.
        rows.lines()
            .filter(|line| line.contains(" | "))
            .for_each(|row| println!("{row}"));
        Ok(())
    }

    fn beside(&self, peer: &str) -> Result<()> {
        let mut command = self.dry_run(Job::Peer)?;
        let outcome =
            builds::peer(peer).and_then(|library| worker::show(command.arg("--peer").arg(library)));
        if let Err(error) = outcome {
            unmeasured(
                &format!("allocate, launch, free beside {peer}"),
                &format!("it will not run: {error:#}"),
            );
        }
        Ok(())
    }

    fn second_compilation(&self) -> Result<()> {
        let cache = tempfile::tempdir()?;
        let mut command = self.simulated(Job::Compile)?;
        // The compiler's own cache would make the first run a second one.
        command
            .env("ROCM_KERNEL_CACHE", cache.path())
            .env("AMD_COMGR_CACHE", "0");
        let (first, second) = (
            worker::seconds(&mut command)?,
            worker::least_seconds(&mut command, 3)?,
        );
        let figure = format!(
            "{:.0}x faster ({:.1} ms, then {:.2})",
            first / second,
            first * 1e3,
            second * 1e3
        );
        row(
            "a second run's kernel compilation",
            &figure,
            "20x faster",
            first / second >= 20.0,
        );
        Ok(())
    }

    fn arrays(&self) -> Result<()> {
        worker::show(&mut self.dry_run(Job::ArrayCost)?)?;
        let cold = |job| {
            let (cache, mut command) = (
                tempfile::tempdir()?,
                self.simulated_with(job, &["--with=rocprim"])?,
            );
            command
                .env("ROCM_KERNEL_CACHE", cache.path())
                .env("AMD_COMGR_CACHE", "0");
            anyhow::Ok([
                worker::seconds(&mut command)?,
                worker::seconds(&mut command)?,
            ])
        };
        let ([first, second], [theirs, _]) =
            (cold(Job::FirstExpression)?, cold(Job::FirstWithHeaders)?);
        let figure = format!(
            "{:.2}x ({first:.2} s to {theirs:.2}); in the next process {:.1} ms",
            first / theirs,
            second * 1e3
        );
        row(
            "an expression's first use",
            &figure,
            "under 0.5x with rocPRIM",
            first < theirs / 2.0,
        );
        worker::show(&mut self.simulated_with(Job::ArrayWork, &["--with=rocprim,hipcc"])?)
    }

    fn kernels_built_ahead(&self) -> Result<()> {
        worker::show(&mut self.simulated(Job::BuildUnary)?)?;
        let mut compiling = self.simulated(Job::UnaryFromSource)?;
        compiling
            .env("ROCM_KERNEL_CACHE", "off")
            .env("AMD_COMGR_CACHE", "0");
        let slow = worker::least_seconds(&mut compiling, 2)?;
        let fast = worker::least_seconds(&mut self.simulated(Job::UnaryFromCode)?, 5)?;
        let figure = format!(
            "{:.0}x faster ({:.1} ms to {slow:.2} s)",
            slow / fast,
            fast * 1e3
        );
        row(
            "first launch from a bundle of unary.cu",
            &figure,
            "50x faster",
            slow / fast >= 50.0,
        );
        for gpu in ["--gpu=mi210", "--gpu=rx7900xtx"] {
            worker::show(&mut self.simulated_with(Job::RustSaxpy, &["--with=hip", gpu])?)?;
        }
        Ok(())
    }

    fn sgemm_seconds(&self, options: &[&str]) -> Result<f64> {
        let options = [options, &["--with=rocblas"]].concat();
        worker::least_seconds(&mut self.simulated_with(Job::Sgemm, &options)?, 5)
    }

    fn simulator_speed(&self) -> Result<()> {
        const NAME: &str = "the simulator, sgemm 1024^3";
        let ours = self.sgemm_seconds(&[])?;
        for (option, limit) in [
            ("--gpu=mi300x", 3.0),
            ("--gpu=rx7900xtx", 3.0),
            ("--gpu=strix-halo", 3.0),
            ("--gpu=rx9070xt", 3.0),
            ("--races", 10.0),
        ] {
            let seconds = self.sgemm_seconds(&[option])?;
            let figure = format!("{:.1}x ({seconds:.3} s to {ours:.3})", seconds / ours);
            let (name, target) = (
                format!("sgemm 1024^3 with {option}"),
                format!("at most {limit}x"),
            );
            row(&name, &figure, &target, seconds / ours <= limit);
        }
        unmeasured(
            "sgemm 1024^3 with --gpu=mi355x",
            "Debian's rocBLAS has no code for it",
        );
        let Some(baseline) = &self.baseline_simulator else {
            unmeasured(
                NAME,
                &format!("it takes {ours:.2} s, and there is no --baseline-simulator"),
            );
            return Ok(());
        };
        let theirs = worker::least_seconds(&mut Job::Sgemm.under(&[baseline.into()])?, 5)
            .context("the baseline failed")?;
        let figure = format!("{:.1}x faster ({ours:.3} s to {theirs:.3})", theirs / ours);
        row(NAME, &figure, "no slower", ours <= theirs);
        Ok(())
    }
}

fn no_rocm() -> Result<()> {
    const NAME: &str = "finding out that there is no ROCm";
    if hip::is_installed() {
        unmeasured(NAME, "this machine has one");
        return Ok(());
    }
    let milliseconds = worker::least_seconds(&mut Job::NoRocm.under(&[])?, 5)? * 1e3;
    row(
        NAME,
        &format!("{milliseconds:.2} ms"),
        "under 5 ms",
        milliseconds < 5.0,
    );
    Ok(())
}
