//! Allocating, filling and copying by address. The memory comes from the same caches as a slice's.

use std::ffi::{c_uchar, c_uint, c_void};
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::Mutex;

use hip::sys::hipMemcpyKind;
use hip::{Device, ManagedBuffer, PinnedBuffer, PointerInfo};

use super::{DriverError, hip_call};
use crate::driver::inner::{Queue, Unowned};
use crate::driver::safe::{as_bytes, as_bytes_mut};
use crate::driver::sys::{CUcontext, CUdeviceptr, CUmemAttach_flags, CUstream};
use crate::status::{Told, lock};

/// Allocates in a stream's order.
pub unsafe fn malloc_async(stream: CUstream, num_bytes: usize) -> Result<CUdeviceptr, DriverError> {
    // SAFETY: the caller's promise.
    let queue = unsafe { Queue::of(stream)? };
    Ok(Unowned::Device(queue.stream.alloc(num_bytes).told()?).leak())
}

/// Allocates memory that any stream may use at once.
pub unsafe fn malloc_sync(num_bytes: usize) -> Result<CUdeviceptr, DriverError> {
    let queue = Queue::null(Queue::current_device()?)?;
    let buffer = queue.stream.alloc(num_bytes).told()?;
    queue.stream.synchronize().told()?;
    Ok(Unowned::Device(buffer).leak())
}

/// Allocates memory that the host and every stream can reach, whatever the flags.
pub unsafe fn malloc_managed(
    num_bytes: usize,
    _flags: CUmemAttach_flags,
) -> Result<CUdeviceptr, DriverError> {
    Ok(Unowned::Managed(ManagedBuffer::alloc(num_bytes).told()?).leak())
}

/// Allocates pinned memory. It is always portable and mapped, and never write-combined.
pub unsafe fn malloc_host(num_bytes: usize, _flags: c_uint) -> Result<*mut c_void, DriverError> {
    let address = Unowned::Pinned(PinnedBuffer::alloc(num_bytes).told()?).leak();
    Ok(with_exposed_provenance_mut(address as usize))
}

/// Waits for the device, and frees pinned memory.
pub unsafe fn free_host(host_ptr: *mut c_void) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    unsafe { free_sync(host_ptr.expose_provenance() as CUdeviceptr) }
}

/// Frees in a stream's order.
pub unsafe fn free_async(dptr: CUdeviceptr, stream: CUstream) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    unsafe { Unowned::free(dptr, &*Queue::of(stream)?) }
}

/// Waits for the device, and frees.
pub unsafe fn free_sync(dptr: CUdeviceptr) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    let info = unsafe { PointerInfo::of(with_exposed_provenance_mut::<u8>(dptr as usize)).told()? };
    let current = Queue::current_device()?;
    current.synchronize().told()?;
    if let Some(owner) = info
        .map(|info| info.device)
        .filter(|owner| *owner != current)
    {
        owner.synchronize().told()?;
    }
    // SAFETY: the caller's promise.
    unsafe { free_async(dptr, null_mut()) }
}

/// The same as [`free_sync`].
pub unsafe fn memory_free(device_ptr: CUdeviceptr) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    unsafe { free_sync(device_ptr) }
}

/// The current device's free and total bytes. What the cache holds counts as free, since an
/// allocation that needs it gets it.
pub fn mem_get_info() -> Result<(usize, usize), DriverError> {
    let device = Queue::current_device()?;
    settle(device)?;
    let info = device.memory_info().told()?;
    Ok((info.free + device.cache_stats().told()?.cached, info.total))
}

/// CUDA takes the memory for its own needs when a context is made, and HIP at the first work.
/// Programs size their buffers by the first reading, so that one must not promise too much.
fn settle(device: Device) -> Result<(), DriverError> {
    static SETTLED: Mutex<Vec<Device>> = Mutex::new(Vec::new());
    // A wait for the null stream would spoil a capture.
    if !lock(&SETTLED).contains(&device) && !hip::is_capturing() {
        let stream = &Queue::null(device)?.stream;
        stream.upload(&[0u8]).told()?;
        stream.synchronize().told()?;
        lock(&SETTLED).push(device);
    }
    Ok(())
}

/// Queues the setting of bytes.
pub unsafe fn memset_d8_async(
    dptr: CUdeviceptr,
    uc: c_uchar,
    num_bytes: usize,
    stream: CUstream,
) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    unsafe {
        let queue = Queue::of(stream)?;
        queue.stream.fill(queue.at(dptr, num_bytes), uc).told()
    }
}

