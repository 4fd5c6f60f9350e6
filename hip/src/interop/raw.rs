//! Passing the ownership of device memory from and to other code.

use super::foreign::look_up;
use crate::call::Handle;
use crate::memory::{DirectBlock, PooledBlock, Storage};
use crate::{Buffer, Error, Pod, Rejected, Result, Stream};

impl<T: Pod> Buffer<T> {
    /// Takes over memory from `hipMalloc`, at home on `stream`.
    ///
    /// It stays outside the cache and its figures, and dropping it calls `hipFree`, which waits for
    /// the whole device. Null with a length of zero gives an empty buffer.
    ///
    /// # Safety
    ///
    /// `address` is one that `hipFree` takes. Nothing else uses or frees the memory from now on,
    /// and earlier work on it is done or queued on `stream`.
    ///
    /// # Errors
    ///
    /// Unless `address` starts an allocation on the stream's GPU with room for `len` elements. The
    /// memory then stays the caller's.
    pub unsafe fn from_raw(stream: &Stream, address: *mut T, len: usize) -> Result<Self> {
        const NAME: &str = "from_raw";
        let bytes = crate::memory::bytes_of::<T>(NAME, len)?;
        if address.is_null() && bytes == 0 {
            return stream.alloc(len);
        }
        // SAFETY: nothing else frees the memory.
        let info = unsafe { look_up(NAME, address.cast::<u8>(), 1)? };
        stream.ensure_own(NAME, info.as_ref())?;
        let whole = info.map(|info| info.allocation).unwrap_or_default();
        if whole.start != address.addr() || whole.len() < bytes {
            let (size, start) = (whole.len(), whole.start);
            let reason = format_args!(
                "{bytes} bytes at {address:p} are not the front of the {size} at {start:#x}"
            );
            return Err(Error::invalid(NAME, reason));
        }
        let storage = Storage::Other(Box::new(DirectBlock(Handle(address.cast()))));
        // SAFETY: the caller's promise, and HIP aligns the start of an allocation.
        Ok(unsafe { Self::over(stream, address.cast(), len, storage) })
    }

    /// Waits for its work, and leaves the memory to the caller to free with `hipFree`. A buffer
    /// that has no memory gives null.
    ///
    /// # Errors
    ///
    /// If a graph holds the buffer, or its memory is borrowed, imported or virtual.
    pub fn into_raw(mut self) -> Result<*mut T, Rejected<Self>> {
        let taken = self.leave_cache("into_raw", |storage| {
            let is_ours = matches!(storage, Storage::Empty)
                || storage.take::<DirectBlock>().is_some()
                || (!storage.get().is_some_and(PooledBlock::is_imported)
                    && storage.take::<PooledBlock>().is_some());
            let reason = "hipFree cannot free memory that is borrowed, imported or virtual";
            is_ours
                .then_some(())
                .ok_or_else(|| Error::invalid("into_raw", reason))
        });
        Rejected::unless(taken, self).map(|((), buffer)| buffer.as_raw())
    }

    /// Waits for its work, and sees to it that no later buffer gets its memory from the cache.
    pub(super) fn prepare_export(&mut self, operation: &'static str) -> Result<()> {
        self.leave_cache(operation, |storage| match storage.get::<DirectBlock>() {
            Some(_) => Ok(()),
            None => Err(Error::invalid(
                operation,
                "the buffer is empty, pooled, virtual or borrowed",
            )),
        })
    }
}
