//! Owned device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use super::{Allocation, Order, bytes_of};
use crate::graph::Capture;
use crate::{Device, Error, Pod, Result, Slice, SliceMut, Stream};

/// An array in a GPU's memory, with one owner.
///
/// Its allocation, work and release are ordered on its [home stream](crate#ordering), so it may be
/// dropped while work on it is still queued.
pub struct Buffer<T> {
    allocation: Arc<Allocation>,
    len: usize,
    element: PhantomData<T>,
}

impl Stream {
    /// Allocates `len` elements with unspecified contents, at home on this stream.
    ///
    /// Memory comes from the device's [cache](Device::cache_stats), and usually costs no HIP call.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::OutOfMemory`](crate::ErrorKind::OutOfMemory) if emptying the cache makes no
    /// room either. The device stays usable.
    #[doc(alias = "hipMalloc")]
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        crate::ensure_callable()?;
        let bytes = bytes_of::<T>("alloc", len)?;
        let allocation = match Capture::of(self) {
            Some(capture) if bytes > 0 => capture.allocate(bytes)?,
            _ => Allocation::cached(self, bytes)?,
        };
        // SAFETY: it is at home here, is large enough, and no buffer has it.
        Ok(unsafe { Buffer::new(allocation, len) })
    }

    /// Allocates `len` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.filled(len, T::zeroed())
    }

    /// Allocates `len` copies of `value`.
    pub fn filled<T: Pod>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        let mut buffer = self.alloc(len)?;
        self.fill(&mut buffer, value)?;
        Ok(buffer)
    }

    /// Allocates a copy of host data. See [`copy_from_host`](Self::copy_from_host).
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.alloc(data.len())?;
        self.copy_from_host(data, &mut buffer)?;
        Ok(buffer)
    }

    /// Allocates a copy of device data.
    pub fn duplicate<'a, T: Pod>(&self, source: impl Into<Slice<'a, T>>) -> Result<Buffer<T>> {
        let source = source.into();
        let mut buffer = self.alloc(source.len())?;
        self.copy(source, &mut buffer)?;
        Ok(buffer)
    }
}

impl<T: Pod> Buffer<T> {
    /// # Safety
    ///
    /// The allocation has a home stream and room for `len` aligned elements, and no other buffer
    /// has it.
    pub(crate) unsafe fn new(allocation: Arc<Allocation>, len: usize) -> Self {
        let element = PhantomData;
        Self {
            allocation,
            len,
            element,
        }
    }

    pub(crate) fn allocation_mut(&mut self) -> &mut Arc<Allocation> {
        &mut self.allocation
    }

    /// # Safety
    ///
    /// The allocation has room for `len` elements.
    pub(super) unsafe fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Its home stream.
    pub fn stream(&self) -> &Stream {
        let home = self.allocation.home();
        home.expect("only host buffers have no home stream")
    }

    /// The GPU that it lies on.
    pub fn device(&self) -> Device {
        self.stream().device()
    }

    /// Borrows all of it for reading.
    #[inline]
    pub fn as_slice(&self) -> Slice<'_, T> {
        // SAFETY: the allocation was made for `len` elements.
        unsafe { Slice::new(&self.allocation, self.allocation.address().cast(), self.len) }
    }

    /// Borrows all of it for writing.
    #[inline]
    pub fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        // SAFETY: `&mut self` keeps out every other borrow.
        unsafe { SliceMut::new(self.as_slice()) }
    }

    /// Borrows a range for reading. A range that leaves the buffer is an error.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// Borrows a range for writing. A range that leaves the buffer is an error.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.as_slice_mut().slice_mut(range)
    }

    /// Waits for the work on it, and copies it to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.as_slice().to_vec()
    }

    /// Makes `stream` its home, so that work there needs no fence. Nothing is copied.
    ///
    /// `stream` waits once for the work queued on the old home so far.
    ///
    /// # Errors
    ///
    /// If `stream` belongs to another GPU, or a graph holds the buffer.
    pub fn move_to(&mut self, stream: &Stream) -> Result<()> {
        let (from, to) = (self.device(), stream.device());
        if from != to {
            let reason = format_args!("the buffer is on {from} but the stream is on {to}");
            return Err(Error::invalid("move_to", reason));
        }
        Allocation::change(&mut self.allocation, "move_to", |order, _| {
            if let Order::Home(home) = order {
                home.queue().order_before(stream.queue())?;
                *home = stream.clone();
            }
            Ok(())
        })
    }

    /// Its device address, with no ordering: use [`Stream::submit`] to queue work on it.
    pub fn as_raw(&self) -> *mut T {
        self.as_slice().as_raw().cast_mut()
    }
}

impl<'a, T: Pod> From<&'a Buffer<T>> for Slice<'a, T> {
    #[inline]
    fn from(buffer: &'a Buffer<T>) -> Self {
        buffer.as_slice()
    }
}

impl<'a, T: Pod> From<&'a mut Buffer<T>> for SliceMut<'a, T> {
    #[inline]
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        buffer.as_slice_mut()
    }
}

impl<T: Pod> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().describe("Buffer", f)
    }
}
