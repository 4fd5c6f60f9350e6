//! A workgroup's local data share.
//!
//! As on the hardware, an access beyond the workgroup's allocation is no fault: dword by dword,
//! loads give zero and stores are dropped.

use bytemuck::{bytes_of, bytes_of_mut};

use super::element::{Data, gather, gather_all, scatter, scatter_all};
use crate::bits::{join, split};
use crate::row::{ALL_LANES, LANES, Row, RowBuffer};
use crate::simd::{RUN, WINDOW};
use crate::{FaultKind, Simd};

/// With a spare row, so that an access at any 16-bit offset needs no bounds check.
const STORAGE_BYTES: usize = Lds::MOST_BYTES as usize + size_of::<Row>();

pub(crate) struct Lds<'a> {
    bytes: &'a mut [u8; STORAGE_BYTES],
    size: u32,
    simd: Simd,
}

/// The offset that each lane accesses.
#[derive(Clone, Copy)]
pub(super) struct Offsets<'a> {
    lanes: &'a Row,
    highest: u32,
}

impl<'a> Offsets<'a> {
    /// `base + offset`, kept in `buffer`.
    pub(super) fn new(simd: Simd, base: &Row, offset: u32, buffer: &'a mut Row) -> Self {
        let highest = simd.run(
            buffer,
            #[inline(always)]
            move |buffer| {
                let mut highest = 0;
                for (sum, base) in buffer.iter_mut().zip(base.iter()) {
                    *sum = base.wrapping_add(offset);
                    highest = highest.max(*sum);
                }
                highest
            },
        );
        Self {
            lanes: buffer,
            highest,
        }
    }

    /// Offsets that are checked one by one.
    pub(super) fn unbounded(lanes: &'a Row) -> Self {
        Self {
            lanes,
            highest: u32::MAX,
        }
    }
}

impl<'a> Lds<'a> {
    pub(crate) const MOST_BYTES: u32 = 1 << 16;

    pub(crate) fn new(buffer: &'a mut RowBuffer, size: u32, simd: Simd) -> Result<Self, FaultKind> {
        let bytes: &mut [u8] =
            bytemuck::cast_slice_mut(buffer.rows(STORAGE_BYTES / size_of::<Row>())?);
        Ok(Self {
            bytes: bytes.try_into().expect("whole rows"),
            size: size.min(Self::MOST_BYTES),
            simd,
        })
    }

    /// How many of `bytes` at `offset` take effect.
    fn in_range(&self, offset: u32, bytes: usize) -> usize {
        let room = self.size.saturating_sub(offset) as usize;
        if room >= bytes { bytes } else { room & !3 }
    }

    /// Loads a dword for every lane from `rows[address] + offset`, if each run of lanes stays in a
    /// window that starts at its first lane and lies in the allocation. Tells whether it did.
    ///
    /// Belongs in the body of [`Simd::run_with_self`].
    #[inline(always)]
    pub(super) fn load_nearby(
        &self,
        simd: Simd,
        rows: &mut [Row],
        address: u16,
        offset: u32,
        result: u16,
    ) -> bool {
        let addresses = rows[usize::from(address)].runs();
        let mut starts = [0; LANES / RUN];
        for (start, run) in starts.iter_mut().zip(addresses) {
            *start = run[0].wrapping_add(offset);
            if u64::from(*start) + 4 * WINDOW as u64 > self.size.into() {
                return false;
            }
        }
        let Some(indexes) = simd.window_indexes(addresses) else {
            return false;
        };
        let (storage, to) = (&*self.bytes, rows[usize::from(result)].runs_mut());
        for run in 0..LANES / RUN {
            let window = &storage[usize::from(starts[run] as u16)..][..4 * WINDOW];
            to[run] = simd.pick(bytemuck::from_bytes(window), indexes[run]);
        }
        true
    }

    pub(super) fn load<const BYTES: usize>(&self, offsets: Offsets, lanes: u64, to: &mut [Row]) {
        if lanes == ALL_LANES && self.in_range(offsets.highest, BYTES) == BYTES {
            let (storage, offsets) = (&*self.bytes, offsets.lanes);
            return gather_all::<BYTES>(self.simd, to, move |lane| {
                get(storage, offsets[lane], BYTES)
            });
        }
        gather::<BYTES>(to, lanes, |lane| {
            let offset = offsets.lanes[lane];
            match self.in_range(offset, BYTES) {
                bytes if bytes == BYTES => get(self.bytes, offset, BYTES),
                fewer => get(self.bytes, offset, fewer),
            }
        });
    }

    pub(super) fn store<const BYTES: usize>(&mut self, offsets: Offsets, lanes: u64, from: &[Row]) {
        if lanes == ALL_LANES && self.in_range(offsets.highest, BYTES) == BYTES {
            let (storage, offsets) = (&mut *self.bytes, offsets.lanes);
            return scatter_all::<BYTES>(self.simd, from, move |lane, data| {
                put(storage, offsets[lane], BYTES, data)
            });
        }
        scatter::<BYTES>(from, lanes, |lane, data| {
            let offset = offsets.lanes[lane];
            match self.in_range(offset, BYTES) {
                bytes if bytes == BYTES => put(self.bytes, offset, BYTES, data),
                fewer => put(self.bytes, offset, fewer, data),
            }
        });
    }

    /// Replaces 8 bytes if `wide` and otherwise 4, and returns their old value. That is atomic
    /// because a workgroup stays on one thread.
    pub(super) fn update(&mut self, offset: u32, wide: bool, change: impl Fn(u64) -> u64) -> u64 {
        let bytes = if wide { 8 } else { 4 };
        if self.in_range(offset, bytes) < bytes {
            return 0;
        }
        let [low, high, ..] = get(self.bytes, offset, bytes);
        let old = join(low, high);
        let [low, high] = split(change(old));
        put(self.bytes, offset, bytes, [low, high, 0, 0]);
        old
    }
}

#[inline(always)]
fn get(storage: &[u8; STORAGE_BYTES], offset: u32, bytes: usize) -> Data {
    let mut data = [0; 4];
    bytes_of_mut(&mut data)[..bytes]
        .copy_from_slice(&storage[usize::from(offset as u16)..][..bytes]);
    data
}

#[inline(always)]
fn put(storage: &mut [u8; STORAGE_BYTES], offset: u32, bytes: usize, data: Data) {
    storage[usize::from(offset as u16)..][..bytes].copy_from_slice(&bytes_of(&data)[..bytes]);
}
