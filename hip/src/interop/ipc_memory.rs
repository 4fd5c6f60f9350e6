//! Sharing a buffer with another process.

use std::ffi::c_void;

use hip_sys::hipIpcMemHandle_t;

use super::foreign::owned_by;
use super::{HandleKind, IpcHandle};
use crate::call::Handle;
use crate::{Buffer, Pod, Result, Stream};

/// Another process's memory, mapped into this one.
struct Opened(Handle<c_void>);

impl Drop for Opened {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and its work is done.
        let _ = unsafe { call!(hipIpcCloseMemHandle(self.0.0)) };
    }
}

impl<T: Pod> Buffer<T> {
    /// Waits for its work, and gives a handle with which another process can
    /// [map](Stream::import_ipc) it. The buffer stays usable.
    ///
    /// Its memory leaves the cache for good, so no later buffer gets it while an importer has it.
    ///
    /// # Safety
    ///
    /// While one process writes an element, no other uses it: order them with an
    /// [`IpcEvent`](crate::IpcEvent) or by waiting. The buffer outlives the importers' work on it.
    ///
    /// # Errors
    ///
    /// If a graph holds the buffer, or its memory is pooled, virtual or borrowed.
    #[doc(alias = "hipIpcGetMemHandle")]
    pub unsafe fn export_ipc(&mut self) -> Result<IpcHandle> {
        let bytes = self.as_slice().bytes();
        if bytes == 0 {
            return Ok(IpcHandle::new(HandleKind::Memory, [0; 64], 0));
        }
        self.prepare_export("export_ipc")?;
        let _current = self.device().enter()?;
        crate::runtime::prepare_to_share_memory();
        // SAFETY: the address starts a live allocation, and HIP fills the handle.
        let raw = unsafe { fetch!(hipIpcGetMemHandle(out, self.as_raw().cast()))? };
        Ok(IpcHandle::from_raw_memory(raw, bytes))
    }
}

impl Stream {
    /// Maps another process's buffer, at home on this stream. Dropping it waits for the whole
    /// device and unmaps it.
    ///
    /// # Safety
    ///
    /// The handle comes from [`Buffer::export_ipc`], whose rules this process keeps too. That
    /// buffer is still alive.
    ///
    /// # Errors
    ///
    /// If the handle is this process's own, or its size is not a whole number of `T`s.
    #[doc(alias("hipIpcOpenMemHandle", "hipIpcCloseMemHandle", "hipMemPtrGetInfo"))]
    pub unsafe fn import_ipc<T: Pod>(&self, handle: &IpcHandle) -> Result<Buffer<T>> {
        const NAME: &str = "import_ipc";
        let _current = self.device().enter()?;
        let reserved = bytemuck::cast(handle.raw_as(NAME, HandleKind::Memory)?);
        let len = handle.len_in::<T>(NAME)?;
        if len == 0 {
            return self.alloc(0);
        }
        let (raw, flags) = (
            hipIpcMemHandle_t { reserved },
            hip_sys::hipIpcMemLazyEnablePeerAccess,
        );
        // SAFETY: the caller's promise. The length is checked before anything uses it.
        let buffer = unsafe {
            let address = fetch!(hipIpcOpenMemHandle(out, raw, flags))?;
            Buffer::over(self, address, len, owned_by(Opened(Handle(address))))
        };
        handle.ensure_mapped(NAME, buffer)
    }
}
