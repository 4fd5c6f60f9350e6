//! Windows's loader: what it has mapped, where it searches, and opening a DLL with it.

use std::env;
use std::error::Error as _;
use std::ffi::{CStr, OsString, c_void};
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::ptr::{self, NonNull};

use libloading::os::windows::{
    self as dll, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR,
};
use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::LibraryLoader::GetModuleFileNameW;
use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::read_linkage;
use crate::ErrorKind;
use crate::error::Rejection;

/// The most UTF-16 units that a path can have, with its NUL.
const LONGEST_PATH: u32 = 32_768;

/// An open DLL.
#[derive(Debug)]
pub(crate) struct Handle {
    library: dll::Library,
    path: Option<PathBuf>,
}

impl Handle {
    /// Takes the DLL's dependencies from its own folder first. By default that folder is not
    /// searched at all, and the driver's copies in System32 come before `PATH`.
    pub(crate) fn open(path: &Path) -> Result<Self, Rejection> {
        let flags = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
        // SAFETY: this runs the initialisers of a ROCm library from a place that the system, the
        // user's environment or an `unsafe` call has chosen, just as linking to it would.
        let opened = unsafe { dll::Library::load_with_flags(path, flags) };
        opened.map(Self::new).map_err(|error| {
            let reason = match missing_dependency(path, &mut Vec::new()) {
                Some(name) => {
                    format!("it needs {name}, which is neither beside it nor in System32")
                }
                None => error.source().unwrap_or(&error).to_string(),
            };
            Rejection::new(ErrorKind::Unloadable, reason)
        })
    }

    /// The DLL of this path or name, only if the process already has it.
    pub(crate) fn mapped(path: &Path) -> Option<Self> {
        dll::Library::open_already_loaded(path).ok().map(Self::new)
    }

    fn new(library: dll::Library) -> Self {
        let raw = library.into_raw();
        Self {
            path: file_of(ptr::without_provenance_mut(raw.cast_unsigned())),
            // SAFETY: `raw` has just come from `into_raw`, and only this value closes it.
            library: unsafe { dll::Library::from_raw(raw) },
        }
    }

    pub(crate) fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the symbol is taken as a bare address, which is right for any type.
        let symbol = unsafe { self.library.get::<*mut c_void>(name) };
        NonNull::new(symbol.ok()?.as_raw_ptr())
    }

    /// The file that was mapped for this handle.
    pub(crate) fn path(&self) -> Option<PathBuf> {
        self.path.clone()
    }
}

/// The first DLL that `path` needs and that is nowhere. Windows's own error does not name it.
fn missing_dependency(path: &Path, seen: &mut Vec<String>) -> Option<String> {
    for name in read_linkage(path).ok()?.needed {
        // These are names of interfaces, which no file bears.
        let is_api_set = name.starts_with("api-") || name.starts_with("ext-");
        if is_api_set || is_mapped(&name) || seen.contains(&name) {
            continue;
        }
        seen.push(name.clone());
        let beside = path.with_file_name(&name);
        let mut elsewhere = [program_dir(), system_dir()].into_iter().flatten();
        if beside.is_file() {
            if let Some(missing) = missing_dependency(&beside, seen) {
                return Some(missing);
            }
        } else if !elsewhere.any(|dir| dir.join(&name).is_file()) {
            return Some(name);
        }
    }
    None
}

/// The DLLs in the process, in the order that they were loaded.
pub(crate) fn mapped_files() -> Vec<PathBuf> {
    let mut modules = vec![ptr::null_mut(); 256];
    loop {
        let room = size_of_val(&*modules) as u32;
        let mut bytes = 0;
        // SAFETY: the call writes at most `room` bytes, which the vector has.
        let is_listed = unsafe {
            K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), room, &mut bytes) != 0
        };
        modules.resize(bytes as usize / size_of::<HMODULE>(), ptr::null_mut());
        if !is_listed || bytes <= room {
            modules.retain(|module| !module.is_null());
            return modules.into_iter().filter_map(file_of).collect();
        }
    }
}

/// Whether a DLL of this name is in the process.
pub(crate) fn is_mapped(name: &str) -> bool {
    Handle::mapped(name.as_ref()).is_some()
}

/// The program's folder, `PATH` and System32. Never the current folder, which may be anyone's.
pub(crate) fn library_path() -> Vec<PathBuf> {
    let variable = env::var_os("PATH").unwrap_or_default();
    let path = env::split_paths(&variable).filter(|dir| dir.is_absolute());
    let dirs = program_dir().into_iter().chain(path);
    dirs.chain(system_dir()).collect()
}

fn program_dir() -> Option<PathBuf> {
    Some(env::current_exe().ok()?.parent()?.to_owned())
}

fn system_dir() -> Option<PathBuf> {
    // SAFETY: the buffer has the length that is passed with it.
    path_from(|buffer| unsafe { GetSystemDirectoryW(buffer.as_mut_ptr(), LONGEST_PATH) })
}

fn file_of(module: HMODULE) -> Option<PathBuf> {
    // SAFETY: the buffer has the length that is passed with it. The handle is only looked up in
    // the loader's list, so one that has since been closed makes the call fail.
    path_from(|buffer| unsafe { GetModuleFileNameW(module, buffer.as_mut_ptr(), LONGEST_PATH) })
}

/// Gives `fill` a buffer of [`LONGEST_PATH`] units. It returns how many it wrote, or 0.
fn path_from(fill: impl FnOnce(&mut [u16]) -> u32) -> Option<PathBuf> {
    let mut buffer = vec![0; LONGEST_PATH as usize];
    let length = fill(&mut buffer) as usize;
    let units = buffer.get(..length).filter(|units| !units.is_empty())?;
    Some(OsString::from_wide(units).into())
}
