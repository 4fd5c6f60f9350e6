//! A CPU's DDR memory.

use super::Cpu;
use crate::Result;

readings! {
    /// The traffic to a socket's memory.
    struct MemoryTraffic {
        /// What it carries.
        gigabytes_per_second: u32,
        /// The most that it could.
        max_gigabytes_per_second: u32,
        /// The first as a share of the second.
        percent: u32,
    }

    /// A memory module.
    struct Dimm {
        /// Its power.
        milliwatts: u32,
        /// Its temperature.
        celsius: f32,
        /// Whether its heat has doubled the rate of refreshes, which takes bandwidth.
        refreshes_twice: bool,
    }
}

impl Cpu {
    /// The traffic to its DDR memory.
    #[doc(alias = "amdsmi_get_cpu_ddr_bw")]
    pub fn memory_traffic(&self) -> Result<MemoryTraffic> {
        self.admit_socket("amdsmi_get_cpu_ddr_bw")?;
        let raw = get!(self, V26, amdsmi_get_cpu_ddr_bw)?;
        Ok(MemoryTraffic {
            gigabytes_per_second: raw.utilized_bw,
            max_gigabytes_per_second: raw.max_bw,
            percent: raw.utilized_pct,
        })
    }

    /// The memory module with this address, which is encoded as in the CPU's manual (PPR).
    #[doc(alias = "amdsmi_get_cpu_dimm_power_consumption")]
    #[doc(alias = "amdsmi_get_cpu_dimm_thermal_sensor")]
    #[doc(alias = "amdsmi_get_cpu_dimm_temp_range_and_refresh_rate")]
    pub fn dimm(&self, address: u8) -> Result<Dimm> {
        let power = get!(self, V26, amdsmi_get_cpu_dimm_power_consumption, address)?;
        let heat = get!(self, V26, amdsmi_get_cpu_dimm_thermal_sensor, address)?;
        let refresh = get!(
            self,
            V26,
            amdsmi_get_cpu_dimm_temp_range_and_refresh_rate,
            address
        )?;
        Ok(Dimm {
            milliwatts: power.power().into(),
            celsius: heat.temp,
            refreshes_twice: refresh.ref_rate() != 0,
        })
    }
}
