//! The library's handle, and the scope in which every routine calls C.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fmt, ptr, slice};

use hip::library::{Handle, RawHandle, refuse_capture, revision_from_text, version_from_number};
use hip::sys::hipStream_t;
use hip::{Buffer, Op, Stream};
use rocblas::{Factor, Field};
use rocsparse_sys::{Library, rocsparse_handle, rocsparse_pointer_mode};

use crate::{Error, ErrorKind, Result, Version};

/// A rocSPARSE handle, whose routines queue their work on one stream.
///
/// Threads may share it: each call holds its lock until the work is queued. Clones name the same
/// handle.
#[derive(Clone)]
#[doc(alias = "rocsparse_handle")]
pub struct Sparse {
    handle: Handle<Raw>,
    number: u64,
}

type Uploads<T, const N: usize> = [Option<Buffer<T>>; N];

impl Sparse {
    /// Creates a handle whose work goes to `stream`. That is slow, so keep it.
    #[doc(alias("rocsparse_create_handle", "rocsparse_set_stream"))]
    pub fn new(stream: &Stream) -> Result<Self> {
        hip::library::ensure_built_for("Sparse::new", Library::Rocsparse, stream.device())?;
        refuse_capture("Sparse::new")?;
        static MADE: AtomicU64 = AtomicU64::new(1);
        Ok(Self {
            handle: Handle::new(stream, 0, Raw::new)?,
            number: MADE.fetch_add(1, Ordering::Relaxed),
        })
    }

    /// No other handle has had it, and it is not zero.
    #[inline]
    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    /// The stream that its work goes to.
    #[inline]
    pub fn stream(&self) -> &Stream {
        self.handle.stream()
    }

    /// The version of the rocSPARSE that was loaded, such as `4.2.0`. Only a handle can tell it.
    #[doc(alias = "rocsparse_get_version")]
    pub fn version(&self) -> Result<Version> {
        let handle = self.handle.lock()?;
        // SAFETY: the handle is locked, and rocSPARSE writes one integer.
        version_from_number(|number| unsafe { call!(rocsparse_get_version(handle.raw, number)) })
    }

    /// The commit that the loaded rocSPARSE was built from, for a report of a fault. A build from
    /// an archive has none.
    #[doc(alias = "rocsparse_get_git_rev")]
    pub fn revision(&self) -> Result<Option<String>> {
        let handle = self.handle.lock()?;
        // SAFETY: the handle is locked, and rocSPARSE writes a commit's hash with a short suffix.
        let get = |text| unsafe { call!(rocsparse_get_git_rev(handle.raw, text)) };
        Ok(Some(revision_from_text(get)?).filter(|text| !text.is_empty()))
    }

    /// Lends the C handle to `enqueue`, for a function that this crate lacks. It is locked, aimed
    /// at the operation's stream and in host pointer mode, as in [`Stream::submit`]. See
    /// [`interop`](crate::interop) for the descriptors of operands.
    ///
    /// `enqueue` must not call this `Sparse`. It may leave the handle with another pointer mode or
    /// another live stream, as C libraries do.
    #[doc(alias("rocsparse_get_stream", "rocsparse_get_pointer_mode"))]
    pub fn with_raw<'env, R>(
        &'env self,
        enqueue: impl FnOnce(rocsparse_handle, &mut Op<'env>) -> Result<R>,
    ) -> Result<R> {
        self.handle.submit(|handle, op| {
            handle.set_pointer_mode(false)?;
            let stream = op.raw_stream();
            let lent = Lent { handle, stream };
            enqueue(lent.handle.raw, op)
        })
    }

    /// As [`with_raw`](Self::with_raw), for calls that change no mode.
    #[inline]
    pub(crate) fn run<'env, R>(
        &'env self,
        enqueue: impl FnOnce(rocsparse_handle, &mut Op<'env>) -> Result<R>,
    ) -> Result<R> {
        self.submit(false, enqueue)
    }

