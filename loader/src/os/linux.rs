//! Linux's dynamic linker: what it has mapped, where it searches, and opening a file with it.

use std::error::Error as _;
use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::{self, NonNull};
use std::{env, fs};

use libloading::os::unix::{self as dl, RTLD_LAZY, RTLD_LOCAL, RTLD_NOW};

use crate::error::Rejection;
use crate::{ErrorKind, Library};

/// An open shared library.
#[derive(Debug)]
pub(crate) struct Handle {
    library: dl::Library,
    /// The same handle, for `dlinfo`.
    raw: NonNull<c_void>,
}

// SAFETY: a handle from `dlopen` may be used from any thread.
unsafe impl Send for Handle {}
// SAFETY: `dlsym` and `dlinfo` may be called on one handle from several threads at once.
unsafe impl Sync for Handle {}

impl Handle {
    /// Binds every symbol now, since one found missing at a later call would end the process.
    pub(crate) fn open(path: &Path) -> Result<Self, Rejection> {
        Self::with_flags(Some(path), RTLD_NOW | RTLD_LOCAL)
            .map_err(|reason| Rejection::new(ErrorKind::Unloadable, reason))
    }

    /// The library of this path or soname, only if the process already has it.
    pub(crate) fn mapped(path: &Path) -> Option<Self> {
        Self::with_flags(Some(path), RTLD_LAZY | libc::RTLD_NOLOAD).ok()
    }

    fn with_flags(path: Option<&Path>, flags: c_int) -> Result<Self, String> {
        // SAFETY: this runs the initialisers of a ROCm library from a place that the system, the
        // user's environment or an `unsafe` call has chosen, just as linking to it would.
        let opened = unsafe { dl::Library::open(path, flags) };
        let raw = opened
            .map_err(|error| error.source().unwrap_or(&error).to_string())?
            .into_raw();
        Ok(Self {
            raw: NonNull::new(raw).ok_or("dlopen gave no handle")?,
            // SAFETY: `raw` has just come from `into_raw`, and only this value closes it.
            library: unsafe { dl::Library::from_raw(raw) },
        })
    }

    pub(crate) fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the symbol is taken as a bare address, which is right for any type.
        let symbol = unsafe { self.library.get::<*mut c_void>(name) };
        NonNull::new(symbol.ok()?.into_raw())
    }

    /// The file that was mapped for this handle.
    pub(crate) fn path(&self) -> Option<PathBuf> {
        /// The start of `struct link_map`.
        #[repr(C)]
        struct LinkMap {
            base: usize,
            name: *const c_char,
        }
        let mut map = ptr::null::<LinkMap>();
        // SAFETY: the handle is open, and this request stores one pointer to the linker's record
        // of it, whose name is a C string that lives as long as the handle.
        unsafe {
            let status = libc::dlinfo(
                self.raw.as_ptr(),
                libc::RTLD_DI_LINKMAP,
                (&raw mut map).cast(),
            );
            path_from(map.as_ref().filter(|_| status == 0)?.name)
        }
    }

    /// The folders that are searched on this object's behalf, but for those known from the cache.
    #[cfg(target_env = "gnu")]
    fn search_path(&self) -> Option<Vec<PathBuf>> {
        /// `Dl_serinfo` and each of the `Dl_serpath` entries that follow it have this shape.
        #[repr(C)]
        #[derive(Clone, Copy)]
        struct Record {
            size_or_name: *const c_char,
            count_or_flags: u32,
        }
        let ask = |request, records: &mut [Record]| {
            // SAFETY: the handle is open. The first request fills one record, and the second as
            // many bytes as that record says, which the slice then has.
            unsafe { libc::dlinfo(self.raw.as_ptr(), request, records.as_mut_ptr().cast()) == 0 }
        };
        let mut head = [Record {
            size_or_name: ptr::null(),
            count_or_flags: 0,
        }];
        ask(libc::RTLD_DI_SERINFOSIZE, &mut head).then_some(())?;
        let [head] = head;
        let mut records = vec![head; head.size_or_name.addr() / size_of::<Record>() + 1];
        ask(libc::RTLD_DI_SERINFO, &mut records).then_some(())?;
        let entries = records.iter().skip(1).take(head.count_or_flags as usize);
        // SAFETY: each entry points to a C string further on in `records`.
        let paths = entries.filter_map(|entry| unsafe { path_from(entry.size_or_name) });
        Some(paths.collect())
    }

    #[cfg(not(target_env = "gnu"))]
    fn search_path(&self) -> Option<Vec<PathBuf>> {
        None
    }
}

