//! One code object for all GPUs.

use std::ptr::null_mut;
use std::sync::Arc;

use hip_sys::hipLibrary_t;
use once_cell::sync::OnceCell;

use super::module::Raw;
use crate::call::Handle;
use crate::text::text_at;
use crate::{CodeObject, Device, Error, ErrorKind, Kernel, Module, Result};

/// A code object that is loaded on each GPU when that GPU first needs one of its kernels.
///
/// It is made of HIP's libraries from ROCm 7.1 on, and of modules before. Use a [`Module`] to
/// reach global variables. Clones share what is loaded.
#[derive(Clone, Debug)]
pub struct Library {
    code: CodeObject,
    /// By the GPU's number. HIP builds a library for the first GPU that uses it and no other, so
    /// each has its own.
    loaded: Arc<[OnceCell<Module>]>,
}

impl Library {
    /// Loads nothing yet.
    pub fn new(code: &CodeObject) -> Result<Self> {
        Ok(Self {
            code: code.clone(),
            loaded: (0..Device::count()?).map(|_| OnceCell::new()).collect(),
        })
    }

    /// The kernel with this symbol or name expression, for `device`. See [`Module::kernel`].
    #[doc(alias("hipLibraryLoadData", "hipLibraryGetKernel"))]
    pub fn kernel(&self, device: Device, name: &str) -> Result<Kernel> {
        self.on(device)?.kernel(name)
    }

    /// All of its kernels for `device`, in the alphabetical order of their symbols.
    #[doc(alias(
        "hipLibraryGetKernelCount",
        "hipLibraryEnumerateKernels",
        "hipKernelGetName"
    ))]
    pub fn kernels(&self, device: Device) -> Result<Vec<Kernel>> {
        let module = self.on(device)?;
        if let Raw::Library(raw) = module.0.raw {
            match device.with_current(|| enumerate(module, raw.0)) {
                Err(error) if error.kind() == ErrorKind::UnsupportedVersion => {}
                kernels => return kernels,
            }
        }
        module
            .kernel_names()
            .map(|name| module.kernel(name))
            .collect()
    }

    /// HIP's handle for `device`, which is valid for as long as this library lives.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotSupported`] before ROCm 7.1.
    pub fn as_raw(&self, device: Device) -> Result<hipLibrary_t> {
        match self.on(device)?.0.raw {
            Raw::Library(raw) => Ok(raw.0),
            _ => Err(Error::refused(
                "Library::as_raw",
                ErrorKind::NotSupported,
                "HIP has libraries from ROCm 7.1 on",
            )),
        }
    }

    fn on(&self, device: Device) -> Result<&Module> {
        crate::ensure_callable()?;
        self.loaded[device.ordinal()].get_or_try_init(|| match self.load(device) {
            Err(error) if error.kind() == ErrorKind::UnsupportedVersion => device.load(&self.code),
            module => module,
        })
    }

    fn load(&self, device: Device) -> Result<Module> {
        Module::load(device, &self.code, |image| {
            let code = image.bytes.as_ptr().cast();
            // SAFETY: the image is whole, is a compiler's output, and outlives the library. Both
            // lists of options are empty.
            let raw = unsafe {
                fetch!(hipLibraryLoadData(
                    out,
                    code,
                    null_mut(),
                    null_mut(),
                    0,
                    null_mut(),
                    null_mut(),
                    0
                ))?
            };
            Ok(Raw::Library(Handle(raw)))
        })
    }
}

fn enumerate(module: &Module, library: hipLibrary_t) -> Result<Vec<Kernel>> {
    // SAFETY: the library lives as long as `module`, and HIP writes one integer.
    let count = unsafe { fetch!(hipLibraryGetKernelCount(out, library))? };
    let mut handles = vec![null_mut(); count as usize];
    if count > 0 {
        // SAFETY: there is room for `count` handles.
        unsafe {
            call!(hipLibraryEnumerateKernels(
                handles.as_mut_ptr(),
                count,
                library
            ))?
        };
    }
    let mut kernels = Vec::new();
    for raw in handles {
        // SAFETY: the kernel and its name live as long as the library.
        let name = unsafe { text_at(fetch!(hipKernelGetName(out, raw))?) };
        // HIP also lists device constructors, which are not for launching.
        if let Ok(signature) = module.signature_of(&name) {
            // SAFETY: the kernel is this library's, and its handle is a function's too.
            kernels.push(unsafe { Kernel::new(module, raw.cast(), name, signature)? });
        }
    }
    kernels.sort_by(|a, b| a.name().cmp(b.name()));
    Ok(kernels)
}
