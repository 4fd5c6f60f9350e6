//! The firmware's tables.

use std::ffi::c_void;

use amdsmi_sys::{amdsmi_apu_metrics_t, amdsmi_gpu_metrics_t, amdsmi_name_value_t};

use crate::ffi::{Out, known, known_small, text};
use crate::{Gpu, Result, Version, generated};

readings! {
    /// The firmware's table of readings, all from one moment. Its format decides which it has.
    struct Metrics {
        /// When it was read, by the driver's clock.
        timestamp_ns: Option<u64>,
        /// The temperature at the edge of the die.
        edge_celsius: Option<u32>,
        /// The temperature at its hottest spot.
        hotspot_celsius: Option<u32>,
        /// The memory's temperature.
        memory_celsius: Option<u32>,
        /// The temperature of each stack of HBM.
        hbm_celsius: Vec<Option<u32>>,
        /// The temperatures of the voltage regulators for graphics, the SoC and the memory.
        regulator_celsius: [Option<u32>; 3],
        /// The compute units' activity.
        graphics_percent: Option<u32>,
        /// The memory controller's activity.
        memory_percent: Option<u32>,
        /// Each video engine's activity.
        video_percent: Vec<Option<u32>>,
        /// The power at this moment, or else its recent average.
        watts: Option<u32>,
        /// The graphics clock.
        graphics_mhz: Option<u32>,
        /// The graphics clock of each compute die.
        die_mhz: Vec<Option<u32>>,
        /// The SoC's clock.
        soc_mhz: Option<u32>,
        /// The memory's clock.
        memory_mhz: Option<u32>,
        /// The fan's speed.
        fan_rpm: Option<u32>,
        /// Whether anything slows the GPU down.
        throttled: Option<bool>,
        /// What does, as the kernel's `SMU_THROTTLER_*` bits: power from bit 0, current from
        /// bit 16 and heat from bit 32.
        throttle_causes: Option<u64>,
        /// The PCIe link's width.
        pcie_lanes: Option<u32>,
        /// The PCIe link's speed.
        pcie_megatransfers: Option<u32>,
        /// What each XGMI link has read.
        xgmi_read_kib: Vec<Option<u64>>,
        /// What each XGMI link has written.
        xgmi_written_kib: Vec<Option<u64>>,
    }

    /// An entry of a table whose contents depend on the firmware.
    struct NamedValue {
        /// AMD's name for it.
        name: String,
        /// Its value.
        value: u64,
    }
}

choices! {
    /// A table of link registers.
    enum RegisterTable: amdsmi_reg_type_t {
        /// XGMI's.
        Xgmi = AMDSMI_REG_XGMI,
        /// Those of XGMI's side channel.
        Wafl = AMDSMI_REG_WAFL,
        /// PCIe's.
        Pcie = AMDSMI_REG_PCIE,
        /// Those of the first links between dies.
        Usr = AMDSMI_REG_USR,
        /// Those of the second.
        Usr1 = AMDSMI_REG_USR1,
    }
}

/// An array's readings, up to the last that has a value.
fn each<T: Copy, U>(array: &[T], read: fn(T) -> Option<U>) -> Vec<Option<U>> {
    let mut values: Vec<_> = array.iter().copied().map(read).collect();
    values.truncate(
        values
            .iter()
            .rposition(Option::is_some)
            .map_or(0, |last| last + 1),
    );
    values
}

impl Metrics {
    /// # Safety
    /// If `fill` succeeds, it must be this thread's last call of the library, and have written a table.
    unsafe fn read(
        version: Version,
        fill: impl FnOnce(*mut amdsmi_gpu_metrics_t) -> Result<()>,
    ) -> Result<Self> {
        let mut out = Out::new(1);
        fill(out.pointer())?;
        if version.major == 26 {
            // SAFETY: the table is generated from this struct and its smaller predecessor.
            out = unsafe { out.rearranged(generated::GPU_METRICS) };
        }
        // SAFETY: it has numbers, and a pointer that is null or the library's.
        let raw = unsafe { &out.values(1)[0] };
        let mut metrics = Self::common(raw);
        // SAFETY: it is null, or points to storage of this thread's that lasts until its next call.
        if let Some(apu) = unsafe { raw.apu_metrics.as_ref() } {
            metrics.complete_from(apu);
        }
        Ok(metrics)
    }

    /// The library keeps most of an APU's readings apart, and in the firmware's units.
    fn complete_from(&mut self, apu: &amdsmi_apu_metrics_t) {
        let mhz = |current, average| known_small(current).or(known_small(average));
        let celsius = known_small(apu.temperature_gfx).map(|hundredths| hundredths / 100);
        for (reading, value) in [
            (&mut self.edge_celsius, celsius),
            (
                &mut self.graphics_mhz,
                mhz(apu.current_gfxclk, apu.average_gfxclk_frequency),
            ),
            (
                &mut self.soc_mhz,
                mhz(apu.current_socclk, apu.average_socclk_frequency),
            ),
            (
                &mut self.memory_mhz,
                mhz(apu.current_uclk, apu.average_uclk_frequency),
            ),
        ] {
            *reading = reading.or(value);
        }
    }

