//! Power, energy and their limits.

use crate::error::ensure;
use crate::ffi::{Out, known, known_small, required};
use crate::{ErrorKind, Gpu, Result, Version};

const MICRO: u64 = 1_000_000;

choices! {
    /// A limit on the package's power.
    enum PowerLimit: amdsmi_power_cap_type_t {
        /// The one for sustained load, which every GPU has.
        Sustained = AMDSMI_POWER_CAP_TYPE_PPT0,
        /// The one for short peaks.
        Peak = AMDSMI_POWER_CAP_TYPE_PPT1,
    }

    /// A kind of work that the clocks are tuned for.
    enum PowerProfile: amdsmi_power_profile_preset_masks_t {
        /// The one at boot.
        Default = AMDSMI_PWR_PROF_PRST_BOOTUP_DEFAULT,
        /// Computation.
        Compute = AMDSMI_PWR_PROF_PRST_COMPUTE_MASK,
        /// Saving power.
        PowerSaving = AMDSMI_PWR_PROF_PRST_POWER_SAVING_MASK,
        /// Video.
        Video = AMDSMI_PWR_PROF_PRST_VIDEO_MASK,
        /// Virtual reality.
        VirtualReality = AMDSMI_PWR_PROF_PRST_VR_MASK,
        /// Full-screen 3D.
        FullScreen3d = AMDSMI_PWR_PROF_PRST_3D_FULL_SCR_MASK,
        /// The administrator's own.
        Custom = AMDSMI_PWR_PROF_PRST_CUSTOM_MASK,
    }
}

readings! {
    /// What the package draws.
    struct Power {
        /// The power at this moment, or else its recent average.
        watts: Option<u32>,
        /// The graphics core's voltage.
        graphics_millivolts: Option<u32>,
        /// The SoC's voltage.
        soc_millivolts: Option<u32>,
        /// The memory's voltage.
        memory_millivolts: Option<u32>,
    }

    /// The setting of a [`PowerLimit`].
    struct PowerCap {
        /// The cap in force.
        watts: u32,
        /// The cap at boot.
        default_watts: u32,
        /// The least that may be set.
        min_watts: u32,
        /// The most that may be set.
        max_watts: u32,
    }

    /// The energy counter. The difference of two gives the mean power between them.
    struct Energy {
        /// The energy since the counter started.
        joules: f64,
        /// When it was read, by the driver's clock.
        timestamp_ns: u64,
    }

    /// A GPU's power profiles.
    struct PowerProfiles {
        /// Those that it has.
        available: Vec<PowerProfile>,
        /// The one in force.
        current: Option<PowerProfile>,
    }
}

impl Gpu {
    /// What the package draws.
    #[doc(alias = "amdsmi_get_power_info")]
    pub fn power(&self) -> Result<Power> {
        let raw = get!(self, V26, amdsmi_get_power_info)?;
        Ok(Power {
            watts: known_small(raw.current_socket_power).or(known_small(raw.average_socket_power)),
            graphics_millivolts: known_small(raw.gfx_voltage),
            soc_millivolts: known_small(raw.soc_voltage),
            memory_millivolts: known_small(raw.mem_voltage),
        })
    }

    /// The energy counter.
    #[doc(alias = "amdsmi_get_energy_count")]
    pub fn energy(&self) -> Result<Energy> {
        let (mut ticks, mut microjoules, mut timestamp_ns) = (0, 0.0, 0);
        // SAFETY: the handle is live, and the function writes three numbers.
        unsafe {
            call!(
                self.smi(),
                V24,
                amdsmi_get_energy_count(
                    self.as_raw(),
                    &mut ticks,
                    &mut microjoules,
                    &mut timestamp_ns
                )
            )
        }?;
        let joules =
            required("energy", known(ticks))? as f64 * f64::from(microjoules) / MICRO as f64;
        Ok(Energy {
            joules,
            timestamp_ns,
        })
    }

