//! The bytes that name memory or an event to another process.

use std::fmt;

use hip_sys::{hipIpcEventHandle_t, hipIpcMemHandle_t};

use crate::{Buffer, Error, Pod, Result};

const RAW_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum HandleKind {
    Memory,
    Pooled,
    Event,
}

impl HandleKind {
    fn tag(self) -> &'static [u8; 8] {
        match self {
            Self::Memory => b"hip1:mem",
            Self::Pooled => b"hip1:poo",
            Self::Event => b"hip1:evt",
        }
    }
}

/// Names a buffer or an event to another process on this machine. Send it by any means, as
/// [bytes](Self::to_bytes). It owns nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct IpcHandle {
    kind: HandleKind,
    /// The size of the buffer, which HIP's allocation may exceed.
    bytes: usize,
    raw: [u8; RAW_BYTES],
}

impl IpcHandle {
    /// The length of [`to_bytes`](Self::to_bytes).
    pub const BYTES: usize = 16 + RAW_BYTES;

    pub(crate) fn new(kind: HandleKind, raw: [u8; RAW_BYTES], bytes: usize) -> Self {
        Self { kind, bytes, raw }
    }

    /// The handle as bytes: what it names, the buffer's size, and HIP's own handle.
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let mut encoded = [0; Self::BYTES];
        encoded[..8].copy_from_slice(self.kind.tag());
        encoded[8..16].copy_from_slice(&(self.bytes as u64).to_le_bytes());
        encoded[16..].copy_from_slice(&self.raw);
        encoded
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    ///
    /// If the bytes have another length, or do not start as a handle does.
    pub fn from_bytes(encoded: &[u8]) -> Result<Self> {
        let decode = || {
            let (tag, rest) = encoded.split_first_chunk()?;
            let (bytes, raw) = rest.split_first_chunk()?;
            let mut kinds = [HandleKind::Memory, HandleKind::Pooled, HandleKind::Event].into_iter();
            let kind = kinds.find(|kind| kind.tag() == tag)?;
            Some(Self::new(
                kind,
                raw.try_into().ok()?,
                u64::from_le_bytes(*bytes).try_into().ok()?,
            ))
        };
        decode().ok_or_else(|| {
            Error::invalid(
                "from_bytes",
                format_args!("these {} bytes are not an IPC handle", encoded.len()),
            )
        })
    }

    /// Wraps a handle from `hipIpcGetMemHandle`, for the first `bytes` of its memory.
    pub fn from_raw_memory(raw: hipIpcMemHandle_t, bytes: usize) -> Self {
        Self::new(HandleKind::Memory, bytemuck::cast(raw.reserved), bytes)
    }

    /// Wraps a handle from `hipIpcGetEventHandle`.
    pub fn from_raw_event(raw: hipIpcEventHandle_t) -> Self {
        Self::new(HandleKind::Event, bytemuck::cast(raw.reserved), 0)
    }

    /// The bytes of HIP's own handle, for a process that calls HIP directly.
    pub fn as_raw(&self) -> [u8; RAW_BYTES] {
        self.raw
    }

    pub(crate) fn raw_as(
        &self,
        operation: &'static str,
        kind: HandleKind,
    ) -> Result<[u8; RAW_BYTES]> {
        if self.kind != kind {
            let reason = format_args!("the handle is of the kind {:?}, not {kind:?}", self.kind);
            return Err(Error::invalid(operation, reason));
        }
        Ok(self.raw)
    }

    pub(crate) fn len_in<T>(&self, operation: &'static str) -> Result<usize> {
        super::len_of::<T>(operation, self.bytes)
    }

    /// Passes a freshly imported buffer on, unless HIP has mapped less than the handle claims.
    pub(crate) fn ensure_mapped<T: Pod>(
        &self,
        operation: &'static str,
        buffer: Buffer<T>,
    ) -> Result<Buffer<T>> {
        let address = buffer.as_raw();
        // SAFETY: the buffer keeps the memory alive, and HIP writes one integer.
        let mapped = unsafe { fetch!(hipMemPtrGetInfo(address.cast(), out))? };
        if mapped < self.bytes {
            let reason = format_args!(
                "the handle claims {} bytes, but its memory has {mapped}",
                self.bytes
            );
            return Err(Error::invalid(operation, reason));
        }
        buffer.as_slice().cast::<T>()?;
        Ok(buffer)
    }
}

impl fmt::Debug for IpcHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "IpcHandle({:?}, {} bytes)", self.kind, self.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_handles_are_read_back() {
        let handle = IpcHandle::new(
            HandleKind::Pooled,
            std::array::from_fn(|i| i as u8),
            1 << 40,
        );
        let encoded = handle.to_bytes();
        assert_eq!(IpcHandle::from_bytes(&encoded).unwrap(), handle);
        let too_long = [&encoded[..], &[0]].concat();
        for wrong in [&[][..], &encoded[..79], &too_long, &[0; IpcHandle::BYTES]] {
            assert!(IpcHandle::from_bytes(wrong).is_err(), "{wrong:?}");
        }
    }
}
