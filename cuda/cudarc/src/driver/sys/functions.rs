//! The functions of [`result`] again, as C declares them.
//!
//! # Safety
//!
//! Each asks what the CUDA function of its name does.

#![allow(clippy::missing_safety_doc)]

use std::ffi::{c_int, c_uchar, c_uint, c_void};
use std::ptr::{slice_from_raw_parts, slice_from_raw_parts_mut};

use hip::Device;

use super::*;
use crate::driver::inner::{Function, Queue, context_device};
use crate::driver::result::{self, DriverError};
use crate::status::Told;

/// Each body gives a `Result`, or the value that `=> out` receives.
macro_rules! functions {
    ($($name:ident($($parameter:ident: $type:ty),*) $(=> $out:ident)? $body:block)*) => {$(
        #[allow(clippy::too_many_arguments, unused_unsafe)]
        pub unsafe extern "C" fn $name($($parameter: $type),*) -> CUresult {
            // SAFETY: the caller's promise is that of each function called, and covers the pointers.
            let run = || unsafe {
                let outcome: Result<_, DriverError> = $body;
                outcome$(.map(|value| $out.write(value)))?
            };
            CUresult::of(run())
        }
    )*};
}

/// # Safety
///
/// `len` bytes can be read at `start`.
unsafe fn bytes<'a>(start: *const c_void, len: usize) -> &'a [u8] {
    match len {
        0 => &[],
        // SAFETY: the caller's promise.
        _ => unsafe { &*slice_from_raw_parts(start.cast(), len) },
    }
}

/// # Safety
///
/// `len` bytes can be written at `start`.
unsafe fn bytes_mut<'a>(start: *mut c_void, len: usize) -> &'a mut [u8] {
    match len {
        0 => &mut [],
        // SAFETY: the caller's promise.
        _ => unsafe { &mut *slice_from_raw_parts_mut(start.cast(), len) },
    }
}

