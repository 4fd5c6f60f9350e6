//! Borrowed ranges of device memory.

use super::span::Span;
use super::{CudaStream, SyncOnDrop};
use crate::driver::sys::CUdeviceptr;

views! {
    /// A range of a [`CudaSlice`](super::CudaSlice), borrowed for reading.
    CudaView,
    /// A range of a [`CudaSlice`](super::CudaSlice), borrowed for writing.
    CudaViewMut
}

impl<'a, T> CudaView<'a, T> {
    /// As [`device_ptr`](super::DevicePtr::device_ptr), with a guard that outlives the view.
    pub fn view_ptr(self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.0.pointer(stream, false)
    }

    /// Its parts of `chunk_size` elements.
    ///
    /// # Panics
    ///
    /// If that does not divide its length.
    pub fn chunks_exact(&self, chunk_size: usize) -> impl Iterator<Item = CudaView<'a, T>> + '_ {
        self.0.chunks(chunk_size).map(CudaView::of)
    }
}

impl<'a, T> CudaViewMut<'a, T> {
    /// Gives up the right to write.
    pub fn into_view(self) -> CudaView<'a, T> {
        CudaView::of(self.0)
    }

    /// See [`CudaView::view_ptr`].
    pub fn view_ptr(self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.0.pointer(stream, false)
    }

    /// As [`view_ptr`](Self::view_ptr), for writing.
    pub fn view_ptr_mut(self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.0.pointer(stream, true)
    }

    /// As [`CudaView::chunks_exact`], for writing.
    pub fn chunks_exact_mut(self, chunk_size: usize) -> impl Iterator<Item = CudaViewMut<'a, T>> {
        self.0.chunks(chunk_size).map(CudaViewMut::of)
    }
}
