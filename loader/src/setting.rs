//! The install that the program or its environment asks for.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::layouts::folder_in;
use crate::{Error, ErrorKind, Install, Library, Origin, search};

/// `HIP_PATH` is last, since Windows's installer sets it for everyone.
const VARIABLES: [&str; 3] = ["ROCM_PATH", "ROCM_HOME", "HIP_PATH"];

struct Setting {
    install: Option<Install>,
    /// A load has begun, so a new path could no longer take effect.
    is_final: bool,
}

fn lock() -> MutexGuard<'static, Setting> {
    static SETTING: Mutex<Setting> = Mutex::new(Setting {
        install: None,
        is_final: false,
    });
    SETTING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Chooses the install to load from, ahead of `ROCM_PATH`. Call it before any other use of ROCm.
///
/// The path is read as by [`Install::at`].
///
/// # Errors
///
/// [`ErrorKind::BadPath`] if ROCm is not there. [`ErrorKind::Conflict`] if the process already
/// holds a library of another install, or if loading has already been tried without this path.
/// After an error the earlier choice stands.
///
/// # Safety
///
/// Opening a library runs its code, and the bindings trust it to be what its name says. The
/// libraries at `path` must be ROCm's.
pub unsafe fn set_rocm_path(path: impl AsRef<Path>) -> Result<(), Error> {
    let install = Install::at(path)?;
    let conflict = |reason: &str| {
        let root = install.root().display();
        let summary = format!("cannot use the ROCm at {root}: {reason}");
        Err(Error::new(ErrorKind::Conflict, summary))
    };
    for &library in Library::ALL {
        if let Some(file) = search::mapped(library)
            && !install.holds(library, &file)
        {
            return conflict(&format!("the process has loaded {}", file.display()));
        }
    }
    let mut setting = lock();
    let is_in_use =
        || setting.install.as_ref() == Some(&install) || Library::Hip.loaded().is_some();
    if setting.is_final && !is_in_use() {
        return conflict("the search has already run; set the path before any other use of ROCm");
    }
    setting.install = Some(install);
    Ok(())
}

/// Notes that a load has begun.
pub(crate) fn make_final() {
    lock().is_final = true;
}

/// The install given to [`set_rocm_path`].
pub(crate) fn from_program() -> Option<Install> {
    lock().install.clone()
}

/// The install that the program or else the environment names. An empty variable names none.
pub(crate) fn named() -> Result<Option<(Origin, Install)>, Error> {
    if let Some(install) = from_program() {
        return Ok(Some((Origin::Program, install)));
    }
    for variable in VARIABLES {
        if let Some(path) = folder_in(variable) {
            let install = Install::named_by(variable, &path)?;
            return Ok(Some((Origin::Variable(variable), install)));
        }
    }
    Ok(None)
}
