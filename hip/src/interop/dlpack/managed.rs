//! Between a `Tensor` and the C structures with their deleters.

use std::ffi::c_void;
use std::ptr;

use super::ffi::{
    DEVICE_ROCM, DEVICE_ROCM_HOST, DLDataType, DLManagedTensor, DLManagedTensorVersioned,
    DLPackVersion, DLTensor, FLAG_READ_ONLY,
};
use super::{Layout, Tensor};
use crate::call::Handle;
use crate::{Error, Rejected, Result, runtime};

const VERSION: DLPackVersion = DLPackVersion { major: 1, minor: 0 };

/// Another library's structure, whose deleter is called on drop.
struct Received<M> {
    managed: Handle<M>,
    deleter: Option<unsafe extern "C" fn(*mut M)>,
}

impl<M> Drop for Received<M> {
    fn drop(&mut self) {
        if let Some(deleter) = self.deleter {
            // SAFETY: we are the consumer, and this is our last use.
            unsafe { deleter(self.managed.0) };
        }
    }
}

/// A structure of ours, with what it points to. It comes first, so the two have one address.
#[repr(C)]
struct Sent<M> {
    managed: M,
    _arrays: [Vec<i64>; 2],
    _tensor: Tensor,
}

/// # Safety
///
/// `managed` is null or comes from `Tensor::send`, and this is its last use.
unsafe extern "C" fn delete<M>(managed: *mut M) {
    if !managed.is_null() {
        // SAFETY: the caller's promise.
        runtime::contain_panic(|| drop(unsafe { Box::from_raw(managed.cast::<Sent<M>>()) }));
    }
}

/// The size of an element, unless it is not a whole number of bytes.
fn element_bytes(data_type: DLDataType) -> Option<usize> {
    let bits = usize::from(data_type.bits) * usize::from(data_type.lanes);
    (bits > 0 && bits.is_multiple_of(8)).then_some(bits / 8)
}

fn null_tensor() -> Error {
    Error::invalid("DLPack", "the tensor is null")
}

impl Tensor {
    /// Takes over a tensor from another library. Its deleter is called exactly once, after an error too.
    ///
    /// # Safety
    ///
    /// `managed` is null or a live tensor that nothing else deletes. Its `shape` and `strides` are
    /// null or have `ndim` numbers. Its deleter may be called on any thread.
    ///
    /// # Errors
    ///
    /// If it has another major version, is not in ROCm's memory, or its description is malformed.
    pub unsafe fn from_raw(managed: *mut DLManagedTensorVersioned) -> Result<Self> {
        if managed.is_null() {
            return Err(null_tensor());
        }
        // SAFETY: the caller's promise. These two fields have their place in every version, and the
        // others are read only in ours.
        unsafe {
            let (DLPackVersion { major, minor }, deleter) =
                ((*managed).version, (*managed).deleter);
            let owner = Received {
                managed: Handle(managed),
                deleter,
            };
            if major != VERSION.major {
                let reason = format_args!(
                    "version {major}.{minor} is not supported, only {}.x",
                    VERSION.major
                );
                return Err(Error::refused(
                    "DLPack",
                    crate::ErrorKind::NotSupported,
                    reason,
                ));
            }
            Self::receive(
                (*managed).dl_tensor,
                (*managed).flags & FLAG_READ_ONLY != 0,
                owner,
            )
        }
    }

    /// As [`from_raw`](Self::from_raw), for a tensor from before DLPack 1.
    ///
    /// # Safety
    ///
    /// As for `from_raw`.
    pub unsafe fn from_raw_legacy(managed: *mut DLManagedTensor) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let &DLManagedTensor {
                dl_tensor, deleter, ..
            } = managed.as_ref().ok_or_else(null_tensor)?;
            Self::receive(
                dl_tensor,
                false,
                Received {
                    managed: Handle(managed),
                    deleter,
                },
            )
        }
    }

    /// # Safety
    ///
    /// As for [`Layout::of`].
    unsafe fn receive<M: 'static>(
        tensor: DLTensor,
        is_read_only: bool,
        owner: Received<M>,
    ) -> Result<Self> {
        let DLTensor {
            data,
            device,
            dtype,
            byte_offset,
            ..
        } = tensor;
        if ![DEVICE_ROCM, DEVICE_ROCM_HOST].contains(&device.device_type) {
            let reason = format_args!("device type {} is not ROCm's", device.device_type);
            return Err(Error::invalid("DLPack", reason));
        }
        let size = element_bytes(dtype).ok_or_else(|| {
            Error::invalid(
                "DLPack",
                format_args!("{dtype:?} is not a whole number of bytes"),
            )
        })?;
        // SAFETY: the caller's promise.
        let layout = unsafe { Layout::of(&tensor)? };
        let lowest_address = || {
            let first = data.addr().checked_add(byte_offset.try_into().ok()?)?;
            let start = first.checked_sub(layout.offset().checked_mul(size)?)?;
            start.checked_add(layout.required_len().checked_mul(size)?)?;
            (!data.is_null()).then(|| data.with_addr(start))
        };
        let start = match layout.required_len() {
            0 => ptr::null_mut(),
            _ => lowest_address().ok_or_else(|| {
                let reason =
                    format_args!("its elements cannot lie at {data:p} plus {byte_offset} bytes");
                Error::invalid("DLPack", reason)
            })?,
        };
        Ok(Self {
            start: Handle(start),
            device,
            data_type: dtype,
            layout: Box::new(layout),
            is_read_only,
            _owner: Box::new(owner),
        })
    }

    /// The C structure, for a consumer that calls its deleter once, on any thread.
    pub fn into_raw(self) -> *mut DLManagedTensorVersioned {
        let flags = if self.is_read_only { FLAG_READ_ONLY } else { 0 };
        self.send(|dl_tensor| DLManagedTensorVersioned {
            version: VERSION,
            manager_ctx: ptr::null_mut(),
            deleter: Some(delete),
            flags,
            dl_tensor,
        })
    }

    /// As [`into_raw`](Self::into_raw), for a consumer from before DLPack 1.
    ///
    /// # Errors
    ///
    /// If the tensor is read-only, which that structure cannot say.
    pub fn into_raw_legacy(self) -> Result<*mut DLManagedTensor, Rejected<Self>> {
        if self.is_read_only {
            let error = Error::invalid("into_raw_legacy", "a legacy tensor cannot be read-only");
            return Err(Rejected::new(self, error));
        }
        Ok(self.send(|dl_tensor| DLManagedTensor {
            dl_tensor,
            manager_ctx: ptr::null_mut(),
            deleter: Some(delete),
        }))
    }

    fn send<M>(self, manage: impl FnOnce(DLTensor) -> M) -> *mut M {
        let mut shape: Vec<_> = self
            .layout
            .shape()
            .iter()
            .map(|&size| size as i64)
            .collect();
        let mut strides: Vec<_> = self
            .layout
            .strides()
            .iter()
            .map(|&stride| stride as i64)
            .collect();
        // The offset goes into the address, since some consumers ignore `byte_offset`.
        let offset = self.layout.offset() * element_bytes(self.data_type).unwrap_or(0);
        let data: *mut c_void = self.start.0.wrapping_byte_add(offset);
        let managed = manage(DLTensor {
            data,
            device: self.device,
            ndim: shape.len() as i32,
            dtype: self.data_type,
            shape: shape.as_mut_ptr(),
            strides: strides.as_mut_ptr(),
            byte_offset: 0,
        });
        let sent = Sent {
            managed,
            _arrays: [shape, strides],
            _tensor: self,
        };
        Box::into_raw(Box::new(sent)).cast()
    }
}
