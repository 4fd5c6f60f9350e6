//! NVRTC's functions, with a `Result` for a status.
//!
//! # Safety
//!
//! A program is one from [`create_program`] that has not been destroyed, and one thread uses it at a
//! time.

#![allow(clippy::missing_safety_doc)]

use std::ffi::{CStr, c_char};

use hip::{Device, ErrorKind};

use super::sys::{nvrtcProgram, nvrtcResult};
use crate::source::Source;

status_error!(
    /// A failure of the compiler.
    NvrtcError(nvrtcResult),
    NVRTC_SUCCESS
);

/// What the source is checked for where there is no GPU, as in a build script.
const ANY_TARGET: &str = "gfx90a";

#[derive(Default)]
struct Program {
    source: Source,
    log: String,
    is_compiled: bool,
}

/// Compiles for the first GPU, which finds the errors and fills the cache. Either way it gives a log.
pub(super) fn check(source: &Source) -> Result<String, (NvrtcError, String)> {
    let failure = |status, log: String| (NvrtcError::because(status, &log), log);
    let program =
        (source.whole()).map_err(|log| failure(nvrtcResult::NVRTC_ERROR_INVALID_OPTION, log))?;
    let code = match Device::new(0) {
        Ok(device) => program.compile(device),
        Err(_) => program.compile_for(ANY_TARGET),
    };
    code.map(|code| code.log().into()).map_err(|error| {
        let status = match error.kind() {
            ErrorKind::Compilation => nvrtcResult::NVRTC_ERROR_COMPILATION,
            ErrorKind::OutOfMemory => nvrtcResult::NVRTC_ERROR_OUT_OF_MEMORY,
            ErrorKind::InvalidArgument => nvrtcResult::NVRTC_ERROR_INVALID_INPUT,
            _ => nvrtcResult::NVRTC_ERROR_INTERNAL_ERROR,
        };
        failure(status, error.to_string())
    })
}

fn with_nul(text: &str) -> Vec<c_char> {
    text.bytes().chain([0]).map(|byte| byte as c_char).collect()
}

/// A program of this source.
pub fn create_program(src: &CStr, name: Option<&CStr>) -> Result<nvrtcProgram, NvrtcError> {
    let mut program = Program::default();
    program.source.text = src.to_string_lossy().into();
    program.source.name = name.map(|name| name.to_string_lossy().into());
    Ok(Box::into_raw(Box::new(program)).cast())
}

/// Compiles it with NVRTC's options.
pub unsafe fn compile_program<O: Clone + Into<Vec<u8>>>(
    prog: nvrtcProgram,
    options: &[O],
) -> Result<(), NvrtcError> {
    // SAFETY: the caller's promise.
    let program = unsafe { &mut *prog.cast::<Program>() };
    let text = |option: &O| String::from_utf8_lossy(&option.clone().into()).into_owned();
    program.source.options = options.iter().map(text).collect();
    let outcome;
    (outcome, program.log) =
        check(&program.source).map_or_else(|(error, log)| (Err(error), log), |log| (Ok(()), log));
    program.is_compiled = outcome.is_ok();
    outcome
}

/// Frees it.
pub unsafe fn destroy_program(prog: nvrtcProgram) -> Result<(), NvrtcError> {
    // SAFETY: the caller's promise.
    unsafe { crate::status::destroy(prog.cast::<Program>()) }
        .map_err(|cause| NvrtcError::because(nvrtcResult::NVRTC_ERROR_INVALID_PROGRAM, cause))
}

/// The text that stands in for PTX, with a NUL at its end.
pub unsafe fn get_ptx(prog: nvrtcProgram) -> Result<Vec<c_char>, NvrtcError> {
    // SAFETY: the caller's promise.
    match unsafe { &*prog.cast::<Program>() } {
        program if program.is_compiled => Ok(with_nul(&program.source.to_text())),
        _ => Err(NvrtcError::because(
            nvrtcResult::NVRTC_ERROR_INVALID_PROGRAM,
            "the program has not been compiled",
        )),
    }
}

/// The compiler's messages, with a NUL at their end.
pub unsafe fn get_program_log(prog: nvrtcProgram) -> Result<Vec<c_char>, NvrtcError> {
    // SAFETY: the caller's promise.
    Ok(with_nul(unsafe { &(*prog.cast::<Program>()).log }))
}
