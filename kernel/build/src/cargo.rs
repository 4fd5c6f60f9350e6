//! What a build script and Cargo tell each other.

use std::env;
use std::fmt::Display;
use std::path::Path;
use std::thread::available_parallelism;

/// A program that is no build script would only be cluttered by these.
fn tell(key: &str, value: impl Display) {
    if env::var_os("CARGO_CFG_TARGET_OS").is_some() {
        println!("cargo::{key}={value}");
    }
}

pub(crate) fn watch(file: &Path) {
    tell("rerun-if-changed", file.display());
}

/// A variable that is set and not empty. The script runs again when it changes.
pub(crate) fn variable(name: &str) -> Option<String> {
    tell("rerun-if-env-changed", name);
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub(crate) fn warn(text: &str) {
    text.lines().for_each(|line| tell("warning", line));
}

pub(crate) fn jobs() -> usize {
    let asked = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok());
    asked
        .or_else(|| available_parallelism().ok())
        .map_or(1, usize::from)
}

/// Whether the crate is for another kind of machine than this.
pub(crate) fn is_cross_compiling() -> bool {
    let differs = |name, ours| env::var(name).is_ok_and(|theirs| theirs != ours);
    differs("CARGO_CFG_TARGET_OS", env::consts::OS)
        || differs("CARGO_CFG_TARGET_ARCH", env::consts::ARCH)
}
