//! The `rocm-doctor` program.
//!
//! This process never loads ROCm. Each step that does is a [`Probe`] in a child process, so that a
//! library which aborts or hangs becomes a line of the report.

mod checks;
mod child;
mod examine;
mod gpus;
mod host;
mod libraries;
mod problem;
mod text;
mod verify;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;

use crate::child::Probe;
use crate::verify::Sweep;

/// Shows what ROCm and AMD GPUs this machine has, whether they work, and what to do if not.
///
/// The exit status is 0 if ROCm is usable, 1 if it is not, and 2 if there is no report.
#[derive(Debug, Parser)]
#[command(name = "rocm-doctor", version)]
struct Arguments {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Run nothing on the GPUs
    #[arg(long)]
    quick: bool,
    /// Run a few minutes of hard inputs and benchmarks, and write a report to attach to an issue
    #[arg(long, conflicts_with_all = ["json", "quick"])]
    verify: bool,
    /// The new file for that report
    #[arg(
        long,
        value_name = "FILE",
        default_value = "rocm-verify.json",
        requires = "verify"
    )]
    output: PathBuf,
    /// Run only these of its sweeps
    #[arg(
        long,
        value_name = "SWEEPS",
        value_delimiter = ',',
        requires = "verify"
    )]
    only: Vec<Sweep>,
    /// How long each step may take
    #[arg(long, value_name = "SECONDS", default_value_t = 120,
          value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    #[arg(long, hide = true, value_parser = |text: &str| serde_json::from_str::<Probe>(text))]
    probe: Option<Probe>,
}

fn main() -> ExitCode {
    run(&Arguments::parse()).unwrap_or_else(|error| {
        eprintln!("rocm-doctor: {error}");
        ExitCode::from(2)
    })
}

fn run(arguments: &Arguments) -> io::Result<ExitCode> {
    if let Some(probe) = arguments.probe {
        return probe.answer().map(|()| ExitCode::SUCCESS);
    }
    let timeout = Duration::from_secs(arguments.timeout.into());
    let (text, is_well) = if arguments.verify {
        verify::verify(timeout, &arguments.only, &arguments.output)?
    } else {
        let report = examine::examine(timeout, !arguments.quick)?;
        match arguments.json {
            true => (serde_json::to_string_pretty(&report)? + "\n", report.usable),
            false => (report.to_string(), report.usable),
        }
    };
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(ExitCode::from(u8::from(!is_well))),
    }
}
