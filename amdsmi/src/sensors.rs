//! Temperatures, voltages and fans.

use crate::error::ensure;
use crate::ffi::{known_small, required};
use crate::{Gpu, Result};

choices! {
    /// Where a temperature is measured.
    enum TemperatureSensor: amdsmi_temperature_type_t {
        /// At the edge of the die. The MI300 has no such sensor.
        Edge = AMDSMI_TEMPERATURE_TYPE_EDGE,
        /// At the hottest spot of the die, also called the junction.
        Hotspot = AMDSMI_TEMPERATURE_TYPE_HOTSPOT,
        /// At the hottest memory chip.
        Vram = AMDSMI_TEMPERATURE_TYPE_VRAM,
        /// At the first stack of HBM.
        Hbm0 = AMDSMI_TEMPERATURE_TYPE_HBM_0,
        /// At the second.
        Hbm1 = AMDSMI_TEMPERATURE_TYPE_HBM_1,
        /// At the third.
        Hbm2 = AMDSMI_TEMPERATURE_TYPE_HBM_2,
        /// At the fourth.
        Hbm3 = AMDSMI_TEMPERATURE_TYPE_HBM_3,
        /// At the PCIe switch.
        Plx = AMDSMI_TEMPERATURE_TYPE_PLX,
    }

    /// A temperature at which something happens.
    enum TemperatureLimit: amdsmi_temperature_metric_t {
        /// The least for normal work.
        Min = AMDSMI_TEMP_MIN,
        /// The most for normal work.
        Max = AMDSMI_TEMP_MAX,
        /// The GPU slows down.
        Critical = AMDSMI_TEMP_CRITICAL,
        /// The GPU shuts down.
        Emergency = AMDSMI_TEMP_EMERGENCY,
    }

    /// Where a voltage is measured.
    enum VoltageRail: amdsmi_voltage_type_t {
        /// At the graphics core.
        Graphics = AMDSMI_VOLT_TYPE_VDDGFX,
        /// At the board's input.
        Board = AMDSMI_VOLT_TYPE_VDDBOARD,
    }
}

impl Gpu {
    /// A sensor's temperature, in whole degrees.
    #[doc(alias = "amdsmi_get_temp_metric")]
    pub fn temperature_celsius(&self, sensor: TemperatureSensor) -> Result<i32> {
        self.celsius(
            sensor,
            amdsmi_sys::amdsmi_temperature_metric_t::AMDSMI_TEMP_CURRENT,
        )
    }

    /// One of a sensor's limits.
    pub fn temperature_limit_celsius(
        &self,
        sensor: TemperatureSensor,
        limit: TemperatureLimit,
    ) -> Result<i32> {
        use TemperatureSensor::{Edge, Hotspot, Vram};
        // For the other sensors the library would answer with the temperature itself.
        required(
            "such limit",
            matches!(sensor, Edge | Hotspot | Vram).then_some(()),
        )?;
        self.celsius(sensor, limit.as_raw())
    }

    fn celsius(
        &self,
        sensor: TemperatureSensor,
        metric: amdsmi_sys::amdsmi_temperature_metric_t,
    ) -> Result<i32> {
        let raw = get!(self, V24, amdsmi_get_temp_metric, sensor.as_raw(), metric)?;
        // "No value" is 65535.
        required("such temperature", i16::try_from(raw).ok().map(i32::from))
    }

    /// A rail's voltage.
    #[doc(alias = "amdsmi_get_gpu_volt_metric")]
    pub fn millivolts(&self, rail: VoltageRail) -> Result<u32> {
        let now = amdsmi_sys::amdsmi_voltage_metric_t::AMDSMI_VOLT_CURRENT;
        let raw = get!(self, V26, amdsmi_get_gpu_volt_metric, rail.as_raw(), now)?;
        required("such voltage", known_small(raw))
    }

    /// How fast a fan turns. Fans are counted from 0.
    #[doc(alias = "amdsmi_get_gpu_fan_rpms")]
    pub fn fan_rpm(&self, fan: u8) -> Result<u32> {
        required(
            "fan speed",
            known_small(get!(self, V24, amdsmi_get_gpu_fan_rpms, fan.into())?),
        )
    }

    /// How hard a fan is driven.
    #[doc(
        alias = "amdsmi_get_gpu_fan_speed",
        alias = "amdsmi_get_gpu_fan_speed_max"
    )]
    pub fn fan_percent(&self, fan: u8) -> Result<u32> {
        let level = known_small(get!(self, V24, amdsmi_get_gpu_fan_speed, fan.into())?);
        let (level, full) = (required("fan level", level)?, self.full_fan_level(fan)?);
        Ok((level * 100 + full / 2) / full)
    }

    /// Takes a fan out of the driver's control, until [`reset_fan`](Self::reset_fan). Needs root.
    #[doc(alias = "amdsmi_set_gpu_fan_speed")]
    pub fn set_fan_percent(&self, fan: u8, percent: u32) -> Result<()> {
        ensure!(percent <= 100, "a fan cannot run at {percent}%");
        let level = (percent * self.full_fan_level(fan)? + 50) / 100;
        set!(
            self,
            V26,
            amdsmi_set_gpu_fan_speed,
            fan.into(),
            level.into()
        )
    }

    /// Gives a fan back to the driver's control. Needs root.
    #[doc(alias = "amdsmi_reset_gpu_fan")]
    pub fn reset_fan(&self, fan: u8) -> Result<()> {
        set!(self, V26, amdsmi_reset_gpu_fan, fan.into())
    }

    fn full_fan_level(&self, fan: u8) -> Result<u32> {
        let full = known_small(get!(self, V24, amdsmi_get_gpu_fan_speed_max, fan.into())?);
        required("highest fan level", full.filter(|full| *full != 0))
    }
}
