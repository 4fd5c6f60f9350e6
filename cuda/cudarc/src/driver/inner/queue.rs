//! The stream behind a `CUstream`, and finding it by that handle.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use hip::{Buffer, Device, Graph, OpenCapture, Pod, Slice, SliceMut, Stream};

use super::Failure;
use crate::driver::DriverError;
use crate::driver::result::hip_call;
use crate::driver::sys::{CUdeviceptr, CUresult, CUstream};
use crate::status::{Told, lock};

const LEGACY: usize = 1;
const PER_THREAD: usize = 2;

/// All but the null streams, by their handles.
static KNOWN: Mutex<BTreeMap<usize, Weak<Queue>>> = Mutex::new(BTreeMap::new());
static NULL_STREAMS: Mutex<Vec<Arc<Queue>>> = Mutex::new(Vec::new());

thread_local! {
    static OWN_STREAMS: RefCell<Vec<Arc<Queue>>> = const { RefCell::new(Vec::new()) };
    static CAPTURE: RefCell<Option<(OpenCapture, Arc<Queue>)>> = const { RefCell::new(None) };
}

#[derive(Debug)]
pub(crate) struct Queue {
    pub(crate) stream: Stream,
    /// Never 0, and unlike a handle never used again.
    pub(super) id: u64,
    /// An empty buffer at home here, which stands for memory that is known only by its address.
    anchor: Buffer<u8>,
    /// What went wrong in a C++ launcher that had no way to say so.
    pub(crate) failure: Failure,
}

