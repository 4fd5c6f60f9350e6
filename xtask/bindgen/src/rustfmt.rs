//! Formats generated source with rustfmt, in the default style whatever the machine's settings.

use std::io::Write;
use std::process::{Command, Stdio};
use std::{env, thread};

use anyhow::{Context, Result, ensure};

/// How to lay out parameters that do not fit on one line.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Parameters {
    /// One a line.
    Tall,
    /// As many on a line as fit.
    Compressed,
}

fn command() -> Command {
    Command::new(env::var_os("RUSTFMT").unwrap_or_else(|| "rustfmt".into()))
}

pub(crate) fn check_installed() -> Result<()> {
    let answer = command().arg("--version").output();
    ensure!(
        answer.is_ok_and(|answer| answer.status.success()),
        "bindgen needs rustfmt: install it with `rustup component add rustfmt`"
    );
    Ok(())
}

pub(crate) fn format(source: &str, parameters: Parameters) -> Result<String> {
    // Naming a file of settings keeps rustfmt from looking for the user's.
    let mut settings = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
    writeln!(settings, "fn_params_layout = \"{parameters:?}\"")?;
    let mut rustfmt = command()
        .args(["--edition", "2024", "--config-path"])
        .arg(settings.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start rustfmt")?;
    let mut input = rustfmt.stdin.take().context("rustfmt has no input")?;
    let output = thread::scope(|scope| {
        // A failed write shows as a failure of rustfmt.
        scope.spawn(move || input.write_all(source.as_bytes()));
        rustfmt.wait_with_output()
    })?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "rustfmt failed: {complaint}");
    Ok(String::from_utf8(output.stdout)?)
}