/// Whether a GPU can reach this address by itself.
pub(crate) unsafe fn is_known<T>(address: *const T) -> bool {
    // SAFETY: the caller's promise.
    matches!(unsafe { PointerInfo::of(address) }, Ok(Some(_)))
}

/// A copy between any two ranges that a GPU can reach, which it reads only when it runs.
pub(crate) unsafe fn copy(
    queue: &Queue,
    to: u64,
    from: u64,
    bytes: usize,
) -> Result<(), DriverError> {
    let [to, from] = [to, from].map(|address| with_exposed_provenance_mut(address as usize));
    let kind = hipMemcpyKind::hipMemcpyDefault;
    let enqueue = |op: &mut hip::Op<'_>| {
        // SAFETY: the caller's promise.
        let copied = unsafe { hip_call!(hipMemcpyAsync(to, from, bytes, kind, op.raw_stream())) };
        hip::Result::Ok(copied)
    };
    queue.stream.submit::<_, hip::Error>(enqueue).told()?
}

/// Queues a copy to the device. Unless `src` is pinned, it is free again on return.
pub unsafe fn memcpy_htod_async<T>(
    dst: CUdeviceptr,
    src: &[T],
    stream: CUstream,
) -> Result<(), DriverError> {
    let src = as_bytes(src);
    // SAFETY: the caller's promise.
    unsafe {
        let queue = Queue::of(stream)?;
        match !src.is_empty() && is_known(src.as_ptr()) {
            true => copy(
                &queue,
                dst,
                src.as_ptr().expose_provenance() as u64,
                src.len(),
            ),
            false => Ok(queue
                .stream
                .copy_from_host(src, queue.at(dst, src.len()))
                .told()?),
        }
    }
}

/// Queues a copy to the host. Unless `dst` is pinned, it waits for it.
pub unsafe fn memcpy_dtoh_async<T>(
    dst: &mut [T],
    src: CUdeviceptr,
    stream: CUstream,
) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    unsafe {
        let (queue, dst) = (Queue::of(stream)?, as_bytes_mut(dst));
        queue.failure.take()?;
        match !dst.is_empty() && is_known(dst.as_ptr()) {
            true => copy(
                &queue,
                dst.as_mut_ptr().expose_provenance() as u64,
                src,
                dst.len(),
            ),
            false => Ok(queue
                .stream
                .copy_to_host(&queue.at(src, dst.len()), dst)
                .told()?),
        }
    }
}

/// Queues a copy on the device.
pub unsafe fn memcpy_dtod_async(
    dst: CUdeviceptr,
    src: CUdeviceptr,
    num_bytes: usize,
    stream: CUstream,
) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    unsafe {
        let queue = Queue::of(stream)?;
        let (from, to) = (queue.at::<u8>(src, num_bytes), queue.at(dst, num_bytes));
        queue.stream.copy(&from, to).told()
    }
}

/// Queues a copy between devices, which HIP finds from the addresses.
pub unsafe fn memcpy_peer_async(
    _dst_ctx: CUcontext,
    dst: CUdeviceptr,
    _src_ctx: CUcontext,
    src: CUdeviceptr,
    num_bytes: usize,
    stream: CUstream,
) -> Result<(), DriverError> {
    // SAFETY: the caller's promise.
    unsafe { copy(&*Queue::of(stream)?, dst, src, num_bytes) }
}

macro_rules! blocking {
    ($($name:ident$(<$generic:ident>)?($($parameter:ident: $type:ty),*) = $queued:ident;)*) => {$(
        #[doc = concat!("[`", stringify!($queued), "`] on the null stream, and a wait for it.")]
        pub unsafe fn $name$(<$generic>)?($($parameter: $type),*) -> Result<(), DriverError> {
            // SAFETY: the caller's promise.
            unsafe {
                $queued($($parameter,)* null_mut())?;
                super::stream::synchronize(null_mut())
            }
        }
    )*};
}

blocking! {
    memset_d8_sync(dptr: CUdeviceptr, uc: c_uchar, num_bytes: usize) = memset_d8_async;
    memcpy_htod_sync<T>(dst: CUdeviceptr, src: &[T]) = memcpy_htod_async;
    memcpy_dtoh_sync<T>(dst: &mut [T], src: CUdeviceptr) = memcpy_dtoh_async;
    memcpy_dtod_sync(dst: CUdeviceptr, src: CUdeviceptr, num_bytes: usize) = memcpy_dtod_async;
}
