//! `cargo xtask test`.

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::cargo;
use crate::gpu::{Simulator, Target};

/// Keeps RCCL on the loopback interface and off its fixed port.
pub(crate) const RCCL_ON_LOOPBACK: [(&str, &str); 3] = [
    ("NCCL_SOCKET_IFNAME", "lo"),
    ("NCCL_IB_DISABLE", "1"),
    ("NCCL_RAS_ENABLE", "0"),
];

#[derive(Debug, Args)]
pub(crate) struct Test {
    #[command(flatten)]
    target: Target,
    /// Test only this package, such as rocm-hip
    #[arg(short, long = "package", value_name = "PACKAGE")]
    packages: Vec<String>,
    /// Run only this integration test file
    #[arg(long = "test", value_name = "NAME")]
    files: Vec<String>,
    /// Run only the tests whose names contain this
    filter: Option<String>,
    /// Arguments for the test programs, such as --nocapture
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

impl Test {
    pub(crate) fn perform(self) -> Result<ExitCode> {
        let mut cargo = cargo::command("test");
        cargo
            .args(["--no-fail-fast", "--all-features"])
            .envs(RCCL_ON_LOOPBACK);
        if self.packages.is_empty() {
            cargo.arg("--workspace");
        }
        cargo.args(
            self.packages
                .iter()
                .map(|package| format!("--package={package}")),
        );
        cargo.args(self.files.iter().map(|file| format!("--test={file}")));

        let mut skipped = Vec::new();
        match self
            .target
            .simulator(libraries_for(&self.packages).as_deref())?
        {
            Some(simulator) => {
                // Once, up front, so that a failure to set ROCm up is not taken for a test's.
                let status = simulator.command().arg("true").status()?;
                ensure!(status.success(), "the simulator could not be set up");
                eprintln!("xtask: testing on the simulated GPU");
                cargo.arg("--config").arg(runner_setting(&simulator)?);
            }
            None => {
                eprintln!("xtask: testing on the real GPU, without the tests of the simulator");
                skipped.push("simulated");
            }
        }
        if Command::new("apt-get").arg("--version").output().is_err() {
            eprintln!("xtask: leaving out the tests that need apt");
            skipped.push("with_apt");
        }
        cargo.args(["--", "--include-ignored"]).args(self.filter);
        cargo.args(skipped.iter().flat_map(|name| ["--skip", name]));
        cargo::finish_with(cargo.args(self.arguments))
    }
}

/// The libraries that these packages' tests load. `None` stands for all.
fn libraries_for(packages: &[String]) -> Option<String> {
    let library_of = |package: &String| match package.trim_end_matches("-sys") {
        "rocm-hip" | "rocm-sim" | "rocm-sim-driver" | "rocm-sim-isa" => Some("hip"),
        "rocm-rocblas" => Some("rocblas"),
        "rocm-rocfft" => Some("rocfft"),
        "rocm-rccl" => Some("rccl"),
        "rocm-amdsmi" => Some("amdsmi"),
        _ => None,
    };
    let libraries: Vec<_> = packages.iter().map(library_of).collect::<Option<_>>()?;
    (!libraries.is_empty()).then(|| libraries.join(","))
}

/// Makes Cargo start each test program through the simulator. The compiler runs as usual.
fn runner_setting(simulator: &Simulator) -> Result<String> {
    let program = simulator
        .program
        .to_str()
        .context("the target folder's path is not UTF-8")?;
    let options = simulator.options.iter().map(String::as_str);
    let words: Vec<&str> = [program]
        .into_iter()
        .chain(options)
        .chain(["--gpus=2", "--"])
        .collect();
    // A JSON list of strings is a TOML array too.
    Ok(format!(
        "target.'cfg(all())'.runner={}",
        serde_json::to_string(&words)?
    ))
}
