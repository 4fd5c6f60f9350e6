//! From a tensor to a buffer.

use super::ffi::{DEVICE_ROCM, DEVICE_ROCM_HOST};
use super::{Element, Layout, Tensor};
use crate::{Buffer, Error, ForeignHostBuffer, Frozen, Rejected, Result, Stream};

impl Tensor {
    /// A buffer over the tensor's memory, at home on `stream`, and where the elements lie in it.
    ///
    /// The producer's deleter is called once the buffer is gone and its work is done.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::borrow_raw`], over the gaps between the elements too. Give the producer's
    /// `__dlpack__` the address of [`Stream::as_raw`], and it orders its earlier work.
    ///
    /// # Errors
    ///
    /// If the tensor is read-only, its elements are not `T`s, or it is not on the stream's GPU.
    pub unsafe fn into_buffer<T: Element>(
        self,
        stream: &Stream,
    ) -> Result<(Buffer<T>, Layout), Rejected<Self>> {
        if self.is_read_only {
            let error = Error::invalid("into_buffer", "the tensor is read-only; use into_frozen");
            return Err(Rejected::new(self, error));
        }
        // SAFETY: the caller's promise.
        unsafe { self.borrow_on("into_buffer", stream) }
    }

    /// As [`into_buffer`](Self::into_buffer), for reading alone.
    ///
    /// # Safety
    ///
    /// As for `into_buffer`. Nothing writes the memory while the result lives, and that of a
    /// read-only tensor is not thawed.
    pub unsafe fn into_frozen<T: Element>(self, stream: &Stream) -> Result<(Frozen<T>, Layout)> {
        // SAFETY: the caller's promise.
        let (buffer, layout) = unsafe { self.borrow_on("into_frozen", stream)? };
        Ok((buffer.freeze()?, layout))
    }

    /// As [`into_buffer`](Self::into_buffer), for a tensor in pinned host memory.
    ///
    /// # Safety
    ///
    /// As for [`ForeignHostBuffer::borrow_raw`]. A read-only tensor's buffer is not written.
    pub unsafe fn into_host_buffer<T: Element>(
        self,
    ) -> Result<(ForeignHostBuffer<T>, Layout), Rejected<Self>> {
        let ((start, layout), tensor) =
            Rejected::unless(self.elements("into_host_buffer", DEVICE_ROCM_HOST), self)?;
        // SAFETY: the tensor keeps its memory alive, and the rest is the caller's promise.
        let buffer =
            unsafe { ForeignHostBuffer::borrow_raw(start, layout.required_len(), tensor)? };
        Ok((buffer, layout))
    }

    /// # Safety
    ///
    /// As for [`Buffer::borrow_raw`].
    unsafe fn borrow_on<T: Element>(
        self,
        operation: &'static str,
        stream: &Stream,
    ) -> Result<(Buffer<T>, Layout), Rejected<Self>> {
        let ((start, layout), tensor) =
            Rejected::unless(self.elements(operation, DEVICE_ROCM), self)?;
        let (theirs, ours) = (tensor.device.device_id, stream.device());
        if theirs != ours.as_raw() {
            let reason = format_args!("the tensor is on GPU {theirs} but the stream is on {ours}");
            return Err(Rejected::new(tensor, Error::invalid(operation, reason)));
        }
        // SAFETY: the tensor keeps its memory alive, and the rest is the caller's promise.
        let buffer = unsafe { Buffer::borrow_raw(stream, start, layout.required_len(), tensor)? };
        Ok((buffer, layout))
    }

    fn elements<T: Element>(
        &self,
        operation: &'static str,
        device_type: i32,
    ) -> Result<(*mut T, Layout)> {
        if self.data_type != T::DATA_TYPE {
            let reason = format_args!("{:?} is not {}", self.data_type, std::any::type_name::<T>());
            return Err(Error::invalid(operation, reason));
        } else if self.device.device_type != device_type {
            let place = if device_type == DEVICE_ROCM {
                "host"
            } else {
                "device"
            };
            return Err(Error::invalid(
                operation,
                format_args!("the tensor is in {place} memory"),
            ));
        }
        Ok((self.start.0.cast(), self.layout().clone()))
    }
}
