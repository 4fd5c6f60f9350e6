//! The `rocm-sim` program.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;

use clap::Parser;
use rocm_sim::{Component, Series, Simulation};

/// Runs a program on a simulated AMD GPU, with AMD's real ROCm libraries.
///
/// Where no ROCm is installed, Debian's is unpacked into a cache folder, which ROCM_SIM_CACHE moves.
#[derive(Debug, Parser)]
#[command(name = "rocm-sim", version)]
struct Arguments {
    /// Use Debian's build of this series, even where a ROCm is installed
    #[arg(long, value_name = "SERIES")]
    rocm: Option<Series>,
    /// How many GPUs to simulate [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=8))]
    gpus: Option<u8>,
    /// Unpack only these [default: hip,rocblas,rocfft,rccl,amdsmi]
    #[arg(long, value_name = "LIBRARIES", value_delimiter = ',')]
    with: Option<Vec<Component>>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

// As in `env` and `timeout`, so that our failures can be told from the program's.
const SET_UP_FAILED: u8 = 125;
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let program = &arguments.command[0];
    let mut simulation = Simulation::default();
    simulation.series = arguments.rocm;
    simulation.gpus = arguments.gpus;
    simulation.components = match arguments.with {
        Some(components) => components,
        None if program == "rocminfo" => Vec::new(),
        None => Component::libraries().to_vec(),
    };

    let error = match simulation.command(program) {
        Ok(mut command) => command.args(&arguments.command[1..]).exec(),
        Err(error) => {
            eprintln!("rocm-sim: {error:#}");
            return ExitCode::from(SET_UP_FAILED);
        }
    };
    eprintln!("rocm-sim: cannot run {}: {error}", program.display());
    ExitCode::from(match error.kind() {
        ErrorKind::NotFound => NOT_FOUND,
        _ => CANNOT_RUN,
    })
}
