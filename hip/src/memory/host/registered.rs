//! A user's own `Vec`, page-locked where it lies.

use std::ffi::c_void;
use std::fmt;
use std::mem::ManuallyDrop;

use super::HostBuffer;
use crate::call::Handle;
use crate::memory::{Access, Backing, Order, Storage};
use crate::{Device, Pod, Rejected, Result, runtime};

/// The kind of a [`RegisteredVec`].
#[derive(Debug)]
pub enum Registered {}

/// A `Vec` that is page-locked for the GPUs, with no copy. It works like a
/// [`PinnedBuffer`](crate::PinnedBuffer). Registering is slow, so it pays for large, lasting data.
pub type RegisteredVec<T> = HostBuffer<T, Registered>;

/// The parts of a `Vec`, so that no reference to its elements exists while a GPU writes them.
struct Registration<T> {
    address: Handle<T>,
    len: usize,
    capacity: usize,
}

impl<T: Pod> Registration<T> {
    fn new(vec: Vec<T>) -> Self {
        let mut vec = ManuallyDrop::new(vec);
        Self {
            address: Handle(vec.as_mut_ptr()),
            len: vec.len(),
            capacity: vec.capacity(),
        }
    }

    fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    /// Returns the address under which the GPUs see it.
    fn register(&self) -> Result<*mut c_void> {
        Device::new(0)?;
        if self.bytes() == 0 {
            return Ok(std::ptr::null_mut());
        }
        let (host, flags) = (
            self.address.0.cast(),
            hip_sys::hipHostRegisterPortable | hip_sys::hipHostRegisterMapped,
        );
        // SAFETY: the elements are ours, and stay where they are until they are unregistered.
        unsafe {
            call!(hipHostRegister(host, self.bytes(), flags))?;
            fetch!(hipHostGetDevicePointer(out, host, 0)).inspect_err(|_| drop(self.unregister()))
        }
    }

    fn unregister(&self) -> Result<()> {
        match self.bytes() {
            0 => Ok(()),
            // SAFETY: it is registered, and its callers have waited for its work.
            _ => unsafe { call!(hipHostUnregister(self.address.0.cast())) },
        }
    }

    fn into_vec(self) -> Vec<T> {
        // SAFETY: these are the parts of a `Vec`, and any bytes that a GPU wrote are a valid `T`.
        unsafe { Vec::from_raw_parts(self.address.0, self.len, self.capacity) }
    }
}

impl<T: Pod> Backing for Registration<T> {
    fn release(self: Box<Self>, order: Order) {
        runtime::release_draining(move || {
            let Order::Host(pending) = order else { return };
            // Memory that a GPU might still reach is leaked.
            if pending
                .wait(Access::Write)
                .and_then(|()| self.unregister())
                .is_ok()
            {
                drop(self.into_vec());
            }
        });
    }
}

impl<T> fmt::Debug for Registration<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

impl<T: Pod> RegisteredVec<T> {
    /// Page-locks the elements of `vec`. On failure the `Vec` comes back.
    #[doc(alias("hipHostRegister", "hipHostGetDevicePointer"))]
    pub fn register(vec: Vec<T>) -> Result<Self, Rejected<Vec<T>>> {
        let registration = Registration::new(vec);
        let (host, len) = (registration.address.0.cast(), registration.len);
        match registration.register() {
            Ok(device) => {
                // SAFETY: the storage keeps the elements registered and in place.
                Ok(unsafe { Self::new(host, device, len, Storage::Other(Box::new(registration))) })
            }
            Err(error) => Err(Rejected::new(registration.into_vec(), error)),
        }
    }

    /// Waits for its work, unlocks the pages and gives the `Vec` back.
    ///
    /// # Errors
    ///
    /// If a graph holds the buffer.
    #[doc(alias = "hipHostUnregister")]
    pub fn into_vec(mut self) -> Result<Vec<T>, Rejected<Self>> {
        let taken = self.take_storage("into_vec", |storage| {
            storage
                .get::<Registration<T>>()
                .map(Registration::unregister)
                .transpose()?;
            Ok(storage
                .take()
                .map(Registration::into_vec)
                .unwrap_or_default())
        });
        Rejected::unless(taken, self).map(|(vec, _)| vec)
    }
}
