//! Memory as a Linux dma-buf, which network cards, video engines and Vulkan can share.

use std::ffi::c_void;
use std::mem;
use std::ops::Range;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::ptr;

use hip_sys::{
    hipExternalMemoryBufferDesc, hipExternalMemoryHandleDesc, hipExternalMemoryHandleType,
    hipMemRangeHandleType,
};

use super::foreign::owned_by;
use super::{descriptor, len_of};
use crate::call::Handle;
use crate::{Buffer, Error, ErrorKind, Pod, Result, Stream};

/// Whether `bytes` at `address` must be the front of the dma-buf of `size` bytes that holds them.
///
/// ROCr carves allocations out of aligned blocks that are a multiple of 2 MiB long. HIP exports
/// the whole block, and drops the offset.
fn is_at_front(address: usize, bytes: usize, size: usize) -> bool {
    const BLOCK: usize = 2 << 20;
    !size.is_multiple_of(BLOCK)
        || (address.is_multiple_of(BLOCK) && size.saturating_sub(bytes) < BLOCK)
}

impl<T: Pod> Buffer<T> {
    /// Waits for its work, and gives a dma-buf that starts with its elements. It needs ROCm 7.
    ///
    /// Its memory leaves the cache for good, and the buffer stays usable.
    ///
    /// # Safety
    ///
    /// While one holder of the memory writes an element, no other uses it. The others touch nothing
    /// past the buffer's end, and the buffer outlives their work.
    ///
    /// # Errors
    ///
    /// As for [`export_ipc`](Self::export_ipc), if it is empty, and if the driver has placed it
    /// inside a larger block, where HIP does not tell its offset. Sizes that are a multiple of
    /// 2 MiB, from [`Stream::alloc_direct`], usually get a block of their own.
    #[doc(alias = "hipMemGetHandleForAddressRange")]
    pub unsafe fn export_dma_buf(&mut self) -> Result<OwnedFd> {
        const NAME: &str = "export_dma_buf";
        self.prepare_export(NAME)?;
        let _current = self.device().enter()?;
        let (address, bytes) = (self.as_raw().cast::<c_void>(), self.as_slice().bytes());
        let (mut number, kind): (RawFd, _) =
            (-1, hipMemRangeHandleType::hipMemRangeHandleTypeDmaBufFd);
        // SAFETY: the range is alive, and HIP writes one new descriptor, which is ours to close.
        let dma_buf = unsafe {
            call!(hipMemGetHandleForAddressRange(
                (&raw mut number).cast(),
                address,
                bytes,
                kind,
                0
            ))?;
            descriptor::adopt(NAME, number)?
        };
        let size = descriptor::size(NAME, std::os::fd::AsFd::as_fd(&dma_buf))?;
        if !is_at_front(address.addr(), bytes, size) {
            let reason =
                format_args!("its {bytes} bytes lie at an unknown offset in a block of {size}");
            return Err(Error::refused(NAME, ErrorKind::NotSupported, reason));
        }
        Ok(dma_buf)
    }
}

/// An imported memory object, and its mapping once there is one.
struct External {
    raw: Handle<c_void>,
    mapped: Handle<c_void>,
}

impl Drop for External {
    fn drop(&mut self) {
        // SAFETY: both are ours, and their work is done.
        unsafe {
            if !self.mapped.0.is_null() {
                let _ = call!(hipFree(self.mapped.0));
            }
            let _ = call!(hipDestroyExternalMemory(self.raw.0));
        }
    }
}

impl Stream {
    /// Maps a range of bytes of a dma-buf, such as Vulkan's opaque descriptor of an allocation on
    /// this GPU, at home on this stream. The descriptor stays the caller's, and may be closed.
    ///
    /// # Safety
    ///
    /// While one holder of the memory writes an element, no other uses it.
    ///
    /// # Errors
    ///
    /// If the range leaves the memory, is not aligned for `T` or is not a whole number of `T`s, or
    /// the driver cannot import the descriptor.
    #[doc(alias(
        "hipImportExternalMemory",
        "hipExternalMemoryGetMappedBuffer",
        "hipDestroyExternalMemory"
    ))]
    pub unsafe fn import_dma_buf<T: Pod>(
        &self,
        memory: BorrowedFd<'_>,
        bytes: Range<usize>,
    ) -> Result<Buffer<T>> {
        const NAME: &str = "import_dma_buf";
        let _current = self.device().enter()?;
        if bytes.start > bytes.end || !bytes.start.is_multiple_of(align_of::<T>()) {
            let name = std::any::type_name::<T>();
            return Err(Error::invalid(
                NAME,
                format_args!("{bytes:?} is not a range that is aligned for {name}"),
            ));
        }
        descriptor::ensure_holds(NAME, memory, bytes.end)?;
        let len = len_of::<T>(NAME, bytes.len())?;
        if len == 0 {
            return self.alloc(0);
        }
        // SAFETY: it holds only integers and pointers, for which zero means "none".
        let mut object: hipExternalMemoryHandleDesc = unsafe { mem::zeroed() };
        object.type_ = hipExternalMemoryHandleType::hipExternalMemoryHandleTypeOpaqueFd;
        object.handle.fd = memory.as_raw_fd();
        object.size = bytes.end as u64;
        // HIP files a mapping with an offset as if it had none, and copies then go astray. So map
        // from the start.
        let whole = hipExternalMemoryBufferDesc {
            size: object.size,
            ..Default::default()
        };
        // SAFETY: the descriptor is open, HIP reads the structs and writes one handle each time,
        // and the range lies inside the mapping. The rest is the caller's promise.
        unsafe {
            let raw = Handle(fetch!(hipImportExternalMemory(out, &raw const object))?);
            let mut external = External {
                raw,
                mapped: Handle(ptr::null_mut()),
            };
            external.mapped = Handle(fetch!(hipExternalMemoryGetMappedBuffer(
                out,
                raw.0,
                &raw const whole
            ))?);
            let address = external.mapped.0.wrapping_byte_add(bytes.start);
            Ok(Buffer::over(self, address, len, owned_by(external)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_that_may_lie_inside_a_block_is_told_apart() {
        const MIB: usize = 1 << 20;
        assert!(is_at_front(64 * MIB, 4 * MIB, 4 * MIB));
        assert!(is_at_front(64 * MIB, 100, 2 * MIB));
        assert!(is_at_front(64 * MIB + 4096, 100, 4096));
        assert!(!is_at_front(64 * MIB + 4096, 100, 2 * MIB));
        assert!(!is_at_front(64 * MIB, 2 * MIB, 4 * MIB));
    }
}
