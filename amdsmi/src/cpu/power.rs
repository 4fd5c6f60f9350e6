//! A CPU's power, energy and heat.

use super::Cpu;
use crate::Result;
use crate::error::ensure;
use crate::version::Since;

numbered! {
    /// What the firmware favours when it divides the power.
    enum EfficiencyMode {
        /// The cores' speed.
        Performance = 0,
        /// Work for each joule, with less boost.
        Efficiency = 1,
        /// The fabric's speed for devices, at the cores' expense.
        Io = 2,
        /// A slower fabric under light traffic.
        BalancedMemory = 3,
        /// Cores that do not take the power that idle ones leave. It needs Zen 5.
        BalancedCores = 4,
        /// Both of the last two.
        Balanced = 5,
    }
}

readings! {
    /// The limit on a socket's power.
    struct CpuPowerCap {
        /// The cap in force.
        milliwatts: u32,
        /// The most that may be set.
        max_milliwatts: u32,
    }
}

/// How the library gives a socket's power. Some releases of ROCm 7 depart from the header.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Milliwatts,
    Watts,
    WattsAsDouble,
}

impl Unit {
    /// The library's version does not tell, but the highest cap does: it is some hundred watts.
    fn of_highest_cap(raw: u64) -> Self {
        match raw {
            0..10_000 => Self::Watts,
            10_000..=0xffff_ffff => Self::Milliwatts,
            _ => Self::WattsAsDouble,
        }
    }

    fn milliwatts(self, raw: u64) -> u32 {
        match self {
            Self::Milliwatts => raw as u32,
            Self::Watts => (raw as u32).saturating_mul(1000),
            Self::WattsAsDouble => (f64::from_bits(raw) * 1000.0).round() as u32,
        }
    }
}

/// Returns the bits of a power, whichever [`Unit`] it has.
macro_rules! get_power {
    ($cpu:expr, $since:ident, $function:ident) => {{
        let mut raw = 0u64;
        // SAFETY: the handle is live, and the function writes one number of at most eight bytes.
        unsafe {
            call!(
                $cpu.smi(),
                $since,
                $function($cpu.as_raw(), (&raw mut raw).cast())
            )
        }
        .map(|()| raw)
    }};
}

impl Cpu {
    fn highest_cap(&self) -> Result<(Unit, u32)> {
        let raw = get_power!(self, V26, amdsmi_get_cpu_socket_power_cap_max)?;
        let unit = Unit::of_highest_cap(raw);
        Ok((unit, unit.milliwatts(raw)))
    }

    /// The socket's recent average power.
    #[doc(alias = "amdsmi_get_cpu_socket_power")]
    pub fn milliwatts(&self) -> Result<u32> {
        let (unit, _) = self.highest_cap()?;
        Ok(unit.milliwatts(get_power!(self, V26, amdsmi_get_cpu_socket_power)?))
    }

    /// The power that the voltage regulators measure on all rails.
    #[doc(alias = "amdsmi_get_cpu_pwr_svi_telemetry_all_rails")]
    pub fn rail_milliwatts(&self) -> Result<u32> {
        get!(self, V26, amdsmi_get_cpu_pwr_svi_telemetry_all_rails)
    }

    /// The socket's energy counter. Before Zen 5 it needs the driver `amd_energy` or `msr`.
    #[doc(alias = "amdsmi_get_cpu_socket_energy")]
    pub fn joules(&self) -> Result<f64> {
        Ok(get!(self, V26, amdsmi_get_cpu_socket_energy)? as f64 / 1e6)
    }

    /// The limit on the socket's power.
    #[doc(alias = "amdsmi_get_cpu_socket_power_cap")]
    #[doc(alias = "amdsmi_get_cpu_socket_power_cap_max")]
    pub fn power_cap(&self) -> Result<CpuPowerCap> {
        let (unit, max_milliwatts) = self.highest_cap()?;
        Ok(CpuPowerCap {
            milliwatts: unit.milliwatts(get_power!(self, V26, amdsmi_get_cpu_socket_power_cap)?),
            max_milliwatts,
        })
    }

    /// Limits the socket's power, to at most what [`power_cap`](Self::power_cap) allows.
    #[doc(alias = "amdsmi_set_cpu_socket_power_cap")]
    pub fn set_power_cap_milliwatts(&self, milliwatts: u32) -> Result<()> {
        let (unit, max) = self.highest_cap()?;
        // The least catches a number of watts.
        ensure!(
            (10_000..=max).contains(&milliwatts),
            "a power cap of {milliwatts} mW is not within 10000 to {max} mW"
        );
        if unit != Unit::Milliwatts {
            (self.smi().version()).admit("amdsmi_set_cpu_socket_power_cap", Since::V27)?;
        }
        set!(self, V26, amdsmi_set_cpu_socket_power_cap, milliwatts)
    }

    /// The mode, and the utilisation and power at which the last two take effect.
    fn efficiency(&self) -> Result<(u32, u32, u32)> {
        let (mut mode, mut percent) = (0, 0);
        let milliwatts = get!(
            self,
            V27,
            amdsmi_get_cpu_pwr_efficiency_mode,
            &mut mode,
            &mut percent
        )?;
        Ok((mode, percent, milliwatts))
    }

    /// What the firmware favours, or `None` if it is a mode that these bindings do not know.
    #[doc(alias = "amdsmi_get_cpu_pwr_efficiency_mode")]
    pub fn efficiency_mode(&self) -> Result<Option<EfficiencyMode>> {
        Ok(EfficiencyMode::from_number(self.efficiency()?.0))
    }

    /// Sets what the firmware favours.
    #[doc(alias = "amdsmi_set_cpu_pwr_efficiency_mode")]
    pub fn set_efficiency_mode(&self, mode: EfficiencyMode) -> Result<()> {
        let (_, mut percent, mut milliwatts) = match mode {
            EfficiencyMode::BalancedCores | EfficiencyMode::Balanced => self.efficiency()?,
            _ => (0, 0, 0),
        };
        // SAFETY: the handle is live, and the function reads and writes two numbers.
        unsafe {
            call!(
                self.smi(),
                V27,
                amdsmi_set_cpu_pwr_efficiency_mode(
                    self.as_raw(),
                    mode as u8,
                    &mut percent,
                    &mut milliwatts
                )
            )
        }
    }

    /// The socket's temperature. Few CPUs tell it here; an MI300A has it in its [`metrics`](Self::metrics).
    #[doc(alias = "amdsmi_get_cpu_socket_temperature")]
    pub fn temperature_celsius(&self) -> Result<f64> {
        Ok(f64::from(get!(self, V26, amdsmi_get_cpu_socket_temperature)?) / 1000.0)
    }

    /// Whether the board's PROCHOT signal slows the CPU down.
    #[doc(alias = "amdsmi_get_cpu_prochot_status")]
    pub fn is_too_hot(&self) -> Result<bool> {
        Ok(get!(self, V26, amdsmi_get_cpu_prochot_status)? != 0)
    }

    /// The share of recent time in which its cores were awake.
    #[doc(alias = "amdsmi_get_cpu_socket_c0_residency")]
    pub fn busy_percent(&self) -> Result<u32> {
        get!(self, V26, amdsmi_get_cpu_socket_c0_residency)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_releases_unit_of_power_is_told_from_the_highest_cap() {
        for (highest, power, milliwatts) in [
            (400_000, 240_500, 240_500),
            (400, 241, 241_000),
            (400f64.to_bits(), 240.5f64.to_bits(), 240_500),
        ] {
            assert_eq!(Unit::of_highest_cap(highest).milliwatts(power), milliwatts);
        }
    }
}
