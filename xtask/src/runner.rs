//! What Cargo starts each test program with: the simulator, with the libraries that it needs.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use crate::cargo;
use crate::gpu::Simulator;

/// The libraries that `rocm-sim --with` knows, each with whether Debian has it for ROCm 6.
pub(crate) const LIBRARIES: [(&str, bool); 5] = [
    ("hip", true),
    ("rocblas", true),
    ("rocfft", true),
    ("rccl", false),
    ("amdsmi", true),
];

#[derive(Debug, Args)]
pub(crate) struct Runner {
    #[arg(long)]
    rocm: Option<String>,
    /// The test program and its arguments
    #[arg(required = true, last = true)]
    command: Vec<OsString>,
}

impl Runner {
    pub(crate) fn perform(mut self) -> Result<ExitCode> {
        let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
        let program = Path::new(&self.command[0]).file_name().unwrap_or_default();
        let mut libraries = libraries_for(&package, &program.to_string_lossy());
        let is_6 = self.rocm.as_deref() == Some("6");
        if let Some(name) =
            (libraries.iter()).find(|name| is_6 && LIBRARIES.contains(&(name, false)))
        {
            eprintln!(
                "xtask: Debian has no {name} for ROCm 6, so the tests that need it stay ignored"
            );
            self.command.retain(|word| word != "--include-ignored");
            libraries = vec!["hip"];
        }
        let mut command = Simulator::built()?.command();
        command.args(self.rocm.map(|series| format!("--rocm={series}")));
        command.args([&format!("--with={}", libraries.join(",")), "--gpus=2", "--"]);
        cargo::finish_with(command.args(self.command))
    }
}

/// The libraries that a test program loads. Its package is named after one, or else its file is.
pub(crate) fn libraries_for(package: &str, program: &str) -> Vec<&'static str> {
    let own = package.trim_start_matches("rocm-").trim_end_matches("-sys");
    let file = program.split('-').next().unwrap_or_default();
    let mut names = LIBRARIES.iter().map(|(name, _)| *name);
    match (names.find(|name| [own, file].contains(name)), own) {
        (Some(library), _) => vec![library],
        (None, "examples" | "doctor") => vec!["rocblas", "rocfft", "amdsmi"],
        (None, "top") => vec!["amdsmi"],
        (None, _) => vec!["hip"],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_program_gets_only_its_own_libraries() {
        assert_eq!(libraries_for("rocm-rccl-sys", "rccl_sys-1f"), ["rccl"]);
        assert_eq!(libraries_for("rocm-examples", "rccl-1f"), ["rccl"]);
        assert_eq!(libraries_for("rocm-sim-driver", "hip-1f"), ["hip"]);
        assert!(!libraries_for("rocm-examples", "examples-1f").contains(&"rccl"));
    }
}
