//! A device, and the streams that are made on it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use hip::Device;

use super::{CudaStream, DriverError};
use crate::driver::inner::{CAPABILITY, Failure, Queue, context_device, context_of};
use crate::driver::{result, sys};
use crate::status::Told;

/// A GPU. HIP has one context for each, so all of these on one GPU are equal and share their memory.
#[derive(Debug)]
pub struct CudaContext {
    pub(super) device: Device,
    null_stream: Arc<Queue>,
    is_primary: bool,
    pub(super) stream_count: AtomicUsize,
    is_ordering: AtomicBool,
    failure: Failure,
}

impl PartialEq for CudaContext {
    fn eq(&self, other: &Self) -> bool {
        self.device == other.device
    }
}

impl Eq for CudaContext {}

impl CudaContext {
    fn bound(ordinal: usize, is_primary: bool) -> Result<Arc<Self>, DriverError> {
        let ordinal = result::device::get(ordinal.try_into().unwrap_or(i32::MAX))?;
        let device = Device::from_raw(ordinal).told()?;
        let context = Self {
            device,
            null_stream: Queue::null(device)?,
            is_primary,
            stream_count: AtomicUsize::new(0),
            is_ordering: AtomicBool::new(true),
            failure: Failure::default(),
        };
        context.bind_to_thread().map(|()| Arc::new(context))
    }

    /// The GPU with this number, which becomes the thread's. Without ROCm this is an error that tells
    /// the cure.
    pub fn new(ordinal: usize) -> Result<Arc<Self>, DriverError> {
        Self::bound(ordinal, true)
    }

    /// As [`new`](Self::new), with the flags of [`set_flags`](Self::set_flags). It is not isolated
    /// from other contexts.
    pub fn new_non_primary(ordinal: usize, flags: u32) -> Result<Arc<Self>, DriverError> {
        let context = Self::bound(ordinal, false)?;
        // SAFETY: the device exists.
        unsafe { result::ctx::create_v3(flags, context.cu_device()) }.map(|_| context)
    }

    /// The context with this handle.
    ///
    /// # Safety
    ///
    /// None is needed here, as the handle is checked.
    pub unsafe fn from_raw_context(
        _ordinal: usize,
        _cu_device: sys::CUdevice,
        cu_ctx: sys::CUcontext,
    ) -> Result<Arc<Self>, DriverError> {
        Self::bound(context_device(cu_ctx)?.ordinal(), false)
    }

    /// Whether it came from [`new`](Self::new).
    pub fn is_primary(&self) -> bool {
        self.is_primary
    }

    /// Always true: memory is allocated and freed in stream order, by a cache.
    pub fn has_async_alloc(&self) -> bool {
        true
    }

    /// How many GPUs there are.
    pub fn device_count() -> Result<i32, DriverError> {
        result::device::get_count()
    }

    /// The GPU's number.
    pub fn ordinal(&self) -> usize {
        self.device.ordinal()
    }

    /// The GPU's name.
    pub fn name(&self) -> Result<String, DriverError> {
        result::device::get_name(self.cu_device())
    }

    /// The GPU's UUID.
    pub fn uuid(&self) -> Result<sys::CUuuid, DriverError> {
        result::device::get_uuid(self.cu_device())
    }

    /// 8.9 on every GPU, which is what CUDA source is compiled to see.
    pub fn compute_capability(&self) -> Result<(i32, i32), DriverError> {
        Ok(CAPABILITY)
    }

    /// The GPU's memory in bytes.
    pub fn total_mem(&self) -> Result<usize, DriverError> {
        self.device.total_memory().told()
    }

    /// See [`result::mem_get_info`].
    pub fn mem_get_info(&self) -> Result<(usize, usize), DriverError> {
        self.bind_to_thread().and_then(|()| result::mem_get_info())
    }

    /// The device's handle, which is HIP's too.
    pub fn cu_device(&self) -> sys::CUdevice {
        self.device.as_raw()
    }

    /// The context's handle.
    pub fn cu_ctx(&self) -> sys::CUcontext {
        context_of(self.device)
    }

    /// Makes it the GPU of this thread's raw calls that name no stream. Work on a [`CudaStream`]
    /// neither needs nor changes that.
    pub fn bind_to_thread(&self) -> Result<(), DriverError> {
        self.check_err()?;
        // SAFETY: it is a context.
        unsafe { result::ctx::set_current(self.cu_ctx()) }
    }

    /// See [`result::device::get_attribute`].
    pub fn attribute(&self, attrib: sys::CUdevice_attribute) -> Result<i32, DriverError> {
        // SAFETY: the device exists.
        unsafe { result::device::get_attribute(self.cu_device(), attrib) }
    }

    /// Waits for all work on the GPU.
    pub fn synchronize(&self) -> Result<(), DriverError> {
        self.bind_to_thread()
            .and_then(|()| result::ctx::synchronize())
    }