impl Queue {
    pub(crate) fn new(stream: Stream) -> Result<Arc<Self>, DriverError> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let queue = Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            anchor: stream.alloc(0).told()?,
            failure: Failure::default(),
            stream,
        });
        let handle = queue.stream.as_raw().addr();
        if handle != 0 {
            lock(&KNOWN).insert(handle, Arc::downgrade(&queue));
        }
        Ok(queue)
    }

    pub(crate) fn null(device: Device) -> Result<Arc<Self>, DriverError> {
        Self::find_or_add(&mut lock(&NULL_STREAMS), device, || {
            device.null_stream().told()
        })
    }

    /// A stream of the calling thread's own, which takes turns with the null stream as CUDA's does.
    pub(crate) fn per_thread(device: Device) -> Result<Arc<Self>, DriverError> {
        let create = || blocking_stream(device);
        OWN_STREAMS
            .try_with(|own| Self::find_or_add(&mut own.borrow_mut(), device, create))
            .unwrap_or_else(|_| Self::null(device))
    }

    pub(crate) fn blocking(device: Device) -> Result<Arc<Self>, DriverError> {
        Self::new(blocking_stream(device)?)
    }

    fn find_or_add(
        queues: &mut Vec<Arc<Self>>,
        device: Device,
        create: impl FnOnce() -> Result<Stream, DriverError>,
    ) -> Result<Arc<Self>, DriverError> {
        if let Some(queue) = queues.iter().find(|it| it.stream.device() == device) {
            return Ok(queue.clone());
        }
        let queue = Self::new(create()?)?;
        queues.push(queue.clone());
        Ok(queue)
    }

    pub(crate) fn all() -> Vec<Arc<Self>> {
        let mut queues: Vec<_> = lock(&KNOWN).values().filter_map(Weak::upgrade).collect();
        queues.extend(lock(&NULL_STREAMS).iter().cloned());
        queues
    }

    pub(crate) fn current_device() -> Result<Device, DriverError> {
        Device::new(0).told()?;
        let mut ordinal = 0;
        // SAFETY: HIP writes one integer.
        unsafe { hip_call!(hipGetDevice(&raw mut ordinal))? };
        Device::from_raw(ordinal).told()
    }

    /// # Safety
    ///
    /// `handle` is one of CUDA's special streams, or a stream that outlives the result.
    pub(crate) unsafe fn of(handle: CUstream) -> Result<Arc<Self>, DriverError> {
        // SAFETY: the caller's promise.
        unsafe { Self::of_device(handle, Self::current_device) }
    }

    /// # Safety
    ///
    /// As for [`of`](Self::of).
    pub(crate) unsafe fn of_device(
        handle: CUstream,
        device: impl FnOnce() -> Result<Device, DriverError>,
    ) -> Result<Arc<Self>, DriverError> {
        match handle.addr() {
            0 | LEGACY => return Self::null(device()?),
            PER_THREAD => return Self::per_thread(device()?),
            _ => {}
        }
        if let Some(queue) = Self::capturing().filter(|queue| queue.handle() == handle) {
            return Ok(queue);
        }
        let known = lock(&KNOWN).get(&handle.addr()).and_then(Weak::upgrade);
        // SAFETY: the caller's promise.
        known.map_or_else(
            || Self::new(unsafe { Stream::borrow_raw(handle.cast()).told()? }),
            Ok,
        )
    }

    /// Where work must be queued now. A capture diverts this thread's work to another stream.
    pub(crate) fn handle(&self) -> CUstream {
        let diverted = (self.stream.is_capturing()).then(|| {
            self.stream
                .submit(|op| Ok::<_, hip::Error>(op.raw_stream()))
        });
        (diverted
            .and_then(Result::ok)
            .unwrap_or(self.stream.as_raw()))
        .cast()
    }

    #[inline]
    pub(crate) fn anchor(&self) -> Slice<'_, u8> {
        self.anchor.as_slice()
    }

    /// Memory that nothing orders but this stream.
    ///
    /// # Safety
    ///
    /// `len` aligned elements at `address` stay valid and unraced until the work on them is done.
    #[inline]
    pub(crate) unsafe fn at<T: Pod>(&self, address: CUdeviceptr, len: usize) -> SliceMut<'_, T> {
        let address = with_exposed_provenance_mut(address as usize);
        // SAFETY: the caller's promise.
        unsafe { self.anchor().standing_for(address, len) }
    }

    pub(crate) fn synchronize(&self) -> Result<(), DriverError> {
        self.stream.synchronize().told()?;
        self.failure.take()
    }

    fn capturing() -> Option<Arc<Self>> {
        let queue =
            |open: &RefCell<Option<(_, Arc<Self>)>>| Some(open.borrow().as_ref()?.1.clone());
        hip::is_capturing().then(|| CAPTURE.try_with(queue).ok()?)?
    }

    pub(crate) fn begin_capture(self: &Arc<Self>) -> Result<(), DriverError> {
        let refusal = |cause| DriverError::because(CUresult::CUDA_ERROR_ILLEGAL_STATE, cause);
        if hip::is_capturing() {
            return Err(refusal("this thread is already capturing a stream"));
        }
        let capture = (OpenCapture::begin(&self.stream).told()?, self.clone());
        (CAPTURE.try_with(|open| *open.borrow_mut() = Some(capture)))
            .map_err(|_| refusal("this thread is ending"))
    }

    pub(crate) fn end_capture(&self) -> Result<Graph, DriverError> {
        let is_ours = |(_, queue): &mut (_, Arc<Self>)| queue.stream == self.stream;
        let Ok(Some((capture, _))) = CAPTURE.try_with(|open| open.borrow_mut().take_if(is_ours))
        else {
            let cause = "this thread has not begun a capture of this stream";
            return Err(DriverError::because(
                CUresult::CUDA_ERROR_ILLEGAL_STATE,
                cause,
            ));
        };
        let graph = capture.end();
        self.failure.take()?;
        graph.told()
    }
}

fn blocking_stream(device: Device) -> Result<Stream, DriverError> {
    let mut raw = null_mut();
    // SAFETY: HIP writes the handle of a new stream, which is ours alone.
    unsafe {
        super::on_device(device, || hip_call!(hipStreamCreate(&raw mut raw)))?;
        Stream::from_raw(raw).told()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let (mut known, handle) = (lock(&KNOWN), self.stream.as_raw().addr());
        if known.get(&handle).is_some_and(|it| it.strong_count() == 0) {
            known.remove(&handle);
        }
    }
}
