//! The links from a CPU to devices and to the other socket, and among its dies.

use std::ffi::CString;
use std::ops::RangeInclusive;

use amdsmi_sys::amdsmi_link_id_bw_type_t;

use super::{Cpu, ends};
use crate::{Error, Result};

choices! {
    /// Which of a link's traffic counts.
    enum Direction: amdsmi_io_bw_encoding_t {
        /// All of it.
        Both = AMDSMI_AGG_BW0,
        /// Reads.
        Read = AMDSMI_RD_BW0,
        /// Writes.
        Write = AMDSMI_WR_BW0,
    }
}

numbered! {
    /// How many of a link's lanes are in use.
    enum LinkWidth {
        /// A quarter, or two lanes of XGMI on some CPUs.
        Least = 0,
        /// Half.
        Half = 1,
        /// All.
        Full = 2,
    }

    /// The speed of the links to PCIe 5 devices.
    enum PcieRate {
        /// It follows the traffic.
        Auto = 0,
        /// That of PCIe 4.
        Gen4 = 1,
        /// That of PCIe 5.
        Gen5 = 2,
    }
}

fn width_ends(widths: RangeInclusive<LinkWidth>) -> Result<(u8, u8)> {
    let numbers = *widths.start() as u8..=*widths.end() as u8;
    ends("the widths", numbers, LinkWidth::Full as u8)
}

/// Returns the result of a C function that takes a CPU, a link and a place for its traffic.
macro_rules! get_traffic {
    ($cpu:expr, $since:ident, $function:ident, $link:expr, $direction:expr) => {{
        let name = CString::new($link).map_err(|_| Error::Refused {
            reason: format!("{:?} is not a link's name, such as \"P0\"", $link),
        })?;
        let link = amdsmi_link_id_bw_type_t {
            bw_type: $direction.as_raw(),
            link_name: name.as_ptr().cast_mut(),
        };
        let mut traffic = 0;
        // SAFETY: the handle is live, the name is a C string that is only read, and the function
        // writes one number.
        unsafe {
            call!(
                $cpu.smi(),
                $since,
                $function($cpu.as_raw(), link, &mut traffic)
            )
        }
        .map(|()| traffic)
    }};
}

impl Cpu {
    /// The traffic both ways on a link to devices, such as `"P0"` or `"G3"`.
    #[doc(alias = "amdsmi_get_cpu_current_io_bandwidth")]
    pub fn io_megabits_per_second(&self, link: &str) -> Result<u32> {
        let both = Direction::Both;
        get_traffic!(self, V26, amdsmi_get_cpu_current_io_bandwidth, link, both)
    }

    /// The traffic on a link to another socket, such as `"G0"`.
    #[doc(alias = "amdsmi_get_cpu_current_xgmi_bw")]
    pub fn xgmi_megabits_per_second(&self, link: &str, direction: Direction) -> Result<u32> {
        self.admit_socket("amdsmi_get_cpu_current_xgmi_bw")?;
        get_traffic!(self, V26, amdsmi_get_cpu_current_xgmi_bw, link, direction)
    }

    /// Allows the links to other sockets only these widths. Give every socket the same.
    #[doc(alias = "amdsmi_set_cpu_xgmi_width")]
    pub fn set_xgmi_widths(&self, widths: RangeInclusive<LinkWidth>) -> Result<()> {
        let (min, max) = width_ends(widths)?;
        set!(self, V26, amdsmi_set_cpu_xgmi_width, min, max)
    }

    /// The states that the links to other sockets may have: 0 is fast, and 1 is slow.
    #[doc(alias = "amdsmi_get_cpu_xgmi_pstate_range")]
    pub fn xgmi_pstates(&self) -> Result<RangeInclusive<u8>> {
        let mut slowest = 0;
        let fastest = get!(self, V27, amdsmi_get_cpu_xgmi_pstate_range, &mut slowest)?;
        Ok(fastest..=slowest)
    }

    /// Allows the links to other sockets only these states.
    #[doc(alias = "amdsmi_set_cpu_xgmi_pstate_range")]
    pub fn set_xgmi_pstates(&self, pstates: RangeInclusive<u8>) -> Result<()> {
        let (fastest, slowest) = ends("XGMI's states", pstates, 1)?;
        set!(
            self,
            V27,
            amdsmi_set_cpu_xgmi_pstate_range,
            slowest,
            fastest
        )
    }

    /// Allows the links to its compute dies (GMI3) only these widths.
    #[doc(alias = "amdsmi_set_cpu_gmi3_link_width_range")]
    pub fn set_die_link_widths(&self, widths: RangeInclusive<LinkWidth>) -> Result<()> {
        let (min, max) = width_ends(widths)?;
        set!(self, V26, amdsmi_set_cpu_gmi3_link_width_range, min, max)
    }

    /// Sets the speed of the links to PCIe 5 devices, and returns the setting that it replaces.
    #[doc(alias = "amdsmi_set_cpu_pcie_link_rate")]
    pub fn set_pcie_rate(&self, rate: PcieRate) -> Result<Option<PcieRate>> {
        let before = get!(self, V26, amdsmi_set_cpu_pcie_link_rate, rate as u8)?;
        Ok(PcieRate::from_number(before.into()))
    }
}
