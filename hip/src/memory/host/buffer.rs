//! What pinned, registered and managed buffers have in common.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use super::{HostOrder, HostView, HostViewMut};
use crate::call::Handle;
use crate::memory::{Allocation, Order, Storage};
use crate::{Pod, Result, Slice, SliceMut};

/// An array that the host and every GPU can reach: a [`PinnedBuffer`](crate::PinnedBuffer), a
/// [`RegisteredVec`](crate::RegisteredVec) or a [`ManagedBuffer`](crate::ManagedBuffer).
///
/// It is an operand like any [`Buffer`](crate::Buffer), so [`Stream::copy`](crate::Stream::copy)
/// to and from it does not block. It has no home stream: it remembers its pending work, which
/// other streams wait for where they conflict, and which [`read`](Self::read) and
/// [`write`](Self::write) wait for before the host sees an element.
pub struct HostBuffer<T, Kind> {
    allocation: Arc<Allocation>,
    /// Where the host sees the elements. The allocation has the address for the GPUs.
    host_address: Handle<T>,
    len: usize,
    kind: PhantomData<(T, Kind)>,
}

impl<T: Pod, Kind> HostBuffer<T, Kind> {
    /// # Safety
    ///
    /// Until `storage` is released, the host and the GPUs can reach the same `len` initialised
    /// elements at `host` and at `device`. No work on them is queued.
    pub(crate) unsafe fn new(
        host: *mut c_void,
        device: *mut c_void,
        len: usize,
        storage: Storage,
    ) -> Self {
        Self {
            // SAFETY: the caller's promise.
            allocation: unsafe { Allocation::new(device, Order::Host(HostOrder::new()), storage) },
            host_address: Handle(host.cast()),
            len,
            kind: PhantomData,
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Waits for the queued work that writes it, and shows the host its elements.
    pub fn read(&self) -> Result<HostView<'_, T>> {
        // SAFETY: both are this buffer's own.
        unsafe { HostView::new(self.for_host(), self.order()) }
    }

    /// Waits for all queued work on it, and lets the host change its elements.
    pub fn write(&mut self) -> Result<HostViewMut<'_, T>> {
        // SAFETY: both are this buffer's own, and `&mut self` keeps out every other borrow.
        unsafe { HostViewMut::new(SliceMut::new(self.for_host()), self.order()) }
    }

    /// Whether all queued work on it is done, so that [`write`](Self::write) would not wait.
    pub fn is_idle(&self) -> Result<bool> {
        crate::ensure_callable()?;
        Ok(self.order().is_idle())
    }

    /// Borrows all of it for a GPU to read.
    #[inline]
    pub fn as_slice(&self) -> Slice<'_, T> {
        // SAFETY: the allocation was made for `len` elements.
        unsafe { Slice::new(&self.allocation, self.allocation.address().cast(), self.len) }
    }

    /// Borrows all of it for a GPU to write.
    #[inline]
    pub fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        // SAFETY: `&mut self` keeps out every other borrow.
        unsafe { SliceMut::new(self.as_slice()) }
    }

    /// Borrows a range for a GPU to read. A range that leaves the buffer is an error.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// Borrows a range for a GPU to write. A range that leaves the buffer is an error.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.as_slice_mut().slice_mut(range)
    }

    /// Its host address, with no waiting.
    pub fn as_raw(&self) -> *mut T {
        self.host_address.0
    }

    fn for_host(&self) -> Slice<'_, T> {
        // SAFETY: these are the allocation's `len` elements, under their other address.
        unsafe { Slice::new(&self.allocation, self.host_address.0, self.len) }
    }

    fn order(&self) -> &HostOrder {
        match self.allocation.order() {
            Order::Host(order) => order,
            _ => unreachable!("a host buffer's order is set when it is made"),
        }
    }

    /// Waits for all work on it, and takes its storage if `take` agrees.
    pub(super) fn take_storage<R>(
        &mut self,
        operation: &'static str,
        take: impl FnOnce(&mut Storage) -> Result<R>,
    ) -> Result<R> {
        drop(self.write()?);
        Allocation::change(&mut self.allocation, operation, |_, storage| take(storage))
    }
}

impl<'a, T: Pod, Kind> From<&'a HostBuffer<T, Kind>> for Slice<'a, T> {
    #[inline]
    fn from(buffer: &'a HostBuffer<T, Kind>) -> Self {
        buffer.as_slice()
    }
}

impl<'a, T: Pod, Kind> From<&'a mut HostBuffer<T, Kind>> for SliceMut<'a, T> {
    #[inline]
    fn from(buffer: &'a mut HostBuffer<T, Kind>) -> Self {
        buffer.as_slice_mut()
    }
}

impl<T: Pod, Kind> fmt::Debug for HostBuffer<T, Kind> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().describe("HostBuffer", f)
    }
}
