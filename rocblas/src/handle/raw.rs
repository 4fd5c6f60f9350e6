//! The C handle, and the modes that it was last given.

use std::ops::{Deref, DerefMut};
use std::ptr;

use hip::sys::hipStream_t;
use hip::{Buffer, Op, Stream};
use rocblas_sys::{rocblas_handle, rocblas_pointer_mode};

use crate::Result;

pub(super) struct Handle {
    raw: rocblas_handle,
    stream: hipStream_t,
    scalars_on_device: bool,
}

// SAFETY: rocBLAS allows a handle on any thread, one at a time.
unsafe impl Send for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: we own the handle, and its `Resource` has waited for its work.
        let _ = unsafe { call!(rocblas_destroy_handle(self.raw)) };
    }
}

impl Handle {
    /// Creates a handle on the current device.
    pub(super) fn new() -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: rocBLAS writes one handle.
        unsafe { call!(rocblas_create_handle(&raw mut raw))? };
        Ok(Self {
            raw,
            stream: ptr::null_mut(),
            scalars_on_device: false,
        })
    }

    #[inline]
    pub(super) fn as_raw(&self) -> rocblas_handle {
        self.raw
    }

    #[inline]
    fn set_stream(&mut self, stream: hipStream_t) -> Result<()> {
        if self.stream != stream {
            // SAFETY: the handle is ours, and this stream and the one before are both live.
            unsafe { call!(rocblas_set_stream(self.raw, stream))? };
            self.stream = stream;
        }
        Ok(())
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

    /// Sets the modes that differ from the last call's. `home` is the stream that `op` is on.
    #[inline]
    pub(super) fn aim(
        &mut self,
        op: &Op<'_>,
        home: &Stream,
        scalars_on_device: bool,
    ) -> Result<Aimed<'_>> {
        if self.scalars_on_device != scalars_on_device {
            self.set_pointer_mode(scalars_on_device)?;
        }
        self.set_stream(op.raw_stream())?;
        Ok(Aimed {
            handle: self,
            home: home.as_raw(),
        })
    }

    /// # Safety
    ///
    /// `workspace` is not empty, and is a writable operand of every call until it is replaced.
    pub(super) unsafe fn set_workspace(&mut self, workspace: &Buffer<u8>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            call!(rocblas_set_workspace(
                self.raw,
                workspace.as_raw().cast(),
                workspace.len()
            ))
        }
    }

    /// Makes a call in the mode in which it runs nothing, and only says what it would need.
    #[cold]
    pub(super) fn workspace_needed_by(&mut self, call: &dyn Fn() -> Result<()>) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: the handle is ours, and rocBLAS writes one integer.
        unsafe {
            call!(rocblas_start_device_memory_size_query(self.raw))?;
            call().and(call!(rocblas_stop_device_memory_size_query(
                self.raw,
                &raw mut bytes
            )))?;
        }
        Ok(bytes)
    }
}

/// Takes the handle off a capture's stream afterwards. That stream ends with the capture, and
/// rocBLAS looks at the stream that it leaves.
pub(super) struct Aimed<'a> {
    handle: &'a mut Handle,
    home: hipStream_t,
}

impl Deref for Aimed<'_> {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        self.handle
    }
}

impl DerefMut for Aimed<'_> {
    fn deref_mut(&mut self) -> &mut Handle {
        self.handle
    }
}

impl Drop for Aimed<'_> {
    #[inline]
    fn drop(&mut self) {
        let _ = self.handle.set_stream(self.home);
    }
}
