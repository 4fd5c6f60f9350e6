//! How pools and virtual memory name a GPU, and give it access.

use hip_sys::{hipMemAccessDesc, hipMemAccessFlags, hipMemLocation, hipMemLocationType};

use crate::{Device, Error, ErrorKind, Result};

pub(super) fn location_of(device: Device) -> hipMemLocation {
    hipMemLocation {
        type_: hipMemLocationType::hipMemLocationTypeDevice,
        id: device.as_raw(),
    }
}

/// The request that lets `user` read and write memory of `owner`.
///
/// A pool accepts it for any GPU, and the first kernel then faults. So ask first.
pub(super) fn full_access(user: Device, owner: Device) -> Result<hipMemAccessDesc> {
    if user != owner && !user.can_access(owner)? {
        let reason = format_args!("{user} cannot reach the memory of {owner}");
        return Err(Error::refused(
            "allow_access",
            ErrorKind::NotSupported,
            reason,
        ));
    }
    Ok(hipMemAccessDesc {
        location: location_of(user),
        flags: hipMemAccessFlags::hipMemAccessFlagsProtReadWrite,
    })
}
