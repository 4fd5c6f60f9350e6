//! The guest's global memory: the only place where an address from a kernel is followed.
//!
//! Every access is first checked against the ranges that the [`Machine`] gives. The host program
//! and other queues use the same memory at the same time, as they would beside a device, so it is
//! never borrowed: each access is one volatile or atomic operation on a raw pointer.

use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use super::element::{Data, gather, gather_all, scatter, scatter_all};
use crate::bits::{join, split};
use crate::row::{Extent, LANES, Row, each_lane, first_lane};
use crate::simd::prefetch;
use crate::{Access, FaultKind, Machine, Simd};

/// How many ranges are kept for each kind of access.
const KEPT_RANGES: usize = 8;

/// One thread's view of global memory during one dispatch, which is how long ranges stay mapped.
pub(crate) struct GuestMemory<'dispatch> {
    machine: &'dispatch dyn Machine,
    simd: Simd,
    generation: u64,
    /// For each kind of access, the newest first.
    ranges: [[Range<u64>; KEPT_RANGES]; 3],
    pub(crate) bytes_read: u64,
    pub(crate) bytes_written: u64,
}

/// The addresses of all lanes of an extent, as a base and their offsets from it.
pub(super) struct Span<'a> {
    base: u64,
    extent: Extent,
    offsets: &'a Row,
    /// The least and the greatest offset in the extent, which is what makes one check enough.
    lowest: u32,
    highest: u32,
}

impl<'a> Span<'a> {
    /// Keeps the offsets in `buffer`, since a load may overwrite their register.
    #[inline(always)]
    pub(super) fn new(
        simd: Simd,
        extent: Extent,
        base: u64,
        offsets: &Row,
        buffer: &'a mut Row,
    ) -> Self {
        let (lowest, highest) = simd.run(
            buffer,
            #[inline(always)]
            move |buffer| {
                *buffer = *offsets;
                let (mut lowest, mut highest) = (u32::MAX, 0);
                for &offset in &offsets[..extent.lanes()] {
                    (lowest, highest) = (lowest.min(offset), highest.max(offset));
                }
                (lowest, highest)
            },
        );
        Self {
            base,
            extent,
            offsets: buffer,
            lowest,
            highest,
        }
    }

    pub(super) fn highest_offset(&self) -> u32 {
        self.highest
    }

    pub(super) fn start(&self) -> u64 {
        self.base.wrapping_add(self.lowest.into())
    }

    /// Prefetches what the lanes would reach a step on, taking up to 8 neighbours to share a cache line.
    #[inline(always)]
    pub(super) fn prefetch<const BYTES: usize>(&self, step: i32) {
        const LINE_BYTES: usize = 64;
        let base = self.base.wrapping_add_signed(step.into());
        for &offset in self.offsets[..self.extent.lanes()]
            .iter()
            .step_by((LINE_BYTES / BYTES).min(8))
        {
            prefetch(base.wrapping_add(offset.into()));
        }
    }
}

impl<'dispatch> GuestMemory<'dispatch> {
    pub(crate) fn new(machine: &'dispatch dyn Machine, simd: Simd) -> Self {
        Self {
            machine,
            simd,
            generation: machine.generation(),
            ranges: Default::default(),
            bytes_read: 0,
            bytes_written: 0,
        }
    }

    /// The accessible range that holds `address`.
    #[inline]
    fn range(&mut self, address: u64, access: Access) -> Option<Range<u64>> {
        let generation = self.machine.generation();
        if generation != self.generation {
            (self.generation, self.ranges) = (generation, Default::default());
        }
        let kept = self.ranges[access as usize]
            .iter()
            .find(|range| range.contains(&address));
        kept.cloned().or_else(|| self.ask_machine(address, access))
    }

    #[cold]
    fn ask_machine(&mut self, address: u64, access: Access) -> Option<Range<u64>> {
        let range = self
            .machine
            .accessible(address, access)
            .filter(|range| range.contains(&address))?;
        let kept = &mut self.ranges[access as usize];
        kept.rotate_right(1);
        kept[0] = range.clone();
        Some(range)
    }

    /// Succeeds if every one of the bytes is accessible, in one range or in several that adjoin.
    fn check(&mut self, address: u64, bytes: usize, access: Access) -> Result<(), FaultKind> {
        let fault = FaultKind::Memory {
            address,
            bytes: bytes as u32,
            access,
        };
        let end = address.checked_add(bytes as u64).ok_or(fault)?;
        let mut checked = address;
        while checked < end {
            checked = self.range(checked, access).ok_or(fault)?.end;
        }
        Ok(())
    }