    fn common(raw: &amdsmi_gpu_metrics_t) -> Self {
        let throttle_causes = known(raw.indep_throttle_status);
        Self {
            timestamp_ns: known(raw.system_clock_counter),
            edge_celsius: known_small(raw.temperature_edge),
            hotspot_celsius: known_small(raw.temperature_hotspot),
            memory_celsius: known_small(raw.temperature_mem),
            hbm_celsius: each(&raw.temperature_hbm, known_small),
            regulator_celsius: [
                raw.temperature_vrgfx,
                raw.temperature_vrsoc,
                raw.temperature_vrmem,
            ]
            .map(known_small),
            graphics_percent: known_small(raw.average_gfx_activity),
            memory_percent: known_small(raw.average_umc_activity),
            video_percent: each(&raw.vcn_activity, known_small),
            watts: known_small(raw.current_socket_power).or(known_small(raw.average_socket_power)),
            graphics_mhz: known_small(raw.current_gfxclk),
            die_mhz: each(&raw.current_gfxclks, known_small),
            soc_mhz: known_small(raw.current_socclk),
            memory_mhz: known_small(raw.current_uclk),
            fan_rpm: known_small(raw.current_fan_speed),
            throttled: throttle_causes
                .or(known(raw.throttle_status).map(u64::from))
                .map(|bits| bits != 0),
            throttle_causes,
            pcie_lanes: known_small(raw.pcie_link_width),
            pcie_megatransfers: known_small(raw.pcie_link_speed).map(|tenths| tenths * 100),
            xgmi_read_kib: each(&raw.xgmi_read_data_acc, known),
            xgmi_written_kib: each(&raw.xgmi_write_data_acc, known),
        }
    }
}

/// A table that the library allocates and the caller frees.
///
/// # Safety
/// If `fill` succeeds, it must have stored null, or an array from `malloc` and its length.
unsafe fn named_values(
    fill: impl FnOnce(*mut *mut amdsmi_name_value_t, *mut u32) -> Result<()>,
) -> Result<Vec<NamedValue>> {
    unsafe extern "C" {
        fn free(memory: *mut c_void);
    }
    let (mut array, mut count) = (std::ptr::null_mut(), 0);
    fill(&mut array, &mut count)?;
    if array.is_null() {
        return Ok(Vec::new());
    }
    // SAFETY: as the caller promises. The entries are copied before they are freed.
    unsafe {
        let entries = std::slice::from_raw_parts(array, count as usize).iter();
        let values = entries
            .map(|raw| NamedValue {
                name: text(&raw.name),
                value: raw.value,
            })
            .collect();
        free(array.cast());
        Ok(values)
    }
}

impl Gpu {
    /// The firmware's table of readings.
    #[doc(alias = "amdsmi_get_gpu_metrics_info")]
    pub fn metrics(&self) -> Result<Metrics> {
        let (smi, gpu) = (self.smi(), self.as_raw());
        // SAFETY: the handle is live, and the function writes a table.
        unsafe {
            Metrics::read(smi.version(), |out| {
                call!(smi, V26, amdsmi_get_gpu_metrics_info(gpu, out))
            })
        }
    }

    /// The table for this partition alone.
    #[doc(alias = "amdsmi_get_gpu_partition_metrics_info")]
    pub fn partition_metrics(&self) -> Result<Metrics> {
        let (smi, gpu) = (self.smi(), self.as_raw());
        // SAFETY: the handle is live, and the function writes a table.
        unsafe {
            Metrics::read(smi.version(), |out| {
                call!(smi, V26, amdsmi_get_gpu_partition_metrics_info(gpu, out))
            })
        }
    }

    /// The table's format and content revisions.
    #[doc(alias = "amdsmi_get_gpu_metrics_header_info")]
    pub fn metrics_revision(&self) -> Result<(u8, u8)> {
        let raw = get!(self, V26, amdsmi_get_gpu_metrics_header_info)?;
        Ok((raw.format_revision, raw.content_revision))
    }

    /// The power management firmware's own table.
    #[doc(alias = "amdsmi_get_gpu_pm_metrics_info")]
    pub fn power_management_table(&self) -> Result<Vec<NamedValue>> {
        // SAFETY: the handle is live, and the function allocates the array.
        unsafe {
            named_values(|array, count| {
                call!(
                    self.smi(),
                    V26,
                    amdsmi_get_gpu_pm_metrics_info(self.as_raw(), array, count)
                )
            })
        }
    }

    /// The state of a kind of link's registers.
    #[doc(alias = "amdsmi_get_gpu_reg_table_info")]
    pub fn registers(&self, table: RegisterTable) -> Result<Vec<NamedValue>> {
        let (gpu, table) = (self.as_raw(), table.as_raw());
        // SAFETY: the handle is live, and the function allocates the array.
        unsafe {
            named_values(|array, count| {
                call!(
                    self.smi(),
                    V26,
                    amdsmi_get_gpu_reg_table_info(gpu, table, array, count)
                )
            })
        }
    }
}
