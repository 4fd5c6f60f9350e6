//! Buffers over memory that other code owns.

use std::ffi::c_void;
use std::fmt;
use std::ptr;
use std::sync::Mutex;

use crate::memory::{Backing, Order, Storage, bytes_of, release_after_work};
use crate::{Buffer, Error, HostBuffer, MemoryKind, Pod, PointerInfo, Rejected, Result, Stream};

/// Whatever keeps foreign memory alive. The mutex only makes it `Sync`.
struct Owner<O>(Mutex<O>);

impl<O: Send + 'static> Backing for Owner<O> {
    fn release(self: Box<Self>, order: Order) {
        release_after_work(order, move || drop(self));
    }
}

impl<O> fmt::Debug for Owner<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(std::any::type_name::<O>())
    }
}

/// Storage that drops `owner` once the work on the memory is done.
pub(super) fn owned_by(owner: impl Send + 'static) -> Storage {
    Storage::Other(Box::new(Owner(Mutex::new(owner))))
}

/// What HIP knows of the first of `len` elements, if they have any bytes. It must know all of them.
///
/// # Safety
///
/// No other thread frees the memory during the call.
pub(super) unsafe fn look_up<T>(
    operation: &'static str,
    address: *mut T,
    len: usize,
) -> Result<Option<PointerInfo>> {
    crate::ensure_callable()?;
    let bytes = bytes_of::<T>(operation, len)?;
    if !address.is_aligned() {
        let name = std::any::type_name::<T>();
        return Err(Error::invalid(
            operation,
            format_args!("the address {address:p} is not aligned for {name}"),
        ));
    }
    // Virtual memory is a run of allocations, each of whole pages. Past any other, an address is not
    // looked up: HIP would make up an allocation for it.
    let (mut first, mut known) = (None, 0);
    while known < bytes {
        let next = address.wrapping_byte_add(known);
        // SAFETY: the caller's promise.
        let look_up = || unsafe { PointerInfo::of(next) };
        let may_go_on = known == 0 || next.addr().is_multiple_of(4096);
        let info = may_go_on
            .then(look_up)
            .transpose()?
            .flatten()
            .ok_or_else(|| {
                Error::invalid(
                    operation,
                    format_args!("HIP knows only {known} of the {bytes} bytes at {address:p}"),
                )
            })?;
        known += info.allocation.end.saturating_sub(next.addr()).max(1);
        first.get_or_insert(info);
    }
    Ok(first)
}

impl Stream {
    /// Fails unless `info` is of this GPU's own memory.
    pub(super) fn ensure_own(
        &self,
        operation: &'static str,
        info: Option<&PointerInfo>,
    ) -> Result<()> {
        match info {
            Some(info) if !matches!(info.kind, MemoryKind::Device(_)) => Err(Error::invalid(
                operation,
                format_args!("the memory is {:?}, not a GPU's own", info.kind),
            )),
            Some(info) if info.device != self.device() => {
                let reason = format_args!(
                    "the memory is on {} but the stream is on {}",
                    info.device,
                    self.device()
                );
                Err(Error::invalid(operation, reason))
            }
            _ => Ok(()),
        }
    }
}

impl<T: Pod> Buffer<T> {
    /// A buffer over device memory that `owner` keeps alive, at home on `stream`.
    ///
    /// `owner` is dropped, on any thread, once the buffer and every graph that holds it are gone
    /// and their work is done. So dropping the buffer waits for its home stream.
    ///
    /// # Safety
    ///
    /// The `len` elements at `address` stay valid until `owner` is dropped. Other code's work on
    /// them, earlier or later, is ordered against the buffer's wherever one of the two writes.
    ///
    /// # Errors
    ///
    /// If the address is not aligned, or HIP does not know the range as memory of the stream's GPU.
    pub unsafe fn borrow_raw<O: Send + 'static>(
        stream: &Stream,
        address: *mut T,
        len: usize,
        owner: O,
    ) -> Result<Self, Rejected<O>> {
        // SAFETY: the owner keeps the memory alive.
        let info = unsafe { look_up("borrow_raw", address, len) };
        let checked = info.and_then(|info| stream.ensure_own("borrow_raw", info.as_ref()));
        let ((), owner) = Rejected::unless(checked, owner)?;
        // SAFETY: the caller's promise.
        Ok(unsafe { Self::over(stream, address.cast(), len, owned_by(owner)) })
    }
}

/// The kind of a [`ForeignHostBuffer`].
#[derive(Debug)]
pub enum Foreign {}

/// Pinned, registered or managed memory that other code owns.
pub type ForeignHostBuffer<T> = HostBuffer<T, Foreign>;

impl<T: Pod> ForeignHostBuffer<T> {
    /// As [`Buffer::borrow_raw`], for host-visible memory at its host address.
    ///
    /// # Safety
    ///
    /// As for `Buffer::borrow_raw`. The elements are initialised, and other code's earlier work on
    /// them is done.
    ///
    /// # Errors
    ///
    /// If the address is not aligned, or HIP does not know the range as host-visible memory.
    pub unsafe fn borrow_raw<O: Send + 'static>(
        address: *mut T,
        len: usize,
        owner: O,
    ) -> Result<Self, Rejected<O>> {
        // SAFETY: the owner keeps the memory alive.
        let for_gpus = unsafe { look_up("borrow_raw", address, len) }.and_then(|info| match info {
            None => Ok(ptr::null_mut::<c_void>()),
            Some(info) if info.host_address.is_some() => {
                Ok(ptr::with_exposed_provenance_mut(info.device_address))
            }
            Some(_) => Err(Error::invalid(
                "borrow_raw",
                "the host cannot reach device memory",
            )),
        });
        let (for_gpus, owner) = Rejected::unless(for_gpus, owner)?;
        // SAFETY: the caller's promise, and HIP has told the GPUs' address.
        Ok(unsafe { Self::new(address.cast(), for_gpus, len, owned_by(owner)) })
    }
}