    /// The limits that this GPU has.
    #[doc(alias = "amdsmi_get_supported_power_cap")]
    pub fn power_limits(&self) -> Result<Vec<PowerLimit>> {
        match self.listed_power_limits() {
            // The list came with the second limit, in ROCm 7.2.
            Err(error) if error.kind() == ErrorKind::UnsupportedVersion => {
                self.power_cap(PowerLimit::Sustained)?;
                Ok(vec![PowerLimit::Sustained])
            }
            listed => listed,
        }
    }

    fn listed_power_limits(&self) -> Result<Vec<PowerLimit>> {
        let room = PowerLimit::ALL.len();
        let (mut count, mut indices, mut kinds) = (0, Out::new(room), Out::new(room));
        // SAFETY: the handle is live, and each array has room for a number for every limit.
        let kinds = unsafe {
            call!(
                self.smi(),
                V26,
                amdsmi_get_supported_power_cap(
                    self.as_raw(),
                    &mut count,
                    indices.pointer(),
                    kinds.pointer()
                )
            )?;
            kinds.values(count as usize)
        };
        Ok(kinds
            .iter()
            .copied()
            .filter_map(PowerLimit::from_raw)
            .collect())
    }

    /// The setting of a limit.
    #[doc(alias = "amdsmi_get_power_cap_info")]
    pub fn power_cap(&self, limit: PowerLimit) -> Result<PowerCap> {
        let raw = get!(self, V24, amdsmi_get_power_cap_info, limit.as_raw().0)?;
        let watts = |microwatts| required("power cap", known_small(microwatts / MICRO));
        // ROCm 6.1.0 and 6.1.1 give this one field in watts, unless they run without libdrm.
        let is_in_watts = self.smi().version() < Version::new(24, 5, 2) && raw.power_cap < MICRO;
        Ok(PowerCap {
            watts: watts(raw.power_cap * if is_in_watts { MICRO } else { 1 })?,
            default_watts: watts(raw.default_power_cap)?,
            min_watts: watts(raw.min_power_cap)?,
            max_watts: watts(raw.max_power_cap)?,
        })
    }

    /// Sets a limit, within the range that [`power_cap`](Self::power_cap) gives. Needs root.
    #[doc(alias = "amdsmi_set_power_cap")]
    pub fn set_power_cap_watts(&self, limit: PowerLimit, watts: u32) -> Result<()> {
        let cap = self.power_cap(limit)?;
        // To the driver 0 means the default.
        let (min, max) = (cap.min_watts.max(1), cap.max_watts);
        ensure!(
            (min..=max).contains(&watts),
            "a power cap of {watts} W is not within {min} to {max} W"
        );
        set!(
            self,
            V24,
            amdsmi_set_power_cap,
            limit.as_raw().0,
            u64::from(watts) * MICRO
        )
    }

    /// Whether the firmware manages power.
    #[doc(alias = "amdsmi_is_gpu_power_management_enabled")]
    pub fn manages_power(&self) -> Result<bool> {
        get!(self, V24, amdsmi_is_gpu_power_management_enabled)
    }

    /// The power profiles.
    #[doc(alias = "amdsmi_get_gpu_power_profile_presets")]
    pub fn power_profiles(&self) -> Result<PowerProfiles> {
        let raw = get!(self, V26, amdsmi_get_gpu_power_profile_presets, 0)?;
        let offered = |profile: &PowerProfile| raw.available_profiles & profile.as_raw().0 != 0;
        Ok(PowerProfiles {
            available: PowerProfile::ALL.iter().copied().filter(offered).collect(),
            current: PowerProfile::from_raw(raw.current),
        })
    }

    /// Chooses a profile, which also makes the performance level manual. Needs root.
    #[doc(alias = "amdsmi_set_gpu_power_profile")]
    pub fn set_power_profile(&self, profile: PowerProfile) -> Result<()> {
        set!(self, V26, amdsmi_set_gpu_power_profile, 0, profile.as_raw())
    }
}
