//! Memory on the GPU, and moving data to and from it.

mod allocation;
mod buffer;
mod cache;
mod copy;
mod copy_peer_box;
mod copy_pitched;
mod direct;
mod doubts;
mod fill;
mod frozen;
mod growable;
pub(crate) mod host;
mod peers;
mod pitched;
mod pointer;
mod pool;
mod slice;
mod staging;

pub(crate) use allocation::{Access, Allocation, Backing, Hold, Order, Storage};
pub use buffer::Buffer;
pub use cache::CacheStats;
pub(crate) use cache::{DeviceCache, fitting_sizes};
pub(crate) use copy::ensure_same_len;
pub(crate) use copy_pitched::box_on_device;
pub use direct::Coherence;
pub(crate) use direct::{DirectBlock, release_after_work};
pub(crate) use fill::Pattern;
pub use frozen::Frozen;
pub use growable::{GrowableBuffer, PhysicalMemory};
pub(crate) use host::HostOrder;
pub use pitched::Pitched;
pub use pointer::{MemoryKind, PointerInfo};
pub(crate) use pool::PooledBlock;
pub(crate) use pool::forgive_reset;
pub use pool::{MemoryPool, PoolOptions, PoolReuse, PoolStats};
pub use slice::{Slice, SliceMut};
pub(crate) use staging::Staging;

use crate::{Error, Result};

/// What every HIP allocation is aligned to.
const ALIGNMENT: usize = 256;

/// The size of an allocation of `len` elements.
pub(crate) fn bytes_of<T>(operation: &'static str, len: usize) -> Result<usize> {
    const {
        assert!(
            align_of::<T>() <= ALIGNMENT,
            "HIP aligns memory to 256 bytes at most"
        )
    };
    len.checked_mul(size_of::<T>())
        .filter(|&bytes| isize::try_from(bytes).is_ok())
        .ok_or_else(|| {
            let size = size_of::<T>();
            let reason = format_args!("{len} elements of {size} bytes exceed the address space");
            Error::invalid(operation, reason)
        })
}
