//! The library's handle.

use std::ffi::CStr;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hip::sys::hipStream_t;
use hip::{Buffer, Op, Resource, Stream};
use rocblas_sys::{rocblas_atomics_mode, rocblas_handle};
use rocm_loader::Library;

use crate::{Error, Result, kernels};

/// What rocBLAS would allocate for itself on most GPUs.
const WORKSPACE_BYTES: usize = 32 << 20;

/// A rocBLAS handle, whose routines queue their work on one stream.
///
/// Threads may share it: each call holds its lock until the work is queued. Clones name the same
/// handle.
#[derive(Clone)]
#[doc(alias = "rocblas_handle")]
pub struct Blas {
    stream: Stream,
    state: Resource<Mutex<State>>,
}

struct State {
    handle: Handle,
    /// Ours, because rocBLAS would grow its own by a free that waits for the whole device.
    workspace: Buffer<u8>,
}

struct Handle {
    raw: rocblas_handle,
    /// The stream that rocBLAS was last told of.
    stream: hipStream_t,
}

// SAFETY: rocBLAS allows a handle on any thread, one at a time.
unsafe impl Send for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: we own the handle, and its `Resource` has waited for its work.
        let _ = unsafe { call!(rocblas_destroy_handle(self.raw)) };
    }
}

impl Handle {
    /// Creates a handle on the current device.
    fn new() -> Result<Self> {
        let mut raw = std::ptr::null_mut();
        // SAFETY: rocBLAS writes one handle.
        unsafe { call!(rocblas_create_handle(&raw mut raw))? };
        let stream = std::ptr::null_mut();
        Ok(Self { raw, stream })
    }

    #[inline]
    fn aim_at(&mut self, stream: hipStream_t) -> Result<()> {
        if self.stream != stream {
            // SAFETY: the handle is ours, and the stream is that of the operation under way.
            unsafe { call!(rocblas_set_stream(self.raw, stream))? };
            self.stream = stream;
        }
        Ok(())
    }
}

impl Blas {
    /// Creates a handle whose work goes to `stream`. That is slow, so keep it.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotSupported`](crate::ErrorKind::NotSupported) if this build of rocBLAS has no
    /// kernels for the GPU, where rocBLAS itself would abort the process.
    #[doc(alias("rocblas_create_handle", "rocblas_set_stream", "rocblas_set_workspace"))]
    pub fn new(stream: &Stream) -> Result<Self> {
        let device = stream.device();
        let library = hip::load_library(Library::Rocblas)?;
        kernels::ensure_built_for(library.path(), device.target()?.architecture())?;
        let workspace = stream.alloc::<u8>(WORKSPACE_BYTES)?;
        let handle = device.with_current(|| {
            let handle = device.retry_after_trim(Error::is_out_of_memory, Handle::new)?;
            // The default differs between ROCm 6 and 7.
            let atomics = rocblas_atomics_mode::rocblas_atomics_not_allowed;
            // SAFETY: the handle is ours, and the workspace is an operand of each of its calls.
            unsafe {
                call!(rocblas_set_atomics_mode(handle.raw, atomics))?;
                call!(rocblas_set_workspace(
                    handle.raw,
                    workspace.as_raw().cast(),
                    workspace.len()
                ))?;
            }
            Ok::<_, Error>(handle)
        })?;
        Ok(Self {
            stream: stream.clone(),
            state: Resource::new(device, Mutex::new(State { handle, workspace })),
        })
    }

    /// The stream that its work goes to.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Locks the handle for one routine.
    #[inline]
    pub(crate) fn lock(&self) -> Result<Locked<'_>> {
        hip::ensure_callable()?;
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(Locked { blas: self, state })
    }
}

pub(crate) struct Locked<'a> {
    blas: &'a Blas,
    state: MutexGuard<'a, State>,
}

impl Locked<'_> {
    /// [`Stream::submit`], with the handle aimed at the stream and the workspace as an operand.
    #[inline]
    pub(crate) fn submit<'env, R>(
        &'env mut self,
        enqueue: impl FnOnce(rocblas_handle, &mut Op<'env>) -> Result<R>,
    ) -> Result<R> {
        let (blas, State { handle, workspace }) = (self.blas, &mut *self.state);
        blas.stream.submit(|op| {
            op.keep(&blas.state)?;
            op.write(workspace)?;
            handle.aim_at(op.raw_stream())?;
            enqueue(handle.raw, op)
        })
    }
}

impl fmt::Debug for Blas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blas({:?})", self.stream)
    }
}

/// The version of the rocBLAS that was loaded, such as `5.2.0`, and the build's own suffix.
#[doc(alias("rocblas_get_version_string", "rocblas_get_version_string_size"))]
pub fn version() -> Result<String> {
    hip::load_library(Library::Rocblas)?;
    let mut size = 0;
    // SAFETY: rocBLAS writes one integer.
    unsafe { call!(rocblas_get_version_string_size(&raw mut size))? };
    let mut text = vec![0u8; size];
    // SAFETY: rocBLAS writes at most `size` bytes.
    unsafe { call!(rocblas_get_version_string(text.as_mut_ptr().cast(), size))? };
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default();
    Ok(text.to_string_lossy().trim_end_matches('.').to_owned())
}
