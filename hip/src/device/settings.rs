//! Settings of a GPU, which hold for all code in this process.

use std::ffi::c_uint;

use hip_sys::hipLimit_t;

use crate::{Device, Result};

/// A size that kernels are held to, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// Each thread's stack, for kernels that recurse or call through pointers.
    Stack,
    /// The heap that is first set aside for `malloc` in kernels.
    Heap,
    /// The scratch memory that a queue keeps between launches. It needs ROCm 7 and an MI300 or later.
    Scratch,
}

impl Limit {
    fn as_raw(self) -> hipLimit_t {
        match self {
            Self::Stack => hipLimit_t::hipLimitStackSize,
            Self::Heap => hipLimit_t::hipLimitMallocHeapSize,
            Self::Scratch => hipLimit_t::hipExtLimitScratchCurrent,
        }
    }
}

/// What a host thread does while it waits for a stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WaitPolicy {
    /// HIP chooses.
    #[default]
    Auto,
    /// It spins, which answers soonest and takes a core.
    Spin,
    /// It spins, and lets other threads have the core.
    Yield,
    /// It sleeps until an interrupt.
    Block,
}

impl WaitPolicy {
    const ALL: [Self; 4] = [Self::Auto, Self::Spin, Self::Yield, Self::Block];

    fn device_flag(self) -> c_uint {
        match self {
            Self::Auto => hip_sys::hipDeviceScheduleAuto,
            Self::Spin => hip_sys::hipDeviceScheduleSpin,
            Self::Yield => hip_sys::hipDeviceScheduleYield,
            Self::Block => hip_sys::hipDeviceScheduleBlockingSync,
        }
    }

    pub(crate) fn stream_policy(self) -> hip_sys::hipSynchronizationPolicy {
        use hip_sys::hipSynchronizationPolicy as Raw;
        match self {
            Self::Auto => Raw::hipSyncPolicyAuto,
            Self::Spin => Raw::hipSyncPolicySpin,
            Self::Yield => Raw::hipSyncPolicyYield,
            Self::Block => Raw::hipSyncPolicyBlockingSync,
        }
    }

    /// The policy that passes `test`. One that we do not know counts as [`Auto`](Self::Auto).
    pub(crate) fn find(test: impl Fn(Self) -> bool) -> Self {
        Self::ALL
            .into_iter()
            .find(|&policy| test(policy))
            .unwrap_or_default()
    }
}

impl Device {
    /// The value of a limit.
    #[doc(alias = "hipDeviceGetLimit")]
    pub fn limit(self, limit: Limit) -> Result<usize> {
        let _current = self.enter()?;
        // SAFETY: HIP writes one integer.
        unsafe { fetch!(hipDeviceGetLimit(out, limit.as_raw())) }
    }

    /// Changes a limit for later launches. HIP may round the value.
    #[doc(alias = "hipDeviceSetLimit")]
    pub fn set_limit(self, limit: Limit, bytes: usize) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: it takes two numbers, which HIP checks.
        unsafe { call!(hipDeviceSetLimit(limit.as_raw(), bytes)) }
    }

    /// How threads wait for this GPU's streams.
    #[doc(alias = "hipGetDeviceFlags")]
    pub fn wait_policy(self) -> Result<WaitPolicy> {
        let _current = self.enter()?;
        // SAFETY: HIP writes one integer.
        let flag = unsafe { fetch!(hipGetDeviceFlags(out))? } & hip_sys::hipDeviceScheduleMask;
        Ok(WaitPolicy::find(|policy| policy.device_flag() == flag))
    }

    /// Chooses how threads wait for this GPU's streams.
    #[doc(alias = "hipSetDeviceFlags")]
    pub fn set_wait_policy(self, policy: WaitPolicy) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: it takes a number, which HIP checks.
        unsafe { call!(hipSetDeviceFlags(policy.device_flag())) }
    }
}
