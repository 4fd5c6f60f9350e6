//! Runs each program under the dynamic loader of an unpacked ROCm, whose libraries may need a newer
//! glibc than the host has.

use std::env;
use std::ffi::{CStr, OsString, c_char, c_int, c_uint};
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::as_libc;
use crate::report::report;

const AUDIT: &str = "LD_AUDIT";
/// The variable's name while the second loader reads the environment. An audited program gets so
/// little static thread-local storage for its libraries that `rustc`, for one, cannot start.
const HIDDEN_AUDIT: &str = "SIMAUDIT";
const _: () = assert!(AUDIT.len() == HIDDEN_AUDIT.len());

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: unsafe extern "C" fn(c_int, *const *mut c_char, *const *mut c_char) = restore_audit;

/// Gives the variable its name back, for the program's children. That is done in place, since a
/// shell's own `setenv` does not work this early.
unsafe extern "C" fn restore_audit(
    _: c_int,
    _: *const *mut c_char,
    mut entries: *const *mut c_char,
) {
    // SAFETY: glibc passes the environment, a list of C strings that ends with null. One of this
    // name was put there by `exec`, so it is writable.
    unsafe {
        while !entries.is_null() && !(*entries).is_null() {
            let rest = CStr::from_ptr(*entries)
                .to_bytes()
                .strip_prefix(HIDDEN_AUDIT.as_bytes());
            if rest.is_some_and(|rest| rest.starts_with(b"=")) {
                (*entries).copy_from(AUDIT.as_ptr().cast(), AUDIT.len());
            }
            entries = entries.add(1);
        }
    }
}

/// The loader calls this in a library that `LD_AUDIT` names, before it looks for the program's
/// dependencies. Returning 0 makes it drop that copy of the library.
#[unsafe(no_mangle)]
extern "C" fn la_version(_: c_uint) -> c_uint {
    as_libc((), || {
        relaunch();
        Ok(())
    });
    0
}

fn relaunch() {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
    let Some(loader) = variable("ROCM_SIM_LOADER").filter(|_| !loader_is_the_program()) else {
        return;
    };
    // A program that has no file any more, or never had one, stays with the host's libraries.
    let Some(program) = env::current_exe().ok().filter(|path| path.exists()) else {
        return;
    };
    let folders = ["ROCM_SIM_LIBRARY_PATH", "LD_LIBRARY_PATH"].map(variable);
    let folders: Vec<OsString> = folders.into_iter().flatten().collect();
    let mut arguments = env::args_os();
    let mut command = Command::new(&loader);
    command
        .arg("--library-path")
        .arg(folders.join(":".as_ref()));
    command
        .arg("--argv0")
        .arg(arguments.next().unwrap_or_default());
    command.arg(program).args(arguments);
    if let Some(only_us) = variable(AUDIT).filter(|list| !list.as_encoded_bytes().contains(&b':')) {
        command.env_remove(AUDIT).env(HIDDEN_AUDIT, only_us);
    }
    keep_ignoring_broken_pipes(&mut command);
    let error = command.exec();
    report!(Error, "cannot start ROCM_SIM_LOADER, {loader:?}: {error}");
    // SAFETY: the program has not begun, so there is nothing to clean up.
    unsafe { libc::_exit(127) }
}

/// `Command` resets `SIGPIPE`, but the program must inherit what its parent has chosen.
fn keep_ignoring_broken_pipes(command: &mut Command) {
    // SAFETY: there is one thread and no handler yet, and `signal` may be called before an exec.
    unsafe {
        let inherited = libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        command.pre_exec(move || {
            libc::signal(libc::SIGPIPE, inherited);
            Ok(())
        });
    }
}

/// Whether the kernel started a loader with the program as an argument: after a relaunch, or for
/// a tool like `ldd`, which chooses its own.
fn loader_is_the_program() -> bool {
    // SAFETY: `getauxval` takes any number.
    unsafe { libc::getauxval(libc::AT_BASE) == 0 }
}

/// The real program, if `path` means it but would lead to the loader.
pub(super) fn resolve(path: &CStr) -> Option<&'static CStr> {
    let process = path
        .to_str()
        .ok()?
        .strip_prefix("/proc/")?
        .strip_suffix("/exe")?;
    let own = process == "self" || process.parse() == Ok(std::process::id());
    if !own || !loader_is_the_program() {
        return None;
    }
    // SAFETY: the loader points this entry at the program's path, which lasts as long as the process.
    let program = unsafe {
        let program = libc::getauxval(libc::AT_EXECFN) as *const c_char;
        (!program.is_null()).then(|| CStr::from_ptr(program))
    };
    program.filter(|program| program.to_bytes().starts_with(b"/"))
}
