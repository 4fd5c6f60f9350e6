//! A counter through which streams and the host wait for each other.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};

use hip_sys::{hipDeviceAttribute_t, hipStreamBatchMemOpParams, hipStreamBatchMemOpType};

use crate::call::Handle;
use crate::{Device, Error, ErrorKind, Resource, Result, Stream, runtime};

/// A counter that the host and the streams of one GPU set, and that streams wait for.
///
/// Unlike with an [`Event`](crate::Event), the wait may be queued before whatever ends it, so the
/// host can queue work ahead and let it go with one store. A wait for a value that never comes
/// never ends, and holds up streams that share its hardware queue. Clones name the same counter.
///
/// From ROCm 6.4 on, both can be captured. Each launch has the same values, so a graph that is to wait
/// every time signals a lower one after its wait.
#[derive(Clone, Debug)]
pub struct Semaphore(Resource<Counter>);

#[derive(Debug)]
struct Counter(Handle<c_void>);

/// Its operations, as a graph's nodes take them.
impl Counter {
    fn write(&self, value: u64) -> hipStreamBatchMemOpParams {
        let mut it = hipStreamBatchMemOpParams::default();
        it.writeValue.operation = hipStreamBatchMemOpType::hipStreamMemOpWriteValue64;
        it.writeValue.address = self.0.0;
        it.writeValue.__bindgen_anon_1.value64 = value;
        it
    }

    fn wait(&self, value: u64) -> hipStreamBatchMemOpParams {
        let mut it = hipStreamBatchMemOpParams::default();
        it.waitValue.operation = hipStreamBatchMemOpType::hipStreamMemOpWaitValue64;
        it.waitValue.address = self.0.0;
        it.waitValue.__bindgen_anon_1.value64 = value;
        it.waitValue.flags = hip_sys::hipStreamWaitValueGte;
        it
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        // SAFETY: we own the memory, and its `Resource` has waited for the work on it.
        let _ = unsafe { call!(hipFree(self.0.0)) };
    }
}

impl Semaphore {
    /// A counter at zero.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotSupported`] on a GPU whose streams cannot wait for a value.
    pub fn new(device: Device) -> Result<Self> {
        if device.attribute(hipDeviceAttribute_t::hipDeviceAttributeCanUseStreamWaitValue)? == 0 {
            let reason = format_args!("the streams of {device} cannot wait for a value");
            return Err(Error::refused(
                "Semaphore::new",
                ErrorKind::NotSupported,
                reason,
            ));
        }
        let _current = device.enter()?;
        // SAFETY: HIP writes one pointer.
        let address = unsafe {
            fetch!(hipExtMallocWithFlags(
                out,
                8,
                hip_sys::hipMallocSignalMemory
            ))?
        };
        let semaphore = Self(Resource::new(device, Counter(Handle(address))));
        semaphore.set(0)?;
        Ok(semaphore)
    }

    /// Its value at this moment.
    pub fn value(&self) -> Result<u64> {
        Ok(self.counter()?.load(Ordering::Acquire))
    }

    /// Sets it from the host, at once.
    pub fn set(&self, value: u64) -> Result<()> {
        self.counter()?
            .store(checked("set", value)?, Ordering::Release);
        Ok(())
    }

    /// The address of its 64 bits, for kernels' atomic operations.
    pub fn as_raw(&self) -> *mut u64 {
        self.0.0.0.cast()
    }

    fn counter(&self) -> Result<&AtomicU64> {
        crate::ensure_callable()?;
        // SAFETY: signal memory is 8 aligned bytes in the host, which all sides use atomically.
        Ok(unsafe { AtomicU64::from_ptr(self.as_raw()) })
    }
}

/// Some GPUs compare signed numbers and some unsigned, so only values on which they agree pass.
fn checked(operation: &'static str, value: u64) -> Result<u64> {
    match i64::try_from(value) {
        Ok(_) => Ok(value),
        Err(_) => Err(Error::invalid(
            operation,
            format_args!("{value} is past a semaphore's 63 bits"),
        )),
    }
}

impl Stream {
    /// Queues the setting of `semaphore` to `value`.
    #[doc(alias("hipStreamWriteValue64", "hipGraphAddBatchMemOpNode"))]
    pub fn signal(&self, semaphore: &Semaphore, value: u64) -> Result<()> {
        let value = checked("signal", value)?;
        self.submit(|op| {
            if runtime::is_before(6, 4) {
                op.refuse_capture("signal before ROCm 6.4")?;
            }
            let counter = op.keep(&semaphore.0)?;
            if let Some(capture) = op.capture() {
                // SAFETY: the counter is of this GPU, and the graph keeps it.
                return unsafe {
                    capture.add_memory_operation(self.device(), counter.write(value))
                };
            }
            // SAFETY: the counter is signal memory, which outlives the work.
            unsafe {
                call!(hipStreamWriteValue64(
                    op.raw_stream(),
                    counter.0.0,
                    value,
                    0
                ))
            }
        })
    }

    /// Makes this stream's later work wait until `semaphore` is at least `value`. The host goes on.
    #[doc(alias("hipStreamWaitValue64", "hipGraphAddBatchMemOpNode"))]
    pub fn wait_until(&self, semaphore: &Semaphore, value: u64) -> Result<()> {
        let (value, at_least) = (
            checked("wait_until", value)?,
            hip_sys::hipStreamWaitValueGte,
        );
        self.submit(|op| {
            if runtime::is_before(6, 4) {
                op.refuse_capture("wait_until before ROCm 6.4")?;
            }
            let counter = op.keep(&semaphore.0)?;
            if let Some(capture) = op.capture() {
                // SAFETY: the counter is of this GPU, and the graph keeps it.
                return unsafe { capture.add_memory_operation(self.device(), counter.wait(value)) };
            }
            // SAFETY: the counter is signal memory, which outlives the work.
            unsafe {
                call!(hipStreamWaitValue64(
                    op.raw_stream(),
                    counter.0.0,
                    value,
                    at_least,
                    u64::MAX
                ))
            }
        })
    }
}
