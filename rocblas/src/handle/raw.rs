//! The C handle, and the modes that it was last given.

use std::ptr;

use hip::library::{RawHandle, Workspace};
use hip::sys::hipStream_t;
use rocblas_sys::{rocblas_handle, rocblas_pointer_mode};

use crate::handoff::Handoff;
use crate::{Error, IndexWidth, Result};

pub(crate) struct Raw {
    pub(crate) raw: rocblas_handle,
    pub(crate) index_width: IndexWidth,
    pub(crate) may_grow: bool,
    pub(crate) handoff: Handoff,
    scalars_on_device: bool,
}

// SAFETY: rocBLAS and hipBLASLt allow their objects on any thread, one at a time.
unsafe impl Send for Raw {}

impl RawHandle for Raw {
    type Error = Error;

    unsafe fn set_stream(&mut self, stream: hipStream_t) -> Result<()> {
        // SAFETY: the handle is ours, and this stream and the one before are both live.
        unsafe { call!(rocblas_set_stream(self.raw, stream)) }
    }

    /// rocBLAS would grow a workspace of its own by a free that waits for the whole device.
    unsafe fn set_workspace(&mut self, workspace: Workspace) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            call!(rocblas_set_workspace(
                self.raw,
                workspace.address,
                workspace.bytes
            ))
        }
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        // SAFETY: we own the handle, and its work is done.
        let _ = unsafe { call!(rocblas_destroy_handle(self.raw)) };
    }
}

impl Raw {
    /// Creates a handle on the current device.
    pub(super) fn new() -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: rocBLAS writes one handle.
        unsafe { call!(rocblas_create_handle(&raw mut raw))? };
        Ok(Self {
            raw,
            index_width: IndexWidth::default(),
            may_grow: true,
            handoff: Handoff::default(),
            scalars_on_device: false,
        })
    }

    #[inline]
    pub(crate) fn ensure_pointer_mode(&mut self, scalars_on_device: bool) -> Result<()> {
        match self.scalars_on_device == scalars_on_device {
            true => Ok(()),
            false => self.set_pointer_mode(scalars_on_device),
        }
    }

    pub(super) fn set_pointer_mode(&mut self, scalars_on_device: bool) -> Result<()> {
        let mode = match scalars_on_device {
            true => rocblas_pointer_mode::rocblas_pointer_mode_device,
            false => rocblas_pointer_mode::rocblas_pointer_mode_host,
        };
        // SAFETY: the handle is ours.
        unsafe { call!(rocblas_set_pointer_mode(self.raw, mode))? };
        self.scalars_on_device = scalars_on_device;
        Ok(())
    }
}
