//! Device functions through which a transform reads its input or writes its output.

use std::ffi::c_void;
use std::ptr;

use hip::loader::Library;
use hip::{Module, Op, Pod, Resource, Slice, SliceMut, Stream};

use crate::handles::ExecutionInfo;
use crate::{Error, Result};

/// A device function that rocFFT calls for each element. It keeps its module loaded.
///
/// With `T` the element's type, such as `float2`, its source is one of these:
///
/// ```cpp
/// __device__ T load(T* input, size_t index, void* data, void*);
/// __device__ void store(T* output, size_t index, T element, void* data, void*);
/// ```
///
/// `index` follows the layout's strides, and the pointer includes its offset.
#[derive(Clone, Debug)]
pub struct Callback {
    address: usize,
    module: Resource<Module>,
}

impl Callback {
    /// The function that a global variable points to, as in `__device__ auto pointer = &load;`.
    /// It waits for `stream`, on which it reads the variable.
    ///
    /// # Errors
    ///
    /// If [`Module::global`] fails, or the variable is not one pointer, or is null.
    pub fn new(stream: &Stream, module: &Module, pointer: &str) -> Result<Self> {
        match module.global::<usize>(stream, pointer)?.to_vec()?[..] {
            [address] if address != 0 => Ok(Self {
                address,
                module: Resource::new(module.device(), module.clone()),
            }),
            _ => {
                let reason = format_args!("{pointer:?} does not hold a function's address");
                Err(Error::invalid("callback", reason))
            }
        }
    }

    /// With a buffer as its `data`, which it only reads. Plain `&callback` passes null.
    pub fn reading<'a, T: Pod>(&'a self, data: impl Into<Slice<'a, T>>) -> Result<Hook<'a>> {
        Ok(Hook(self, Data::Read(data.into().cast()?)))
    }

    /// With a buffer as its `data`, which it may read and write.
    pub fn writing<'a, T: Pod>(&'a self, data: impl Into<SliceMut<'a, T>>) -> Result<Hook<'a>> {
        Ok(Hook(self, Data::Write(data.into().cast()?)))
    }
}

/// A [`Callback`] with its data.
#[derive(Debug)]
pub struct Hook<'a>(&'a Callback, Data<'a>);

#[derive(Debug)]
enum Data<'a> {
    None,
    Read(Slice<'a, u8>),
    Write(SliceMut<'a, u8>),
}

impl<'a> From<&'a Callback> for Hook<'a> {
    fn from(callback: &'a Callback) -> Self {
        Self(callback, Data::None)
    }
}

impl<'a> Hook<'a> {
    /// The addresses of the function and of its data.
    fn resolve(self, op: &mut Op<'a>) -> Result<[*mut c_void; 2]> {
        let Self(callback, data) = self;
        // rocFFT compiles its kernels as it runs, but not the callbacks that stand in for absent ones.
        hip::library::ensure_built_for("execute_with", Library::Rocfft, callback.module.device())?;
        op.keep(&callback.module)?;
        let data = match data {
            Data::None => ptr::null_mut(),
            Data::Read(data) => op.read(data)?.cast_mut(),
            Data::Write(data) => op.write(data)?,
        };
        Ok([ptr::without_provenance_mut(callback.address), data.cast()])
    }
}

/// The callbacks of one [execution](crate::Plan::execute_with).
#[derive(Debug, Default)]
#[must_use]
pub struct Callbacks<'a> {
    load: Option<Hook<'a>>,
    store: Option<Hook<'a>>,
}

impl<'a> Callbacks<'a> {
    /// None so far.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads each element of the input through `hook`.
    #[doc(alias = "rocfft_execution_info_set_load_callback")]
    pub fn load(self, hook: impl Into<Hook<'a>>) -> Self {
        let load = Some(hook.into());
        Self { load, ..self }
    }

    /// Writes each element of the output through `hook`.
    #[doc(alias = "rocfft_execution_info_set_store_callback")]
    pub fn store(self, hook: impl Into<Hook<'a>>) -> Self {
        let store = Some(hook.into());
        Self { store, ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.load.is_none() && self.store.is_none()
    }

    /// Runs an execution with them. For a kernel that has one callback, rocFFT fetches the other
    /// with a blocking copy.
    pub(crate) fn lend(self, execute: impl FnOnce(Self) -> Result<()>) -> Result<()> {
        match self.is_empty() {
            true => execute(self),
            false => hip::library::between_captures("execute_with", || execute(self)),
        }
    }

    #[inline]
    pub(crate) fn resolve(self, op: &mut Op<'a>) -> Result<Entries> {
        if self.is_empty() {
            return Ok(Entries::NONE);
        }
        let mut resolve = |hook: Option<Hook<'a>>| hook.map_or(Ok(ABSENT), |hook| hook.resolve(op));
        Ok(Entries {
            load: resolve(self.load)?,
            store: resolve(self.store)?,
        })
    }
}

const ABSENT: [*mut c_void; 2] = [ptr::null_mut(); 2];

/// For each callback, the addresses of its function and of its data.
pub(crate) struct Entries {
    pub(crate) load: [*mut c_void; 2],
    pub(crate) store: [*mut c_void; 2],
}

impl Entries {
    pub(crate) const NONE: Self = Self {
        load: ABSENT,
        store: ABSENT,
    };

    pub(crate) fn only(&self, load: bool, store: bool) -> Self {
        Self {
            load: if load { self.load } else { ABSENT },
            store: if store { self.store } else { ABSENT },
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        [self.load, self.store] == [ABSENT; 2]
    }

    /// Sets both callbacks, an absent one to null. rocFFT may keep pointers into `self`, which must
    /// stay in place until it has executed.
    pub(crate) fn install(&mut self, info: &ExecutionInfo) -> Result<()> {
        let (info, [load, load_data], [store, store_data]) =
            (info.raw(), &mut self.load, &mut self.store);
        // SAFETY: a plan without fields has one brick, for which each array has an entry.
        unsafe {
            call!(rocfft_execution_info_set_load_callback(
                info, load, load_data, 0
            ))?;
            call!(rocfft_execution_info_set_store_callback(
                info, store, store_data, 0
            ))
        }
    }
}