/// # Safety
///
/// `name` must be null or a C string.
unsafe fn path_from(name: *const c_char) -> Option<PathBuf> {
    // SAFETY: the caller vouches for a pointer that is not null.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })?;
    (!name.is_empty()).then(|| OsStr::from_bytes(name.to_bytes()).into())
}

/// The shared libraries in the process, in the order that they were loaded.
pub(crate) fn mapped_files() -> Vec<PathBuf> {
    unsafe extern "C" fn note(
        info: *mut libc::dl_phdr_info,
        _: usize,
        files: *mut c_void,
    ) -> c_int {
        // SAFETY: the linker passes a valid record, and `files` is the vector below.
        unsafe { (*files.cast::<Vec<PathBuf>>()).extend(path_from((*info).dlpi_name)) };
        0
    }
    let mut files = Vec::<PathBuf>::new();
    // SAFETY: `note` runs only during this call, while nothing else uses `files`.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut files).cast()) };
    files
}

/// Whether a library that is in the process answers to `soname`.
pub(crate) fn is_mapped(soname: &str) -> bool {
    Handle::mapped(soname.as_ref()).is_some()
}

/// The folders where the dynamic linker would find ROCm, in its order.
///
/// Asking it to open a bare name would be shorter, but the file could then not be checked first,
/// and an unknown version could not be named.
pub(crate) fn library_path() -> Vec<PathBuf> {
    let mut dirs = own_object()
        .and_then(|own| own.search_path())
        .unwrap_or_else(|| {
            let variable = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
            let defaults = ["/lib", "/usr/local/lib", "/usr/lib"].map(PathBuf::from);
            let dirs = env::split_paths(&variable).filter(|dir| !dir.as_os_str().is_empty());
            dirs.chain(defaults).collect()
        });
    // The cache comes after the run path and `LD_LIBRARY_PATH`, and before the built-in folders.
    let is_built_in = |dir: &&PathBuf| {
        let parents = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"].map(Path::new);
        dir.ancestors().take(2).any(|dir| parents.contains(&dir))
    };
    let first_built_in = dirs.len() - dirs.iter().rev().take_while(is_built_in).count();
    let cached = cached_dirs(&fs::read("/etc/ld.so.cache").unwrap_or_default());
    dirs.splice(first_built_in..first_built_in, cached);
    dirs
}

/// The shared library that this code is part of, or else the program: its run path applies.
fn own_object() -> Option<Handle> {
    let mut info = libc::Dl_info {
        dli_fname: ptr::null(),
        dli_fbase: ptr::null_mut(),
        dli_sname: ptr::null(),
        dli_saddr: ptr::null_mut(),
    };
    // SAFETY: `dladdr` leaves the name null or sets it to a C string that outlives this code.
    let file = unsafe {
        libc::dladdr(own_object as *const c_void, &raw mut info);
        path_from(info.dli_fname)
    };
    file.filter(|file| mapped_files().contains(file))
        .and_then(|file| Handle::mapped(&file))
        .or_else(|| Handle::with_flags(None, RTLD_LAZY).ok())
}

/// The folders of ROCm's libraries in `ldconfig`'s cache, whose every format keeps paths as C strings.
fn cached_dirs(cache: &[u8]) -> Vec<PathBuf> {
    let paths = (cache.split(|byte| *byte == 0))
        .filter(|text| text.starts_with(b"/"))
        .map(|text| Path::new(OsStr::from_bytes(text)));
    let mut found: Vec<_> = paths
        .filter_map(|path| {
            let name = path.file_name()?;
            let version = Library::ALL
                .iter()
                .find_map(|library| library.version_in(name))?;
            let hip_major = Library::Hip.version_in(name).and(version.first().copied());
            Some((hip_major, path.parent()?.to_owned()))
        })
        .collect();
    found.sort_by_key(|(hip_major, _)| std::cmp::Reverse(*hip_major));
    found.into_iter().map(|(_, dir)| dir).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_gives_the_folder_of_the_newest_hip_first() {
        let cache = b"glibc-ld.so.cache1.1\0\x03\0/lib/libc.so.6\0/smi/libamd_smi.so.27\0\
            /six/libamdhip64.so.6\0libamdhip64.so.7\0/seven/libamdhip64.so.7\0";
        assert_eq!(
            cached_dirs(cache),
            ["/seven", "/six", "/smi"].map(PathBuf::from)
        );
    }

    #[test]
    fn the_library_path_has_the_folder_of_the_c_library() {
        let holds_libc = |dir: &PathBuf| dir.join("libc.so.6").exists();
        assert!(library_path().iter().any(holds_libc));
    }
}
