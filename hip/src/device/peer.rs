//! How GPUs reach each other's memory.

use hip_sys::{hipDeviceP2PAttr, hipError_t};

use crate::{Device, Error, ErrorKind, Result};

/// The connection from one GPU to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// What it is made of.
    pub kind: LinkKind,
    /// How many steps it takes.
    pub hops: u32,
    /// Whether atomic operations work across it.
    pub has_atomics: bool,
}

/// What a [`Link`] is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LinkKind {
    /// PCI Express.
    Pcie,
    /// AMD's Infinity Fabric.
    Xgmi,
    /// Another kind, by its number in `hsa_amd_link_info_type_t`.
    Other(u32),
}

impl Device {
    /// Whether this GPU's kernels can be given access to the memory of `peer`, another GPU.
    #[doc(alias = "hipDeviceCanAccessPeer")]
    pub fn can_access(self, peer: Self) -> Result<bool> {
        // SAFETY: HIP writes one integer.
        Ok(unsafe { fetch!(hipDeviceCanAccessPeer(out, self.as_raw(), peer.as_raw()))? } != 0)
    }

    /// Lets this GPU's kernels use the memory of `peer`. Doing so twice is no error.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotSupported`] unless [`can_access`](Self::can_access) says so.
    #[doc(alias = "hipDeviceEnablePeerAccess")]
    pub fn enable_peer_access(self, peer: Self) -> Result<()> {
        if !self.can_access(peer)? {
            let reason = format_args!("{self} cannot have {peer} as a peer");
            return Err(Error::refused(
                "enable_peer_access",
                ErrorKind::NotSupported,
                reason,
            ));
        }
        let _current = self.enter()?;
        // SAFETY: it only widens what kernels may touch.
        let enabled = unsafe { call!(hipDeviceEnablePeerAccess(peer.as_raw(), 0)) };
        enabled.or_else(|error| error.unless(hipError_t::hipErrorPeerAccessAlreadyEnabled))
    }

    /// Takes that access away again. Doing so twice is no error.
    ///
    /// # Safety
    ///
    /// No queued or later work relies on the access, also none of a library such as RCCL.
    #[doc(alias = "hipDeviceDisablePeerAccess")]
    pub unsafe fn disable_peer_access(self, peer: Self) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the caller's promise.
        let disabled = unsafe { call!(hipDeviceDisablePeerAccess(peer.as_raw())) };
        disabled.or_else(|error| error.unless(hipError_t::hipErrorPeerAccessNotEnabled))
    }

    /// The connection to `peer`, another GPU.
    #[doc(alias("hipExtGetLinkTypeAndHopCount", "hipDeviceGetP2PAttribute"))]
    pub fn link_to(self, peer: Self) -> Result<Link> {
        if self == peer {
            return Err(Error::invalid(
                "link_to",
                format_args!("{self} has no link to itself"),
            ));
        }
        let (from, to, mut kind, mut hops) = (self.as_raw(), peer.as_raw(), 0, 0);
        let atomics = hipDeviceP2PAttr::hipDevP2PAttrNativeAtomicSupported;
        // SAFETY: each call writes the integers that it is given.
        let has_atomics = unsafe {
            call!(hipExtGetLinkTypeAndHopCount(
                from,
                to,
                &raw mut kind,
                &raw mut hops
            ))?;
            fetch!(hipDeviceGetP2PAttribute(out, atomics, from, to))? != 0
        };
        let kind = match kind {
            2 => LinkKind::Pcie,
            4 => LinkKind::Xgmi,
            other => LinkKind::Other(other),
        };
        Ok(Link {
            kind,
            hops,
            has_atomics,
        })
    }
}
