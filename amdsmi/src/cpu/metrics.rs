//! The table of an MI300A's firmware.

use super::Cpu;
use crate::Result;

readings! {
    /// The readings of a whole MI300A, all from one moment.
    struct CpuMetrics {
        /// The version of the firmware's table.
        revision: u32,
        /// The temperature at the hottest spot of any die.
        hotspot_celsius: f64,
        /// That of the hottest voltage regulator.
        regulator_celsius: f64,
        /// That of the hottest stack of HBM.
        memory_celsius: f64,
        /// The power of all dies and the memory.
        watts: f64,
        /// The cap on it.
        cap_watts: f64,
        /// The energy counter of all dies and the memory.
        joules: f64,
        /// That of the CPU's dies.
        cpu_joules: f64,
        /// That of the GPU's dies.
        graphics_joules: f64,
        /// That of the memory.
        memory_joules: f64,
        /// The share of time in which the CPU's cores were awake.
        cpu_percent: f64,
        /// The GPU's activity.
        graphics_percent: f64,
        /// The share of the memory's bandwidth that is used.
        memory_percent: f64,
    }
}

impl Cpu {
    /// The firmware's table of readings, which only an MI300A has.
    #[doc(alias = "amdsmi_get_hsmp_metrics_table")]
    #[doc(alias = "amdsmi_get_hsmp_metrics_table_version")]
    pub fn metrics(&self) -> Result<CpuMetrics> {
        let revision = get!(self, V26, amdsmi_get_hsmp_metrics_table_version)?;
        let raw = get!(self, V26, amdsmi_get_hsmp_metrics_table)?;
        // The numbers have 10 bits of fraction, and the counters 16.
        let celsius = |bits: u32| f64::from(bits.cast_signed()) / 1024.0;
        let number = |bits: u32| f64::from(bits) / 1024.0;
        let joules = |bits: u64| bits as f64 / 65536.0;
        Ok(CpuMetrics {
            revision,
            hotspot_celsius: celsius(raw.max_socket_temperature),
            regulator_celsius: celsius(raw.max_vr_temperature),
            memory_celsius: celsius(raw.max_hbm_temperature),
            watts: number(raw.socket_power),
            cap_watts: number(raw.socket_power_limit),
            joules: joules(raw.socket_energy_acc),
            cpu_joules: joules(raw.ccd_energy_acc),
            graphics_joules: joules(raw.xcd_energy_acc),
            memory_joules: joules(raw.hbm_energy_acc),
            cpu_percent: number(raw.socket_c0_residency),
            graphics_percent: number(raw.socket_gfx_busy),
            memory_percent: number(raw.dram_bandwidth_utilization),
        })
    }
}
