//! The clocks of a CPU's cores and fabric.

use std::ffi::CStr;
use std::ops::RangeInclusive;

use super::{Cpu, ends};
use crate::Result;
use crate::error::ensure;

/// The fabric's slowest state, on the CPUs that have the most.
const LAST_PSTATE: u8 = 4;
const LAST_IO_HUB: u8 = 3;
const LAST_IO_LEVEL: u8 = 3;

readings! {
    /// A CPU's clocks now.
    struct CpuClocks {
        /// The most that power and heat allow the cores.
        core_limit_mhz: u32,
        /// The data fabric's.
        fabric_mhz: u32,
        /// The memory's.
        memory_mhz: u32,
    }

    /// What holds a CPU's cores back.
    struct CpuClockLimit {
        /// The most that they may run at.
        mhz: u32,
        /// AMD's name for each cause, such as `PPT Limit`.
        causes: Vec<String>,
    }
}

/// The firmware keeps a limit in 16 bits.
pub(super) fn check_boost_limit(mhz: u32) -> Result<()> {
    ensure!(
        (1..=0xffff).contains(&mhz),
        "a boost limit of {mhz} MHz is not within 1 to 65535 MHz"
    );
    Ok(())
}

fn check_io_hub(hub: u8) -> Result<()> {
    ensure!(hub <= LAST_IO_HUB, "there is no I/O hub {hub}");
    Ok(())
}

impl Cpu {
    /// Its clocks now.
    #[doc(
        alias = "amdsmi_get_cpu_fclk_mclk",
        alias = "amdsmi_get_cpu_cclk_limit"
    )]
    pub fn clocks(&self) -> Result<CpuClocks> {
        let mut fabric_mhz = 0;
        let memory_mhz = get!(self, V26, amdsmi_get_cpu_fclk_mclk, &mut fabric_mhz)?;
        Ok(CpuClocks {
            core_limit_mhz: get!(self, V26, amdsmi_get_cpu_cclk_limit)?,
            fabric_mhz,
            memory_mhz,
        })
    }

    /// The rates that its cores can run at.
    #[doc(alias = "amdsmi_get_cpu_socket_freq_range")]
    pub fn core_range_mhz(&self) -> Result<RangeInclusive<u32>> {
        let mut max = 0;
        let min = get!(self, V26, amdsmi_get_cpu_socket_freq_range, &mut max)?;
        Ok(min.into()..=max.into())
    }

    /// What holds its cores back.
    #[doc(alias = "amdsmi_get_cpu_socket_current_active_freq_limit")]
    pub fn clock_limit(&self) -> Result<CpuClockLimit> {
        let (mut mhz, mut names) = (0, [std::ptr::null_mut(); u16::BITS as usize]);
        // SAFETY: the handle is live, and there is room for a name for each bit of the firmware's mask.
        unsafe {
            call!(
                self.smi(),
                V26,
                amdsmi_get_cpu_socket_current_active_freq_limit(
                    self.as_raw(),
                    &mut mhz,
                    names.as_mut_ptr()
                )
            )
        }?;
        let causes = names.into_iter().filter(|name| !name.is_null());
        // SAFETY: each is one of the library's static strings.
        let causes = causes.map(|name| unsafe { CStr::from_ptr(name) }.to_string_lossy().into());
        Ok(CpuClockLimit {
            mhz: mhz.into(),
            causes: causes.collect(),
        })
    }

    /// Caps the clock of all its cores, so that timings vary less.
    #[doc(alias = "amdsmi_set_cpu_socket_boostlimit")]
    pub fn set_boost_limit_mhz(&self, mhz: u32) -> Result<()> {
        check_boost_limit(mhz)?;
        set!(self, V26, amdsmi_set_cpu_socket_boostlimit, mhz)
    }

    /// Whether the cores on both power rails share one limit when a rail's current holds them back.
    #[doc(alias = "amdsmi_get_cpu_rail_isofreq_policy")]
    pub fn rails_share_limit(&self) -> Result<bool> {
        Ok(get!(self, V27, amdsmi_get_cpu_rail_isofreq_policy)? != 0)
    }

    /// Gives the cores on both power rails one limit, or each rail its own.
    #[doc(alias = "amdsmi_set_cpu_rail_isofreq_policy")]
    pub fn set_rails_share_limit(&self, mut share: bool) -> Result<()> {
        // SAFETY: the handle is live, and the function reads and writes one flag.
        unsafe {
            call!(
                self.smi(),
                V27,
                amdsmi_set_cpu_rail_isofreq_policy(self.as_raw(), &mut share)
            )
        }
    }

    /// Holds the data fabric in one state, of which 0 is the fastest. `None` lets the load choose.
    #[doc(alias = "amdsmi_cpu_apb_disable", alias = "amdsmi_cpu_apb_enable")]
    pub fn set_fabric_pstate(&self, pstate: Option<u8>) -> Result<()> {
        let Some(pstate) = pstate else {
            return set!(self, V26, amdsmi_cpu_apb_enable);
        };
        ensure!(pstate <= LAST_PSTATE, "the fabric has no state {pstate}");
        set!(self, V26, amdsmi_cpu_apb_disable, pstate)
    }

    /// Lets the load choose only among these states of the data fabric.
    #[doc(alias = "amdsmi_set_cpu_df_pstate_range")]
    pub fn set_fabric_pstates(&self, pstates: RangeInclusive<u8>) -> Result<()> {
        let (fastest, slowest) = ends("the fabric's states", pstates, LAST_PSTATE)?;
        // An older version has taken the two in the other order.
        set!(self, V27, amdsmi_set_cpu_df_pstate_range, slowest, fastest)
    }

    /// Whether the data fabric may sleep when it is idle, which delays the next access.
    #[doc(alias = "amdsmi_get_cpu_dfc_ctrl")]
    pub fn fabric_sleeps(&self) -> Result<bool> {
        Ok(get!(self, V27, amdsmi_get_cpu_dfc_ctrl)? != 0)
    }

    /// Lets the data fabric sleep, or keeps it awake.
    #[doc(alias = "amdsmi_set_cpu_dfc_ctrl")]
    pub fn set_fabric_sleeps(&self, sleeps: bool) -> Result<()> {
        let mut sleeps = u8::from(sleeps);
        // SAFETY: the handle is live, and the function reads and writes one number.
        unsafe {
            call!(
                self.smi(),
                V27,
                amdsmi_set_cpu_dfc_ctrl(self.as_raw(), &mut sleeps)
            )
        }
    }

    /// The levels that the clock of one of the four I/O hubs (NBIO) may have. 0 is the slowest.
    #[doc(alias = "amdsmi_get_cpu_socket_lclk_dpm_level")]
    pub fn io_clock_levels(&self, hub: u8) -> Result<RangeInclusive<u8>> {
        check_io_hub(hub)?;
        let raw = get!(self, V26, amdsmi_get_cpu_socket_lclk_dpm_level, hub)?;
        Ok(raw.min_dpm_level..=raw.max_dpm_level)
    }

    /// Allows an I/O hub's clock only these levels, of 0 to 3. The highest shortens a GPU's latency.
    #[doc(alias = "amdsmi_set_cpu_socket_lclk_dpm_level")]
    pub fn set_io_clock_levels(&self, hub: u8, levels: RangeInclusive<u8>) -> Result<()> {
        check_io_hub(hub)?;
        let (min, max) = ends("the levels", levels, LAST_IO_LEVEL)?;
        set!(
            self,
            V26,
            amdsmi_set_cpu_socket_lclk_dpm_level,
            hub,
            min,
            max
        )
    }
}
