//! The library's handle.

use std::{fmt, ptr};

use hip::library::{
    Handle, RawHandle, create_blas_handle, revision_from_text, version_from_number,
};
use hip::sys::hipStream_t;
use hip::{ErrorKind, Fp8Flavor, Op, Stream, Target};
use hipblaslt_sys::{Library, hipblasLtHandle_t};

use crate::error::unsupported;
use crate::plans::Plans;
use crate::{Error, Result, Version};

/// What PyTorch gives it. With less, some of its kernels are not offered.
const WORKSPACE_BYTES: usize = 76 << 20;

/// A hipBLASLt handle, whose products are queued on one stream.
///
/// Threads may share it: each call holds its lock until the work is queued. Clones name the same
/// handle, with the same cache of chosen kernels.
#[derive(Clone)]
#[doc(alias = "hipblasLtHandle_t")]
pub struct BlasLt(pub(crate) Handle<State>);

pub(crate) struct State {
    pub(crate) plans: Plans,
    pub(crate) handle: Raw,
    pub(crate) target: Target,
    pub(crate) version: Version,
}

impl RawHandle for State {
    type Error = Error;

    /// Each product names its stream.
    unsafe fn set_stream(&mut self, _: hipStream_t) -> Result<()> {
        Ok(())
    }
}

pub(crate) struct Raw(pub(crate) hipblasLtHandle_t);

// SAFETY: hipBLASLt allows a handle on any thread.
unsafe impl Send for Raw {}

impl Drop for Raw {
    fn drop(&mut self) {
        // SAFETY: we own the handle, and its work is done.
        let _ = unsafe { call!(hipblasLtDestroy(self.0)) };
    }
}

impl BlasLt {
    /// Creates a handle whose work goes to `stream`. That is slow, so keep it.
    ///
    /// # Errors
    ///
    /// While any thread captures a graph: hipBLASLt clears memory by a call that would spoil it.
    #[doc(alias = "hipblasLtCreate")]
    pub fn new(stream: &Stream) -> Result<Self> {
        let device = stream.device();
        let library = hip::load_library(Library::Hipblaslt)?;
        if library.abi_version() == Some(0) && !hip::runtime_version()?.is_at_least(6, 2) {
            let reason = "it needs ROCm 6.2 or later";
            return Err(Error::refused(
                "BlasLt::new",
                ErrorKind::UnsupportedVersion,
                reason,
            ));
        }
        let create = || {
            let handle = create_blas_handle("BlasLt::new", Library::Hipblaslt, device, || {
                let mut raw = ptr::null_mut();
                // SAFETY: hipBLASLt writes one handle.
                unsafe { call!(hipblasLtCreate(&mut raw)) }.map(|()| Raw(raw))
            })?;
            // SAFETY: the handle is live, and hipBLASLt writes one integer.
            let get_version =
                |number: &mut _| unsafe { call!(hipblasLtGetVersion(handle.0, number)) };
            Ok(State {
                plans: Plans::default(),
                target: device.target()?,
                version: version_from_number(get_version)?,
                handle,
            })
        };
        Handle::new(stream, WORKSPACE_BYTES, create).map(Self)
    }

    /// The stream that its work goes to.
    pub fn stream(&self) -> &Stream {
        self.0.stream()
    }

    /// The version of hipBLASLt, such as `1.2.2`. Only a handle can tell it.
    #[doc(alias = "hipblasLtGetVersion")]
    pub fn version(&self) -> Result<Version> {
        Ok(self.0.lock()?.version)
    }

    /// The commit that hipBLASLt was built from, to keep beside an [`Algorithm`](crate::Algorithm)'s
    /// index. It is empty in a build from an archive, such as Debian's.
    #[doc(alias = "hipblasLtGetGitRevision")]
    pub fn revision(&self) -> Result<String> {
        let state = self.0.lock()?;
        // SAFETY: the handle is live, and there is room for the name.
        revision_from_text(|text| unsafe { call!(hipblasLtGetGitRevision(state.handle.0, text)) })
    }

    /// The size of the workspace in bytes. It starts at 76 MiB.
    pub fn workspace_bytes(&self) -> Result<usize> {
        Ok(self.0.lock()?.workspace().bytes)
    }

    /// Gives the workspace a new size. Kernels are chosen anew, among those that fit it.
    pub fn resize_workspace(&self, bytes: usize) -> Result<()> {
        let mut state = self.0.lock()?;
        state.resize_workspace(bytes)?;
        state.plans = Plans::default();
        Ok(())
    }

    /// The number of problems whose kernel it remembers: the last 1024 at most.
    pub fn cached_problems(&self) -> Result<usize> {
        Ok(self.0.lock()?.plans.len())
    }

    /// Lends the C handle to `enqueue`, for a function that this crate lacks. It is locked, as in
    /// [`Stream::submit`]. `enqueue` must not call this `BlasLt`.
    pub fn with_raw<'env, R>(
        &'env self,
        enqueue: impl FnOnce(hipblasLtHandle_t, &mut Op<'env>) -> Result<R>,
    ) -> Result<R> {
        self.0.submit(|state, op| enqueue(state.handle.0, op))
    }
}

impl State {
    pub(crate) fn ensure_computes_with(&self, given: Fp8Flavor) -> Result<()> {
        ensure_flavor(&self.target, given)
    }
}

/// A GPU that we do not know is left to hipBLASLt, which has kernels for its own flavour alone.
fn ensure_flavor(target: &Target, given: Fp8Flavor) -> Result<()> {
    let has = match target.capabilities().map_or(Some(given), |known| known.fp8) {
        Some(own) if own == given => return Ok(()),
        Some(own) => format!("computes with {own:?}"),
        None => "has none".into(),
    };
    let gpu = target.architecture();
    Err(unsupported(format_args!(
        "the 8-bit floats are {given:?}, but {gpu} {has}"
    )))
}

impl fmt::Debug for BlasLt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BlasLt({:?})", self.stream())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_gpu_takes_its_own_flavour_alone() {
        let takes = |gpu: &str| {
            [Fp8Flavor::Ocp, Fp8Flavor::Fnuz]
                .map(|given| ensure_flavor(&gpu.parse().unwrap(), given).is_ok())
        };
        assert_eq!(takes("gfx942"), [false, true]);
        assert_eq!(takes("gfx950"), [true, false]);
        assert_eq!(takes("gfx1201"), [true, false]);
        assert_eq!(takes("gfx90a"), [false, false]);
        assert_eq!(takes("gfx1999"), [true, true]);
    }
}
