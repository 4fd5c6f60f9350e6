//! Runs a test again in a process of its own, for what acts on a whole process.

use std::process::Command;
use std::{env, thread};

const MARK: &str = "ROCM_TEST_IS_RERUN";

/// What a test printed.
#[derive(Debug, Default)]
pub struct Printed {
    /// On standard output, the harness's lines too.
    pub output: String,
    /// On standard error.
    pub errors: String,
}

/// Whether this process was started by [`rerun`].
pub fn is_rerun() -> bool {
    env::var_os(MARK).is_some()
}

/// A command that runs the calling test alone.
pub fn rerun() -> Command {
    let test = thread::current().name().unwrap().to_owned();
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", &test, "--include-ignored", "--nocapture"]);
    command.env(MARK, "1");
    command
}

/// Runs a [`rerun`] command, and demands that it ran its one test and exited with success.
#[track_caller]
pub fn assert_passes(command: &mut Command) -> Printed {
    let ended = command.output().unwrap();
    let [output, errors] =
        [&ended.stdout, &ended.stderr].map(|text| String::from_utf8_lossy(text).into_owned());
    let has_passed = ended.status.success() && output.contains("running 1 test");
    assert!(has_passed, "{}\n{output}\n{errors}", ended.status);
    Printed { output, errors }
}

/// Runs the calling test's `body` in a process of its own, and returns what that printed as errors.
#[track_caller]
pub fn in_own_process(body: impl FnOnce()) -> String {
    in_own_process_with(&[], body)
}

/// As [`in_own_process`], with these variables set.
#[track_caller]
pub fn in_own_process_with(variables: &[(&str, &str)], body: impl FnOnce()) -> String {
    if is_rerun() {
        body();
        return String::new();
    }
    assert_passes(rerun().envs(variables.iter().copied())).errors
}
