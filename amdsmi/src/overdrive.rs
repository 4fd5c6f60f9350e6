//! Clocks and voltages beyond the defaults. AMD's warranty does not cover what they may damage.

use std::ops::RangeInclusive;

use amdsmi_sys::{amdsmi_freq_ind_t as End, amdsmi_range_t};

use crate::error::ensure;
use crate::ffi::{Out, known_small, required};
use crate::{ClockDomain, ClockLimit, Gpu, Result};

const CURVE_POINTS: u32 = amdsmi_sys::AMDSMI_NUM_VOLTAGE_CURVE_POINTS;

readings! {
    /// Where a point of the voltage curve may lie.
    struct VoltageRegion {
        /// Its clock rates.
        mhz: Option<RangeInclusive<u32>>,
        /// Its voltages.
        millivolts: Option<RangeInclusive<u32>>,
    }
}

fn range(raw: amdsmi_range_t, unit: u64) -> Option<RangeInclusive<u32>> {
    let upper = known_small(raw.upper_bound / unit).filter(|upper| *upper != 0)?;
    Some(known_small(raw.lower_bound / unit)?..=upper)
}

/// The header speaks of MHz, but the library gives Hz.
fn megahertz(raw: amdsmi_range_t) -> Option<RangeInclusive<u32>> {
    range(raw, 1_000_000)
}

impl Gpu {
    /// How far the graphics clock is raised.
    #[doc(alias = "amdsmi_get_gpu_overdrive_level")]
    pub fn overdrive_percent(&self) -> Result<u32> {
        get!(self, V24, amdsmi_get_gpu_overdrive_level)
    }

    /// How far the memory clock is raised.
    #[doc(alias = "amdsmi_get_gpu_mem_overdrive_level")]
    pub fn memory_overdrive_percent(&self) -> Result<u32> {
        get!(self, V26, amdsmi_get_gpu_mem_overdrive_level)
    }

    /// Raises the graphics clock by up to 20%, which may damage the GPU. Needs root.
    #[doc(alias = "amdsmi_set_gpu_overdrive_level")]
    pub fn set_overdrive_percent(&self, percent: u32) -> Result<()> {
        ensure!(percent <= 20, "an overdrive of {percent}% is more than 20%");
        set!(self, V26, amdsmi_set_gpu_overdrive_level, percent)
    }

    /// The graphics clock's range under overdrive.
    #[doc(alias = "amdsmi_get_gpu_od_volt_info")]
    pub fn overdrive_mhz(&self) -> Result<RangeInclusive<u32>> {
        // Version 27.1 puts the other ranges into other fields than its header names.
        let raw = get!(self, V26, amdsmi_get_gpu_od_volt_info)?;
        required("overdrive range", megahertz(raw.curr_sclk_range))
    }

    /// Moves an end of a clock's overdrive range, which may damage the GPU. Needs root.
    #[doc(alias = "amdsmi_set_gpu_od_clk_info")]
    pub fn set_overdrive_mhz(
        &self,
        domain: ClockDomain,
        limit: ClockLimit,
        mhz: u32,
    ) -> Result<()> {
        let end = match limit {
            ClockLimit::Min => End::AMDSMI_FREQ_IND_MIN,
            ClockLimit::Max => End::AMDSMI_FREQ_IND_MAX,
        };
        set!(
            self,
            V26,
            amdsmi_set_gpu_od_clk_info,
            end,
            mhz.into(),
            domain.as_raw()
        )
    }

    /// Where each point of the voltage curve may lie.
    #[doc(alias = "amdsmi_get_gpu_od_volt_curve_regions")]
    pub fn voltage_regions(&self) -> Result<Vec<VoltageRegion>> {
        let mut count = CURVE_POINTS;
        let mut out = Out::new(count as usize);
        // SAFETY: the handle is live, and there is room for `count` structs of numbers.
        let regions = unsafe {
            call!(
                self.smi(),
                V26,
                amdsmi_get_gpu_od_volt_curve_regions(self.as_raw(), &mut count, out.pointer())
            )?;
            out.values(count as usize)
        };
        let regions = regions.iter().map(|raw| VoltageRegion {
            mhz: megahertz(raw.freq_range),
            millivolts: range(raw.volt_range, 1),
        });
        Ok(regions.filter(|region| region.mhz.is_some()).collect())
    }

    /// Moves one of the three points of the voltage curve, which may damage the GPU. Needs root.
    #[doc(alias = "amdsmi_set_gpu_od_volt_info")]
    pub fn set_voltage_point(&self, point: u32, mhz: u32, millivolts: u32) -> Result<()> {
        ensure!(
            point < CURVE_POINTS,
            "the voltage curve has no point {point}"
        );
        set!(
            self,
            V26,
            amdsmi_set_gpu_od_volt_info,
            point,
            mhz.into(),
            millivolts.into()
        )
    }
}
