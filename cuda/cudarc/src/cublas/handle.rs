//! What a `cublasHandle_t` points to.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rocblas::{Blas, Factor, Scalar};

use super::result::CublasError;
use super::sys::cublasHandle_t;
use crate::driver::inner::Queue;
use crate::status::{Told, lock};

#[derive(Debug)]
pub(super) struct Handle {
    bound: Mutex<Bound>,
    pub(super) has_device_scalars: AtomicBool,
}

#[derive(Debug)]
struct Bound {
    queue: Arc<Queue>,
    /// One of ours belongs to one stream. They are kept, for a program that switches at each call.
    handles: Vec<Blas>,
}

/// How many streams' handles are kept.
const KEPT: usize = 16;

impl Handle {
    pub(super) fn new(queue: Arc<Queue>) -> Result<Self, CublasError> {
        let handles = vec![Blas::new(&queue.stream).told()?];
        Ok(Self {
            bound: Mutex::new(Bound { queue, handles }),
            has_device_scalars: AtomicBool::new(false),
        })
    }

    /// # Safety
    ///
    /// `handle` is live for `'a`.
    #[inline]
    pub(super) unsafe fn of<'a>(handle: cublasHandle_t) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { &*handle.cast() }
    }

    pub(super) fn device(&self) -> hip::Device {
        lock(&self.bound).queue.stream.device()
    }

    pub(super) fn bind(&self, queue: Arc<Queue>) -> Result<(), CublasError> {
        let mut bound = lock(&self.bound);
        let blas = match bound
            .handles
            .iter()
            .position(|it| *it.stream() == queue.stream)
        {
            Some(index) => bound.handles.remove(index),
            None => Blas::new(&queue.stream).told()?,
        };
        bound.handles.insert(0, blas);
        bound.handles.truncate(KEPT);
        bound.queue = queue;
        Ok(())
    }

    #[inline]
    pub(super) fn with(
        &self,
        work: impl FnOnce(&Blas, &Queue) -> rocblas::Result<()>,
    ) -> Result<(), CublasError> {
        let bound = lock(&self.bound);
        work(&bound.handles[0], &bound.queue).told()
    }

    /// # Safety
    ///
    /// A `T` lies at `scalar`, on the side that the pointer mode names.
    #[inline]
    pub(super) unsafe fn factor<'a, T: Scalar>(
        &self,
        queue: &'a Queue,
        scalar: *const T,
    ) -> Factor<'a, T> {
        // SAFETY: the caller's promise.
        unsafe {
            match self.has_device_scalars.load(Relaxed) {
                true => queue
                    .at::<T>(scalar.expose_provenance() as u64, 1)
                    .into_slice()
                    .into(),
                false => scalar.read().into(),
            }
        }
    }
}
