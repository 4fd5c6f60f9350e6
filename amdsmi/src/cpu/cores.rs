//! A CPU's cores, one by one.

use amdsmi_sys::amdsmi_processor_handle;

use super::Mailbox;
use super::clocks::check_boost_limit;
use crate::ffi::{TEXT_BYTES, list, text};
use crate::smi::Handle;
use crate::{Result, Smi};

/// A core, with all of its threads. Its readings and settings need root.
#[derive(Clone, Debug)]
pub struct CpuCore {
    mailbox: Mailbox,
    handle: Handle,
    index: u8,
}

impl Smi {
    /// The cores that the library can reach, which are those of the first socket, up to 256.
    ///
    /// # Errors
    ///
    /// Unless the library was started by [`with_cpus`](Self::with_cpus).
    #[doc(
        alias = "amdsmi_get_cpucore_handles",
        alias = "amdsmi_get_processor_info"
    )]
    pub fn cpu_cores(&self) -> Result<Vec<CpuCore>> {
        let mailbox = self.mailbox()?;
        // SAFETY: the function follows the protocol of `list`.
        let handles =
            unsafe { list(|count, out| call!(self, V26, amdsmi_get_cpucore_handles(count, out))) }?;
        let mut cores = Vec::new();
        // The library cuts a core's number to a byte.
        for (index, raw) in (0..=u8::MAX).zip(handles) {
            let mut number = [0; TEXT_BYTES + 1];
            // SAFETY: the handle is live, and `number` has the room that is stated.
            unsafe {
                call!(
                    self,
                    V26,
                    amdsmi_get_processor_info(raw, TEXT_BYTES, number.as_mut_ptr())
                )
            }?;
            // It numbers each socket's cores from 0, and then takes them for the first socket's.
            if text(&number) != index.to_string() {
                break;
            }
            cores.push(CpuCore {
                mailbox: mailbox.clone(),
                handle: Handle::new(raw),
                index,
            });
        }
        Ok(cores)
    }
}

impl CpuCore {
    /// Its handle for the raw bindings.
    pub fn as_raw(&self) -> amdsmi_processor_handle {
        self.handle.raw()
    }

    /// Linux's number for its first thread.
    pub fn index(&self) -> usize {
        self.index.into()
    }

    fn smi(&self) -> &Mailbox {
        &self.mailbox
    }

    /// Its energy counter. Before Zen 5 it needs the driver `amd_energy` or `msr`.
    #[doc(alias = "amdsmi_get_cpu_core_energy")]
    pub fn joules(&self) -> Result<f64> {
        Ok(get!(self, V26, amdsmi_get_cpu_core_energy)? as f64 / 1e6)
    }

    /// The most that it may run at now.
    #[doc(alias = "amdsmi_get_cpu_core_current_freq_limit")]
    pub fn clock_limit_mhz(&self) -> Result<u32> {
        get!(self, V26, amdsmi_get_cpu_core_current_freq_limit)
    }

    /// The cap on its clock.
    #[doc(alias = "amdsmi_get_cpu_core_boostlimit")]
    pub fn boost_limit_mhz(&self) -> Result<u32> {
        get!(self, V26, amdsmi_get_cpu_core_boostlimit)
    }

    /// Caps its clock.
    #[doc(alias = "amdsmi_set_cpu_core_boostlimit")]
    pub fn set_boost_limit_mhz(&self, mhz: u32) -> Result<()> {
        check_boost_limit(mhz)?;
        set!(self, V26, amdsmi_set_cpu_core_boostlimit, mhz)
    }
}
