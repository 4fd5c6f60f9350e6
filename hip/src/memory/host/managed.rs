//! Memory that the driver may move between the host and the GPUs.

use std::ffi::{c_int, c_void};
use std::ptr;

use hip_sys::{hipMemRangeAttribute, hipMemoryAdvise};

use super::HostBuffer;
use crate::call::Handle;
use crate::memory::{Access, Backing, Order, Storage, bytes_of};
use crate::{Device, Error, ErrorKind, Pod, Rejected, Result, Stream, runtime};

/// When HIP 6 cannot reserve a range, it unmaps that many bytes from address zero on. A size near
/// that of the address space would take the program with it.
const LARGEST: usize = 1 << 44;

/// The kind of a [`ManagedBuffer`].
#[derive(Debug)]
pub enum Managed {}

/// Memory with one address for the host and all GPUs, which the driver moves to where it is used.
///
/// Pages move on a touch only where the GPU runs with XNACK. Elsewhere they stay on the host until
/// they are [prefetched](HostBuffer::prefetch).
pub type ManagedBuffer<T> = HostBuffer<T, Managed>;

/// A place where managed memory can lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Location {
    /// The host's memory.
    Host,
    /// A GPU's memory.
    Device(Device),
}

impl Location {
    fn as_raw(self) -> c_int {
        match self {
            Self::Host => hip_sys::hipCpuDeviceId,
            Self::Device(device) => device.as_raw(),
        }
    }

    fn from_raw(raw: c_int) -> Option<Self> {
        match raw {
            hip_sys::hipCpuDeviceId => Some(Self::Host),
            _ => Device::from_raw(raw).ok().map(Self::Device),
        }
    }
}

impl From<Device> for Location {
    fn from(device: Device) -> Self {
        Self::Device(device)
    }
}

/// A hint about a managed buffer. None of them changes a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Advice {
    /// Whether it is seldom written, so that each reader may keep a copy.
    ReadMostly(bool),
    /// Where it should stay, if anywhere.
    PreferredLocation(Option<Location>),
    /// Whether this GPU will use it, and so should keep it mapped.
    AccessedBy(Device, bool),
    /// Whether it need be coherent only between operations, which lets the GPUs cache it.
    CoarseGrained(bool),
}

/// What the driver has been told about a managed buffer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// See [`Advice::ReadMostly`].
    pub is_read_mostly: bool,
    /// See [`Advice::PreferredLocation`].
    pub preferred_location: Option<Location>,
    /// Where it was last [prefetched](HostBuffer::prefetch) to.
    pub last_prefetch: Option<Location>,
}

#[derive(Debug)]
struct ManagedBlock(Handle<c_void>);

impl Backing for ManagedBlock {
    fn release(self: Box<Self>, order: Order) {
        runtime::release_draining(move || {
            if matches!(order, Order::Host(pending) if pending.wait(Access::Write).is_ok()) {
                // SAFETY: the block is ours, and its work is done.
                let _ = unsafe { call!(hipFree(self.0.0)) };
            }
        });
    }
}

impl<T: Pod> ManagedBuffer<T> {
    /// Allocates `len` elements with unspecified contents. Dropping them waits for a whole GPU.
    #[doc(alias = "hipMallocManaged")]
    pub fn alloc(len: usize) -> Result<Self> {
        let device = Device::new(0)?;
        let address = match bytes_of::<T>("alloc", len)? {
            0 => ptr::null_mut(),
            bytes if bytes > LARGEST => {
                let reason = format_args!("{bytes} bytes are more than managed memory can have");
                return Err(Error::refused("alloc", ErrorKind::OutOfMemory, reason));
            }
            // SAFETY: HIP writes one pointer.
            bytes => device.retry_after_trim(Error::is_out_of_memory, || unsafe {
                fetch!(hipMallocManaged(out, bytes, hip_sys::hipMemAttachGlobal))
            })?,
        };
        if address.is_null() && len * size_of::<T>() > 0 {
            return Err(Error::refused(
                "alloc",
                ErrorKind::OutOfMemory,
                "HIP gave no managed memory",
            ));
        }
        // SAFETY: it is fresh from hipMallocManaged.
        Ok(unsafe { Self::from_raw(address.cast(), len) })
    }

    /// Allocates `len` elements whose bytes are all zero.
    pub fn zeros(len: usize) -> Result<Self> {
        let mut buffer = Self::alloc(len)?;
        bytemuck::fill_zeroes(&mut buffer.write()?);
        Ok(buffer)
    }

