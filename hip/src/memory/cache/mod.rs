//! Keeps freed device memory for reuse, because `hipFree` waits for the whole device.

mod shelf;

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ops::RangeInclusive;
use std::sync::Mutex;

use shelf::{Bins, Shelf};

use crate::call::Handle;
use crate::runtime::{self, Quiet, lock};
use crate::stream::Id;
use crate::{Device, Error, ErrorKind, Result, Stream};

/// The figures of one cache of memory. Sizes are in bytes, as rounded up by the cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// Memory that live buffers hold.
    pub in_use: usize,
    /// The most that `in_use` has been.
    pub peak_in_use: usize,
    /// Freed memory that is kept for reuse.
    pub cached: usize,
    /// Allocations that reused cached memory.
    pub hits: u64,
    /// Allocations that went to HIP.
    pub misses: u64,
}

impl CacheStats {
    pub(super) fn note_use(&mut self, bytes: usize) {
        self.in_use += bytes;
        self.peak_in_use = self.peak_in_use.max(self.in_use);
    }

    pub(super) fn note_hit(&mut self, bytes: usize) {
        self.note_use(bytes);
        self.cached -= bytes;
        self.hits += 1;
    }

    pub(super) fn note_miss(&mut self, bytes: usize) {
        self.note_use(bytes);
        self.misses += 1;
    }
}

/// One allocation from HIP. Whoever holds it must recycle or free it.
#[derive(Debug)]
pub(crate) struct Block {
    address: Handle<c_void>,
    bytes: usize,
}

impl Block {
    pub(super) fn address(&self) -> *mut c_void {
        self.address.0
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    fn allocate(bytes: usize) -> Result<Self> {
        // SAFETY: HIP writes one pointer.
        let address = Handle(unsafe { fetch!(hipMalloc(out, bytes))? });
        Ok(Self { address, bytes })
    }

    fn free(self) -> Result<()> {
        // SAFETY: the block is ours, and hipFree first waits for all work on its device.
        unsafe { call!(hipFree(self.address.0)) }
    }
}

/// The block sizes that may serve a request: the one to allocate, up to a quarter more.
pub(crate) fn fitting_sizes(bytes: usize) -> RangeInclusive<usize> {
    let step = (bytes.next_power_of_two() / 16).clamp(512, 2 << 20);
    let size = bytes.next_multiple_of(step);
    size..=size + size / 4
}

#[derive(Debug, Default)]
pub(crate) struct DeviceCache(Mutex<Contents>);

#[derive(Debug, Default)]
struct Contents {
    /// Blocks that a stream's queued work may still be using.
    shelves: BTreeMap<Id, Shelf>,
    /// Blocks of streams that are gone.
    idle: Bins,
    limit: Option<usize>,
    stats: CacheStats,
}

impl Contents {
    fn take(&mut self, stream: Id, sizes: &RangeInclusive<usize>) -> Option<Block> {
        let own = self.shelves.get_mut(&stream);
        let block = own
            .and_then(|shelf| shelf.take_for_owner(sizes))
            .or_else(|| self.idle.take_newest(sizes))
            .or_else(|| {
                self.shelves
                    .values_mut()
                    .find_map(|shelf| shelf.take_for_other(sizes))
            })?;
        self.stats.note_hit(block.bytes);
        Some(block)
    }
}

impl DeviceCache {
    /// A block of at least `bytes`, which work queued on `stream` from now on may use.
    pub(super) fn allocate(&self, stream: &Stream, bytes: usize) -> Result<Block> {
        let sizes = fitting_sizes(bytes);
        let mut contents = lock(&self.0);
        if let Some(block) = contents.take(stream.id(), &sizes) {
            return Ok(block);
        }
        // A block that will never be cached is exact, so that a checker sees its true end.
        let is_cacheable = contents.limit.is_none_or(|limit| *sizes.start() <= limit);
        drop(contents);

        let device = stream.device();
        let _current = device.enter()?;
        let block = match Block::allocate(if is_cacheable { *sizes.start() } else { bytes }) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                // During a capture nothing may be freed, so a larger block has to do.
                if Quiet::is_on()
                    && let Some(block) = lock(&self.0).take(stream.id(), &(bytes..=usize::MAX))
                {
                    return Ok(block);
                }
                self.trim()?;
                Block::allocate(bytes).map_err(|error| explain(error, device, bytes))?
            }
            other => other?,
        };
        lock(&self.0).stats.note_miss(block.bytes);
        Ok(block)
    }

    /// Takes back a block whose every use is ordered before the present end of `stream`.
    pub(super) fn recycle(&self, stream: &Stream, block: Block) {
        let mut contents = lock(&self.0);
        contents.stats.in_use -= block.bytes;
        let cached = contents.stats.cached + block.bytes;
        if contents.limit.is_some_and(|limit| cached > limit) {
            drop(contents);
            return runtime::release_draining(move || drop(block.free()));
        }
        contents.stats.cached = cached;
        let shelf = contents.shelves.entry(stream.id());
        shelf
            .or_insert_with(|| Shelf::new(stream.queue().clone()))
            .put(block);
    }

    /// Forgets a block that is in use, which its holder will free.
    pub(super) fn disown(&self, block: &Block) {
        lock(&self.0).stats.in_use -= block.bytes;
    }

    /// Opens the blocks of a stream that has finished its last work to all others.
    pub(crate) fn retire_stream(&self, stream: Id) {
        let mut contents = lock(&self.0);
        if let Some(shelf) = contents.shelves.remove(&stream) {
            shelf
                .into_blocks()
                .for_each(|block| contents.idle.put(block, 0));
        }
    }

    fn trim(&self) -> Result<usize> {
        runtime::ensure_callable()?;
        if Quiet::is_on() {
            return Ok(0);
        }
        let mut contents = lock(&self.0);
        let shelves = std::mem::take(&mut contents.shelves).into_values();
        let idle = std::mem::take(&mut contents.idle).into_blocks();
        let blocks: Vec<Block> = shelves.flat_map(Shelf::into_blocks).chain(idle).collect();
        let bytes = std::mem::take(&mut contents.stats.cached);
        drop(contents);
        blocks.into_iter().try_for_each(Block::free)?;
        Ok(bytes)
    }
}

