//! Code that is loaded on one GPU.

use std::ffi::CString;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hip_sys::{hipModule_t, ihipLibrary_t, ihipModule_t};

use super::global::Globals;
use super::signature::Signature;
use crate::call::{Handle, c_string};
use crate::code::Image;
use crate::rtc::Program;
use crate::{CodeObject, Device, Error, ErrorKind, Kernel, Resource, Result};

/// Kernels and global variables that are loaded on one GPU.
///
/// Clones name the same module. It stays loaded for as long as a kernel, a global, a graph or
/// queued work needs it.
#[derive(Clone)]
pub struct Module(pub(super) Resource<Loaded>);

pub(crate) struct Loaded {
    pub(super) raw: Raw,
    is_owned: AtomicBool,
    /// Unknown for an adopted handle. HIP may read the image until it is unloaded.
    code: Option<(CodeObject, Arc<Image>)>,
    pub(super) globals: Globals,
}

/// What HIP holds the code in.
#[derive(Clone, Copy)]
pub(super) enum Raw {
    Module(Handle<ihipModule_t>),
    Library(Handle<ihipLibrary_t>),
    /// Whatever a borrowed kernel came from.
    Unknown,
}

impl Device {
    /// Compiles HIP source for this GPU, or finds it in the disk cache, and loads it.
    /// [`rtc::Program`](Program) takes options, headers and templates.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Compilation`](crate::ErrorKind::Compilation), with the compiler's log.
    pub fn compile(self, source: &str) -> Result<Module> {
        self.load(&Program::new(source).compile(self)?)
    }

    /// Loads the part of `code` that suits this GPU best.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotSupported`](crate::ErrorKind::NotSupported) if no part does:
    /// `no code for gfx1100, has gfx90a`.
    #[doc(alias("hipModuleLoadData", "hipModuleLoadDataEx"))]
    pub fn load(self, code: &CodeObject) -> Result<Module> {
        Module::load(self, code, |image| {
            // SAFETY: the image is whole, is a compiler's output, and outlives the module.
            let raw = unsafe { fetch!(hipModuleLoadData(out, image.bytes.as_ptr().cast()))? };
            Ok(Raw::Module(Handle(raw)))
        })
    }
}

