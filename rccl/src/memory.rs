//! Memory that RCCL knows, and can send from and receive into without a copy.

use std::ffi::{c_int, c_void};
use std::{ptr, slice};

use hip::{Buffer, Pod, Resource};
use rccl_sys::{NCCL_WIN_COLL_SYMMETRIC, ncclWindow_t};

use crate::handle::{Locked, Owner, in_group};
use crate::version::ensure_recent;
use crate::{Communicator, Error, Result};

/// Owns an allocation of RCCL's and its registration. Either may be null.
struct Registered {
    handle: Resource<Owner>,
    address: *mut c_void,
    registration: *mut c_void,
    /// It too is null where RCCL has ignored the registration.
    window: Option<ncclWindow_t>,
}

// SAFETY: any thread may free the one, and may end the other under the communicator's lock.
unsafe impl Send for Registered {}

impl Communicator {
    /// A buffer of `len` zeros that is registered with this rank, so that peers and network cards
    /// can reach it directly. It is a buffer like any other, at home on the rank's stream.
    ///
    /// Make it once and keep it: this is slow, and dropping it waits for the GPU. If one rank gives
    /// a call registered buffers, all must. RCCL 2.27 registers only with `NCCL_LOCAL_REGISTER=1`.
    #[doc(alias(
        "ncclMemAlloc",
        "ncclMemFree",
        "ncclCommRegister",
        "ncclCommDeregister"
    ))]
    pub fn registered_zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.known_zeros("registered_zeros", len, |locked, owner, size| {
            let (address, registration) = (owner.address, &raw mut owner.registration);
            // SAFETY: the communicator is live, and the range is the one just allocated.
            unsafe { call!(ncclCommRegister(locked.raw(), address, size, registration)) }
        })
    }

    /// As [`registered_zeros`](Self::registered_zeros), as a symmetric window, for which RCCL can
    /// have kernels with less latency. All ranks make theirs together, each on a thread of its own.
    ///
    /// It needs RCCL 2.27, which registers it only with `NCCL_CUMEM_ENABLE=1` and
    /// `NCCL_LOCAL_REGISTER=1`.
    ///
    /// # Safety
    ///
    /// Those kernels take a rank's own addresses for its peers', and nothing compares them. So all
    /// ranks ask for the same size, and give each call the same parts of the same windows.
    #[doc(alias("ncclCommWindowRegister", "ncclCommWindowDeregister"))]
    pub unsafe fn window_zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        const OPERATION: &str = "window_zeros";
        ensure_recent(OPERATION, "a window")?;
        self.known_zeros(OPERATION, len, |locked, owner, size| {
            let (address, window) = (owner.address, owner.window.insert(ptr::null_mut()));
            let (flags, deadline) = (NCCL_WIN_COLL_SYMMETRIC as c_int, self.0.deadline(OPERATION));
            // SAFETY: the communicator is live, the range is the one just allocated, and the place
            // for the window outlasts the group.
            in_group(slice::from_mut(locked), &deadline, |locks| unsafe {
                call!(ncclCommWindowRegister(
                    locks[0].raw(),
                    address,
                    size,
                    window,
                    flags
                ))
            })
        })
    }

    /// Zeros in an allocation of RCCL's, which `register` gets with its size.
    fn known_zeros<T: Pod>(
        &self,
        operation: &'static str,
        len: usize,
        register: impl FnOnce(&mut Locked<'_>, &mut Registered, usize) -> Result<()>,
    ) -> Result<Buffer<T>> {
        let size = match len.checked_mul(size_of::<T>()) {
            Some(0) => return Ok(self.stream().zeros(len)?),
            Some(size) if isize::try_from(size).is_ok() => size,
            _ => {
                let reason = format_args!("{len} elements are more than memory can hold");
                return Err(Error::invalid(operation, reason));
            }
        };
        let mut owner = Registered {
            handle: self.0.handle.clone(),
            address: ptr::null_mut(),
            registration: ptr::null_mut(),
            window: None,
        };
        self.stream().submit(|op| {
            op.refuse_capture(operation)?;
            let mut locked = self.0.handle.lock()?;
            // SAFETY: RCCL writes one address.
            unsafe { call!(ncclMemAlloc(&mut owner.address, size))? };
            register(&mut locked, &mut owner, size)
        })?;
        // SAFETY: the owner keeps the memory, and nothing else works on it.
        let buffer = unsafe { Buffer::borrow_raw(self.stream(), owner.address.cast(), len, owner) };
        let mut buffer = buffer.map_err(hip::Error::from)?;
        self.stream().fill(&mut buffer, T::zeroed())?;
        Ok(buffer)
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        let _ = self.handle.device().with_current(|| {
            // An abort has ended the registration already.
            let locked = self.handle.lock_anyway();
            if !self.registration.is_null() && !self.handle.health.has_failed() {
                // SAFETY: it is this live communicator's, and the work on the memory is done.
                let _ = unsafe { call!(ncclCommDeregister(locked.raw(), self.registration)) };
            }
            if let Some(window) = self.window.filter(|_| !self.handle.health.has_failed()) {
                // SAFETY: the same holds, and RCCL takes a null one.
                let _ = unsafe { call!(ncclCommWindowDeregister(locked.raw(), window)) };
            }
            drop(locked);
            if self.address.is_null() {
                return Ok(());
            }
            // SAFETY: it came from `ncclMemAlloc`, and the work on it is done.
            unsafe { call!(ncclMemFree(self.address)) }
        });
    }
}
