//! Owned device memory.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use hip::Buffer;

use super::element::bytes_of;
use super::span::Span;
use super::{
    CudaContext, CudaStream, CudaView, CudaViewMut, DeviceRepr, DriverError, ValidAsZeroBits,
};
use crate::driver::inner::Unowned;
use crate::driver::sys::CUdeviceptr;
use crate::status::Told;

/// An array in a GPU's memory. It comes from a cache, to which it returns in its stream's order.
#[derive(Debug)]
pub struct CudaSlice<T> {
    /// Absent for memory that was adopted by its address.
    buffer: Option<Buffer<u8>>,
    address: CUdeviceptr,
    len: usize,
    stream: Arc<CudaStream>,
    element: PhantomData<fn() -> T>,
}

operand!(mut CudaSlice<T>);

impl<T> CudaSlice<T> {
    #[inline]
    fn span(&self) -> Span<'_, T> {
        let anchor =
            (self.buffer.as_ref()).map_or_else(|| self.stream.queue.anchor(), Buffer::as_slice);
        Span::new(anchor, self.address, self.len, &self.stream)
    }

    mutable_views!(CudaView, CudaViewMut);

    /// The number of its GPU.
    pub fn ordinal(&self) -> usize {
        self.context().ordinal()
    }

    /// Its context.
    pub fn context(&self) -> &Arc<CudaContext> {
        self.stream.context()
    }

    /// The stream that allocated it.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    /// Leaves the memory to the caller, for [`CudaStream::upgrade_device_ptr`] or one of this
    /// crate's functions that free.
    pub fn leak(self) -> CUdeviceptr {
        let mut slice = ManuallyDrop::new(self);
        // SAFETY: the slice is not dropped, and this field is not used again.
        let _stream = unsafe { std::ptr::read(&raw const slice.stream) };
        (slice.buffer.take()).map_or(slice.address, |buffer| Unowned::Device(buffer).leak())
    }
}

impl<T> Drop for CudaSlice<T> {
    #[inline]
    fn drop(&mut self) {
        if self.buffer.is_none() {
            // SAFETY: the promise of `upgrade_device_ptr`, and its work is ordered on this stream.
            let freed = unsafe { Unowned::free(self.address, &self.stream.queue) };
            self.context().record_err(freed);
        }
    }
}

impl<T: DeviceRepr> CudaSlice<T> {
    /// A copy of it.
    pub fn try_clone(&self) -> Result<Self, DriverError> {
        self.stream.clone_dtod(self)
    }
}

/// As in cudarc, it panics where [`try_clone`](Self::try_clone) fails.
impl<T: DeviceRepr> Clone for CudaSlice<T> {
    fn clone(&self) -> Self {
        (self.try_clone()).unwrap_or_else(|error| panic!("cannot clone a CudaSlice: {error}"))
    }
}

impl<T: Clone + Default + DeviceRepr> TryFrom<CudaSlice<T>> for Vec<T> {
    type Error = DriverError;

    fn try_from(slice: CudaSlice<T>) -> Result<Self, DriverError> {
        slice.stream.clone_dtoh(&slice)
    }
}

impl CudaStream {
    #[inline]
    pub(super) fn allocate<T>(self: &Arc<Self>, len: usize) -> Result<CudaSlice<T>, DriverError> {
        let buffer = self.ready()?.alloc::<u8>(bytes_of::<T>(len)?).told()?;
        Ok(CudaSlice {
            address: buffer.as_raw().expose_provenance() as CUdeviceptr,
            buffer: Some(buffer),
            len,
            stream: self.clone(),
            element: PhantomData,
        })
    }

    /// An empty slice, which a kernel gets as a null pointer.
    pub fn null<T>(self: &Arc<Self>) -> Result<CudaSlice<T>, DriverError> {
        self.allocate(0)
    }

    /// Allocates `len` elements with unspecified contents.
    ///
    /// # Safety
    ///
    /// They are written before they are read, unless any bytes are a valid `T`.
    #[inline]
    pub unsafe fn alloc<T: DeviceRepr>(
        self: &Arc<Self>,
        len: usize,
    ) -> Result<CudaSlice<T>, DriverError> {
        self.allocate(len)
    }

    /// Allocates `len` elements whose bytes are all zero.
    pub fn alloc_zeros<T: DeviceRepr + ValidAsZeroBits>(
        self: &Arc<Self>,
        len: usize,
    ) -> Result<CudaSlice<T>, DriverError> {
        let mut slice = self.allocate(len)?;
        self.memset_zeros(&mut slice).map(|()| slice)
    }

    /// Takes over the memory at an address. Dropping the slice frees it, and a graph does not keep it.
    ///
    /// # Safety
    ///
    /// `len` valid elements lie there, and other work on them is ordered against this stream. Unless
    /// the slice is leaked again, the address is from this crate or from `hipMalloc`.
    pub unsafe fn upgrade_device_ptr<T>(
        self: &Arc<Self>,
        cu_device_ptr: CUdeviceptr,
        len: usize,
    ) -> CudaSlice<T> {
        (self.context()).record_err(Unowned::order_before(cu_device_ptr, &self.queue));
        CudaSlice {
            buffer: None,
            address: cu_device_ptr,
            len,
            stream: self.clone(),
            element: PhantomData,
        }
    }
}
