//! `cargo xtask test`.

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::gpu::Target;
use crate::{cargo, runner};

/// Keeps RCCL on the loopback interface and off its fixed port.
pub(crate) const RCCL_ON_LOOPBACK: [(&str, &str); 3] = [
    ("NCCL_SOCKET_IFNAME", "lo"),
    ("NCCL_IB_DISABLE", "1"),
    ("NCCL_RAS_ENABLE", "0"),
];

/// A slice of each library's tests, with those that depend on the version of ROCm.
const QUICK: &[&str] = &[
    "the_library_exports_the_declared_functions",
    "the_simulated_gpu_has_the_properties_of_an_mi210",
    "renumbered_attributes_keep_their_meaning_on_the_simulated_gpu",
    "newer_calls_work_or_name_what_is_missing",
    "data_of_every_size_comes_back",
    "running_out_of_memory_leaves_no_trace",
    "each_launch_sees_the_contents_of_its_moment_on_any_stream",
    "buffers_slices_frozen_and_host_buffers_are_arguments",
    "a_library_serves_every_gpu",
    "physical_memory_is_shared_by_descriptor",
    "handles_in_statics_and_thread_locals_end_quietly",
    "gemv_of_halves_matches",
    "a_gemm_replays_after_its_handle_is_used_again_and_dropped",
    "failures_of_hip_do_not_reach_the_next_routine",
    "complex_transforms_undo_each_other",
    "devices_and_gpus_find_each_other",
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
    /// Also run the slow tests, which are in modules named `full`
    #[arg(long, conflicts_with = "quick")]
    full: bool,
    /// Run a slice of each library's tests
    #[arg(long, conflicts_with_all = ["files", "filter"])]
    quick: bool,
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
        match self.target.simulator(Some(&self.libraries()))? {
            Some(simulator) => {
                // Once, up front, so that a failure to set ROCm up is not taken for a test's.
                let status = simulator.command().arg("true").status()?;
                ensure!(status.success(), "the simulator could not be set up");
                eprintln!("xtask: testing on the simulated GPU");
                cargo
                    .arg("--config")
                    .arg(runner_setting(self.target.rocm.as_deref(), self.quick)?);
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
        if !self.full {
            eprintln!("xtask: leaving out the slow tests, which --full adds");
            skipped.push("full::");
        }
        cargo.args(self.quick.then_some("--tests"));
        cargo.args(["--", "--include-ignored"]).args(self.filter);
        cargo.args(if self.quick { QUICK } else { &[] });
        cargo.args(skipped.iter().flat_map(|name| ["--skip", name]));
        cargo::finish_with(cargo.args(self.arguments))
    }

    /// The libraries that the chosen tests load.
    fn libraries(&self) -> String {
        let of_package = |package: &String| runner::libraries_for(package, "");
        let mut libraries = Vec::from_iter(self.packages.iter().flat_map(of_package));
        if self.packages.is_empty() {
            libraries.extend(runner::USUAL);
            libraries.extend(if self.quick { &[] } else { runner::FURTHER });
            libraries.retain(|&name| self.full || name != runner::FULL_ONLY);
        }
        libraries.join(",")
    }
}

/// Makes Cargo start each test program through the simulator. The compiler runs as usual.
fn runner_setting(series: Option<&str>, is_quick: bool) -> Result<String> {
    let xtask = std::env::current_exe()?;
    let xtask = xtask
        .to_str()
        .context("the target folder's path is not UTF-8")?;
    let mut words = vec![xtask, "runner"];
    words.extend(series.into_iter().flat_map(|series| ["--rocm", series]));
    words.extend(is_quick.then_some("--quick"));
    words.push("--");
    // A JSON list of strings is a TOML array too.
    let words = serde_json::to_string(&words)?;
    Ok(format!("target.'cfg(all())'.runner={words}"))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    fn read_sources(folder: &Path, all: &mut String) {
        for entry in fs::read_dir(folder).unwrap().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.ends_with(".rs") && entry.path() != cargo::workspace().join(file!()) {
                *all += &fs::read_to_string(entry.path()).unwrap();
            } else if entry.path().is_dir() && name != "target" && !name.starts_with('.') {
                read_sources(&entry.path(), all);
            }
        }
    }

    #[test]
    fn the_tests_that_are_named_elsewhere_exist() {
        let mut sources = String::new();
        read_sources(cargo::workspace(), &mut sources);
        let page = include_str!("../../docs/failures.md");
        let last_cells = page.lines().filter_map(|row| row.rsplit('|').nth(1));
        let in_page = last_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
        for name in in_page.chain(QUICK.iter().copied()) {
            let is_defined = [format!("fn {name}("), format!("!({name},")];
            assert!(
                is_defined.iter().any(|text| sources.contains(text)),
                "{name}"
            );
        }
    }
}