/// Puts the figures into an out-of-memory error.
fn explain(error: Error, device: Device, bytes: usize) -> Error {
    if error.kind() != ErrorKind::OutOfMemory {
        return error;
    }
    let in_use = lock(&device.cache().0).stats.in_use;
    let reason = format_args!("{device} has no room for {bytes} bytes; live buffers hold {in_use}");
    Error::refused("alloc", ErrorKind::OutOfMemory, reason)
}

impl Device {
    /// The figures of the cache from which this GPU's buffers come.
    pub fn cache_stats(self) -> Result<CacheStats> {
        runtime::ensure_callable()?;
        Ok(lock(&self.cache().0).stats)
    }

    /// Gives all cached memory back to the driver, and returns how many bytes that was.
    ///
    /// It waits for the whole device, unless nothing is cached. An allocation that finds no room
    /// does this by itself. While any thread captures a graph, it does nothing.
    #[doc(alias = "hipFree")]
    pub fn trim_cache(self) -> Result<usize> {
        self.cache().trim()
    }

    /// Limits how many bytes of freed memory are kept. `None`, the default, keeps all.
    ///
    /// With `Some(0)` every buffer is one exact `hipMalloc`, which is slow, and lets the simulator
    /// or a sanitizer see each overrun and each use after free.
    pub fn set_cache_limit(self, limit: Option<usize>) -> Result<()> {
        runtime::ensure_callable()?;
        let mut contents = lock(&self.cache().0);
        contents.limit = limit;
        let is_over = limit.is_some_and(|limit| contents.stats.cached > limit);
        drop(contents);
        if is_over {
            self.trim_cache()?;
        }
        Ok(())
    }

    /// Runs `attempt`, and once more after emptying the cache if `is_out_of_memory` says so.
    ///
    /// This is for calls into a library that allocates device memory by itself.
    pub fn retry_after_trim<R, E>(
        self,
        is_out_of_memory: impl FnOnce(&E) -> bool,
        mut attempt: impl FnMut() -> Result<R, E>,
    ) -> Result<R, E> {
        let outcome = attempt();
        let is_worth_it = outcome.as_ref().is_err_and(is_out_of_memory)
            && self.trim_cache().is_ok_and(|freed| freed > 0);
        if is_worth_it { attempt() } else { outcome }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_wastes_an_eighth_or_two_megabytes_at_most() {
        let mut random = fastrand::Rng::with_seed(1);
        for bits in 1..usize::BITS {
            for bytes in [
                1 << (bits - 1),
                random.usize(1 << (bits - 1)..1 << bits),
                (1 << bits) - 1,
            ] {
                let waste = fitting_sizes(bytes).start() - bytes;
                assert!(
                    waste < (bytes / 8).clamp(512, 2 << 20) + 1,
                    "{bytes} wastes {waste}"
                );
            }
        }
    }
}
