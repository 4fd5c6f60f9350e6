//! The library's handle.

use std::collections::HashMap;
use std::fmt;

use hip::library::{Handle, RawHandle, ensure_built_for, refuse_capture, revision_from_text};
use hip::sys::hipStream_t;
use hip::{Op, Stream};
use hipsparselt_sys::{Library, hipLibraryPropertyType, hipsparseLtHandle_t};

use crate::descriptor::Room;
use crate::plan::{Plan, Problem};
use crate::{Error, Result, Version, cures};

/// A hipSPARSELt handle, whose work is queued on one stream.
///
/// Threads may share it: each call holds its lock until the work is queued. Clones name the same
/// handle, with the same cache of chosen kernels.
#[derive(Clone)]
#[doc(alias = "hipsparseLtHandle_t")]
pub struct SparseLt(pub(crate) Handle<State>);

pub(crate) struct State {
    pub(crate) plans: HashMap<Problem, Plan>,
    handle: Room<hipsparseLtHandle_t>,
}

impl State {
    pub(crate) fn raw(&self) -> *const hipsparseLtHandle_t {
        self.handle.raw()
    }
}

impl RawHandle for State {
    type Error = Error;

    /// Each call names its stream.
    unsafe fn set_stream(&mut self, _: hipStream_t) -> Result<()> {
        Ok(())
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.plans.clear();
        // SAFETY: we own the handle, and its work is done.
        let _ = unsafe { call!(hipsparseLtDestroy(self.raw())) };
    }
}

impl SparseLt {
    /// Creates a handle whose work goes to `stream`. The first one reads the catalogue of kernels.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotSupported`](crate::ErrorKind::NotSupported) if hipSPARSELt has no kernels
    /// for the GPU, where it would end the process.
    #[doc(alias("hipsparseLtInit", "hipsparseLtInitialize"))]
    pub fn new(stream: &Stream) -> Result<Self> {
        const NAME: &str = "SparseLt::new";
        refuse_capture(NAME)?;
        cures::ensure_catalogue(NAME, stream.device())?;
        ensure_built_for(NAME, Library::Hipsparselt, stream.device())?;
        let create = || {
            let handle = Room::new();
            // SAFETY: the GPU is current and has a catalogue, and the room stays where it is.
            unsafe {
                hipsparselt_sys::hipsparseLtInitialize()?;
                call!(hipsparseLtInit(handle.raw()))?;
            }
            Ok(State {
                plans: HashMap::new(),
                handle,
            })
        };
        Handle::new(stream, 0, create).map(Self)
    }

    /// The stream that its work goes to.
    pub fn stream(&self) -> &Stream {
        self.0.stream()
    }

    /// The commit that hipSPARSELt was built from, to keep beside the number of a
    /// [kernel](crate::Matmul::run_with). It is empty in a build from an archive, such as Debian's.
    #[doc(alias = "hipsparseLtGetGitRevision")]
    pub fn revision(&self) -> Result<String> {
        let state = self.0.lock()?;
        // SAFETY: the handle is live, and is copied as bytes. There is room for the name.
        revision_from_text(|text| unsafe { call!(hipsparseLtGetGitRevision(*state.raw(), text)) })
    }

    /// Lends the C handle to `enqueue`, for a function that this crate lacks. It is locked, as in
    /// [`Stream::submit`]. `enqueue` must not call this `SparseLt`.
    pub fn with_raw<'env, R>(
        &'env self,
        enqueue: impl FnOnce(*const hipsparseLtHandle_t, &mut Op<'env>) -> Result<R>,
    ) -> Result<R> {
        self.0.submit(|state, op| enqueue(state.raw(), op))
    }
}

impl fmt::Debug for SparseLt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SparseLt({:?})", self.stream())
    }
}

/// The version of the hipSPARSELt that was loaded: 0.2.6 in ROCm 7.2.
#[doc(alias("hipsparseLtGetProperty", "hipsparseLtGetVersion"))]
pub fn version() -> Result<Version> {
    hip::load_library(Library::Hipsparselt)?;
    let get = |property| {
        let mut number = 0;
        // SAFETY: hipSPARSELt writes one integer.
        unsafe { call!(hipsparseLtGetProperty(property, &mut number)) }
            .map(|()| number.unsigned_abs())
    };
    Ok(Version::new(
        get(hipLibraryPropertyType::HIP_LIBRARY_MAJOR_VERSION)?,
        get(hipLibraryPropertyType::HIP_LIBRARY_MINOR_VERSION)?,
        get(hipLibraryPropertyType::HIP_LIBRARY_PATCH_LEVEL)?,
    ))
}