    /// Makes the host sleep while it waits.
    pub fn set_blocking_synchronize(&self) -> Result<(), DriverError> {
        self.set_flags(sys::CUctx_flags::CU_CTX_SCHED_BLOCKING_SYNC)
    }

    /// Sets how the host waits.
    pub fn set_flags(&self, flags: sys::CUctx_flags) -> Result<(), DriverError> {
        self.bind_to_thread()
            .and_then(|()| result::ctx::set_flags(flags))
    }

    /// See [`result::ctx::get_limit`].
    pub fn get_limit(&self, limit: sys::CUlimit) -> Result<usize, DriverError> {
        self.bind_to_thread()
            .and_then(|()| result::ctx::get_limit(limit))
    }

    /// See [`result::ctx::set_limit`].
    pub fn set_limit(&self, limit: sys::CUlimit, value: usize) -> Result<(), DriverError> {
        self.bind_to_thread()
            .and_then(|()| result::ctx::set_limit(limit, value))
    }

    /// See [`result::ctx::get_cache_config`].
    pub fn get_cache_config(&self) -> Result<sys::CUfunc_cache, DriverError> {
        self.bind_to_thread()
            .and_then(|()| result::ctx::get_cache_config())
    }

    /// See [`result::ctx::set_cache_config`].
    pub fn set_cache_config(&self, config: sys::CUfunc_cache) -> Result<(), DriverError> {
        self.bind_to_thread()
            .and_then(|()| result::ctx::set_cache_config(config))
    }

    /// Whether a stream that it created is alive.
    pub fn is_in_multi_stream_mode(&self) -> bool {
        self.stream_count.load(Relaxed) > 0
    }

    /// Whether work on a slice is ordered across streams, as it is at first.
    #[inline]
    pub fn is_event_tracking(&self) -> bool {
        self.is_ordering.load(Relaxed)
    }

    /// Whether it has created a stream and orders across streams.
    pub fn is_managing_stream_synchronization(&self) -> bool {
        self.is_in_multi_stream_mode() && self.is_event_tracking()
    }

    /// Orders across streams again.
    ///
    /// # Safety
    ///
    /// Work that was queued meanwhile is the caller's to order.
    pub unsafe fn enable_event_tracking(&self) {
        self.is_ordering.store(true, Relaxed);
    }

    /// Lets streams use each other's slices without taking turns. It gains nothing on one stream.
    ///
    /// # Safety
    ///
    /// The caller orders each slice's work, and orders all of it before the slice's own stream when
    /// that is dropped.
    pub unsafe fn disable_event_tracking(&self) {
        self.is_ordering.store(false, Relaxed);
    }

    /// Returns, once, what [`record_err`](Self::record_err) was given.
    #[inline]
    pub fn check_err(&self) -> Result<(), DriverError> {
        self.failure.take()
    }

    /// Keeps an error for the next call.
    #[inline]
    pub fn record_err<T>(&self, result: Result<T, DriverError>) {
        if let Err(error) = result {
            self.failure.set(error);
        }
    }

    /// The null stream.
    pub fn default_stream(self: &Arc<Self>) -> Arc<CudaStream> {
        CudaStream::new(self, self.null_stream.clone(), false)
    }

    /// The calling thread's own stream. Unlike CUDA's, it stays that stream on every thread.
    pub fn per_thread_stream(self: &Arc<Self>) -> Arc<CudaStream> {
        self.stream_or_null(Queue::per_thread(self.device))
    }

    /// A stream that stays another's.
    ///
    /// # Safety
    ///
    /// `cu_stream` is a `hipStream_t` of this GPU that outlives the result and all that is made on it.
    pub unsafe fn wrap_borrowed_stream(
        self: &Arc<Self>,
        cu_stream: sys::CUstream,
    ) -> Arc<CudaStream> {
        // SAFETY: the caller's promise.
        self.stream_or_null(unsafe { Queue::of_device(cu_stream, || Ok(self.device)) })
    }

    fn stream_or_null(self: &Arc<Self>, queue: Result<Arc<Queue>, DriverError>) -> Arc<CudaStream> {
        let queue = queue.inspect_err(|error| self.failure.set(*error));
        CudaStream::new(
            self,
            queue.unwrap_or_else(|_| self.null_stream.clone()),
            false,
        )
    }

    /// A new stream, which runs beside the null stream.
    pub fn new_stream(self: &Arc<Self>) -> Result<Arc<CudaStream>, DriverError> {
        self.new_stream_with_priority(0)
    }

    /// As [`new_stream`](Self::new_stream). A negative priority is high, and a positive one low.
    pub fn new_stream_with_priority(
        self: &Arc<Self>,
        priority: i32,
    ) -> Result<Arc<CudaStream>, DriverError> {
        self.check_err()?;
        let queue = result::stream::non_blocking(self.device, priority)?;
        Ok(CudaStream::new(self, queue, true))
    }
}