impl Module {
    pub(super) fn load(
        device: Device,
        code: &CodeObject,
        load: impl Fn(&Image) -> Result<Raw>,
    ) -> Result<Self> {
        let image = code.image_for(device.target()?.as_str())?;
        let attempt = || device.with_current(|| load(image));
        let raw = device.retry_after_trim(Error::is_out_of_memory, attempt);
        let raw = raw.map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory | ErrorKind::UnsupportedVersion => error,
            _ if image.lists_kernels() => error,
            _ => {
                let reason = format_args!("there is no machine code for this GPU, and this HIP cannot compile its SPIR-V ({error})");
                Error::refused("load", ErrorKind::NotSupported, reason)
            }
        })?;
        Ok(Self::new(device, raw, Some((code.clone(), image.clone()))))
    }

    pub(super) fn new(device: Device, raw: Raw, code: Option<(CodeObject, Arc<Image>)>) -> Self {
        let loaded = Loaded {
            raw,
            is_owned: AtomicBool::new(true),
            code,
            globals: Globals::default(),
        };
        Self(Resource::new(device, loaded))
    }

    /// The GPU that it is loaded on.
    pub fn device(&self) -> Device {
        self.0.device()
    }

    /// The kernel with this symbol or [name expression](Program::name_expression). Keep it, rather
    /// than look it up for each launch.
    ///
    /// # Errors
    ///
    /// If there is none. The error lists the names that there are.
    #[doc(alias = "hipModuleGetFunction")]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let symbol = self.symbol("kernel", name)?;
        let signature = self.signature_of(&symbol.to_string_lossy())?;
        let _current = self.device().enter()?;
        // SAFETY: the code is loaded on the current device, and HIP writes one handle. That of a
        // library's kernel is a function's too.
        let raw = unsafe {
            match self.0.raw {
                Raw::Library(raw) => {
                    fetch!(hipLibraryGetKernel(out, raw.0, symbol.as_ptr()))?.cast()
                }
                _ => fetch!(hipModuleGetFunction(out, self.as_raw(), symbol.as_ptr()))?,
            }
        };
        // SAFETY: the function is this module's, and the signature is its own.
        unsafe { Kernel::new(self, raw, name.to_owned(), signature) }
    }

    /// The symbols of its kernels, in alphabetical order. An [adopted](Self::from_raw) module
    /// lists none, and nor does one from SPIR-V.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        let images = self.0.code.iter().map(|(_, image)| image);
        images.flat_map(|image| image.kernels.keys().map(String::as_str))
    }

    /// How many kernels it has. For an [adopted](Self::from_raw) module this needs ROCm 7.1.
    #[doc(alias = "hipModuleGetFunctionCount")]
    pub fn kernel_count(&self) -> Result<usize> {
        if let Some(image) = self.listed_image() {
            return Ok(image.kernels.len());
        }
        let _current = self.device().enter()?;
        // SAFETY: the module is loaded on the current device, and HIP writes one integer.
        unsafe { fetch!(hipModuleGetFunctionCount(out, self.as_raw())) }.map(|count| count as usize)
    }

    /// Adopts a module, which is unloaded when nothing needs it any more. Its metadata is not
    /// known, so the arguments of its kernels are not checked.
    ///
    /// # Safety
    ///
    /// `raw` is loaded on `device`, and nothing else unloads it or has work queued that uses it.
    pub unsafe fn from_raw(device: Device, raw: hipModule_t) -> Self {
        Self::new(device, Raw::Module(Handle(raw)), None)
    }

    /// HIP's handle, which is valid for as long as this module lives.
    pub fn as_raw(&self) -> hipModule_t {
        match self.0.raw {
            Raw::Module(raw) => raw.0,
            _ => std::ptr::null_mut(),
        }
    }

    /// Leaves the unloading to the caller, who must wait until no clone, kernel, global or queued
    /// work uses the module. The host's copy of the code is leaked, since HIP may still read it.
    pub fn into_raw(self) -> hipModule_t {
        self.0.is_owned.store(false, Ordering::Relaxed);
        std::mem::forget(self.0.code.as_ref().map(|(_, image)| image.bytes.clone()));
        self.as_raw()
    }

    pub(super) fn listed_image(&self) -> Option<&Image> {
        let (_, image) = self.0.code.as_ref()?;
        image.lists_kernels().then_some(image)
    }

    /// What HIP knows a kernel or a global by.
    pub(super) fn symbol(&self, operation: &'static str, name: &str) -> Result<CString> {
        let code = self.0.code.as_ref();
        let lowered = code.and_then(|(code, _)| code.lowered_name(name));
        c_string(operation, "the name", lowered.unwrap_or(name))
    }

    pub(super) fn signature_of(&self, symbol: &str) -> Result<Signature> {
        const LISTED: usize = 12;
        let code = self.0.code.as_ref();
        let declared = code.and_then(|(code, _)| code.signatures().get(symbol).cloned());
        let Some(image) = self.listed_image() else {
            return Ok(Signature::new(None, declared));
        };
        if let Some(parameters) = image.kernels.get(symbol) {
            return Ok(Signature::new(Some(parameters.clone()), declared));
        }
        let names: Vec<_> = self.kernel_names().take(LISTED).collect();
        let mut reason = format!("there is no kernel {symbol:?}; the module has {names:?}");
        if image.kernels.len() > LISTED {
            reason += &format!(" and {} more", image.kernels.len() - LISTED);
        }
        let mangled = format!("{}{symbol}", symbol.len());
        if self.kernel_names().any(|name| name.contains(&mangled)) {
            reason += "; declare it extern \"C\", or give the program a name expression";
        }
        Err(Error::invalid("kernel", reason))
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: we own the handle, and its `Resource` has waited for the work that uses it.
        let _ = unsafe {
            match self.raw {
                _ if !*self.is_owned.get_mut() => return,
                Raw::Module(raw) => call!(hipModuleUnload(raw.0)),
                Raw::Library(raw) => call!(hipLibraryUnload(raw.0)),
                Raw::Unknown => return,
            }
        };
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.kernel_names().collect();
        write!(f, "Module({names:?} on {})", self.device())
    }
}
