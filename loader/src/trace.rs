//! Notes which C functions a debug build calls, and from where, for `cargo xtask coverage`.

use std::collections::BTreeMap;
use std::ffi::{OsString, c_void};
use std::fs::OpenOptions;
use std::io::Write;
use std::panic::Location;
use std::ptr::NonNull;
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::Error;

pub(crate) type Site = &'static Location<'static>;

static FILE: LazyLock<Option<OsString>> = LazyLock::new(|| std::env::var_os("ROCM_CALL_TRACE"));

struct Address(NonNull<c_void>);

// SAFETY: it is the address of a function, which any thread may call.
unsafe impl Send for Address {}

static SEEN: Mutex<BTreeMap<(&str, Site), Address>> = Mutex::new(BTreeMap::new());

pub(crate) fn is_on() -> bool {
    cfg!(debug_assertions) && FILE.is_some()
}

/// The function's address. The first call from each site appends `NAME LINE FILE` to the trace.
pub(crate) fn resolve(
    name: &'static str,
    site: Site,
    find: impl FnOnce() -> Result<NonNull<c_void>, Error>,
) -> Result<NonNull<c_void>, Error> {
    let seen = || SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(address) = seen().get(&(name, site)) {
        return Ok(address.0);
    }
    let address = find()?;
    seen().insert((name, site), Address(address));
    if let Some(path) = &*FILE {
        // One write in append mode, so that processes can share the file. A line that is lost
        // shows as a function that no test ran.
        let line = format!("{name} {} {}\n", site.line(), site.file());
        let file = OpenOptions::new().append(true).create(true).open(path);
        let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
    }
    Ok(address)
}