    /// Succeeds if [`check`](Self::check) does for each of the lanes.
    fn check_lanes(
        &mut self,
        addresses: &[u64; LANES],
        lanes: u64,
        bytes: usize,
        access: Access,
    ) -> Result<(), FaultKind> {
        let Some(first) = first_lane(lanes).map(|lane| addresses[lane]) else {
            return Ok(());
        };
        // Nearly always, one range holds the whole wave.
        let (lowest, highest) = self.simd.run(
            &mut (),
            #[inline(always)]
            move |()| {
                let (mut lowest, mut highest) = (first, first);
                for (lane, &address) in addresses.iter().enumerate() {
                    let address = if lanes & (1 << lane) != 0 {
                        address
                    } else {
                        first
                    };
                    (lowest, highest) = (lowest.min(address), highest.max(address));
                }
                (lowest, highest)
            },
        );
        match self.range(lowest, access) {
            Some(range) if range.end.saturating_sub(highest) >= bytes as u64 => Ok(()),
            _ => each_lane(lanes).try_for_each(|lane| self.check(addresses[lane], bytes, access)),
        }
    }

    /// Reads consecutive dwords, as data or as code.
    pub(crate) fn read(
        &mut self,
        address: u64,
        access: Access,
        to: &mut [u32],
    ) -> Result<(), FaultKind> {
        self.check(address, size_of_val(to), access)?;
        if access == Access::Read {
            self.bytes_read += size_of_val(to) as u64;
        }
        for (index, word) in to.iter_mut().enumerate() {
            // SAFETY: the dword is among the bytes just checked, and every access allows reading.
            *word = unsafe { get(address + 4 * index as u64) };
        }
        Ok(())
    }

    /// Reads one byte or two.
    pub(crate) fn read_short(&mut self, address: u64, bytes: usize) -> Result<u32, FaultKind> {
        let mut row = [Row::ZERO];
        match bytes {
            1 => self.load::<1>(&[address; LANES], 1, &mut row)?,
            _ => self.load::<2>(&[address; LANES], 1, &mut row)?,
        }
        Ok(row[0][0])
    }

    /// Writes one byte or two.
    pub(crate) fn write_short(
        &mut self,
        address: u64,
        bytes: usize,
        value: u32,
    ) -> Result<(), FaultKind> {
        let row = [Row([value; LANES])];
        match bytes {
            1 => self.store::<1>(&[address; LANES], 1, &row),
            _ => self.store::<2>(&[address; LANES], 1, &row),
        }
    }

    /// Writes consecutive dwords.
    pub(crate) fn write(&mut self, address: u64, from: &[u32]) -> Result<(), FaultKind> {
        self.check(address, size_of_val(from), Access::Write)?;
        self.bytes_written += size_of_val(from) as u64;
        for (index, &word) in from.iter().enumerate() {
            // SAFETY: the dword is among the bytes just checked for writing.
            unsafe { put(address + 4 * index as u64, word) };
        }
        Ok(())
    }

    pub(super) fn load<const BYTES: usize>(
        &mut self,
        addresses: &[u64; LANES],
        lanes: u64,
        to: &mut [Row],
    ) -> Result<(), FaultKind> {
        self.check_lanes(addresses, lanes, BYTES, Access::Read)?;
        self.bytes_read += u64::from(lanes.count_ones()) * BYTES as u64;
        // SAFETY: this is called only for `lanes`, whose bytes were just checked for reading.
        let read = move |lane: usize| unsafe { get_data::<BYTES>(addresses[lane]) };
        match Extent::exactly(lanes) {
            Some(extent) => gather_all::<BYTES>(self.simd, extent, to, read),
            _ => gather::<BYTES>(to, lanes, read),
        }
        Ok(())
    }

    /// Loads every lane if one range holds them all, and tells whether it did.
    pub(super) fn load_span<const BYTES: usize>(&mut self, span: &Span, to: &mut [Row]) -> bool {
        let (base, offsets) = (span.base, span.offsets);
        let Some(end) = base.checked_add(u64::from(span.highest) + BYTES as u64) else {
            return false;
        };
        if self
            .range(span.start(), Access::Read)
            .is_none_or(|range| range.end < end)
        {
            return false;
        }
        // SAFETY: this is called only for the lanes of the span's extent, whose bytes lie between
        // its start and `end`, in a readable range.
        let read = move |lane: usize| unsafe { get_data::<BYTES>(base + u64::from(offsets[lane])) };
        gather_all::<BYTES>(self.simd, span.extent, to, read);
        self.bytes_read += (span.extent.lanes() * BYTES) as u64;
        true
    }

