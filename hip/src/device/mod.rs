//! GPUs.

mod current;
mod identity;
mod peer;
mod properties;
mod settings;
mod target;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Once;

pub(crate) use current::Entered;
use hip_sys::{hipDevice_t, hipDeviceProp_tR0600, hipError_t};
pub use identity::{PciAddress, Uuid};
use once_cell::sync::OnceCell;
pub use peer::{Link, LinkKind};
pub use properties::{MemoryInfo, Properties};
pub use settings::{Limit, WaitPolicy};
pub use target::{Capabilities, Family, Fp8Flavor, MatrixUnit, Precision, Target};

use crate::id::new_id;
use crate::memory::DeviceCache;
use crate::runtime::{self, Quiet};
use crate::stream::open_streams;
use crate::{Cause, Error, ErrorKind, Result, Stream};

/// One GPU. It is a plain number underneath, and free to copy.
#[derive(Clone, Copy)]
pub struct Device(&'static State);

struct State {
    ordinal: hipDevice_t,
    /// With one GPU it is every thread's current device, and there is nothing to check.
    is_only: bool,
    properties: OnceCell<RawProperties>,
    cache: DeviceCache,
    null_stream: OnceCell<Stream>,
    null_stream_start: Once,
}

struct RawProperties(Box<hipDeviceProp_tR0600>);

// SAFETY: its only pointers are the addresses of two GPU registers, which we never follow.
unsafe impl Send for RawProperties {}
// SAFETY: as above, and it is never changed.
unsafe impl Sync for RawProperties {}

/// Starts HIP, once.
fn states() -> Result<&'static [State]> {
    static STATES: OnceCell<Vec<State>> = OnceCell::new();
    runtime::ensure_callable()?;
    let states = STATES.get_or_try_init(|| -> Result<_> {
        // SAFETY: zero is the only valid flag, and HIP then writes one integer.
        let count = unsafe { call!(hipInit(0)).and_then(|()| fetch!(hipGetDeviceCount(out))) };
        let count = count.map_err(|error| match error.status() {
            // With no GPU to start, `hipInit` calls the default one invalid.
            Some(status @ hipError_t::hipErrorInvalidDevice) => Error::no_gpu(status),
            _ => error,
        })?;
        runtime::note_start();
        let state = |ordinal| {
            Ok(State {
                // SAFETY: HIP writes one integer.
                ordinal: unsafe { fetch!(hipDeviceGet(out, ordinal))? },
                is_only: count == 1,
                properties: OnceCell::new(),
                cache: DeviceCache::default(),
                null_stream: OnceCell::new(),
                null_stream_start: Once::new(),
            })
        };
        (0..count).map(state).collect()
    })?;
    Ok(states)
}

impl Device {
    /// The GPU with this number, counting from zero among those that `HIP_VISIBLE_DEVICES` shows.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotInstalled`] without ROCm, and [`ErrorKind::NoDevice`] without that GPU.
    /// If there is no GPU at all, [`Error::diagnosis`] says why.
    #[doc(alias("hipInit", "hipDeviceGet"))]
    pub fn new(ordinal: usize) -> Result<Self> {
        let states = states()?;
        states.get(ordinal).map(Self).ok_or_else(|| {
            let reason = format_args!("there is no GPU {ordinal}; HIP sees {}", states.len());
            Error::refused("Device::new", ErrorKind::NoDevice, reason)
        })
    }

    /// Every usable GPU: none on a machine that has no AMD GPU, or where a variable hides them all.
    ///
    /// # Errors
    ///
    /// If anything else keeps HIP from the GPUs, such as a missing driver or permission.
    pub fn all() -> Result<Vec<Self>> {
        match states() {
            Ok(states) => Ok(states.iter().map(Self).collect()),
            Err(Error::NoGpu { diagnosis, .. })
                if matches!(diagnosis.cause(), Cause::NoGpu | Cause::GpusHidden) =>
            {
                Ok(Vec::new())
            }
            Err(error) => Err(error),
        }
    }

    /// The number of usable GPUs. It fails as [`all`](Self::all) does.
    #[doc(alias = "hipGetDeviceCount")]
    pub fn count() -> Result<usize> {
        Self::all().map(|devices| devices.len())
    }

    /// This GPU's number.
    pub fn ordinal(self) -> usize {
        self.0.ordinal as usize
    }

    /// Blocks until all work on this GPU is done, that of other libraries too.
    ///
    /// # Errors
    ///
    /// While any thread captures a graph, which the wait would spoil. Prefer
    /// [`Stream::synchronize`].
    #[doc(alias = "hipDeviceSynchronize")]
    pub fn synchronize(self) -> Result<()> {
        let _current = self.enter()?;
        if Quiet::is_on() {
            return Err(Error::not_now(
                "Device::synchronize",
                "a graph is being captured",
            ));
        }
        let began = new_id();
        // SAFETY: it takes no arguments.
        unsafe { call!(hipDeviceSynchronize())? };
        let streams = open_streams(Some(self));
        let verdicts = streams.iter().map(|stream| stream.alarms.check(began));
        verdicts.fold(Ok(()), Result::and)
    }

    /// The GPU that HIP knows by this number.
    pub fn from_raw(raw: hipDevice_t) -> Result<Self> {
        Self::new(usize::try_from(raw).unwrap_or(usize::MAX))
    }

    /// HIP's number for this GPU.
    pub fn as_raw(self) -> hipDevice_t {
        self.0.ordinal
    }

    pub(crate) fn raw_properties(self) -> Result<&'static hipDeviceProp_tR0600> {
        runtime::ensure_callable()?;
        let properties = self.0.properties.get_or_try_init(|| {
            // SAFETY: this symbol fills this struct in every ROCm from 6.0 on.
            unsafe { fetch!(hipGetDevicePropertiesR0600(out, self.as_raw())) }
                .map(|properties| RawProperties(Box::new(properties)))
        })?;
        Ok(&properties.0)
    }

    pub(crate) fn null_stream_slot(self) -> &'static OnceCell<Stream> {
        &self.0.null_stream
    }

    /// Complete once HIP has been made to create its null stream.
    pub(crate) fn null_stream_start(self) -> &'static Once {
        &self.0.null_stream_start
    }

    pub(crate) fn cache(self) -> &'static DeviceCache {
        &self.0.cache
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.ordinal.hash(hasher);
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({})", self.0.ordinal)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GPU {}", self.0.ordinal)
    }
}
