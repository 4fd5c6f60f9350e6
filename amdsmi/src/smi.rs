//! Starting the library, and finding GPUs.

use std::ffi::c_void;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use amdsmi_sys::{
    amdsmi_bdf_t, amdsmi_init_flags_t as Flags, amdsmi_processor_handle,
    amdsmi_processor_type_t as Processor, amdsmi_status_t as Status,
};
use rocm_loader::Machine;

use crate::error::{check, ensure};
use crate::ffi::{TEXT_BYTES, list, text};
use crate::version::Since;
use crate::{Error, PciAddress, Result, Version, version};

/// The library once it runs. Every call holds this lock, as the library races with itself.
static RUNNING: Mutex<Option<Smi>> = Mutex::new(None);

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn start(has_cpus: bool) -> Result<Smi> {
    let admit = |found: Version| found.admit("amdsmi_init", Since::V24).map(|()| found);
    let mut flags = Flags::AMDSMI_INIT_AMD_GPUS.0;
    match version() {
        // Old versions tell their number only once they run.
        Err(error) if error.is(Status::AMDSMI_STATUS_NOT_INIT) => {}
        found if has_cpus && admit(found.clone()?)?.major >= Since::V26 as u32 => {
            let has_gpus = Path::new("/sys/module/amdgpu").exists();
            flags = Flags::AMDSMI_INIT_AMD_CPUS.0 | if has_gpus { flags } else { 0 };
        }
        found => _ = admit(found?)?,
    }
    // SAFETY: the function takes a number in all these versions, and the caller holds the lock.
    let status = unsafe { amdsmi_sys::amdsmi_init(flags.into()) }?;
    check("amdsmi_init", status).map_err(|error| match Machine::current().device_obstacle() {
        Some(diagnosis) if !has_cpus => Error::NoGpu { status, diagnosis },
        _ => error,
    })?;
    let version = version().and_then(admit)?;
    Ok(Smi { version, has_cpus })
}

/// One of the library's handles, which any thread may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Handle(usize);

impl Handle {
    pub(crate) fn new(raw: *mut c_void) -> Self {
        Self(raw.expose_provenance())
    }

    pub(crate) fn raw(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }
}

/// The running library. Any thread may create and use one, and calls take turns.
///
/// The library is never shut down, since that would stop it for other code in the process too.
#[derive(Clone, Debug)]
pub struct Smi {
    version: Version,
    has_cpus: bool,
}

impl Smi {
    /// Loads and starts the library, unless it is running.
    ///
    /// # Errors
    ///
    /// If AMD SMI is not installed or older than that of ROCm 6.1, or amdgpu is not loaded.
    /// [`Error::diagnosis`] has the cause and the cure.
    #[doc(alias = "amdsmi_init")]
    pub fn new() -> Result<Self> {
        Self::running(false)
    }

    /// As [`new`](Self::new), and for the [`cpus`](Self::cpus) too. It needs no GPU.
    ///
    /// # Errors
    ///
    /// Also if the library already runs without CPUs, since it looks for them only when it starts.
    pub fn with_cpus() -> Result<Self> {
        let smi = Self::running(true)?;
        ensure!(
            smi.has_cpus,
            "AMD SMI already runs without CPUs: call `Smi::with_cpus` before `Smi::new`"
        );
        Ok(smi)
    }

    fn running(has_cpus: bool) -> Result<Self> {
        let mut running = lock(&RUNNING);
        let smi = running.clone().map_or_else(|| start(has_cpus), Ok)?;
        Ok(running.insert(smi).clone())
    }

    /// The library's version.
    pub fn version(&self) -> Version {
        self.version
    }

    pub(crate) fn has_cpus(&self) -> bool {
        self.has_cpus
    }

    /// Every GPU, whatever `HIP_VISIBLE_DEVICES` says. The order is not HIP's.
    pub fn gpus(&self) -> Result<Vec<Gpu>> {
        let mut gpus = Vec::new();
        for socket in self.sockets()? {
            gpus.extend(socket.gpus()?);
        }
        Ok(gpus)
    }

    /// The physical packages. A partitioned one holds several GPUs, and a CPU's holds none.
    #[doc(alias = "amdsmi_get_socket_handles")]
    pub fn sockets(&self) -> Result<Vec<Socket>> {
        // SAFETY: the function follows the protocol of `list`.
        let handles =
            unsafe { list(|count, out| call!(self, V24, amdsmi_get_socket_handles(count, out))) }?;
        let socket = |raw| Socket {
            smi: self.clone(),
            handle: Handle::new(raw),
        };
        Ok(handles.into_iter().map(socket).collect())
    }

