//! Memory that both the host and the GPUs use.

use std::marker::PhantomData;
use std::sync::Arc;

use hip::{Location, ManagedBuffer};

use super::element::bytes_of;
use super::pinned::visible;
use super::span::Span;
use super::{
    CudaContext, CudaStream, DeviceRepr, DriverError, HostSlice, SyncOnDrop, ValidAsZeroBits,
};
use crate::driver::sys::{CUmemAttach_flags, CUresult};
use crate::status::Told;

/// An array in managed memory.
#[derive(Debug)]
pub struct UnifiedSlice<T> {
    buffer: ManagedBuffer<u8>,
    len: usize,
    stream: Arc<CudaStream>,
    mode: CUmemAttach_flags,
    element: PhantomData<fn() -> T>,
}

views! {
    /// A range of a [`UnifiedSlice`], borrowed for reading.
    UnifiedView,
    /// A range of a [`UnifiedSlice`], borrowed for writing.
    UnifiedViewMut
}

impl<T> Clone for UnifiedView<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for UnifiedView<'_, T> {}

operand!(mut UnifiedSlice<T>);
visible!(UnifiedSlice<T>);
visible!(UnifiedView<'_, T>);
visible!(UnifiedViewMut<'_, T>);

impl CudaContext {
    /// Allocates `len` managed elements with unspecified contents. `attach_global` tells whether
    /// [`prefetch`](UnifiedSlice::prefetch) moves them to the GPU or to the host.
    ///
    /// # Safety
    ///
    /// They are written before they are read, unless any bytes are a valid `T`.
    pub unsafe fn alloc_unified<T: DeviceRepr>(
        self: &Arc<Self>,
        len: usize,
        attach_global: bool,
    ) -> Result<UnifiedSlice<T>, DriverError> {
        let bytes = bytes_of::<T>(len)?;
        Ok(UnifiedSlice {
            buffer: self
                .device
                .with_current(|| ManagedBuffer::alloc(bytes))
                .told()?,
            len,
            stream: self.default_stream(),
            mode: match attach_global {
                true => CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL,
                false => CUmemAttach_flags::CU_MEM_ATTACH_HOST,
            },
            element: PhantomData,
        })
    }
}

impl<T> UnifiedSlice<T> {
    fn span(&self) -> Span<'_, T> {
        let address = self.buffer.as_raw().expose_provenance() as u64;
        let mut span = Span::new(self.buffer.as_slice(), address, self.len, &self.stream);
        span.is_attached = self.mode == CUmemAttach_flags::CU_MEM_ATTACH_SINGLE;
        span
    }

    mutable_views!(UnifiedView, UnifiedViewMut);

    /// Who may use it.
    pub fn attach_mode(&self) -> CUmemAttach_flags {
        self.mode
    }

    /// Gives it to a stream. With `CU_MEM_ATTACH_SINGLE`, no other may use it.
    pub fn attach(
        &mut self,
        stream: &Arc<CudaStream>,
        flags: CUmemAttach_flags,
    ) -> Result<(), DriverError> {
        self.buffer.write().told()?;
        (self.stream, self.mode) = (stream.clone(), flags);
        Ok(())
    }

    /// Queues a move of its pages to where it is attached.
    pub fn prefetch(&self) -> Result<(), DriverError> {
        let stream = self.stream.ready()?;
        let location = match self.mode {
            CUmemAttach_flags::CU_MEM_ATTACH_HOST => Location::Host,
            _ => stream.device().into(),
        };
        self.buffer.prefetch(stream, location).told()
    }

    /// Waits for the work that writes it.
    pub fn check_host_access(&self) -> Result<(), DriverError> {
        self.buffer.read().map(drop).told()
    }

    /// Fails if it is attached to another stream alone.
    pub fn check_device_access(&self, stream: &CudaStream) -> Result<(), DriverError> {
        self.span().check_attachment(stream)
    }
}

impl<T> Span<'_, T> {
    pub(super) fn check_attachment(self, stream: &CudaStream) -> Result<(), DriverError> {
        if self.is_attached && **self.stream != *stream {
            let cause = "the memory is attached to another stream";
            return Err(DriverError::because(
                CUresult::CUDA_ERROR_NOT_PERMITTED,
                cause,
            ));
        }
        Ok(())
    }
}

impl<T: ValidAsZeroBits> UnifiedSlice<T> {
    /// Waits for the work that writes it, and shows its elements.
    pub fn as_slice(&self) -> Result<&[T], DriverError> {
        self.check_host_access()?;
        // SAFETY: earlier writes are done, and the borrow keeps out new ones but a graph's.
        Ok(unsafe { &*self.span().elements() })
    }

    /// Waits for all work on it, and lends its elements.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T], DriverError> {
        self.buffer.write().told()?;
        // SAFETY: earlier work is done, and the borrow keeps out new work but a graph's.
        Ok(unsafe { &mut *self.span().elements() })
    }
}
