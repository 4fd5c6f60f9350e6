//! Page-locked host memory.

use std::ptr;

use super::{HostBuffer, PinnedBlock};
use crate::memory::{Storage, bytes_of};
use crate::{Error, Pod, Rejected, Result};

/// The kind of a [`PinnedBuffer`].
#[derive(Debug)]
pub enum Pinned {}

/// Page-locked host memory, which the GPUs copy from and to while the host goes on.
///
/// ```no_run
/// let stream = hip::Device::new(0)?.create_stream()?;
/// let mut pinned = hip::PinnedBuffer::from_slice(&[1.0f32, 2.0])?;
/// let on_device = stream.duplicate(&pinned)?; // does not wait
/// pinned.write()?[0] = 9.0; // waits for the copy
/// assert_eq!(on_device.to_vec()?, [1.0, 2.0]);
/// # Ok::<(), hip::Error>(())
/// ```
pub type PinnedBuffer<T> = HostBuffer<T, Pinned>;

impl<T: Pod> PinnedBuffer<T> {
    /// Allocates `len` elements with unspecified contents, from a
    /// [cache](crate::pinned_cache_stats).
    #[doc(alias = "hipHostMalloc")]
    pub fn alloc(len: usize) -> Result<Self> {
        let (address, storage) = match bytes_of::<T>("alloc", len)? {
            0 => (ptr::null_mut(), Storage::Empty),
            bytes => {
                let block = PinnedBlock::new(bytes)?;
                (block.address(), Storage::Other(Box::new(block)))
            }
        };
        // SAFETY: the block is idle, has one address for all, and holds zeros or earlier elements.
        Ok(unsafe { Self::new(address, address, len, storage) })
    }

    /// Allocates `len` elements whose bytes are all zero.
    pub fn zeros(len: usize) -> Result<Self> {
        let mut buffer = Self::alloc(len)?;
        bytemuck::fill_zeroes(&mut buffer.write()?);
        Ok(buffer)
    }

    /// Allocates a copy of `data`.
    pub fn from_slice(data: &[T]) -> Result<Self> {
        let mut buffer = Self::alloc(data.len())?;
        buffer.write()?.copy_from_slice(data);
        Ok(buffer)
    }

    /// Takes over memory from `hipHostMalloc`.
    ///
    /// # Safety
    ///
    /// `address` is the start of such an allocation, with room for `len` elements. Nothing else
    /// uses or frees it from now on, and no work on it is queued.
    ///
    /// # Errors
    ///
    /// If HIP does not know the memory as pinned, or it is write-combined. It then stays the caller's.
    #[doc(alias = "hipHostGetFlags")]
    pub unsafe fn from_raw(address: *mut T, len: usize) -> Result<Self> {
        let (address, bytes) = (address.cast(), bytes_of::<T>("from_raw", len)?);
        // SAFETY: HIP looks the address up, and writes one integer.
        let flags = unsafe { fetch!(hipHostGetFlags(out, address))? };
        if flags & hip_sys::hipHostMallocWriteCombined != 0 {
            return Err(Error::invalid(
                "from_raw",
                "write-combined memory cannot join the cache",
            ));
        }
        // SAFETY: the caller's promise. On ROCm, every GPU can reach all pinned memory.
        Ok(unsafe {
            let storage = Storage::Other(Box::new(PinnedBlock::adopt(address, bytes)));
            Self::new(address, address, len, storage)
        })
    }

    /// Waits for its work, and leaves the memory to the caller to free with `hipHostFree`. An
    /// empty buffer gives null.
    ///
    /// # Errors
    ///
    /// If a graph holds the buffer.
    pub fn into_raw(mut self) -> Result<*mut T, Rejected<Self>> {
        let taken = self.take_storage("into_raw", |storage| {
            storage
                .take::<PinnedBlock>()
                .into_iter()
                .for_each(PinnedBlock::disown);
            Ok(())
        });
        Rejected::unless(taken, self).map(|((), buffer)| buffer.as_raw())
    }
}
