//! Builds the workspace's programs and starts them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

pub(crate) fn workspace() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// Cargo with a subcommand, aimed at this workspace from any folder.
pub(crate) fn command(subcommand: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    // `cargo run` describes xtask in these. Build scripts that watch them, as ring's does, would
    // run again whenever a plain `cargo` and ours take turns.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    cargo.arg(subcommand);
    cargo
        .arg("--manifest-path")
        .arg(workspace().join("Cargo.toml"));
    cargo
}

pub(crate) fn build(selection: &[&str]) -> Result<()> {
    let status = command("build")
        .args(selection)
        .status()
        .context("cannot run cargo")?;
    ensure!(
        status.success(),
        "`cargo build {}` failed",
        selection.join(" ")
    );
    Ok(())
}

/// Where [`build`] puts a program: beside this one, which has the same profile.
pub(crate) fn built_path(program: &str) -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(format!("{program}{}", env::consts::EXE_SUFFIX)))
}

/// Where [`build`] puts a program with `--release`.
pub(crate) fn released_path(program: &str) -> Result<PathBuf> {
    let debug = built_path(program)?;
    Ok(debug
        .with_file_name("../release")
        .join(debug.file_name().unwrap_or_default()))
}

pub(crate) fn built(program: &str) -> Result<Command> {
    built_path(program).map(Command::new)
}

/// Lets `command` take this process's place, so that its status and signals are the user's.
pub(crate) fn finish_with(command: &mut Command) -> Result<ExitCode> {
    #[cfg(unix)]
    let outcome = Err(std::os::unix::process::CommandExt::exec(command));
    #[cfg(not(unix))]
    let outcome = command
        .status()
        .map(|status| ExitCode::from(u8::from(!status.success())));
    outcome.with_context(|| format!("cannot run {}", command.get_program().display()))
}
