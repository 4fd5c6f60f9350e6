//! The workspace's commands, run as `cargo xtask COMMAND`.

mod cargo;
mod gpu;
mod libraries;
mod run;
mod test;

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::Result;
use clap::{Args, Parser};

use crate::gpu::Simulator;

#[derive(Debug, Parser)]
#[command(bin_name = "cargo xtask", about = "The workspace's commands")]
enum Task {
    /// Run an example on the GPU, or on the simulator where there is none
    Run(run::Run),
    /// Run every test, the GPU tests too
    Test(test::Test),
    #[command(hide = true)]
    Runner(test::Runner),
    /// Run any program on the simulator
    #[command(disable_help_flag = true)]
    Exec(Forwarded),
    /// Regenerate the -sys crates from ROCm's headers, or check that they are current
    #[command(disable_help_flag = true)]
    Bindgen(Forwarded),
    /// Write the public API to api/, or check that it has not changed
    #[command(disable_help_flag = true)]
    Api(Forwarded),
    /// Count the C functions that are bound, reached by the safe API and run by tests
    #[command(disable_help_flag = true)]
    Coverage(Forwarded),
    /// Measure our cost beside that of C and of other crates
    #[command(disable_help_flag = true)]
    Bench(Forwarded),
    /// Run a sample of AMD's own rocBLAS and rocFFT tests on the simulator
    #[command(disable_help_flag = true)]
    Conformance(Forwarded),
    /// Regenerate the simulator's opcode table, or check its decoder against LLVM
    #[command(disable_help_flag = true)]
    Isa(Forwarded),
    /// Package the crates, then install and use them from outside the checkout
    #[command(disable_help_flag = true)]
    DistCheck(Forwarded),
}

/// Arguments that another program reads, `--help` among them.
#[derive(Debug, Args)]
struct Forwarded {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Forwarded {
    /// Some commands are programs of their own, so that the others do not wait for them to compile.
    fn hand_to(self, program: &str) -> Result<ExitCode> {
        cargo::build(&["--package", program])?;
        cargo::finish_with(cargo::built(program)?.args(self.arguments))
    }
}

fn main() -> ExitCode {
    perform(Task::parse()).unwrap_or_else(|error| {
        eprintln!("xtask: {error:#}");
        ExitCode::FAILURE
    })
}

fn perform(task: Task) -> Result<ExitCode> {
    match task {
        Task::Run(run) => run.perform(),
        Task::Test(test) => test.perform(),
        Task::Runner(runner) => runner.perform(),
        Task::Exec(exec) => cargo::finish_with(Simulator::build()?.command().args(exec.arguments)),
        Task::Bindgen(bindgen) => bindgen.hand_to("xtask-bindgen"),
        Task::Api(api) => api.hand_to("xtask-api"),
        Task::Coverage(coverage) => coverage.hand_to("xtask-coverage"),
        Task::Bench(bench) => {
            let programs = ["--package", "rocm-sim", "--package", "xtask-bench"];
            cargo::build(&[&["--release"], &programs[..]].concat())?;
            let mut command = Command::new(cargo::released_path("xtask-bench")?);
            command
                .arg("--simulator")
                .arg(cargo::released_path("rocm-sim")?);
            cargo::finish_with(command.envs(test::RCCL_ON_LOOPBACK).args(bench.arguments))
        }
        Task::Conformance(conformance) => {
            Simulator::build()?;
            conformance.hand_to("xtask-conformance")
        }
        Task::Isa(isa) => {
            cargo::build(&["--package", "xtask-isa"])?;
            let with = Vec::from_iter(libraries::USUAL.into_iter().chain(libraries::FURTHER));
            let mut command = Simulator::build()?.command();
            command.args(["--rocm", "7", "--with", &with.join(","), "--"]);
            command.arg(cargo::built_path("xtask-isa")?);
            cargo::finish_with(command.args(isa.arguments))
        }
        Task::DistCheck(check) => check.hand_to("xtask-dist"),
    }
}
