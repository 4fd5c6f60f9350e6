//! A reserved range of addresses, whose front is backed by pieces of physical memory.

use std::ffi::c_void;
use std::ptr;

use hip_sys::{hipMemAccessDesc, hipMemAccessFlags};

use super::PhysicalMemory;
use crate::call::Handle;
use crate::memory::peers::{full_access, location_of};
use crate::{Device, Error, Rejected, Result};

/// Whoever holds it must [`free`](Self::free) it.
#[derive(Debug)]
pub(super) struct Mapping {
    start: Handle<c_void>,
    reserved: usize,
    mapped: usize,
    pieces: Vec<PhysicalMemory>,
    /// One request for each GPU that may use the memory, its own first.
    access: Vec<hipMemAccessDesc>,
}

impl Mapping {
    pub(super) fn reserve(device: Device, bytes: usize) -> Result<Self> {
        let reserved = device.granules_for("alloc_growable", bytes)?;
        let (alignment, access) = (
            device.memory_granularity()?,
            vec![full_access(device, device)?],
        );
        // SAFETY: HIP writes one pointer.
        let start = unsafe {
            fetch!(hipMemAddressReserve(
                out,
                reserved,
                alignment,
                ptr::null_mut(),
                0
            ))?
        };
        Ok(Self {
            start: Handle(start),
            reserved,
            mapped: 0,
            pieces: Vec::new(),
            access,
        })
    }

    pub(super) fn start(&self) -> *mut c_void {
        self.start.0
    }

    pub(super) fn mapped(&self) -> usize {
        self.mapped
    }

    pub(super) fn pieces(&self) -> &[PhysicalMemory] {
        &self.pieces
    }

    pub(super) fn push(&mut self, piece: PhysicalMemory) -> Result<(), Rejected<PhysicalMemory>> {
        let ((), piece) = Rejected::unless(self.map(&piece), piece)?;
        self.mapped += piece.bytes();
        self.pieces.push(piece);
        Ok(())
    }

    fn map(&self, piece: &PhysicalMemory) -> Result<()> {
        let (bytes, room) = (piece.bytes(), self.reserved - self.mapped);
        if bytes > room {
            let reason =
                format_args!("the piece has {bytes} bytes, but only {room} are still reserved");
            return Err(Error::invalid("push", reason));
        }
        let end = self.start.0.wrapping_byte_add(self.mapped);
        // SAFETY: the range is reserved and free, and nothing uses it before this has succeeded.
        unsafe {
            call!(hipMemMap(end, bytes, 0, piece.as_raw(), 0))?;
            call!(hipMemSetAccess(
                end,
                bytes,
                self.access.as_ptr(),
                self.access.len()
            ))
            .inspect_err(|_| drop(call!(hipMemUnmap(end, bytes))))
        }
    }

    /// # Safety
    ///
    /// No work uses the last piece, and none will.
    pub(super) unsafe fn pop(&mut self) -> Result<Option<PhysicalMemory>> {
        if let Some(bytes) = self.pieces.last().map(PhysicalMemory::bytes) {
            let last = self.start.0.wrapping_byte_add(self.mapped - bytes);
            // SAFETY: this is one whole mapping, and the caller vouches that it is idle.
            unsafe { call!(hipMemUnmap(last, bytes))? };
            self.mapped -= bytes;
        }
        Ok(self.pieces.pop())
    }

    pub(super) fn allow(&mut self, request: hipMemAccessDesc) -> Result<()> {
        if self.was_asked_for(request.location.id) {
            return Ok(());
        }
        let mut address = self.start.0;
        for piece in &self.pieces {
            // SAFETY: this is one whole mapping, and HIP reads one request.
            unsafe {
                call!(hipMemSetAccess(
                    address,
                    piece.bytes(),
                    &raw const request,
                    1
                ))?
            };
            address = address.wrapping_byte_add(piece.bytes());
        }
        self.access.push(request);
        Ok(())
    }

    pub(super) fn allows(&self, device: Device) -> Result<bool> {
        if self.pieces.is_empty() {
            return Ok(self.was_asked_for(device.as_raw()));
        }
        let location = location_of(device);
        // SAFETY: the address is mapped, and HIP writes one integer.
        let flags = unsafe { fetch!(hipMemGetAccess(out, &raw const location, self.start.0))? };
        Ok(flags == u64::from(hipMemAccessFlags::hipMemAccessFlagsProtReadWrite.0))
    }

    fn was_asked_for(&self, ordinal: i32) -> bool {
        self.access.iter().any(|known| known.location.id == ordinal)
    }

    /// # Safety
    ///
    /// No work uses the memory, and this is the mapping's last use.
    pub(super) unsafe fn free(&mut self) -> Result<()> {
        // SAFETY: the caller's promise. The range is ours, and empty by the time that it is freed.
        unsafe {
            while self.pop()?.is_some() {}
            call!(hipMemAddressFree(self.start.0, self.reserved))
        }
    }
}