// A device's one pool is its cache, and has the handle of its context.
functions! {
    cuInit(_flags: c_uint) { result::init() }
    cuDriverGetVersion(version: *mut c_int) => version { Ok(CUDA_VERSION as c_int) }
    cuDeviceGet(device: *mut CUdevice, ordinal: c_int) => device { result::device::get(ordinal) }
    cuDeviceGetCount(count: *mut c_int) => count { result::device::get_count() }
    cuDeviceGetAttribute(value: *mut c_int, which: CUdevice_attribute, device: CUdevice) => value {
        result::device::get_attribute(device, which)
    }
    cuDeviceTotalMem_v2(total: *mut usize, device: CUdevice) => total {
        result::device::total_mem(device)
    }
    cuDeviceCanAccessPeer(can: *mut c_int, device: CUdevice, peer: CUdevice) => can {
        Ok(Device::from_raw(device).told()?.can_access(Device::from_raw(peer).told()?).told()?.into())
    }
    cuDeviceGetDefaultMemPool(pool: *mut CUmemoryPool, device: CUdevice) => pool {
        result::primary_ctx::retain(device).map(CUcontext::cast)
    }
    cuMemPoolSetAttribute(pool: CUmemoryPool, _which: CUmemPool_attribute, value: *mut c_void) {
        let limit = Some(value.cast::<u64>().read()).filter(|&bytes| bytes != u64::MAX);
        Ok(context_device(pool.cast())?.set_cache_limit(limit.map(|bytes| bytes as usize)).told()?)
    }
    cuMemPoolTrimTo(pool: CUmemoryPool, _kept_bytes: usize) {
        Ok(context_device(pool.cast())?.trim_cache().map(drop).told()?)
    }

    cuCtxGetCurrent(context: *mut CUcontext) => context {
        result::ctx::get_current().map(Option::unwrap_or_default)
    }
    cuCtxSetCurrent(context: CUcontext) { result::ctx::set_current(context) }
    cuCtxGetDevice(device: *mut CUdevice) => device { Ok(Queue::current_device()?.as_raw()) }
    cuCtxSynchronize() { result::ctx::synchronize() }
    cuCtxEnablePeerAccess(peer: CUcontext, _flags: c_uint) {
        Ok(Queue::current_device()?.enable_peer_access(context_device(peer)?).told()?)
    }

    cuMemGetInfo_v2(free: *mut usize, total: *mut usize) {
        result::mem_get_info().map(|info| (*free, *total) = info)
    }
    cuMemAlloc_v2(address: *mut CUdeviceptr, len: usize) => address { result::malloc_sync(len) }
    cuMemAllocAsync(address: *mut CUdeviceptr, len: usize, stream: CUstream) => address {
        result::malloc_async(stream, len)
    }
    cuMemHostAlloc(address: *mut *mut c_void, len: usize, flags: c_uint) => address {
        result::malloc_host(len, flags)
    }
    cuMemFree_v2(address: CUdeviceptr) { result::free_sync(address) }
    cuMemFreeAsync(address: CUdeviceptr, stream: CUstream) { result::free_async(address, stream) }
    cuMemFreeHost(address: *mut c_void) { result::free_host(address) }

    cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, len: usize) {
        result::memcpy_htod_sync(to, bytes(from, len))
    }
    cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, len: usize, stream: CUstream) {
        result::memcpy_htod_async(to, bytes(from, len), stream)
    }
    cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, len: usize) {
        result::memcpy_dtoh_sync(bytes_mut(to, len), from)
    }
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, len: usize, stream: CUstream) {
        result::memcpy_dtoh_async(bytes_mut(to, len), from, stream)
    }
    cuMemcpyDtoD_v2(to: CUdeviceptr, from: CUdeviceptr, len: usize) {
        result::memcpy_dtod_sync(to, from, len)
    }
    cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, len: usize, stream: CUstream) {
        result::memcpy_dtod_async(to, from, len, stream)
    }
    cuMemsetD8_v2(to: CUdeviceptr, value: c_uchar, len: usize) {
        result::memset_d8_sync(to, value, len)
    }
    cuMemsetD8Async(to: CUdeviceptr, value: c_uchar, len: usize, stream: CUstream) {
        result::memset_d8_async(to, value, len, stream)
    }
    cuMemsetD32Async(to: CUdeviceptr, value: c_uint, len: usize, stream: CUstream) {
        let queue = Queue::of(stream)?;
        Ok(queue.stream.fill(queue.at(to, len), value).told()?)
    }

    cuStreamSynchronize(stream: CUstream) { result::stream::synchronize(stream) }
    cuStreamWaitEvent(stream: CUstream, event: CUevent, _flags: c_uint) {
        result::stream::wait_event(stream, event, CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT)
    }
    cuEventRecord(event: CUevent, stream: CUstream) { result::event::record(event, stream) }
    cuEventQuery(event: CUevent) { result::event::query(event) }
    cuEventSynchronize(event: CUevent) { result::event::synchronize(event) }
    cuLaunchHostFunc(stream: CUstream, function: CUhostFn, data: *mut c_void) {
        let function = function.ok_or_else(|| DriverError::invalid("the function is null"))?;
        result::stream::launch_host_function(stream, function, data)
    }
    cuLaunchKernel(
        function: CUfunction,
        blocks_x: c_uint,
        blocks_y: c_uint,
        blocks_z: c_uint,
        threads_x: c_uint,
        threads_y: c_uint,
        threads_z: c_uint,
        shared_bytes: c_uint,
        stream: CUstream,
        arguments: *mut *mut c_void,
        extra: *mut *mut c_void
    ) {
        if !extra.is_null() {
            return Err(DriverError::unsupported("arguments that are packed into one buffer"));
        }
        let count = (*function.cast::<Function>()).parameter_sizes()?.len();
        let arguments = match count {
            0 => &mut [],
            _ => &mut *slice_from_raw_parts_mut(arguments, count),
        };
        let (blocks, threads) = ((blocks_x, blocks_y, blocks_z), (threads_x, threads_y, threads_z));
        result::launch_kernel(function, blocks, threads, shared_bytes, stream, arguments)
    }
}
