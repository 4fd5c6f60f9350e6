//! A driver pool's figures, policies and access by other GPUs.

use hip_sys::{hipError_t, hipMemAccessFlags, hipMemPoolAttr};

use super::MemoryPool;
use crate::memory::peers::{full_access, location_of};
use crate::runtime::{self, Quiet};
use crate::{Device, Error, Result};

/// The figures of a [`MemoryPool`], in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// Memory that is allocated from the pool.
    pub in_use: usize,
    /// The most that `in_use` has been.
    pub peak_in_use: usize,
    /// Memory that the pool holds, in use or not.
    pub reserved: usize,
    /// The most that `reserved` has been.
    pub peak_reserved: usize,
}

/// A ground on which a pool may give one stream the memory that another has freed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PoolReuse {
    /// The stream has waited for an event that follows the release.
    AfterEvents,
    /// The release happens to be over.
    Opportunistic,
    /// The driver makes the stream wait for the release.
    InternalDependencies,
}

impl PoolReuse {
    fn attribute(self) -> hipMemPoolAttr {
        match self {
            Self::AfterEvents => hipMemPoolAttr::hipMemPoolReuseFollowEventDependencies,
            Self::Opportunistic => hipMemPoolAttr::hipMemPoolReuseAllowOpportunistic,
            Self::InternalDependencies => hipMemPoolAttr::hipMemPoolReuseAllowInternalDependencies,
        }
    }
}

/// HIP 6.0 resets the peak of reserved memory, and then says that the value was invalid.
pub(crate) fn forgive_reset(error: Error) -> Result<()> {
    match runtime::is_before(6, 1) {
        true => error.unless(hipError_t::hipErrorInvalidValue),
        false => Err(error),
    }
}

impl MemoryPool {
    /// The pool's figures, which include what other code has allocated from it.
    #[doc(alias = "hipMemPoolGetAttribute")]
    pub fn stats(&self) -> Result<PoolStats> {
        Ok(PoolStats {
            in_use: self.get(hipMemPoolAttr::hipMemPoolAttrUsedMemCurrent)?,
            peak_in_use: self.get(hipMemPoolAttr::hipMemPoolAttrUsedMemHigh)?,
            reserved: self.get(hipMemPoolAttr::hipMemPoolAttrReservedMemCurrent)?,
            peak_reserved: self.get(hipMemPoolAttr::hipMemPoolAttrReservedMemHigh)?,
        })
    }

    /// Sets both peaks to zero, until the next allocation.
    pub fn reset_peaks(&self) -> Result<()> {
        self.set(hipMemPoolAttr::hipMemPoolAttrUsedMemHigh, 0)?;
        (self.set(hipMemPoolAttr::hipMemPoolAttrReservedMemHigh, 0)).or_else(forgive_reset)
    }

    /// How many bytes of freed memory the pool keeps when a stream is waited for.
    pub fn release_threshold(&self) -> Result<usize> {
        self.get(hipMemPoolAttr::hipMemPoolAttrReleaseThreshold)
    }

    /// Sets the [`release_threshold`](Self::release_threshold), which starts at zero.
    #[doc(alias = "hipMemPoolSetAttribute")]
    pub fn set_release_threshold(&self, bytes: usize) -> Result<()> {
        self.set(hipMemPoolAttr::hipMemPoolAttrReleaseThreshold, bytes)
    }

    /// Whether the pool reuses memory across streams on this ground.
    pub fn allows_reuse(&self, reuse: PoolReuse) -> Result<bool> {
        Ok(self.get(reuse.attribute())? != 0)
    }

    /// Allows or forbids reuse across streams on this ground.
    pub fn set_reuse(&self, reuse: PoolReuse, is_allowed: bool) -> Result<()> {
        self.set(reuse.attribute(), is_allowed.into())
    }

    /// Gives freed memory whose work is done back to the driver, until `keep` bytes of it are left.
    /// While any thread captures a graph, it does nothing.
    #[doc(alias = "hipMemPoolTrimTo")]
    pub fn trim_to(&self, keep: usize) -> Result<()> {
        runtime::ensure_callable()?;
        if Quiet::is_on() {
            return Ok(());
        }
        // SAFETY: the pool is alive.
        unsafe { call!(hipMemPoolTrimTo(self.as_raw(), keep)) }
    }

    /// Lets kernels on `peer` read and write the pool's present and future buffers. HIP cannot
    /// take that back.
    #[doc(alias = "hipMemPoolSetAccess")]
    pub fn allow_access(&self, peer: Device) -> Result<()> {
        let access = full_access(peer, self.device())?;
        // SAFETY: the pool is alive, and HIP reads one request.
        unsafe { call!(hipMemPoolSetAccess(self.as_raw(), &raw const access, 1)) }
    }

    /// Whether kernels on `device` may read and write the pool's buffers.
    #[doc(alias = "hipMemPoolGetAccess")]
    pub fn is_accessible_from(&self, device: Device) -> Result<bool> {
        let mut location = location_of(device);
        // SAFETY: the pool is alive, and HIP writes one integer.
        let flags = unsafe { fetch!(hipMemPoolGetAccess(out, self.as_raw(), &raw mut location))? };
        Ok(flags == hipMemAccessFlags::hipMemAccessFlagsProtReadWrite)
    }

    fn get(&self, attribute: hipMemPoolAttr) -> Result<usize> {
        // SAFETY: the pool is alive.
        unsafe { attribute_of(self.as_raw(), attribute) }
    }

    fn set(&self, attribute: hipMemPoolAttr, value: usize) -> Result<()> {
        let mut value = value as u64;
        // SAFETY: as in `get`.
        unsafe {
            call!(hipMemPoolSetAttribute(
                self.as_raw(),
                attribute,
                (&raw mut value).cast()
            ))
        }
    }
}

/// # Safety
///
/// The pool is alive.
unsafe fn attribute_of(pool: hip_sys::hipMemPool_t, attribute: hipMemPoolAttr) -> Result<usize> {
    let mut value = 0u64;
    // SAFETY: the caller's promise. Each attribute is a little-endian integer of up to eight bytes.
    unsafe {
        call!(hipMemPoolGetAttribute(
            pool,
            attribute,
            (&raw mut value).cast()
        ))?
    };
    Ok(value as usize)
}

/// Waits until the pool has given back all that was freed. Its destruction would do that without
/// its lock, and crash if another thread's wait for a stream frees the same memory.
///
/// # Safety
///
/// The pool is alive.
pub(super) unsafe fn empty(pool: hip_sys::hipMemPool_t) -> Result<bool> {
    const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);
    // SAFETY: the caller's promise.
    runtime::poll(PATIENCE, || unsafe {
        call!(hipMemPoolTrimTo(pool, 0))?;
        // With memory that others still use, HIP puts the destruction off.
        Ok(
            attribute_of(pool, hipMemPoolAttr::hipMemPoolAttrUsedMemCurrent)? > 0
                || attribute_of(pool, hipMemPoolAttr::hipMemPoolAttrReservedMemCurrent)? == 0,
        )
    })
}
