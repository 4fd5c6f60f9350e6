//! What HIP knows of an address.

use std::ffi::c_void;
use std::ops::Range;

use hip_sys::{hipError_t, hipMemoryType, hipPointer_attribute};

use crate::{Coherence, Device, Pod, Result, Slice};

/// The kind of memory at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// A GPU's own memory.
    Device(Coherence),
    /// Pinned or registered host memory.
    Pinned,
    /// Memory that migrates between the host and the GPUs.
    Managed,
}

/// What HIP knows of an address. Addresses are given as numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PointerInfo {
    /// The kind of memory.
    pub kind: MemoryKind,
    /// The GPU that it lies on, or for host memory the one that was current when it was made.
    pub device: Device,
    /// The same byte as a kernel addresses it.
    pub device_address: usize,
    /// The same byte as the host addresses it, unless it is device memory.
    pub host_address: Option<usize>,
    /// HIP's whole allocation, which for a cached buffer is the cache's block.
    pub allocation: Range<usize>,
    /// A number that tells this allocation from a later one at the same address.
    pub id: u64,
}

impl PointerInfo {
    /// Looks an address up. It is `None` for one that HIP does not know, such as a `Vec`'s.
    ///
    /// # Safety
    ///
    /// No other thread frees the memory during the call.
    #[doc(alias(
        "hipPointerGetAttributes",
        "hipPointerGetAttribute",
        "hipMemGetAddressRange"
    ))]
    pub unsafe fn of<T>(address: *const T) -> Result<Option<Self>> {
        Device::new(0)?;
        let address = address.cast::<c_void>().cast_mut();
        // SAFETY: HIP only looks the address up, and fills the struct.
        let attributes = match unsafe { fetch!(hipPointerGetAttributes(out, address)) } {
            // ROCm 6 answers so for null.
            Err(error) if error.status() == Some(hipError_t::hipErrorInvalidValue) => {
                return Ok(None);
            }
            other => other?,
        };
        let kind = match attributes.type_ {
            hipMemoryType::hipMemoryTypeDevice => {
                MemoryKind::Device(Coherence::from_flags(attributes.allocationFlags))
            }
            hipMemoryType::hipMemoryTypeHost => MemoryKind::Pinned,
            hipMemoryType::hipMemoryTypeManaged => MemoryKind::Managed,
            _ => return Ok(None),
        };
        let word = |attribute| {
            let mut value = 0u64;
            // SAFETY: the attributes below are integers or pointers of at most eight bytes.
            unsafe {
                call!(hipPointerGetAttribute(
                    (&raw mut value).cast(),
                    attribute,
                    address
                ))
            }
            .map(|()| value)
        };
        let mut bytes = 0;
        // SAFETY: HIP writes one pointer and one integer.
        let start =
            match unsafe { fetch!(hipMemGetAddressRange(out, &raw mut bytes, address))? }.addr() {
                // It has no start for registered or external memory.
                0 => word(hipPointer_attribute::HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR)? as usize,
                start => start,
            };
        if isize::try_from(bytes).is_err() {
            // Where only the driver knows an address, HIP makes up an allocation of all memory.
            return Ok(None);
        }
        Ok(Some(Self {
            kind,
            device: Device::from_raw(attributes.device)?,
            device_address: attributes.devicePointer.expose_provenance(),
            host_address: Some(attributes.hostPointer.expose_provenance())
                .filter(|&host| host != 0),
            allocation: start..start + bytes,
            id: word(hipPointer_attribute::HIP_POINTER_ATTRIBUTE_BUFFER_ID)?,
        }))
    }
}

impl<T: Pod> Slice<'_, T> {
    /// What HIP knows of its first byte, or `None` if it has none.
    pub fn pointer_info(&self) -> Result<Option<PointerInfo>> {
        match self.bytes() {
            0 => Ok(None),
            // SAFETY: the borrow keeps the memory alive.
            _ => unsafe { PointerInfo::of(self.as_raw()) },
        }
    }
}