    /// The GPU at this place on the PCI bus.
    #[doc(alias = "amdsmi_get_processor_handle_from_bdf")]
    pub fn gpu_at(&self, address: PciAddress) -> Result<Gpu> {
        let bdf = amdsmi_bdf_t {
            as_uint: address.to_bits()?,
        };
        let mut raw = std::ptr::null_mut();
        // SAFETY: the function writes one handle.
        match unsafe {
            call!(
                self,
                V24,
                amdsmi_get_processor_handle_from_bdf(bdf, &mut raw)
            )
        } {
            // The search ends with the second status when it comes to a CPU.
            Err(error)
                if error.is(Status::AMDSMI_STATUS_API_FAILED)
                    || error.is(Status::AMDSMI_STATUS_NOT_SUPPORTED) =>
            {
                Err(Error::NoGpuAt(address))
            }
            result => result.map(|()| self.adopt(raw)),
        }
    }

    /// The GPU of a handle from the raw bindings.
    ///
    /// # Safety
    ///
    /// The handle must be a GPU's, and from after the library last started.
    pub unsafe fn gpu_from_raw(&self, raw: amdsmi_processor_handle) -> Gpu {
        self.adopt(raw)
    }

    pub(crate) fn adopt(&self, raw: amdsmi_processor_handle) -> Gpu {
        Gpu {
            smi: self.clone(),
            handle: Handle::new(raw),
        }
    }

    /// Makes a call under the lock, if the installed version has the types that it uses.
    pub(crate) fn enter(
        &self,
        function: &'static str,
        since: Since,
        call: impl FnOnce() -> Result<Status, amdsmi_sys::Error>,
    ) -> Result<()> {
        self.version().admit(function, since)?;
        let _turn = lock(&RUNNING);
        check(function, call()?)
    }
}

/// A physical package.
#[derive(Clone, Debug)]
pub struct Socket {
    smi: Smi,
    handle: Handle,
}

impl Socket {
    /// The library's name for it, which is the start of its PCI address.
    #[doc(alias = "amdsmi_get_socket_info")]
    pub fn name(&self) -> Result<String> {
        let mut name = [0; TEXT_BYTES + 1];
        let socket = self.handle.raw();
        // SAFETY: the handle is live, and `name` has the room that is stated.
        unsafe {
            call!(
                self.smi,
                V24,
                amdsmi_get_socket_info(socket, TEXT_BYTES, name.as_mut_ptr())
            )
        }?;
        Ok(text(&name))
    }

    /// The number of its GPUs, which is more than one if it is partitioned.
    #[doc(alias = "amdsmi_get_processor_handles_by_type")]
    pub fn gpu_count(&self) -> Result<usize> {
        let (socket, kind) = (self.handle.raw(), Processor::AMDSMI_PROCESSOR_TYPE_AMD_GPU);
        let (mut count, no_array) = (0, std::ptr::null_mut());
        // SAFETY: the handle is live, and without an array the function writes one number.
        unsafe {
            call!(
                self.smi,
                V26,
                amdsmi_get_processor_handles_by_type(socket, kind, no_array, &mut count)
            )
        }?;
        Ok(count as usize)
    }

    /// Its GPUs.
    #[doc(
        alias = "amdsmi_get_processor_handles",
        alias = "amdsmi_get_processor_type"
    )]
    pub fn gpus(&self) -> Result<Vec<Gpu>> {
        let (smi, socket) = (&self.smi, self.handle.raw());
        // SAFETY: the handle is live, and the function follows the protocol of `list`.
        let handles = unsafe {
            list(|count, out| call!(smi, V24, amdsmi_get_processor_handles(socket, count, out)))
        }?;
        // Other code in the process may have started the library for CPUs too.
        let mut gpus = Vec::new();
        for processor in handles.into_iter().map(|raw| smi.adopt(raw)) {
            if get!(processor, V24, amdsmi_get_processor_type)?
                == Processor::AMDSMI_PROCESSOR_TYPE_AMD_GPU
            {
                gpus.push(processor);
            }
        }
        Ok(gpus)
    }
}

/// A GPU, or one partition of one.
#[derive(Clone, Debug)]
pub struct Gpu {
    smi: Smi,
    handle: Handle,
}

impl Gpu {
    /// The library that it came from.
    pub fn smi(&self) -> &Smi {
        &self.smi
    }

    /// Its handle for the raw bindings.
    pub fn as_raw(&self) -> amdsmi_processor_handle {
        self.handle.raw()
    }

    /// Resets the GPU, which ends the work of every process on it. Needs root.
    #[doc(alias = "amdsmi_reset_gpu")]
    pub fn reset(&self) -> Result<()> {
        set!(self, V26, amdsmi_reset_gpu)
    }
}

impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        self.handle == other.handle
    }
}

impl Eq for Gpu {}

impl std::hash::Hash for Gpu {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.handle.hash(state);
    }
}