    /// Stores nothing if any lane faults.
    pub(super) fn store<const BYTES: usize>(
        &mut self,
        addresses: &[u64; LANES],
        lanes: u64,
        from: &[Row],
    ) -> Result<(), FaultKind> {
        self.check_lanes(addresses, lanes, BYTES, Access::Write)?;
        self.bytes_written += u64::from(lanes.count_ones()) * BYTES as u64;
        // SAFETY: this is called only for `lanes`, whose bytes were just checked for writing.
        let write = move |lane: usize, data| unsafe { put_data::<BYTES>(addresses[lane], data) };
        match Extent::exactly(lanes) {
            Some(extent) => scatter_all::<BYTES>(self.simd, extent, from, write),
            _ => scatter::<BYTES>(from, lanes, write),
        }
        Ok(())
    }

    /// Atomically replaces 8 bytes if `wide` and otherwise 4, and returns their old value.
    pub(super) fn update(
        &mut self,
        address: u64,
        wide: bool,
        change: impl Fn(u64) -> u64,
    ) -> Result<u64, FaultKind> {
        const ORDER: Ordering = Ordering::SeqCst;
        let bytes = if wide { 8 } else { 4 };
        self.check(address, bytes, Access::Write)?;
        if !address.is_multiple_of(bytes as u64) {
            return Err(FaultKind::Unsupported(
                "an atomic operation at a misaligned address",
            ));
        }
        self.bytes_read += bytes as u64;
        self.bytes_written += bytes as u64;
        Ok(if wide {
            // SAFETY: the 8 bytes are aligned, and were just checked for writing.
            unsafe { AtomicU64::from_ptr(pointer(address)) }.update(ORDER, ORDER, change)
        } else {
            // SAFETY: the 4 bytes are aligned, and were just checked for writing.
            let word = unsafe { AtomicU32::from_ptr(pointer(address)) };
            word.update(ORDER, ORDER, |old| change(old.into()) as u32)
                .into()
        })
    }
}

/// A type that the host moves in one access of 16 bytes. RCCL relies on that: it keeps a flag
/// beside its data, and reads both with one instruction.
#[cfg(target_arch = "x86_64")]
type Quad = std::arch::x86_64::__m128i;
#[cfg(target_arch = "aarch64")]
type Quad = std::arch::aarch64::uint32x4_t;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
type Quad = u128;

#[repr(C, packed)]
struct Unaligned<T>(T);

#[inline(always)]
fn pointer<T>(address: u64) -> *mut T {
    with_exposed_provenance_mut(address as usize)
}

/// # Safety
///
/// The bytes of a `T` at `address` must be mapped for reading.
#[inline(always)]
unsafe fn get<T: bytemuck::Pod>(address: u64) -> T {
    // SAFETY: the caller vouches for the bytes. They need no alignment, and any value is a `T`.
    unsafe { pointer::<Unaligned<T>>(address).read_volatile().0 }
}

/// # Safety
///
/// The bytes of a `T` at `address` must be mapped for writing, and not borrowed.
#[inline(always)]
unsafe fn put<T>(address: u64, value: T) {
    // SAFETY: the caller vouches for the bytes, and they need no alignment.
    unsafe { pointer::<Unaligned<T>>(address).write_volatile(Unaligned(value)) }
}

/// # Safety
///
/// `BYTES` bytes at `address` must be mapped for reading.
#[inline(always)]
unsafe fn get_data<const BYTES: usize>(address: u64) -> Data {
    const { assert!(matches!(BYTES, 1 | 2 | 4 | 8 | 12 | 16)) };
    // SAFETY: each arm reads exactly `BYTES` bytes at `address`.
    unsafe {
        match BYTES {
            1 => [get::<u8>(address).into(), 0, 0, 0],
            2 => [get::<u16>(address).into(), 0, 0, 0],
            4 => [get(address), 0, 0, 0],
            8 => bytemuck::cast([split(get(address)), [0; 2]]),
            12 => [get(address), get(address + 4), get(address + 8), 0],
            _ => bytemuck::cast(get::<Quad>(address)),
        }
    }
}

/// # Safety
///
/// `BYTES` bytes at `address` must be mapped for writing, and not borrowed.
#[inline(always)]
unsafe fn put_data<const BYTES: usize>(address: u64, data: Data) {
    const { assert!(matches!(BYTES, 1 | 2 | 4 | 8 | 12 | 16)) };
    // SAFETY: each arm writes exactly `BYTES` bytes at `address`.
    unsafe {
        match BYTES {
            1 => put(address, data[0] as u8),
            2 => put(address, data[0] as u16),
            4 => put(address, data[0]),
            8 => put(address, join(data[0], data[1])),
            12 => (0..3).for_each(|index| put(address + 4 * index as u64, data[index])),
            _ => put::<Quad>(address, bytemuck::cast(data)),
        }
    }
}
