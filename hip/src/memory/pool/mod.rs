//! The driver's own stream-ordered memory pools.

mod buffers;
mod settings;
#[cfg(unix)]
mod sharing;

use std::sync::{Arc, Mutex};

pub(crate) use buffers::PooledBlock;
use hip_sys::{
    hipMemAllocationHandleType, hipMemAllocationType, hipMemPool_t, hipMemPoolProps,
    ihipMemPoolHandle_t,
};
pub(crate) use settings::forgive_reset;
pub use settings::{PoolReuse, PoolStats};

use super::peers::location_of;
use crate::call::Handle;
use crate::runtime::{self, lock};
use crate::{Device, Error, Rejected, Result};

/// One of the driver's pools, from which [`Stream::alloc_in`](crate::Stream::alloc_in) takes
/// ordinary buffers.
///
/// Prefer [`Stream::alloc`](crate::Stream::alloc), unless memory is to be shared with other users
/// of `hipMallocAsync`: in some ROCm releases the pools corrupt data. Clones name the same pool,
/// and its buffers keep it alive.
///
/// ```no_run
/// # let device = hip::Device::new(0)?;
/// # let stream = device.create_stream()?;
/// let pool = device.create_pool(hip::PoolOptions::new())?;
/// pool.set_release_threshold(1 << 30)?;
/// let buffer = stream.alloc_in::<f32>(&pool, 1024)?;
/// assert!(pool.stats()?.in_use >= 4096);
/// # Ok::<(), hip::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MemoryPool(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    raw: Handle<ihipMemPoolHandle_t>,
    device: Device,
    origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    Owned,
    /// HIP or other code destroys it.
    Borrowed,
    /// It stands for another process's pool, and allocates nothing.
    Imported,
}

/// How to make a [`MemoryPool`].
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct PoolOptions {
    max_bytes: Option<usize>,
    is_shareable: bool,
}

impl PoolOptions {
    /// A pool with no limit, for this process alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// Limits the pool's size, from ROCm 6.2 on. HIP holds the limit against the pool's peak, so
    /// after a trim call [`MemoryPool::reset_peaks`].
    pub fn max_bytes(mut self, bytes: usize) -> Self {
        self.max_bytes = Some(bytes);
        self
    }

    /// Whether the pool can be [exported](MemoryPool::export) to other processes.
    pub fn shareable(mut self, is_shareable: bool) -> Self {
        self.is_shareable = is_shareable;
        self
    }
}

/// The pools that we have made current, which must outlive that.
static CURRENT: Mutex<Vec<MemoryPool>> = Mutex::new(Vec::new());

impl Device {
    /// Creates a pool of this GPU's memory.
    #[doc(alias = "hipMemPoolCreate")]
    pub fn create_pool(self, options: PoolOptions) -> Result<MemoryPool> {
        let _current = self.enter()?;
        if options.max_bytes == Some(0) {
            return Err(Error::invalid(
                "create_pool",
                "a limit of 0 bytes leaves room for nothing",
            ));
        } else if options.max_bytes.is_some() && !crate::runtime_version()?.is_at_least(6, 2) {
            let reason = "a limit needs ROCm 6.2 or later";
            return Err(Error::refused(
                "create_pool",
                crate::ErrorKind::UnsupportedVersion,
                reason,
            ));
        }
        let properties = hipMemPoolProps {
            allocType: hipMemAllocationType::hipMemAllocationTypePinned,
            handleTypes: match options.is_shareable {
                true => hipMemAllocationHandleType::hipMemHandleTypePosixFileDescriptor,
                false => hipMemAllocationHandleType::hipMemHandleTypeNone,
            },
            location: location_of(self),
            win32SecurityAttributes: std::ptr::null_mut(),
            maxSize: options.max_bytes.unwrap_or(0),
            reserved: [0; 56],
        };
        // SAFETY: HIP reads the struct, and writes one handle.
        let raw = unsafe { fetch!(hipMemPoolCreate(out, &raw const properties))? };
        Ok(MemoryPool::wrap(self, raw, Origin::Owned))
    }

    /// The pool that this GPU has from the start.
    #[doc(alias = "hipDeviceGetDefaultMemPool")]
    pub fn default_pool(self) -> Result<MemoryPool> {
        // SAFETY: HIP writes one handle.
        let raw = unsafe { fetch!(hipDeviceGetDefaultMemPool(out, self.as_raw()))? };
        Ok(MemoryPool::wrap(self, raw, Origin::Borrowed))
    }

