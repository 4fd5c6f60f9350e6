//! The host's memory, plain or pinned.

use std::marker::PhantomData;
use std::sync::Arc;

use hip::PinnedBuffer;

use super::span::Span;
use super::{CudaContext, CudaStream, DeviceRepr, DriverError, SyncOnDrop, ValidAsZeroBits};
use crate::status::Told;

/// Elements on the host that a copy can use.
pub trait HostSlice<T> {
    /// The number of elements.
    fn len(&self) -> usize;

    /// Whether there are none.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements, for work that is queued on `stream` until the guard is dropped.
    ///
    /// # Safety
    ///
    /// They are not used after that.
    unsafe fn stream_synced_slice<'a>(
        &'a self,
        stream: &'a CudaStream,
    ) -> (&'a [T], SyncOnDrop<'a>);

    /// As [`stream_synced_slice`](Self::stream_synced_slice), for writing.
    ///
    /// # Safety
    ///
    /// They are not used after the guard is dropped.
    unsafe fn stream_synced_mut_slice<'a>(
        &'a mut self,
        stream: &'a CudaStream,
    ) -> (&'a mut [T], SyncOnDrop<'a>);

    /// Memory that a GPU can reach has one, and is copied without waiting.
    #[doc(hidden)]
    fn visible_span(&self) -> Option<Span<'_, T>> {
        None
    }
}

macro_rules! plain {
    ($($type:ty $(where $len:ident)?),*) => {$(
        impl<T $(, const $len: usize)?> HostSlice<T> for $type {
            fn len(&self) -> usize {
                self[..].len()
            }

            unsafe fn stream_synced_slice<'a>(&'a self, _: &'a CudaStream) -> (&'a [T], SyncOnDrop<'a>) {
                (self, SyncOnDrop::Sync(None))
            }

            unsafe fn stream_synced_mut_slice<'a>(
                &'a mut self,
                _: &'a CudaStream,
            ) -> (&'a mut [T], SyncOnDrop<'a>) {
                (self, SyncOnDrop::Sync(None))
            }
        }
    )*};
}

plain!([T], Vec<T>, [T; N] where N);

/// Makes a type whose `span()` the host can see a [`HostSlice`].
macro_rules! visible {
    ($type:ty) => {
        impl<T> HostSlice<T> for $type {
            fn len(&self) -> usize {
                self.span().len
            }

            unsafe fn stream_synced_slice<'a>(
                &'a self,
                stream: &'a CudaStream,
            ) -> (&'a [T], SyncOnDrop<'a>) {
                let (elements, guard) = self.span().for_host(stream, false);
                // SAFETY: they are borrowed, and the work on them is done.
                (unsafe { &*elements }, guard)
            }

            unsafe fn stream_synced_mut_slice<'a>(
                &'a mut self,
                stream: &'a CudaStream,
            ) -> (&'a mut [T], SyncOnDrop<'a>) {
                let (elements, guard) = self.span().for_host(stream, true);
                // SAFETY: they are borrowed mutably, and the work on them is done.
                (unsafe { &mut *elements }, guard)
            }

            fn visible_span(&self) -> Option<Span<'_, T>> {
                Some(self.span())
            }
        }
    };
}
pub(super) use visible;

impl<'a, T> Span<'a, T> {
    /// The elements of memory that has one address for the host and the GPUs.
    pub(super) fn elements(self) -> *mut [T] {
        let start = match self.address {
            0 => std::ptr::dangling_mut(),
            address => std::ptr::with_exposed_provenance_mut(address as usize),
        };
        std::ptr::slice_from_raw_parts_mut(start, self.len)
    }

    /// The caller may look at the elements, as candle does, so their earlier work must be done.
    pub(super) fn for_host(
        self,
        stream: &'a CudaStream,
        is_written: bool,
    ) -> (*mut [T], SyncOnDrop<'a>) {
        let (_, guard) = self.pointer(stream, is_written);
        if !hip::is_capturing() {
            stream.context().record_err(stream.synchronize());
        }
        (self.elements(), guard)
    }
}

/// Page-locked memory, which is copied from and to while the host goes on.
#[derive(Debug)]
pub struct PinnedHostSlice<T> {
    buffer: PinnedBuffer<u8>,
    len: usize,
    stream: Arc<CudaStream>,
    element: PhantomData<fn() -> T>,
}

visible!(PinnedHostSlice<T>);

impl CudaContext {
    /// Allocates `len` pinned elements with unspecified contents, from a cache.
    ///
    /// # Safety
    ///
    /// They are written before they are read, unless any bytes are a valid `T`.
    ///
    /// # Panics
    ///
    /// As in cudarc, if their size overflows.
    pub unsafe fn alloc_pinned<T: DeviceRepr>(
        self: &Arc<Self>,
        len: usize,
    ) -> Result<PinnedHostSlice<T>, DriverError> {
        let bytes = len.checked_mul(size_of::<T>());
        Ok(PinnedHostSlice {
            buffer: PinnedBuffer::alloc(bytes.expect("Pinned host allocation size overflow"))
                .told()?,
            len,
            stream: self.default_stream(),
            element: PhantomData,
        })
    }

    /// The same. The memory is always portable and mapped, and never write-combined.
    ///
    /// # Safety
    ///
    /// As for [`alloc_pinned`](Self::alloc_pinned).
    pub unsafe fn alloc_pinned_with_flags<T: DeviceRepr>(
        self: &Arc<Self>,
        len: usize,
        _flags: u32,
    ) -> Result<PinnedHostSlice<T>, DriverError> {
        // SAFETY: the caller's promise.
        unsafe { self.alloc_pinned(len) }
    }
}

impl<T> PinnedHostSlice<T> {
    fn span(&self) -> Span<'_, T> {
        let address = self.buffer.as_raw().expose_provenance() as u64;
        Span::new(self.buffer.as_slice(), address, self.len, &self.stream)
    }

    /// Its context.
    pub fn context(&self) -> &Arc<CudaContext> {
        self.stream.context()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Its size in bytes.
    pub fn num_bytes(&self) -> usize {
        self.buffer.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl<T: ValidAsZeroBits> PinnedHostSlice<T> {
    /// Waits for the work that writes it, and gives its address.
    pub fn as_ptr(&self) -> Result<*const T, DriverError> {
        self.as_slice().map(<[T]>::as_ptr)
    }

    /// Waits for all work on it, and gives its address.
    pub fn as_mut_ptr(&mut self) -> Result<*mut T, DriverError> {
        self.as_mut_slice().map(<[T]>::as_mut_ptr)
    }

    /// Waits for the work that writes it, and shows its elements.
    pub fn as_slice(&self) -> Result<&[T], DriverError> {
        self.buffer.read().told()?;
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
