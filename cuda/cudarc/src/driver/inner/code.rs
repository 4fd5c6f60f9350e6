//! The module behind a `CUmodule`.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use hip::rtc::Program;
use hip::{CodeObject, Device, Module};

use super::Function;
use crate::driver::DriverError;
use crate::driver::sys::{CUdeviceptr, CUresult};
use crate::source::Source;
use crate::status::{Told, lock};

type Loaded = (CodeObject, Module);

#[derive(Debug)]
pub(crate) struct Code {
    device: Device,
    /// Absent for machine code.
    source: Option<Source>,
    whole: Mutex<Option<Loaded>>,
    /// candle looks a kernel up for each launch.
    functions: RwLock<HashMap<String, Arc<Function>>>,
    globals: Mutex<HashMap<String, (CUdeviceptr, usize)>>,
}

impl Code {
    fn new(device: Device, source: Option<Source>, whole: Option<Loaded>) -> Self {
        Self {
            device,
            source,
            whole: Mutex::new(whole),
            functions: RwLock::default(),
            globals: Mutex::default(),
        }
    }

    pub(crate) fn from_text(device: Device, text: &str) -> Result<Self, DriverError> {
        let Some(source) = Source::parse(text) else {
            let cause = "NVIDIA's PTX does not run on an AMD GPU; give its CUDA source to \
                         nvrtc::compile_ptx, or build it with the stand-in for cudaforge";
            return Err(DriverError::because(
                CUresult::CUDA_ERROR_INVALID_PTX,
                cause,
            ));
        };
        let is_split = source.is_split;
        let code = Self::new(device, Some(source), None);
        if !is_split {
            code.whole()?;
        }
        Ok(code)
    }

    /// # Safety
    ///
    /// Unless the bytes are text, they are a compiler's intact output.
    pub(crate) unsafe fn from_bytes(device: Device, bytes: &[u8]) -> Result<Self, DriverError> {
        let text = str::from_utf8(bytes).map(|text| text.trim_end_matches('\0'));
        if let Some(text) = text
            .ok()
            .filter(|text| !text.is_empty() && !text.contains('\0'))
        {
            return Self::from_text(device, text);
        }
        // SAFETY: the caller's promise.
        let code = unsafe { CodeObject::from_bytes(bytes) }
            .map_err(|error| DriverError::because(CUresult::CUDA_ERROR_INVALID_IMAGE, error))?;
        let module = device.load(&code).told()?;
        Ok(Self::new(device, None, Some((code, module))))
    }

    /// # Safety
    ///
    /// As for [`from_bytes`](Self::from_bytes).
    pub(crate) unsafe fn from_file(device: Device, path: &Path) -> Result<Self, DriverError> {
        let bytes = std::fs::read(path).map_err(|error| {
            let cause = format_args!("{}: {error}", path.display());
            DriverError::because(CUresult::CUDA_ERROR_FILE_NOT_FOUND, cause)
        })?;
        // SAFETY: the caller's promise.
        unsafe { Self::from_bytes(device, &bytes) }
    }

    fn load(&self, program: Result<Program, String>) -> Result<Loaded, DriverError> {
        let code = program
            .map_err(DriverError::invalid)?
            .compile(self.device)
            .told()?;
        let module = self.device.load(&code).told()?;
        Ok((code, module))
    }

    fn whole(&self) -> Result<Loaded, DriverError> {
        let mut whole = lock(&self.whole);
        match (&*whole, &self.source) {
            (Some(loaded), _) => Ok(loaded.clone()),
            (None, Some(source)) => Ok(whole.insert(self.load(source.whole())?).clone()),
            (None, None) => unreachable!("machine code is loaded at once"),
        }
    }

    fn remembered(
        &self,
        name: &str,
        find: impl FnOnce() -> Result<Function, DriverError>,
    ) -> Result<Arc<Function>, DriverError> {
        let functions = self
            .functions
            .read()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(function) = functions.get(name) {
            return Ok(function.clone());
        }
        drop(functions);
        let function = Arc::new(find()?);
        let mut functions = self
            .functions
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        Ok(functions.entry(name.into()).or_insert(function).clone())
    }

    /// The kernel with this symbol, which lives at least as long as `self`.
    pub(crate) fn function(&self, symbol: &str) -> Result<Arc<Function>, DriverError> {
        self.remembered(symbol, || {
            let (code, module) = match &self.source {
                Some(source) if source.can_pick(symbol) => self.load(source.only(symbol))?,
                _ => self.whole()?,
            };
            Function::new(&code, &module, symbol)
        })
    }

    /// The kernel that a C++ expression names, such as `sum<float, 4>`.
    pub(crate) fn instance(&self, expression: &str) -> Result<Arc<Function>, DriverError> {
        self.remembered(expression, || {
            let Some(source) = self.source.as_ref().filter(|source| !source.has_globals) else {
                return self.sharing_globals(expression);
            };
            let (code, module) = self.load(source.only(expression))?;
            Function::new(&code, &module, expression)
        })
    }

    /// A kernel that was compiled alone would have a copy of the variables to itself.
    fn sharing_globals(&self, name: &str) -> Result<Function, DriverError> {
        let (code, module) = self.whole()?;
        Function::new(&code, &module, name).map_err(|_| {
            DriverError::unsupported(format_args!(
                "launching {name} from C++: in a file with __device__ or __constant__ variables, \
                 a kernel must be extern \"C\""
            ))
        })
    }

    /// The address and size of a variable. Finding it the first time waits for the null stream.
    pub(crate) fn global(&self, name: &str) -> Result<(CUdeviceptr, usize), DriverError> {
        let mut globals = lock(&self.globals);
        if let Some(known) = globals.get(name) {
            return Ok(*known);
        }
        let global = (self
            .whole()?
            .1
            .global::<u8>(&self.device.null_stream().told()?, name))
        .map_err(|error| DriverError::because(CUresult::CUDA_ERROR_NOT_FOUND, error))?;
        let found = (
            global.as_raw().expose_provenance() as CUdeviceptr,
            global.len(),
        );
        Ok(*globals.entry(name.into()).or_insert(found))
    }
}
