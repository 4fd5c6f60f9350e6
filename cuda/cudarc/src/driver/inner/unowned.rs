//! Memory that a program holds by its address alone, until it frees that.

use std::collections::BTreeMap;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Mutex;

use hip::{Buffer, ManagedBuffer, PinnedBuffer, Slice};

use super::Queue;
use crate::driver::DriverError;
use crate::driver::result::hip_call;
use crate::driver::sys::CUdeviceptr;
use crate::status::{Told, lock};

static BY_ADDRESS: Mutex<BTreeMap<CUdeviceptr, Unowned>> = Mutex::new(BTreeMap::new());

pub(crate) enum Unowned {
    Device(Buffer<u8>),
    Pinned(PinnedBuffer<u8>),
    Managed(ManagedBuffer<u8>),
}

impl Unowned {
    fn as_slice(&self) -> Slice<'_, u8> {
        match self {
            Self::Device(buffer) => buffer.as_slice(),
            Self::Pinned(buffer) => buffer.as_slice(),
            Self::Managed(buffer) => buffer.as_slice(),
        }
    }

    /// Keeps it until its address is freed.
    pub(crate) fn leak(self) -> CUdeviceptr {
        let address = self.as_slice().as_raw().expose_provenance() as CUdeviceptr;
        if address != 0 {
            lock(&BY_ADDRESS).insert(address, self);
        }
        address
    }

    /// Makes the later work of `queue` follow that on the memory's own stream.
    pub(crate) fn order_before(address: CUdeviceptr, queue: &Queue) -> Result<(), DriverError> {
        let home = |memory: &Self| memory.as_slice().stream().cloned();
        let home = lock(&BY_ADDRESS).get(&address).and_then(home);
        match home {
            Some(home) if home != queue.stream => Ok(queue.stream.wait_for(&home).told()?),
            _ => Ok(()),
        }
    }

    /// Frees it once the work that is queued on `queue` is done.
    ///
    /// # Safety
    ///
    /// No other work uses it. If it is not ours, `hipFree` takes it.
    pub(crate) unsafe fn free(address: CUdeviceptr, queue: &Queue) -> Result<(), DriverError> {
        let memory = lock(&BY_ADDRESS).remove(&address);
        match memory {
            Some(memory) => {
                let last_use = queue
                    .stream
                    .submit(|op| op.read_peer(memory.as_slice()).map(drop));
                // Memory whose last use is not known must not serve another buffer.
                last_use.inspect_err(|_| std::mem::forget(memory)).told()?;
                Ok(())
            }
            None if address == 0 => Ok(()),
            None => {
                queue.stream.synchronize().told()?;
                // SAFETY: the caller's promise.
                unsafe { hip_call!(hipFree(with_exposed_provenance_mut(address as usize))) }
            }
        }
    }
}
