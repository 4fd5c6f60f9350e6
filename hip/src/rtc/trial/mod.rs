//! Tries LLVM's own options in a child process, since LLVM exits over one that it does not take.

#[cfg(target_os = "linux")]
mod child;

use std::ffi::CString;
use std::sync::{PoisonError, RwLock};

use rocm_loader::Library;

use crate::Result;

/// A child must not inherit the compiler's locks from a thread that is inside it.
static COMPILER: RwLock<()> = RwLock::new(());

/// To be held while the compiler or the linker runs.
pub(super) fn use_compiler() -> impl Sized {
    let shared = COMPILER.read().unwrap_or_else(PoisonError::into_inner);
    (shared, crate::library::may_compile(Library::Hiprtc))
}

/// Fails if `options` would end the process. `attempt` gives them to the compiler or the linker.
pub(super) fn check_llvm_options(
    operation: &'static str,
    options: &[CString],
    attempt: impl Fn(),
) -> Result<()> {
    let is_llvms = |option: &CString| {
        let option = option.to_string_lossy();
        option.contains("mllvm") || option.contains("plugin-opt")
    };
    if !options.iter().any(is_llvms) {
        return Ok(());
    }
    let _alone = COMPILER.write().unwrap_or_else(PoisonError::into_inner);
    child::last_words(attempt).map_or(Ok(()), |words| {
        let reason = format_args!("LLVM does not take an `-mllvm` option: {words}");
        Err(crate::Error::invalid(operation, reason))
    })
}

/// Windows has no `fork`.
#[cfg(not(target_os = "linux"))]
mod child {
    pub(super) fn last_words(_attempt: impl Fn()) -> Option<String> {
        None
    }
}

#[cfg(test)]
mod tests {
    use std::thread;
    use std::time::Duration;

    use rocm_loader::Library;

    #[test]
    fn a_late_load_waits_for_the_compiler() {
        let compiling = super::use_compiler();
        let load = thread::spawn(|| drop(Library::Rocrand.load()));
        thread::sleep(Duration::from_millis(100));
        assert!(!load.is_finished() && Library::Rocrand.loaded().is_none());
        drop(compiling);
        load.join().unwrap();
    }
}
