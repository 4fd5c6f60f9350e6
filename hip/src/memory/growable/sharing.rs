//! Passing physical memory between processes by file descriptor.

use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::ptr;

use hip_sys::hipMemGenericAllocationHandle_t;

use super::physical::HANDLE_TYPE;
use super::{GrowableBuffer, PhysicalMemory};
use crate::interop::descriptor;
use crate::runtime::lock;
use crate::{Device, Error, Pod, PointerInfo, Result};

/// # Safety
///
/// The handle is alive.
unsafe fn export(raw: hipMemGenericAllocationHandle_t) -> Result<OwnedFd> {
    let mut number: RawFd = -1;
    // SAFETY: the caller's promise. HIP writes one new descriptor, which is ours to close.
    unsafe {
        call!(hipMemExportToShareableHandle(
            (&raw mut number).cast(),
            raw,
            HANDLE_TYPE,
            0
        ))?;
        descriptor::adopt("export", number)
    }
}

impl PhysicalMemory {
    /// A descriptor from which another process can [import](Self::import) this memory, and which
    /// keeps it alive.
    ///
    /// # Safety
    ///
    /// While one holder of the memory writes a byte, no other uses it.
    #[doc(alias = "hipMemExportToShareableHandle")]
    pub unsafe fn export(&self) -> Result<OwnedFd> {
        // SAFETY: we own the handle.
        unsafe { export(self.as_raw()) }
    }

    /// As [`export`](Self::export), for the piece that other code has mapped at `address`. Returns
    /// the piece's size too.
    ///
    /// Some ROCm releases count no reference for the lookup, so giving one back could free the
    /// memory under its owner. None is given back, and in the others the piece stays until exit.
    ///
    /// # Safety
    ///
    /// As for `export`. `address` was mapped with `hipMemMap`, and stays so during the call.
    #[doc(alias = "hipMemRetainAllocationHandle")]
    pub unsafe fn export_mapped<T>(address: *const T) -> Result<(OwnedFd, usize)> {
        // SAFETY: the caller's promise. HIP writes one handle, which lives as long as the mapping.
        unsafe {
            let piece = PointerInfo::of(address)?.ok_or_else(|| {
                Error::invalid(
                    "export_mapped",
                    format_args!("nothing is mapped at {address:p}"),
                )
            })?;
            let raw = fetch!(hipMemRetainAllocationHandle(out, address.cast_mut().cast()))?;
            Ok((export(raw)?, piece.allocation.len()))
        }
    }

    /// Opens exported memory of `bytes` bytes for `device`. The descriptor stays the caller's.
    ///
    /// # Safety
    ///
    /// As for [`export`](Self::export), from which the descriptor and the size come.
    #[doc(alias = "hipMemImportFromShareableHandle")]
    pub unsafe fn import(device: Device, memory: BorrowedFd<'_>, bytes: usize) -> Result<Self> {
        let _current = device.enter()?;
        Self::ensure_mappable("import", device, bytes)?;
        descriptor::ensure_holds("import", memory, bytes)?;
        // A copy is never descriptor 0, which HIP would take for null.
        let memory = descriptor::duplicate("import", memory)?;
        let mut number = memory.as_raw_fd();
        // From ROCm 7.1 on HIP takes the number in place of a pointer, and before that its address.
        let argument = match crate::runtime_version()?.is_at_least(7, 1) {
            true => ptr::without_provenance_mut(number as usize),
            false => (&raw mut number).cast(),
        };
        // SAFETY: the descriptor is open, and HIP writes one handle.
        let raw = unsafe { fetch!(hipMemImportFromShareableHandle(out, argument, HANDLE_TYPE))? };
        Ok(Self::wrap(device, raw, bytes))
    }
}

impl<T: Pod> GrowableBuffer<T> {
    /// Waits for its work, and [exports](PhysicalMemory::export) its pieces in order, each with its size.
    ///
    /// # Safety
    ///
    /// While one holder of the memory writes a byte, no other uses it.
    pub unsafe fn export(&self) -> Result<Vec<(OwnedFd, usize)>> {
        self.stream().synchronize()?;
        let mapping = lock(&self.mapping);
        // SAFETY: the caller's promise.
        let export = |piece: &PhysicalMemory| Ok((unsafe { piece.export()? }, piece.bytes()));
        mapping.pieces().iter().map(export).collect()
    }
}