    /// The pool that serves `hipMallocAsync` on this GPU, for the whole process.
    ///
    /// # Errors
    ///
    /// If other code has set a pool of its own, which it could destroy at any time.
    #[doc(alias = "hipDeviceGetMemPool")]
    pub fn current_pool(self) -> Result<MemoryPool> {
        let default = self.default_pool()?;
        let ours = lock(&CURRENT);
        // SAFETY: HIP writes one handle.
        let raw = unsafe { fetch!(hipDeviceGetMemPool(out, self.as_raw()))? };
        let known = ours
            .iter()
            .chain([&default])
            .find(|pool| pool.as_raw() == raw);
        known.cloned().ok_or_else(|| {
            Error::not_now(
                "current_pool",
                format_args!("other code owns the current pool of {self}"),
            )
        })
    }

    /// Makes `pool` serve `hipMallocAsync` on this GPU, and keeps it alive for as long as it does.
    #[doc(alias = "hipDeviceSetMemPool")]
    pub fn set_current_pool(self, pool: &MemoryPool) -> Result<()> {
        runtime::ensure_callable()?;
        pool.ensure_serves("set_current_pool", self)?;
        let mut ours = lock(&CURRENT);
        // SAFETY: the pool is alive, and the list keeps it so.
        unsafe { call!(hipDeviceSetMemPool(self.as_raw(), pool.as_raw()))? };
        let _replaced: Vec<_> = ours.extract_if(.., |old| old.device() == self).collect();
        ours.push(pool.clone());
        drop(ours);
        Ok(())
    }
}

impl MemoryPool {
    fn wrap(device: Device, raw: hipMemPool_t, origin: Origin) -> Self {
        let raw = Handle(raw);
        Self(Arc::new(Shared {
            raw,
            device,
            origin,
        }))
    }

    /// The GPU whose memory it holds.
    pub fn device(&self) -> Device {
        self.0.device
    }

    /// HIP's handle, which is valid for as long as this pool lives.
    pub fn as_raw(&self) -> hipMemPool_t {
        self.0.raw.0
    }

    /// Takes over a pool from `hipMemPoolCreate`.
    ///
    /// # Safety
    ///
    /// `raw` is a live pool of `device`, and nothing else destroys it.
    pub unsafe fn from_raw(device: Device, raw: hipMemPool_t) -> Self {
        Self::wrap(device, raw, Origin::Owned)
    }

    /// Uses a pool that other code owns.
    ///
    /// # Safety
    ///
    /// `raw` is a pool of `device` that outlives the result, its clones and its buffers.
    pub unsafe fn borrow_raw(device: Device, raw: hipMemPool_t) -> Self {
        Self::wrap(device, raw, Origin::Borrowed)
    }

    /// Leaves the pool to the caller, to destroy with `hipMemPoolDestroy` if it was ours.
    ///
    /// # Errors
    ///
    /// If it has clones or buffers, or we have made it current.
    pub fn into_raw(mut self) -> Result<hipMemPool_t, Rejected<Self>> {
        let Some(shared) = Arc::get_mut(&mut self.0) else {
            let reason = "the pool has clones or buffers, or is a GPU's current one";
            return Err(Rejected::new(self, Error::not_now("into_raw", reason)));
        };
        shared.origin = Origin::Borrowed;
        Ok(shared.raw.0)
    }

    fn ensure_on(&self, operation: &'static str, device: Device) -> Result<()> {
        match self.device() {
            own if own == device => Ok(()),
            own => Err(Error::invalid(
                operation,
                format_args!("a pool of {own} cannot serve {device}"),
            )),
        }
    }

    fn ensure_serves(&self, operation: &'static str, device: Device) -> Result<()> {
        if self.0.origin == Origin::Imported {
            return Err(Error::invalid(
                operation,
                "an imported pool cannot allocate",
            ));
        }
        self.ensure_on(operation, device)
    }
}

impl PartialEq for MemoryPool {
    fn eq(&self, other: &Self) -> bool {
        self.as_raw() == other.as_raw()
    }
}

impl Eq for MemoryPool {}

impl Drop for Shared {
    fn drop(&mut self) {
        let raw = self.raw;
        if self.origin != Origin::Borrowed {
            runtime::release_draining(move || {
                let raw = raw;
                // SAFETY: the pool is alive until the next call.
                let _ = unsafe { settings::empty(raw.0) };
                // SAFETY: we own the pool, and HIP keeps it until its last memory is back.
                let _ = unsafe { call!(hipMemPoolDestroy(raw.0)) };
            });
        }
    }
}
