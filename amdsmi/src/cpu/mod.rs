//! EPYC processors and the CPU of an MI300A, through their firmware's mailbox (HSMP).

mod clocks;
mod cores;
mod links;
mod mailbox;
mod memory;
mod metrics;
mod power;

use amdsmi_sys::amdsmi_processor_handle;
pub use clocks::*;
pub use cores::CpuCore;
pub use links::*;
use mailbox::Mailbox;
pub use memory::*;
pub use metrics::*;
pub use power::*;

use crate::error::ensure;
use crate::ffi::{known_text, list};
use crate::smi::Handle;
use crate::version::Since;
use crate::{Result, Smi, Version};

readings! {
    /// What a CPU is.
    struct CpuIdentity {
        /// The marketing name.
        name: Option<String>,
        /// CPUID's family, such as `0x1a` for Zen 5.
        family: u32,
        /// CPUID's model.
        model: u32,
        /// Two with SMT, and otherwise one.
        threads_per_core: u32,
        /// Linux's number for its first core that is online.
        first_core: u32,
    }

    /// The versions of the software under a CPU.
    struct CpuFirmware {
        /// The power management firmware's.
        version: Version,
        /// That of the mailbox's protocol, which decides what the CPU can tell.
        protocol: u32,
        /// The major and minor version of the kernel's driver.
        driver: Option<(u32, u32)>,
    }
}

/// One socket's CPU. Settings, and readings that take an argument, need root.
#[derive(Clone, Debug)]
pub struct Cpu {
    mailbox: Mailbox,
    handle: Handle,
    socket: usize,
}

impl Smi {
    /// Each socket's CPU. There is none unless it is Zen 3 or later and `amd_hsmp` is loaded.
    ///
    /// # Errors
    ///
    /// Unless the library was started by [`with_cpus`](Self::with_cpus).
    #[doc(alias = "amdsmi_get_cpu_handles")]
    pub fn cpus(&self) -> Result<Vec<Cpu>> {
        let mailbox = self.mailbox()?;
        // SAFETY: the function follows the protocol of `list`.
        let handles =
            unsafe { list(|count, out| call!(self, V26, amdsmi_get_cpu_handles(count, out))) }?;
        let cpus = handles.into_iter().enumerate().map(|(socket, raw)| Cpu {
            mailbox: mailbox.clone(),
            handle: Handle::new(raw),
            socket,
        });
        Ok(cpus.collect())
    }

    fn mailbox(&self) -> Result<Mailbox> {
        ensure!(
            self.has_cpus(),
            "AMD SMI runs without CPUs: start it with `Smi::with_cpus`"
        );
        Ok(Mailbox(self.clone()))
    }
}

impl Cpu {
    /// Its handle for the raw bindings.
    pub fn as_raw(&self) -> amdsmi_processor_handle {
        self.handle.raw()
    }

    /// The number of its socket.
    pub fn socket(&self) -> usize {
        self.socket
    }

    fn smi(&self) -> &Mailbox {
        &self.mailbox
    }

    /// Refuses a function that older versions answer for the first socket, whichever is asked.
    fn admit_socket(&self, function: &'static str) -> Result<()> {
        match self.socket {
            0 => Ok(()),
            _ => self.mailbox.version().admit(function, Since::V27),
        }
    }

    /// What it is.
    #[doc(alias = "amdsmi_get_cpu_model_name", alias = "amdsmi_get_cpu_family")]
    #[doc(alias = "amdsmi_get_cpu_model", alias = "amdsmi_get_threads_per_core")]
    #[doc(alias = "amdsmi_first_online_core_on_cpu_socket")]
    pub fn identity(&self) -> Result<CpuIdentity> {
        let (smi, mut family, mut model, mut threads_per_core) = (self.smi(), 0, 0, 0);
        // SAFETY: each function writes one number.
        unsafe {
            call!(smi, V26, amdsmi_get_cpu_family(&mut family))?;
            call!(smi, V26, amdsmi_get_cpu_model(&mut model))?;
            call!(smi, V26, amdsmi_get_threads_per_core(&mut threads_per_core))?;
        }
        Ok(CpuIdentity {
            name: known_text(&get!(self, V26, amdsmi_get_cpu_model_name)?.model_name),
            family,
            model,
            threads_per_core,
            first_core: get!(self, V26, amdsmi_first_online_core_on_cpu_socket)?,
        })
    }

    /// The versions of its firmware and driver.
    #[doc(alias = "amdsmi_get_cpu_smu_fw_version")]
    #[doc(alias = "amdsmi_get_cpu_hsmp_proto_ver")]
    #[doc(alias = "amdsmi_get_cpu_hsmp_driver_version")]
    pub fn firmware(&self) -> Result<CpuFirmware> {
        let raw = get!(self, V26, amdsmi_get_cpu_smu_fw_version)?;
        // A driver that is built into the kernel has no version.
        let driver = get!(self, V26, amdsmi_get_cpu_hsmp_driver_version).ok();
        Ok(CpuFirmware {
            version: Version::new(raw.major.into(), raw.minor.into(), raw.debug.into()),
            protocol: get!(self, V26, amdsmi_get_cpu_hsmp_proto_ver)?,
            driver: driver.map(|driver| (driver.major, driver.minor)),
        })
    }
}

/// The ends of a range, unless it is empty or goes past `most`.
fn ends(what: &str, range: std::ops::RangeInclusive<u8>, most: u8) -> Result<(u8, u8)> {
    ensure!(
        !range.is_empty() && *range.end() <= most,
        "{what} {range:?} are not a range within 0..={most}"
    );
    Ok(range.into_inner())
}
