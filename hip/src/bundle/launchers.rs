//! A program's host code, which `hipcc` has made a shared library of.
//!
//! It is opened on first use, so a program that has it still starts with no ROCm.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;

pub(super) use os::Library;

use super::{Bundle, format, not_built};
use crate::call::c_string;
use crate::code::runs_on;
use crate::{Device, Error, Result};

impl Bundle {
    /// The address of an `extern "C"` function of the host, in a program that has `<<<...>>>`
    /// launches. It stays valid until the process ends. Call it inside
    /// [`Stream::submit`](crate::Stream::submit).
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotSupported`](crate::ErrorKind::NotSupported) if there was no `hipcc` to build
    /// it, if it has no kernels for `device`, or if it is for another major version of HIP.
    pub fn host_function(
        &self,
        device: Device,
        program: &str,
        name: &str,
    ) -> Result<NonNull<c_void>> {
        let (entry, gpu) = (self.entry(program)?, device.target()?);
        if !entry
            .launcher_targets
            .iter()
            .any(|target| runs_on(target, gpu.as_str()))
        {
            return Err(not_built(
                program,
                "launchers",
                gpu.as_str(),
                &entry.launcher_targets,
                entry.remark,
            ));
        }
        let library = self.libraries.get(program.into(), || {
            let image =
                format::unpack(entry.launchers, format_args!("the host code of {program}"))?;
            // SAFETY: somebody has vouched for the bundle.
            unsafe { Library::open(&image) }
                .map(Arc::new)
                .map_err(|reason| {
                    let reason =
                        format_args!("the host code of {program} cannot be opened: {reason}");
                    Error::refused("Bundle", crate::ErrorKind::NotSupported, reason)
                })
        })?;
        library
            .find(&c_string("Bundle", "the name", name)?)
            .ok_or_else(|| {
                Error::invalid(
                    "Bundle",
                    format_args!("{program} has no extern \"C\" function {name:?}"),
                )
            })
    }
}

#[cfg(target_os = "linux")]
mod os {
    use std::ffi::{CStr, CString, c_void};
    use std::io;
    use std::ptr::NonNull;

    use elf::endian::AnyEndian;
    use elf::{ElfBytes, abi};

    use crate::call::Handle;
    use crate::memory_library;

    pub(crate) struct Library(Handle<c_void>);

    impl Library {
        /// # Safety
        ///
        /// Its constructors are sound to run.
        pub(crate) unsafe fn open(image: &[u8]) -> io::Result<Self> {
            // Another HIP would be a second runtime in this process.
            if let Some(hip) = needed_hip(image).filter(|hip| !memory_library::is_loaded(hip)) {
                let reason =
                    format!("it was linked to {hip:?}, and this machine has another version");
                return Err(io::Error::other(reason));
            }
            // SAFETY: the caller's promise.
            unsafe { memory_library::open(c"launchers", image) }.map(Self)
        }

        pub(crate) fn find(&self, name: &CStr) -> Option<NonNull<c_void>> {
            // SAFETY: the library is never closed, and the name is a C string.
            NonNull::new(unsafe { libc::dlsym(self.0.0, name.as_ptr()) })
        }
    }

    fn needed_hip(image: &[u8]) -> Option<CString> {
        let file = ElfBytes::<AnyEndian>::minimal_parse(image).ok()?;
        let (entries, (_, names)) = (file.dynamic().ok()??, file.dynamic_symbol_table().ok()??);
        let needed = entries.iter().filter(|entry| entry.d_tag == abi::DT_NEEDED);
        let mut needed = needed.filter_map(|entry| names.get(entry.d_val() as usize).ok());
        CString::new(needed.find(|name| name.starts_with("libamdhip64"))?).ok()
    }
}

#[cfg(not(target_os = "linux"))]
mod os {
    use std::ffi::{CStr, c_void};
    use std::ptr::NonNull;

    pub(crate) enum Library {}

    impl Library {
        /// # Safety
        ///
        /// As on Linux.
        pub(crate) unsafe fn open(_image: &[u8]) -> Result<Self, &'static str> {
            Err("that is possible only on Linux")
        }

        pub(crate) fn find(&self, _name: &CStr) -> Option<NonNull<c_void>> {
            match *self {}
        }
    }
}
