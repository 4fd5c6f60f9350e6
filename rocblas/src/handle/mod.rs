//! The library's handle.

mod growth;
mod raw;
mod settings;

use std::ffi::CStr;
use std::fmt;

pub(crate) use growth::{Growth, call_growing};
use hip::library::{
    Handle, LibraryError, create_blas_handle, missing_rocblas_kernels, version_from_text,
};
use hip::{Op, Stream};
pub(crate) use raw::Raw;
use rocblas_sys::{Library, rocblas_handle};
pub use settings::{IndexWidth, MathMode, PerformanceMetric};

use crate::cures::{Needs, null_stream};
use crate::{Error, Result, Version};

/// What rocBLAS would allocate for itself on such a GPU.
fn first_workspace_bytes(architecture: &str) -> usize {
    match architecture.get(..5) {
        Some("gfx94" | "gfx95") => 128 << 20,
        _ => 32 << 20,
    }
}

/// A rocBLAS handle, whose routines queue their work on one stream.
///
/// Threads may share it: each call holds its lock until the work is queued. Clones name the same
/// handle.
#[derive(Clone)]
#[doc(alias = "rocblas_handle")]
pub struct Blas {
    pub(crate) handle: Handle<Raw>,
    pub(crate) needs: Needs,
}

impl Blas {
    /// Creates a handle whose work goes to `stream`. That is slow, so keep it.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotSupported`](crate::ErrorKind::NotSupported) if this build of rocBLAS has no
    /// kernels for the GPU, where rocBLAS itself would abort the process. Where rocBLAS builds on
    /// hipBLASLt (MI350 and RDNA 4), also while any thread captures a graph.
    #[doc(alias("rocblas_create_handle", "rocblas_set_stream"))]
    pub fn new(stream: &Stream) -> Result<Self> {
        let device = stream.device();
        if let Some(diagnosis) = missing_rocblas_kernels(device)? {
            return Err(Error::NoKernels(diagnosis));
        }
        hip::library::ensure_built_for("Blas::new", Library::Rocblas, device)?;
        let create = || create_blas_handle("Blas::new", Library::Rocblas, device, Raw::new);
        let workspace_bytes = first_workspace_bytes(device.target()?.architecture());
        let blas = Self {
            handle: Handle::new(stream, workspace_bytes, create)?,
            needs: Needs::of(device)?,
        };
        // The default differs between ROCm 6 and 7.
        blas.set_deterministic(true)?;
        Ok(blas)
    }

    /// The stream that its work goes to.
    pub fn stream(&self) -> &Stream {
        self.handle.stream()
    }

    /// Lends the C handle to `enqueue`, for a function that this crate lacks. It is locked, aimed
    /// at the operation's stream and in host pointer mode, as in [`Stream::submit`].
    ///
    /// `enqueue` must leave the handle's stream, pointer mode and workspace as it found them, and
    /// must not call this `Blas`.
    pub fn with_raw<'env, R>(
        &'env self,
        enqueue: impl FnOnce(rocblas_handle, &mut Op<'env>) -> Result<R>,
    ) -> Result<R> {
        self.handle.submit(|handle, op| {
            handle.ensure_pointer_mode(false)?;
            enqueue(handle.raw, op)
        })
    }

    /// As [`with_raw`](Self::with_raw), for a function that may need more workspace, as those of
    /// rocSOLVER do. `prepare` orders the operands and returns the call.
    ///
    /// If the call reports a lack of memory, it must have queued nothing.
    /// It is then made twice more: in the mode that only asks for a size, and with a workspace of
    /// that size.
    pub fn with_raw_growing<'env, Call, E>(
        &'env self,
        prepare: impl FnOnce(&mut Op<'env>) -> Result<Call, E>,
    ) -> Result<(), E>
    where
        Call: Fn(rocblas_handle) -> Result<(), E>,
        E: LibraryError + From<Error>,
    {
        self.handle.submit(|handle, op| {
            handle.ensure_pointer_mode(false)?;
            let (raw, tables) = (handle.raw, null_stream::tables_lent());
            let call = prepare(op)?;
            let has_pointers = null_stream::tables_lent() != tables;
            let outcome = call_growing(handle, self.stream().device(), Growth::OnFailure, || {
                match has_pointers {
                    // SAFETY: this is the locked handle.
                    true => unsafe { null_stream::order(self, raw, || call(raw)) },
                    false => call(raw),
                }
            });
            // rocSOLVER switches the pointer mode, and leaves it so when it returns early.
            let restored = handle.set_pointer_mode(false);
            outcome.and(restored.map_err(E::from))
        })
    }
}

impl fmt::Debug for Blas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blas({:?})", self.stream())
    }
}

/// The version of the rocBLAS that was loaded, such as `5.2.0`.
#[doc(alias("rocblas_get_version_string", "rocblas_get_version_string_size"))]
pub fn version() -> Result<Version> {
    hip::load_library(Library::Rocblas)?;
    version_from_text(
        // SAFETY: it writes one integer.
        |size| unsafe { call!(rocblas_get_version_string_size(size)) },
        // SAFETY: it writes at most `size` bytes.
        |text, size| unsafe { call!(rocblas_get_version_string(text, size)) },
    )
}

/// The commit that rocBLAS was built from, to keep beside the number of a
/// [`Solution`](crate::Solution). It is empty in a build from an archive, such as Debian's.
///
/// # Errors
///
/// [`ErrorKind::UnsupportedVersion`](crate::ErrorKind::UnsupportedVersion) before ROCm 7.2.
#[doc(alias(
    "rocblas_get_commit_hash_string",
    "rocblas_get_commit_hash_string_size"
))]
pub fn revision() -> Result<String> {
    hip::load_library(Library::Rocblas)?;
    let mut size = 0;
    // SAFETY: it writes one integer.
    unsafe { call!(rocblas_get_commit_hash_string_size(&raw mut size))? };
    // In 7.2 it compares the size with that of a pointer, and writes no final zero.
    let size = size.max(size_of::<usize>());
    let mut text = vec![0u8; size];
    // SAFETY: it writes at most `size` bytes.
    unsafe {
        call!(rocblas_get_commit_hash_string(
            text.as_mut_ptr().cast(),
            size
        ))?
    };
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default();
    Ok(text.to_string_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_workspace_is_larger_from_the_mi300_on() {
        let sizes = ["gfx90a", "gfx942", "gfx950", "gfx1201"].map(super::first_workspace_bytes);
        assert_eq!(sizes.map(|bytes| bytes >> 20), [32, 128, 128, 32]);
    }
}
