//! The library's handle, and the scope in which every routine calls C.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fmt, ptr, slice};

use hip::sys::hipStream_t;
use hip::{Buffer, Op, Resource, Stream};
use rocblas::{Factor, Field};
use rocm_loader::Library;
use rocsparse_sys::{rocsparse_handle, rocsparse_pointer_mode};

use crate::error::ensure_len;
use crate::{Error, Result, Version};

/// A rocSPARSE handle, whose routines queue their work on one stream.
///
/// Threads may share it: each call holds its lock until the work is queued. Clones name the same
/// handle.
#[derive(Clone)]
#[doc(alias = "rocsparse_handle")]
pub struct Sparse {
    stream: Stream,
    state: Resource<State>,
}

struct State {
    handle: Mutex<Handle>,
    /// An operand of every call. It stands for the memory that rocSPARSE keeps in the handle and in
    /// its plans, so that a graph's replay takes turns with other work on that.
    turn: Buffer<u8>,
}

impl Sparse {
    /// Creates a handle whose work goes to `stream`. That is slow, so keep it.
    #[doc(alias("rocsparse_create_handle", "rocsparse_set_stream"))]
    pub fn new(stream: &Stream) -> Result<Self> {
        hip::load_library(Library::Rocsparse)?;
        refuse_capture(stream, "Sparse::new")?;
        let (device, turn) = (stream.device(), stream.alloc(1)?);
        let handle = device
            .with_current(|| device.retry_after_trim(Error::is_out_of_memory, Handle::new))?;
        let handle = Mutex::new(handle);
        Ok(Self {
            stream: stream.clone(),
            state: Resource::new(device, State { handle, turn }),
        })
    }

    /// The stream that its work goes to.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// The version of the rocSPARSE that was loaded, such as `4.2.0`. Only a handle can tell it.
    #[doc(alias = "rocsparse_get_version")]
    pub fn version(&self) -> Result<Version> {
        let mut number = 0i32;
        // SAFETY: rocSPARSE writes one integer.
        self.with_raw(|handle, _| unsafe {
            call!(rocsparse_get_version(handle, &raw mut number))
        })?;
        let number = number.unsigned_abs();
        Ok(Version::new(
            number / 100_000,
            number / 100 % 1000,
            number % 100,
        ))
    }

    /// Lends the C handle to `enqueue`, for a function that this crate lacks. It is locked, aimed
    /// at the operation's stream and in host pointer mode, as in [`Stream::submit`].
    ///
    /// `enqueue` must leave the handle's stream and pointer mode as it found them, and must not
    /// call this `Sparse`.
    #[inline]
    pub fn with_raw<'env, R>(
        &'env self,
        enqueue: impl FnOnce(rocsparse_handle, &mut Op<'env>) -> Result<R>,
    ) -> Result<R> {
        self.submit(false, enqueue)
    }

    /// As [`with_raw`](Self::with_raw), with the addresses of the factors.
    #[inline]
    pub(crate) fn with_factors<'env, T: Field, const N: usize>(
        &'env self,
        routine: &'static str,
        factors: [Factor<'env, T>; N],
        enqueue: impl FnOnce(rocsparse_handle, &mut Op<'env>, [*const T; N]) -> Result<()>,
    ) -> Result<()> {
        let on_device = factors.iter().any(|factor| factor.on_device().is_some());
        self.submit(on_device, |handle, op| {
            let values = factors.map(|factor| factor.on_host().unwrap_or_else(T::zeroed));
            let mut addresses = values.each_ref().map(ptr::from_ref);
            let mut uploads = [const { None }; N];
            for (index, factor) in factors.into_iter().enumerate() {
                if let Some(factor) = factor.on_device() {
                    ensure_len(routine, "a factor", factor.len(), 1)?;
                    addresses[index] = op.read(factor)?;
                } else if on_device {
                    // rocSPARSE wants all factors on one side.
                    let upload = self.stream.upload(slice::from_ref(&values[index]))?;
                    addresses[index] = uploads[index].insert(upload).as_raw();
                }
            }
            enqueue(handle, op, addresses)
        })
    }

    #[inline]
    fn submit<'env, R>(
        &'env self,
        scalars_on_device: bool,
        enqueue: impl FnOnce(rocsparse_handle, &mut Op<'env>) -> Result<R>,
    ) -> Result<R> {
        hip::ensure_callable()?;
        let mut handle = lock(&self.state.handle);
        self.stream.submit(|op| {
            op.keep(&self.state)?;
            // SAFETY: it is not frozen, and is used on this stream alone.
            unsafe { op.write_shared(&self.state.turn)? };
            handle.set_pointer_mode(scalars_on_device)?;
            handle.set_stream(op.raw_stream())?;
            let aimed = Aimed(&mut handle, self.stream.as_raw());
            enqueue(aimed.0.raw, op)
        })
    }

    /// Memory for one call. Fresh from this stream, it needs no ordering, and a capture holds it.
    pub(crate) fn workspace(&self, bytes: usize) -> Result<Buffer<u8>> {
        // Some routines refuse a null pointer even where they ask for no bytes.
        Ok(self.stream.alloc(bytes.max(1))?)
    }

    /// Makes a call in which rocSPARSE allocates for itself.
    pub(crate) fn allocating<R>(&self, call: impl FnMut() -> Result<R>) -> Result<R> {
        (self.stream.device()).retry_after_trim(Error::is_out_of_memory, call)
    }
}

impl fmt::Debug for Sparse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sparse({:?})", self.stream)
    }
}

pub(crate) fn refuse_capture(stream: &Stream, operation: &'static str) -> Result<()> {
    Ok(stream.submit(|op| op.refuse_capture(operation))?)
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The C handle, and the modes that it was last given.
struct Handle {
    raw: rocsparse_handle,
    stream: hipStream_t,
    scalars_on_device: bool,
}

// SAFETY: rocSPARSE allows a handle on any thread, one at a time.
unsafe impl Send for Handle {}

impl Handle {
    fn new() -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: rocSPARSE writes one handle.
        unsafe { call!(rocsparse_create_handle(&raw mut raw))? };
        Ok(Self {
            raw,
            stream: ptr::null_mut(),
            scalars_on_device: false,
        })
    }

    #[inline]
    fn set_stream(&mut self, stream: hipStream_t) -> Result<()> {
        if self.stream != stream {
            // SAFETY: the handle is ours, and this stream and the one before are both live.
            unsafe { call!(rocsparse_set_stream(self.raw, stream))? };
            self.stream = stream;
        }
        Ok(())
    }

    #[inline]
    fn set_pointer_mode(&mut self, scalars_on_device: bool) -> Result<()> {
        if self.scalars_on_device != scalars_on_device {
            let mode = match scalars_on_device {
                true => rocsparse_pointer_mode::rocsparse_pointer_mode_device,
                false => rocsparse_pointer_mode::rocsparse_pointer_mode_host,
            };
            // SAFETY: the handle is ours.
            unsafe { call!(rocsparse_set_pointer_mode(self.raw, mode))? };
            self.scalars_on_device = scalars_on_device;
        }
        Ok(())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: we own the handle, and its `Resource` has waited for its work.
        let _ = unsafe { call!(rocsparse_destroy_handle(self.raw)) };
    }
}

/// Takes the handle back to its own stream, as a capture's ends with the capture.
struct Aimed<'a>(&'a mut Handle, hipStream_t);

impl Drop for Aimed<'_> {
    #[inline]
    fn drop(&mut self) {
        let _ = self.0.set_stream(self.1);
    }
}
