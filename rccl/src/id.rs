//! How ranks in different threads and processes find each other.

use std::fmt;

use rccl_sys::{Library, ncclUniqueId};

use crate::{Error, Result};

/// Names a communicator that is yet to be made. One rank makes it and hands it to the others.
///
/// It is plain bytes, and holds an address on which the process that made it listens. Whoever has
/// it can join, so `Debug` does not show it. It serves for one communicator.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[doc(alias = "ncclUniqueId")]
pub struct UniqueId([u8; Self::BYTES]);

impl UniqueId {
    /// Its size in bytes.
    pub const BYTES: usize = size_of::<ncclUniqueId>();

    /// A new id. This process must live until every rank has joined.
    #[doc(alias = "ncclGetUniqueId")]
    pub fn new() -> Result<Self> {
        hip::load_library(Library::Rccl)?;
        let mut id = Self([0; Self::BYTES]).to_raw();
        // SAFETY: `id` is writable.
        unsafe { call!(ncclGetUniqueId(&mut id)) }?;
        Ok(Self(bytemuck::cast(id.internal)))
    }

    /// The id with these bytes.
    pub const fn from_bytes(bytes: [u8; Self::BYTES]) -> Self {
        Self(bytes)
    }

    /// Its bytes.
    pub const fn as_bytes(&self) -> &[u8; Self::BYTES] {
        &self.0
    }

    pub(crate) fn to_raw(self) -> ncclUniqueId {
        let internal = bytemuck::cast(self.0);
        ncclUniqueId { internal }
    }
}

impl TryFrom<&[u8]> for UniqueId {
    type Error = Error;

    fn try_from(bytes: &[u8]) -> Result<Self> {
        bytes.try_into().map(Self).map_err(|_| {
            let reason = format_args!("an id has {} bytes, not {}", Self::BYTES, bytes.len());
            Error::invalid("UniqueId", reason)
        })
    }
}

impl fmt::Debug for UniqueId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("UniqueId").finish_non_exhaustive()
    }
}

/// As a sequence of its bytes.
#[cfg(feature = "serde")]
impl serde::Serialize for UniqueId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_slice().serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for UniqueId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = Vec::<u8>::deserialize(deserializer)?;
        Self::try_from(&*bytes).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_id_of_the_right_length_is_read() {
        let bytes: Vec<u8> = (0..128).map(|index| 255 - index).collect();
        assert_eq!(UniqueId::try_from(&*bytes).unwrap().as_bytes(), &*bytes);
        let error = UniqueId::try_from(&bytes[1..]).unwrap_err();
        assert_eq!(error.to_string(), "UniqueId: an id has 128 bytes, not 127");
    }

    #[test]
    #[cfg(feature = "serde")]
    fn an_id_survives_serde() {
        let id = UniqueId::from_bytes(std::array::from_fn(|index| 2 * index as u8));
        let text = serde_json::to_string(&id).unwrap();
        assert_eq!(serde_json::from_str::<UniqueId>(&text).unwrap(), id);
        assert!(serde_json::from_str::<UniqueId>("[1, 2]").is_err());
    }
}
