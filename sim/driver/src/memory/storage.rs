//! The bytes of a buffer: an anonymous file, which doubles as its dma-buf between processes.

use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, RawFd};
use std::os::unix::fs::{FileExt, MetadataExt};

use bytemuck::{Pod, Zeroable};

use super::host::{self, Map};
use crate::os::{Errno, PAGE, Result};

const MAGIC: u64 = u64::from_le_bytes(*b"rocm-sim");

/// What every process that has the buffer must know. It lies in a page behind the data.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Label {
    magic: u64,
    /// The size of the data, in whole pages.
    pub bytes: u64,
    /// The size that the program asked for.
    pub exact_bytes: u64,
    pub gpu_id: u32,
    /// KFD's allocation flags.
    pub flags: u32,
    pub metadata_bytes: u64,
    pub metadata: [u8; 256],
}

impl Label {
    pub(crate) fn new(bytes: u64, gpu_id: u32, flags: u32) -> Self {
        Self {
            magic: MAGIC,
            bytes,
            exact_bytes: bytes,
            gpu_id,
            flags,
            ..Self::zeroed()
        }
    }
}

#[derive(Debug)]
pub(crate) struct Storage {
    file: File,
    pub inode: u64,
    bytes: u64,
}

impl Storage {
    pub(super) fn create(label: &Label) -> Result<Self> {
        // SAFETY: the name is a C string.
        let file = adopt(unsafe { libc::memfd_create(c"rocm-sim".as_ptr(), libc::MFD_CLOEXEC) })?;
        file.set_len(label.bytes.checked_add(PAGE).ok_or(Errno::NO_MEMORY)?)?;
        file.write_all_at(bytemuck::bytes_of(label), label.bytes)?;
        Self::open(file)
    }

    /// Opens a dma-buf, which stays the caller's to close.
    pub(crate) fn import(descriptor: RawFd) -> Result<Self> {
        // SAFETY: duplicating a descriptor, even one that is not open, harms nothing.
        Self::open(adopt(unsafe {
            libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0)
        })?)
    }

    /// Opens the buffer that a [`token`](Self::token) of some process names.
    pub(crate) fn redeem([process, descriptor, inode]: [u32; 3]) -> Result<Self> {
        let path = format!("/proc/{process}/fd/{descriptor}");
        // Once the buffer is freed, its descriptor may be given to any other file.
        if !std::fs::metadata(&path).is_ok_and(|file| file.ino() as u32 == inode) {
            return Err(Errno::INVALID);
        }
        Self::open(File::options().read(true).write(true).open(path)?)
    }

    fn open(file: File) -> Result<Self> {
        let status = file.metadata()?;
        let storage = Self {
            file,
            inode: status.ino(),
            bytes: status.len().saturating_sub(PAGE),
        };
        storage.label().map(|_| storage)
    }

    pub(crate) fn token(&self) -> [u32; 3] {
        let descriptor = self.file.as_raw_fd() as u32;
        [std::process::id(), descriptor, self.inode as u32]
    }

    /// A new dma-buf, for the caller to close.
    pub(crate) fn export(&self) -> Result<RawFd> {
        Ok(self.file.try_clone()?.into_raw_fd())
    }

    pub(crate) fn label(&self) -> Result<Label> {
        let mut label = Label::zeroed();
        let place = bytemuck::bytes_of_mut(&mut label);
        let valid = self.file.read_exact_at(place, self.bytes).is_ok()
            && (label.magic, label.bytes) == (MAGIC, self.bytes);
        valid.then_some(label).ok_or(Errno::INVALID)
    }

    pub(crate) fn set_label(&self, label: &Label) -> Result {
        Ok(self
            .file
            .write_all_at(bytemuck::bytes_of(label), self.bytes)?)
    }

    /// Maps the data from `place.offset` on. It is writable whatever `place` asks, because the
    /// simulated GPUs reach it through the host's page tables.
    ///
    /// # Safety
    /// As for [`Map::apply`].
    pub(super) unsafe fn map(&self, place: Map) -> Result<u64> {
        if host::pages(place.offset, place.bytes)?.end > self.bytes {
            return Err(Errno::INVALID);
        }
        let map = Map {
            protection: host::READ_WRITE,
            flags: libc::MAP_SHARED | (place.flags & libc::MAP_FIXED),
            file: self.file.as_raw_fd(),
            ..place
        };
        // SAFETY: the caller answers for the addresses.
        let address = unsafe { map.apply() }?;
        host::keep_from_children(address, place.bytes);
        Ok(address)
    }
}

/// Takes the result of a call that opens a descriptor.
fn adopt(descriptor: RawFd) -> Result<File> {
    if descriptor < 0 {
        return Err(Errno::last());
    }
    // SAFETY: it has just been opened, so nothing else owns it.
    Ok(unsafe { File::from_raw_fd(descriptor) })
}
