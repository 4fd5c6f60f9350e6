//! The host's C++ compiler and archiver.

use std::process::Command;

use crate::{Error, Result};

/// `cc` finds the tools for Cargo's target, and honours `CXX` and `AR`. It works only in a build script.
fn for_target() -> Option<cc::Build> {
    std::env::var_os("TARGET").map(|_| {
        let mut build = cc::Build::new();
        // Without optimisation, a compiler keeps references to the device functions that were cut out.
        build
            .cpp(true)
            .opt_level(1)
            .debug(false)
            .warnings(false)
            .cargo_warnings(false);
        build
    })
}

pub(crate) fn compiler() -> Result<Command> {
    let Some(build) = for_target() else {
        let mut command = Command::new("c++");
        command.args(["-O1", "-fPIC"]);
        return Ok(command);
    };
    let tool = build
        .try_get_compiler()
        .map_err(|error| Error::InvalidConfig(error.to_string()))?;
    match tool.is_like_msvc() {
        true => Err(Error::InvalidConfig(
            "the C++ compiler must be GCC or Clang".into(),
        )),
        false => Ok(tool.to_command()),
    }
}

pub(crate) fn archiver() -> Result<Command> {
    let found = for_target().map_or(Ok(Command::new("ar")), |build| build.try_get_archiver());
    found.map_err(|error| Error::InvalidConfig(error.to_string()))
}

/// What it printed, or else its complaint. The outer error is that it could not be run.
pub(crate) fn run(command: &mut Command) -> Result<std::result::Result<String, String>> {
    let output = command.output().map_err(|error| {
        let program = command.get_program().display();
        Error::InvalidConfig(format!(
            "cannot run {program} ({error}); install g++, or name a compiler in CXX"
        ))
    })?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(text(&output.stderr)),
    })
}
