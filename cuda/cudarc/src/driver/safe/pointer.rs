//! Getting the address of device memory for work of one's own.

use std::sync::Arc;

use hip::Slice;

use super::span::Span;
use super::{CudaEvent, CudaStream};
use crate::driver::sys::CUdeviceptr;
use crate::status::Told;

/// Elements that a GPU can reach.
pub trait DeviceSlice<T> {
    /// The number of elements.
    fn len(&self) -> usize;

    /// Their size in bytes.
    fn num_bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }

    /// Whether there are none.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The stream that they belong to.
    fn stream(&self) -> &Arc<CudaStream>;

    /// A type of another crate has none, and is asked for its address.
    #[doc(hidden)]
    fn known_span(&self) -> Option<Span<'_, T>> {
        None
    }
}

/// Elements that can be read by their address.
pub trait DevicePtr<T>: DeviceSlice<T> {
    /// The address, for work that is queued on `stream` until the guard is dropped. On the memory's
    /// own stream the guard does nothing, and may go at once.
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>);
}

/// Elements that can be written by their address.
pub trait DevicePtrMut<T>: DeviceSlice<T> {
    /// As [`DevicePtr::device_ptr`], for writing.
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>);
}

/// What must be done once the work on an address is queued.
#[derive(Debug)]
#[must_use]
pub enum SyncOnDrop<'a> {
    /// Records the event on the stream.
    Record(Option<(&'a CudaEvent, &'a CudaStream)>),
    /// Waits for the stream.
    Sync(Option<&'a CudaStream>),
    #[doc(hidden)]
    Order(Use<'a>),
}

impl<'a> SyncOnDrop<'a> {
    /// A guard that records `event`, if there is one.
    pub fn record_event(event: &'a Option<CudaEvent>, stream: &'a CudaStream) -> Self {
        Self::Record(event.as_ref().map(|event| (event, stream)))
    }

    /// A guard that waits for `stream`.
    pub fn sync_stream(stream: &'a CudaStream) -> Self {
        Self::Sync(Some(stream))
    }
}

impl Drop for SyncOnDrop<'_> {
    #[inline]
    fn drop(&mut self) {
        match self {
            Self::Record(None) | Self::Sync(None) => {}
            Self::Record(Some((event, stream))) => {
                stream.context().record_err(event.record(stream))
            }
            Self::Sync(Some(stream)) => stream.context().record_err(stream.synchronize()),
            Self::Order(using) => using.order(),
        }
    }
}

/// A use of memory that stream order does not cover. It is public in name only.
#[derive(Debug)]
pub struct Use<'a> {
    anchor: Slice<'a, u8>,
    stream: &'a CudaStream,
    is_written: bool,
}

impl<'a> Use<'a> {
    #[inline]
    pub(super) fn begin(
        anchor: Slice<'a, u8>,
        stream: &'a CudaStream,
        is_written: bool,
    ) -> SyncOnDrop<'a> {
        if anchor.stream() == Some(&stream.queue.stream) && !hip::is_capturing() {
            return SyncOnDrop::Record(None);
        }
        let using = Self {
            anchor,
            stream,
            is_written,
        };
        using.order();
        SyncOnDrop::Order(using)
    }

    /// An operation with no work. One before the caller's work and one after it order that.
    fn order(&self) {
        let ordered = self.stream.queue.stream.submit(|op| match self.is_written {
            // SAFETY: it names no bytes.
            true => (op
                .write_peer(unsafe { self.anchor.standing_for::<u8>(std::ptr::null_mut(), 0) }))
            .map(drop),
            false => op.read_peer(self.anchor).map(drop),
        });
        (self.stream.context()).record_err(ordered.told());
    }
}
