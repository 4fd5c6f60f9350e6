//! Keeps freed pinned memory for reuse, because `hipHostFree` waits for a whole device.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::c_void;
use std::sync::{LazyLock, Mutex};

use super::HostOrder;
use crate::call::Handle;
use crate::memory::cache::fitting_sizes;
use crate::memory::{Access, Backing, Order};
use crate::runtime::{self, Quiet, lock};
use crate::{CacheStats, Device, Error, ErrorKind, Result};

#[derive(Default)]
struct Cache {
    /// By size, oldest first, each with the work that may still be using it.
    bins: BTreeMap<usize, VecDeque<(PinnedBlock, Option<HostOrder>)>>,
    limit: Option<usize>,
    stats: CacheStats,
}

static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

/// One `hipHostMalloc` that every GPU can reach. Whoever holds it must recycle it.
#[derive(Debug)]
pub(crate) struct PinnedBlock {
    address: Handle<c_void>,
    bytes: usize,
}

impl PinnedBlock {
    /// A block of at least `bytes` that no queued work uses.
    pub(crate) fn new(bytes: usize) -> Result<Self> {
        Device::new(0)?;
        let sizes = fitting_sizes(bytes);
        let mut cache = lock(&CACHE);
        let is_free =
            |(_, order): &mut (_, Option<HostOrder>)| order.as_ref().is_none_or(HostOrder::is_idle);
        if let Some((block, _)) = cache
            .bins
            .range_mut(sizes.clone())
            .find_map(|(_, bin)| bin.pop_front_if(is_free))
        {
            cache.stats.note_hit(block.bytes);
            return Ok(block);
        }
        let is_cacheable = cache.limit.is_none_or(|limit| *sizes.start() <= limit);
        drop(cache);

        let block = match Self::allocate(if is_cacheable { *sizes.start() } else { bytes }) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                trim_pinned_cache()?;
                Self::allocate(bytes)?
            }
            other => other?,
        };
        lock(&CACHE).stats.note_miss(block.bytes);
        Ok(block)
    }

    fn allocate(bytes: usize) -> Result<Self> {
        // SAFETY: HIP writes one pointer.
        let address = unsafe { fetch!(hipHostMalloc(out, bytes, hip_sys::hipHostMallocPortable))? };
        if address.is_null() {
            let reason = format_args!("the host has no room for {bytes} pinned bytes");
            return Err(Error::refused("alloc", ErrorKind::OutOfMemory, reason));
        }
        let address = Handle(address);
        Ok(Self { address, bytes })
    }

    /// # Safety
    ///
    /// `address` is a `hipHostMalloc` of at least `bytes` that every GPU can reach, and is now ours.
    pub(super) unsafe fn adopt(address: *mut c_void, bytes: usize) -> Self {
        lock(&CACHE).stats.note_use(bytes);
        let address = Handle(address);
        Self { address, bytes }
    }

    /// Leaves the memory to the caller.
    pub(super) fn disown(self) {
        lock(&CACHE).stats.in_use -= self.bytes;
    }

    pub(crate) fn address(&self) -> *mut c_void {
        self.address.0
    }

    /// Gives it back. `pending` is the work that may still use it.
    pub(crate) fn recycle(self, pending: Option<HostOrder>) {
        let mut cache = lock(&CACHE);
        cache.stats.in_use -= self.bytes;
        let cached = cache.stats.cached + self.bytes;
        if cache.limit.is_some_and(|limit| cached > limit) {
            drop(cache);
            return runtime::release_draining(move || drop(self.free(pending)));
        }
        cache.stats.cached = cached;
        cache
            .bins
            .entry(self.bytes)
            .or_default()
            .push_back((self, pending));
    }

    fn free(self, pending: Option<HostOrder>) -> Result<()> {
        pending.map(|order| order.wait(Access::Write)).transpose()?;
        // SAFETY: the block is ours, and its work is done.
        unsafe { call!(hipHostFree(self.address.0)) }
    }
}

impl Backing for PinnedBlock {
    fn release(self: Box<Self>, order: Order) {
        if let Order::Host(pending) = order {
            self.recycle(Some(pending));
        }
    }
}

/// The figures of the cache from which pinned buffers, and streams' upload rings, come.
pub fn pinned_cache_stats() -> Result<CacheStats> {
    runtime::ensure_callable()?;
    Ok(lock(&CACHE).stats)
}

/// Unpins and frees all cached pinned memory, and returns how many bytes that was.
///
/// It waits for the GPUs, unless nothing is cached. While a graph is being captured it does nothing.
#[doc(alias = "hipHostFree")]
pub fn trim_pinned_cache() -> Result<usize> {
    runtime::ensure_callable()?;
    if Quiet::is_on() {
        return Ok(0);
    }
    let mut cache = lock(&CACHE);
    let bins = std::mem::take(&mut cache.bins);
    let bytes = std::mem::take(&mut cache.stats.cached);
    drop(cache);
    bins.into_values()
        .flatten()
        .try_for_each(|(block, pending)| block.free(pending))?;
    Ok(bytes)
}

/// Limits how many bytes of freed pinned memory are kept, as [`Device::set_cache_limit`] does.
pub fn set_pinned_cache_limit(limit: Option<usize>) -> Result<()> {
    runtime::ensure_callable()?;
    lock(&CACHE).limit = limit;
    if limit.is_some_and(|limit| lock(&CACHE).stats.cached > limit) {
        trim_pinned_cache()?;
    }
    Ok(())
}
