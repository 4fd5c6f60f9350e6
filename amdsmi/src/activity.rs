//! How busy a GPU is, and what holds it back.

use amdsmi_sys::{amdsmi_utilization_counter_t, amdsmi_utilization_counter_type_t as Counter};

use crate::ffi::{known, known_counter, known_small, required};
use crate::{Gpu, Result};

readings! {
    /// The share of recent time in which each engine worked.
    struct Activity {
        /// The compute units.
        graphics_percent: Option<u32>,
        /// The memory controller.
        memory_percent: Option<u32>,
        /// The video engines.
        media_percent: Option<u32>,
    }

    /// Running sums of the activities' percentages, for means over a time of one's choice.
    struct ActivityCounters {
        /// The compute units'.
        graphics: Option<u64>,
        /// The memory controller's.
        memory: Option<u64>,
        /// When they were read.
        timestamp_ns: u64,
    }

    /// The share of time in which each cause slowed the GPU down.
    struct Throttling {
        /// The power cap.
        power_percent: Option<u32>,
        /// The package's temperature.
        package_heat_percent: Option<u32>,
        /// The memory's temperature.
        memory_heat_percent: Option<u32>,
        /// The voltage regulators' temperature.
        regulator_heat_percent: Option<u32>,
        /// The board's PROCHOT signal.
        prochot_percent: Option<u32>,
    }
}

impl Gpu {
    /// Each engine's activity, from the firmware's table.
    #[doc(alias = "amdsmi_get_gpu_activity")]
    pub fn activity(&self) -> Result<Activity> {
        let raw = get!(self, V24, amdsmi_get_gpu_activity)?;
        Ok(Activity {
            graphics_percent: known_small(raw.gfx_activity),
            memory_percent: known_small(raw.umc_activity),
            media_percent: known_small(raw.mm_activity),
        })
    }

    /// The compute units' activity, from the driver.
    #[doc(alias = "amdsmi_get_gpu_busy_percent")]
    pub fn busy_percent(&self) -> Result<u32> {
        required(
            "activity",
            known_small(get!(self, V26, amdsmi_get_gpu_busy_percent)?),
        )
    }

    /// The video engines' activity, from the driver.
    #[doc(alias = "amdsmi_get_vcn_busy_percent")]
    pub fn video_busy_percent(&self) -> Result<u32> {
        required(
            "video activity",
            known_small(get!(self, V26, amdsmi_get_vcn_busy_percent)?),
        )
    }

    /// The activities' running sums.
    #[doc(alias = "amdsmi_get_utilization_count")]
    pub fn activity_counters(&self) -> Result<ActivityCounters> {
        let kinds = [
            Counter::AMDSMI_COARSE_GRAIN_GFX_ACTIVITY,
            Counter::AMDSMI_COARSE_GRAIN_MEM_ACTIVITY,
        ];
        let mut counters = kinds.map(|type_| amdsmi_utilization_counter_t {
            type_,
            ..Default::default()
        });
        let mut timestamp_ns = 0;
        // SAFETY: the handle is live, and the function fills in two counters and a number.
        unsafe {
            call!(
                self.smi(),
                V26,
                amdsmi_get_utilization_count(
                    self.as_raw(),
                    counters.as_mut_ptr(),
                    2,
                    &mut timestamp_ns
                )
            )
        }?;
        let [graphics, memory] = counters.map(|counter| known_counter(counter.value));
        Ok(ActivityCounters {
            graphics,
            memory,
            timestamp_ns,
        })
    }

    /// Watches for a tenth of a second what slows the GPU down. This needs an MI300 or later;
    /// older GPUs have [`Metrics::throttle_causes`](crate::Metrics::throttle_causes).
    #[doc(alias = "amdsmi_get_violation_status")]
    pub fn throttling(&self) -> Result<Throttling> {
        let raw = get!(self, V26, amdsmi_get_violation_status)?;
        required("throttling", known(raw.acc_counter))?;
        Ok(Throttling {
            power_percent: known_small(raw.per_ppt_pwr),
            package_heat_percent: known_small(raw.per_socket_thrm),
            memory_heat_percent: known_small(raw.per_hbm_thrm),
            regulator_heat_percent: known_small(raw.per_vr_thrm),
            prochot_percent: known_small(raw.per_prochot_thrm),
        })
    }
}
