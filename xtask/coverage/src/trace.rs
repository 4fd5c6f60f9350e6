//! Runs the tests with the loader's trace on, and reads which calls they made.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result};

/// A place from which a C function was called.
#[derive(Debug)]
pub(crate) struct Call {
    pub(crate) function: String,
    pub(crate) line: usize,
    pub(crate) file: PathBuf,
}

impl Call {
    /// A call through a function pointer, as from a table of routines, shows the declaration.
    pub(crate) fn is_through_pointer(&self) -> bool {
        (self.file.parent()).is_some_and(|folder| folder.ends_with("generated/functions"))
    }
}

/// Returns the calls of the tests and of their child processes, and whether the tests passed.
pub(crate) fn run_tests(packages: &[String], options: &[String]) -> Result<(Vec<Call>, bool)> {
    let trace = tempfile::NamedTempFile::new()?;
    let xtask = env::current_exe()?.with_file_name(format!("xtask{}", env::consts::EXE_SUFFIX));
    let status = Command::new(xtask)
        .arg("test")
        .args(packages.iter().map(|name| format!("--package={name}")))
        .args(options)
        .env("ROCM_CALL_TRACE", trace.path())
        .stdout(io::stderr())
        .status()
        .context("cannot run `cargo xtask test`")?;
    Ok((parse(&fs::read_to_string(trace.path())?)?, status.success()))
}

pub(crate) fn parse(trace: &str) -> Result<Vec<Call>> {
    let call = |text: &str| {
        let mut fields = text.splitn(3, ' ');
        Some(Call {
            function: fields.next()?.into(),
            line: fields.next()?.parse().ok()?,
            file: Path::new(fields.next()?).into(),
        })
    };
    let read = |line| call(line).with_context(|| format!("the trace has a damaged line: {line}"));
    trace.lines().map(read).collect()
}
