//! Buffers from a driver pool.

use std::ffi::c_void;
use std::ptr;

use super::{MemoryPool, Origin};
use crate::call::Handle;
use crate::memory::{Backing, Order, Storage, bytes_of};
use crate::{Buffer, Error, Pod, Result, Stream, runtime};

/// Memory that goes back to its pool in stream order.
#[derive(Debug)]
pub(crate) struct PooledBlock {
    pub(super) address: Handle<c_void>,
    /// `None` for whichever pool was current, which HIP keeps alive.
    pub(super) pool: Option<MemoryPool>,
}

impl PooledBlock {
    pub(crate) fn is_imported(&self) -> bool {
        self.pool
            .as_ref()
            .is_some_and(|pool| pool.0.origin == Origin::Imported)
    }
}

impl Backing for PooledBlock {
    fn release(self: Box<Self>, order: Order) {
        // Past its threshold a pool gives memory back to the driver, which a capture must not see.
        runtime::release_draining(move || {
            let Self { address, pool } = *self;
            if let Some(home) = order.home() {
                // SAFETY: the memory is ours, and all of its work is ordered on this open stream.
                let free = |stream| unsafe { call!(hipFreeAsync(address.0, stream)) };
                let _ = home.queue().while_open(free);
            }
            drop(pool);
        });
    }
}

impl Stream {
    /// As [`alloc`](Self::alloc), from one of the driver's pools.
    ///
    /// In a capture the memory is taken at once and the graph keeps it: no allocation is recorded,
    /// and a buffer that is dropped there is not used again.
    ///
    /// # Errors
    ///
    /// If the pool belongs to another GPU or process, or has no room.
    #[doc(alias("hipMallocFromPoolAsync", "hipFreeAsync"))]
    pub fn alloc_in<T: Pod>(&self, pool: &MemoryPool, len: usize) -> Result<Buffer<T>> {
        pool.ensure_serves("alloc_in", self.device())?;
        self.alloc_from("alloc_in", Some(pool), len)
    }

    /// As [`alloc_in`](Self::alloc_in), from the GPU's [current pool](crate::Device::current_pool),
    /// whoever has set it.
    #[doc(alias = "hipMallocAsync")]
    pub fn alloc_pooled<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.alloc_from("alloc_pooled", None, len)
    }

    fn alloc_from<T: Pod>(
        &self,
        operation: &'static str,
        pool: Option<&MemoryPool>,
        len: usize,
    ) -> Result<Buffer<T>> {
        let _current = self.device().enter()?;
        let bytes = bytes_of::<T>(operation, len)?;
        if bytes == 0 {
            // SAFETY: no bytes need no memory.
            return Ok(unsafe { Buffer::over(self, ptr::null_mut(), len, Storage::Empty) });
        }
        start_null_stream(self.device());
        // SAFETY: the pool and the stream are alive, and HIP writes one pointer.
        let allocate = || unsafe {
            match pool {
                Some(pool) => fetch!(hipMallocFromPoolAsync(
                    out,
                    bytes,
                    pool.as_raw(),
                    self.as_raw()
                )),
                None => fetch!(hipMallocAsync(out, bytes, self.as_raw())),
            }
        };
        let address = self
            .device()
            .retry_after_trim(Error::is_out_of_memory, allocate)?;
        let block = PooledBlock {
            address: Handle(address),
            pool: pool.cloned(),
        };
        // SAFETY: the pool has ordered the memory's earlier uses before this point of the stream.
        Ok(unsafe { Buffer::over(self, address, len, Storage::Other(Box::new(block))) })
    }
}

/// A pool's first allocation makes the null stream with the pool locked. A wait for any stream takes
/// the same two locks in the other order, so the stream is made beforehand. `device` is current.
fn start_null_stream(device: crate::Device) {
    let started = device.null_stream_start();
    if !started.is_completed() && !runtime::is_any_thread_capturing() {
        // SAFETY: the null stream is always valid. Whether it is busy does not matter.
        started.call_once(|| drop(unsafe { call!(hipStreamQuery(ptr::null_mut())) }));
    }
}