    /// Allocates a copy of `data`.
    pub fn from_slice(data: &[T]) -> Result<Self> {
        let mut buffer = Self::alloc(data.len())?;
        buffer.write()?.copy_from_slice(data);
        Ok(buffer)
    }

    /// Queues the moving of its pages to `location`.
    #[doc(alias = "hipMemPrefetchAsync")]
    pub fn prefetch(&self, stream: &Stream, location: impl Into<Location>) -> Result<()> {
        let (bytes, location) = (self.as_slice().bytes(), location.into().as_raw());
        if bytes == 0 {
            return Ok(());
        }
        stream.submit(|op| {
            op.refuse_capture("prefetch")?;
            let address = op.read(self)?.cast();
            // SAFETY: the range is managed memory, and its contents do not change.
            unsafe {
                call!(hipMemPrefetchAsync(
                    address,
                    bytes,
                    location,
                    op.raw_stream()
                ))
            }
        })
    }

    /// Tells the driver how it will be used.
    #[doc(alias = "hipMemAdvise")]
    pub fn advise(&self, advice: Advice) -> Result<()> {
        use hipMemoryAdvise as Raw;
        let (advice, device) = match advice {
            Advice::ReadMostly(true) => (Raw::hipMemAdviseSetReadMostly, 0),
            Advice::ReadMostly(false) => (Raw::hipMemAdviseUnsetReadMostly, 0),
            Advice::PreferredLocation(Some(place)) => {
                (Raw::hipMemAdviseSetPreferredLocation, place.as_raw())
            }
            Advice::PreferredLocation(None) => (Raw::hipMemAdviseUnsetPreferredLocation, 0),
            Advice::AccessedBy(device, true) => (Raw::hipMemAdviseSetAccessedBy, device.as_raw()),
            Advice::AccessedBy(device, false) => {
                (Raw::hipMemAdviseUnsetAccessedBy, device.as_raw())
            }
            Advice::CoarseGrained(true) => (Raw::hipMemAdviseSetCoarseGrain, 0),
            Advice::CoarseGrained(false) => (Raw::hipMemAdviseUnsetCoarseGrain, 0),
        };
        match self.as_slice().bytes() {
            0 => Ok(()),
            // SAFETY: the range is managed memory, and its contents do not change.
            bytes => unsafe { call!(hipMemAdvise(self.as_raw().cast(), bytes, advice, device)) },
        }
    }

    /// What the driver has been told about it.
    #[doc(alias = "hipMemRangeGetAttribute")]
    pub fn placement(&self) -> Result<Placement> {
        let bytes = self.as_slice().bytes();
        if bytes == 0 {
            return Ok(Placement::default());
        }
        let attribute = |attribute| {
            let mut value: c_int = 0;
            let (out, size) = ((&raw mut value).cast(), size_of_val(&value));
            // SAFETY: each of these attributes is one 32-bit integer.
            unsafe {
                call!(hipMemRangeGetAttribute(
                    out,
                    size,
                    attribute,
                    self.as_raw().cast(),
                    bytes
                ))
            }
            .map(|()| value)
        };
        Ok(Placement {
            is_read_mostly: attribute(hipMemRangeAttribute::hipMemRangeAttributeReadMostly)? != 0,
            preferred_location: Location::from_raw(attribute(
                hipMemRangeAttribute::hipMemRangeAttributePreferredLocation,
            )?),
            last_prefetch: Location::from_raw(attribute(
                hipMemRangeAttribute::hipMemRangeAttributeLastPrefetchLocation,
            )?),
        })
    }

    /// Takes over memory from `hipMallocManaged`.
    ///
    /// # Safety
    ///
    /// `address` is the start of such an allocation, with room for `len` elements, or is null with
    /// no bytes. Nothing else uses or frees it from now on, and no work on it is queued.
    pub unsafe fn from_raw(address: *mut T, len: usize) -> Self {
        let storage = match address.is_null() {
            true => Storage::Empty,
            false => Storage::Other(Box::new(ManagedBlock(Handle(address.cast())))),
        };
        // SAFETY: the caller's promise.
        unsafe { Self::new(address.cast(), address.cast(), len, storage) }
    }

    /// Waits for its work, and leaves the memory to the caller to free with `hipFree`. An empty
    /// buffer gives null.
    ///
    /// # Errors
    ///
    /// If a graph holds the buffer.
    pub fn into_raw(mut self) -> Result<*mut T, Rejected<Self>> {
        let taken = self.take_storage("into_raw", |storage| Ok(storage.take::<ManagedBlock>()));
        Rejected::unless(taken, self).map(|(_, buffer)| buffer.as_raw())
    }
}
