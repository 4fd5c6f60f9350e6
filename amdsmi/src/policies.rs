//! Settings of the firmware and of the driver's scheduler.

use std::ffi::c_char;

use amdsmi_sys::{amdsmi_dpm_policy_entry_t, amdsmi_dpm_policy_t};

use crate::error::ensure;
use crate::ffi::{first, text};
use crate::version::Since;
use crate::{Gpu, Result};

readings! {
    /// One choice of a setting.
    struct Policy {
        /// What to pass to choose it.
        id: u32,
        /// The driver's words for it.
        description: String,
    }

    /// The choices of a setting.
    struct Policies {
        /// All of them.
        available: Vec<Policy>,
        /// The one in force.
        current: Option<Policy>,
    }
}

choices! {
    /// Arithmetic that the peak TOPS limiter can favour.
    enum LimiterFormat: amdsmi_ptl_data_format_t {
        /// Matrices of `i8`.
        I8 = AMDSMI_PTL_DATA_FORMAT_I8,
        /// Matrices of 8-bit floats.
        F8 = AMDSMI_PTL_DATA_FORMAT_F8,
        /// Matrices of `f16`.
        F16 = AMDSMI_PTL_DATA_FORMAT_F16,
        /// Matrices of `bf16`.
        Bf16 = AMDSMI_PTL_DATA_FORMAT_BF16,
        /// Matrices of `f32`.
        F32 = AMDSMI_PTL_DATA_FORMAT_F32,
        /// Matrices of `f64`.
        F64 = AMDSMI_PTL_DATA_FORMAT_F64,
        /// Vector instructions.
        Vector = AMDSMI_PTL_DATA_FORMAT_VECTOR,
    }
}

/// Before ROCm 7.11 the library writes entries of 36 bytes, which all lie in the first of ours.
fn packed_policies(start: &amdsmi_dpm_policy_entry_t, count: usize) -> Vec<Policy> {
    let id = start
        .policy_id
        .to_ne_bytes()
        .map(|byte| c_char::from_ne_bytes([byte]));
    let bytes = [&id[..], &start.policy_description].concat();
    let policies = bytes.chunks_exact(36).take(count).map(|entry| Policy {
        id: u32::from_ne_bytes([0, 1, 2, 3].map(|index| entry[index].to_ne_bytes()[0])),
        description: text(&entry[4..]),
    });
    policies.collect()
}

impl Policies {
    fn new(raw: &amdsmi_dpm_policy_t) -> Self {
        let entries = first(&raw.policies, raw.num_supported);
        let available = entries.iter().map(|raw| Policy {
            id: raw.policy_id,
            description: text(&raw.policy_description),
        });
        let mut available: Vec<_> = available.collect();
        if available
            .get(1)
            .is_some_and(|second| second.description.is_empty())
        {
            available = packed_policies(&entries[0], entries.len());
        }
        Self {
            current: available.get(raw.current as usize).cloned(),
            available,
        }
    }

    pub(crate) fn offers(&self, id: u32) -> bool {
        self.available.iter().any(|policy| policy.id == id)
    }
}

impl Gpu {
    /// The choices for the SoC's power state.
    #[doc(alias = "amdsmi_get_soc_pstate")]
    pub fn soc_policies(&self) -> Result<Policies> {
        Ok(Policies::new(&get!(self, V26, amdsmi_get_soc_pstate)?))
    }

    /// Chooses one of the [`soc_policies`](Self::soc_policies). Needs root.
    #[doc(alias = "amdsmi_set_soc_pstate")]
    pub fn set_soc_policy(&self, id: u32) -> Result<()> {
        ensure!(
            self.soc_policies()?.offers(id),
            "the GPU has no SoC policy {id}"
        );
        set!(self, V26, amdsmi_set_soc_pstate, id)
    }

    /// The choices for powering idle XGMI links down.
    #[doc(alias = "amdsmi_get_xgmi_plpd")]
    pub fn xgmi_policies(&self) -> Result<Policies> {
        Ok(Policies::new(&get!(self, V26, amdsmi_get_xgmi_plpd)?))
    }

    /// Chooses one of the [`xgmi_policies`](Self::xgmi_policies). Needs root.
    #[doc(alias = "amdsmi_set_xgmi_plpd")]
    pub fn set_xgmi_policy(&self, id: u32) -> Result<()> {
        ensure!(
            self.xgmi_policies()?.offers(id),
            "the GPU has no XGMI policy {id}"
        );
        set!(self, V26, amdsmi_set_xgmi_plpd, id)
    }

    /// Whether processes take turns on the GPU, with its registers cleared between them.
    #[doc(alias = "amdsmi_get_gpu_process_isolation")]
    pub fn isolates_processes(&self) -> Result<bool> {
        Ok(get!(self, V26, amdsmi_get_gpu_process_isolation)? != 0)
    }

    /// Turns the isolation of processes on or off. Needs root.
    #[doc(alias = "amdsmi_set_gpu_process_isolation")]
    pub fn set_process_isolation(&self, isolate: bool) -> Result<()> {
        set!(self, V26, amdsmi_set_gpu_process_isolation, isolate.into())
    }

    /// Clears the compute units' registers and local memory. Needs root.
    #[doc(alias = "amdsmi_clean_gpu_local_data")]
    pub fn clear_local_data(&self) -> Result<()> {
        set!(self, V26, amdsmi_clean_gpu_local_data)
    }

    /// Whether the peak TOPS limiter is on.
    #[doc(alias = "amdsmi_get_gpu_ptl_state")]
    pub fn limits_peak_tops(&self) -> Result<bool> {
        get!(self, V26, amdsmi_get_gpu_ptl_state)
    }

    /// Turns the peak TOPS limiter on or off. Needs root.
    #[doc(alias = "amdsmi_set_gpu_ptl_state")]
    pub fn set_peak_tops_limiter(&self, on: bool) -> Result<()> {
        set!(self, V26, amdsmi_set_gpu_ptl_state, on)?;
        // Version 26 writes a word that the driver may ignore, and reports success.
        match self.smi().version() {
            old if old.major < 27 && self.limits_peak_tops()? != on => {
                old.admit("amdsmi_set_gpu_ptl_state", Since::V27)
            }
            _ => Ok(()),
        }
    }

    /// The two formats that the limiter favours.
    #[doc(alias = "amdsmi_get_gpu_ptl_formats")]
    pub fn limiter_formats(&self) -> Result<[Option<LimiterFormat>; 2]> {
        let mut one = Default::default();
        let other = get!(self, V26, amdsmi_get_gpu_ptl_formats, &mut one)?;
        // Two zeros mean that the limiter has never been on.
        Ok([one, other].map(|raw| LimiterFormat::from_raw(raw).filter(|_| one != other)))
    }

    /// Sets the two formats that the limiter favours. Needs root.
    #[doc(alias = "amdsmi_set_gpu_ptl_formats")]
    pub fn set_limiter_formats(&self, [one, other]: [LimiterFormat; 2]) -> Result<()> {
        ensure!(one != other, "the limiter's formats are both {one:?}");
        set!(
            self,
            V26,
            amdsmi_set_gpu_ptl_formats,
            one.as_raw(),
            other.as_raw()
        )
    }
}