    /// As [`run`](Self::run), with the addresses of the factors.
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
            let _uploads;
            if on_device {
                (addresses, _uploads) = self.on_device(routine, op, factors)?;
            }
            enqueue(handle, op, addresses)
        })
    }

    /// The addresses of the factors on the device, and the copies of those that were on the host.
    /// rocSPARSE wants them all on one side.
    #[inline(never)]
    fn on_device<'env, T: Field, const N: usize>(
        &self,
        routine: &'static str,
        op: &mut Op<'env>,
        factors: [Factor<'env, T>; N],
    ) -> Result<([*const T; N], Uploads<T, N>)> {
        let (mut addresses, mut uploads) = ([ptr::null(); N], [const { None }; N]);
        for (index, factor) in factors.into_iter().enumerate() {
            if let Some(factor) = factor.on_device() {
                Error::ensure_len(routine, "a factor", factor.len(), 1)?;
                addresses[index] = op.read(factor)?;
            } else if let Some(value) = factor.on_host() {
                let upload = self.stream().upload(slice::from_ref(&value))?;
                addresses[index] = uploads[index].insert(upload).as_raw();
            }
        }
        Ok((addresses, uploads))
    }

    /// As [`run`](Self::run), in either pointer mode.
    #[inline]
    pub(crate) fn submit<'env, R>(
        &'env self,
        scalars_on_device: bool,
        enqueue: impl FnOnce(rocsparse_handle, &mut Op<'env>) -> Result<R>,
    ) -> Result<R> {
        self.handle.submit(|handle, op| {
            handle.set_pointer_mode(scalars_on_device)?;
            enqueue(handle.raw, op)
        })
    }

    /// Memory for one call. Fresh from this stream, it needs no ordering, and a capture holds it.
    pub(crate) fn workspace(&self, bytes: usize) -> Result<Buffer<u8>> {
        // Some routines refuse a null pointer even where they ask for no bytes.
        Ok(self.stream().alloc(bytes.max(1))?)
    }

    /// The same for the routines of ROCm 7, which want a null pointer with no bytes.
    pub(crate) fn sized_workspace(&self, bytes: usize) -> Result<Buffer<u8>> {
        Ok(self.stream().alloc(bytes)?)
    }

    /// Refuses a routine that came with rocSPARSE 4.2.
    pub(crate) fn ensure_4_2(&self, routine: &'static str) -> Result<()> {
        let version = self.version()?;
        if !version.is_at_least(4, 2) {
            let reason = format_args!("it needs rocSPARSE 4.2 (ROCm 7.2), and this is {version}");
            return Err(Error::refused(
                routine,
                ErrorKind::UnsupportedVersion,
                reason,
            ));
        }
        Ok(())
    }

    /// Makes a call in which rocSPARSE allocates for itself.
    pub(crate) fn allocating<R>(&self, call: impl FnMut() -> Result<R>) -> Result<R> {
        (self.stream().device()).retry_after_trim(Error::is_out_of_memory, call)
    }
}

impl fmt::Debug for Sparse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sparse({:?})", self.stream())
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The C handle, and the mode that it was last given.
struct Raw {
    raw: rocsparse_handle,
    scalars_on_device: bool,
}

// SAFETY: rocSPARSE allows a handle on any thread, one at a time.
unsafe impl Send for Raw {}

impl RawHandle for Raw {
    type Error = Error;

    unsafe fn set_stream(&mut self, stream: hipStream_t) -> Result<()> {
        // SAFETY: the handle is ours, and this stream and the one before are both live.
        unsafe { call!(rocsparse_set_stream(self.raw, stream)) }
    }
}

impl Raw {
    fn new() -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: rocSPARSE writes one handle.
        unsafe { call!(rocsparse_create_handle(&raw mut raw))? };
        Ok(Self {
            raw,
            scalars_on_device: false,
        })
    }

    #[inline]
    fn set_pointer_mode(&mut self, scalars_on_device: bool) -> Result<()> {
        match self.scalars_on_device == scalars_on_device {
            true => Ok(()),
            false => self.change_pointer_mode(),
        }
    }

    #[cold]
    fn change_pointer_mode(&mut self) -> Result<()> {
        let mode = match self.scalars_on_device {
            true => rocsparse_pointer_mode::rocsparse_pointer_mode_host,
            false => rocsparse_pointer_mode::rocsparse_pointer_mode_device,
        };
        // SAFETY: the handle is ours.
        unsafe { call!(rocsparse_set_pointer_mode(self.raw, mode))? };
        self.scalars_on_device ^= true;
        Ok(())
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        // SAFETY: we own the handle, and its work is done.
        let _ = unsafe { call!(rocsparse_destroy_handle(self.raw)) };
    }
}

/// Takes the handle back from other code, also after a panic.
struct Lent<'a> {
    handle: &'a mut Raw,
    stream: hipStream_t,
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        let (raw, mut stream) = (self.handle.raw, self.stream);
        let mut mode = rocsparse_pointer_mode::rocsparse_pointer_mode_host;
        // SAFETY: the handle is locked, each getter writes one value, and both streams are live.
        unsafe {
            let _ = call!(rocsparse_get_pointer_mode(raw, &raw mut mode));
            let _ = call!(rocsparse_get_stream(raw, &raw mut stream));
            if stream != self.stream {
                let _ = self.handle.set_stream(self.stream);
            }
        }
        self.handle.scalars_on_device = mode != rocsparse_pointer_mode::rocsparse_pointer_mode_host;
    }
}
