//! A workgroup's local data share.
//!
//! As on the hardware, an access beyond the workgroup's allocation is no fault: dword by dword,
//! loads give zero and stores are dropped.

use bytemuck::{Zeroable, bytes_of, bytes_of_mut};

use super::element::{Data, gather, gather_all, scatter, scatter_all};
use super::race::{TouchKind, Watch};
use crate::bits::{join, split};
use crate::row::{Extent, LANES, Row, RowBuffer, each_lane};
use crate::simd::{OCTET, RUN, WINDOW};
use crate::{FaultKind, Simd};

/// A power of two that is no less than the LDS of any target.
const REACH: usize = 256 << 10;
/// With a spare row, so that an access at any offset modulo the reach needs no bounds check.
const STORAGE_BYTES: usize = REACH + size_of::<Row>();

pub(crate) struct Lds<'a> {
    bytes: &'a mut [u8; STORAGE_BYTES],
    size: u32,
    simd: Simd,
    /// Hears of every access, if races are looked for.
    pub(crate) watch: Option<Watch<'a>>,
}

/// The offset that each lane accesses.
#[derive(Clone, Copy)]
pub(super) struct Offsets<'a> {
    lanes: &'a Row,
    highest: u32,
}

impl<'a> Offsets<'a> {
    /// `base + offset` for these lanes, kept in `buffer`.
    pub(super) fn new(
        simd: Simd,
        lanes: u64,
        base: &Row,
        offset: u32,
        buffer: &'a mut Row,
    ) -> Self {
        let highest = simd.run(
            buffer,
            #[inline(always)]
            move |buffer| {
                let mut highest = 0;
                let sums = &mut buffer[..Extent::around(lanes).lanes()];
                for (sum, base) in sums.iter_mut().zip(base.iter()) {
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

/// The lanes' addresses, made ready for many loads of a dword at some offset from them.
#[derive(Clone, Copy, Zeroable)]
pub(crate) struct Gather {
    addresses: Row,
    /// How many dwords each address lies past the first of its octet, if that is less than 8.
    indexes: Row,
    spread: Spread,
}

/// How the lanes of every octet lie.
#[derive(Clone, Copy, Zeroable)]
#[repr(u8)]
enum Spread {
    Anywhere = 0,
    WithinEightDwords,
    InARow,
    Together,
}

impl<'a> Lds<'a> {
    pub(crate) fn new(buffer: &'a mut RowBuffer, size: u32, simd: Simd) -> Result<Self, FaultKind> {
        let bytes: &mut [u8] =
            bytemuck::cast_slice_mut(buffer.rows(STORAGE_BYTES / size_of::<Row>())?);
        Ok(Self {
            bytes: bytes.try_into().expect("whole rows"),
            size: size.min(REACH as u32),
            simd,
            watch: None,
        })
    }

    /// How many of `bytes` at `offset` take effect.
    fn in_range(&self, offset: u32, bytes: usize) -> usize {
        let room = self.size.saturating_sub(offset) as usize;
        if room >= bytes { bytes } else { room & !3 }
    }

    /// Loads a dword for every lane of the extent from `rows[address] + offset`, if each run of
    /// lanes stays in a window that starts at its first lane and lies in the allocation. Tells
    /// whether it did.
    ///
    /// Belongs in the body of [`Simd::run_with_self`].
    #[inline(always)]
    pub(super) fn load_nearby(
        &self,
        simd: Simd,
        extent: Extent,
        rows: &mut [Row],
        address: u16,
        offset: u32,
        result: u16,
    ) -> bool {
        let places = [address, result].map(usize::from);
        match extent {
            _ if self.watch.is_some() => false,
            Extent::All => self.load_runs::<{ LANES / RUN }>(simd, rows, places, offset),
            Extent::Low => self.load_runs::<{ LANES / RUN / 2 }>(simd, rows, places, offset),
        }
    }

    #[inline(always)]
    fn load_runs<const RUNS: usize>(
        &self,
        simd: Simd,
        rows: &mut [Row],
        [address, result]: [usize; 2],
        offset: u32,
    ) -> bool {
        let Some(addresses) = rows[address].runs().first_chunk::<RUNS>() else {
            return false;
        };
        let mut starts = [0; RUNS];
        for (start, run) in starts.iter_mut().zip(addresses) {
            *start = run[0].wrapping_add(offset);
            if u64::from(*start) + 4 * WINDOW as u64 > self.size.into() {
                return false;
            }
        }
        let Some(indexes) = simd.window_indexes(addresses) else {
            return false;
        };
        let (storage, to) = (&*self.bytes, rows[result].runs_mut());
        for run in 0..RUNS {
            let window = &storage[starts[run] as usize % REACH..][..4 * WINDOW];
            to[run] = simd.pick(bytemuck::from_bytes(window), indexes[run]);
        }
        true
    }

    /// Readies `gather` for the first `N` lanes, and tells whether [`Self::gather`] may serve them
    /// with every offset up to the furthest.
    #[inline(always)]
    pub(crate) fn plan_gather<const N: usize>(
        &self,
        addresses: &Row,
        furthest_offset: u32,
        gather: &mut Gather,
    ) -> bool {
        let (addresses, mut indexes) = (*addresses, Row::ZERO);
        let (mut highest, mut distances, mut detours) = (0, 0, 0);
        for lane in 0..N {
            let distance = addresses[lane].wrapping_sub(addresses[lane / OCTET * OCTET]);
            (highest, distances) = (addresses[lane].max(highest), distances | distance);
            detours |= distance ^ (4 * (lane % OCTET) as u32);
            indexes[lane] = distance / 4;
        }
        let spread = match (distances, detours) {
            (0, _) => Spread::Together,
            (_, 0) => Spread::InARow,
            _ if distances & !(4 * (OCTET as u32 - 1)) == 0 => Spread::WithinEightDwords,
            _ => Spread::Anywhere,
        };
        *gather = Gather {
            addresses,
            indexes,
            spread,
        };
        let end = u64::from(highest) + u64::from(furthest_offset) + 4;
        self.watch.is_none() && end <= self.size.into()
    }

    /// Belongs in the body of [`Simd::run_with_self`].
    #[inline(always)]
    pub(crate) fn gather<const N: usize>(
        &self,
        simd: Simd,
        gather: &Gather,
        offset: u32,
        to: &mut Row,
    ) {
        let window = |octet: usize| -> &[[u8; 4]; OCTET] {
            let start = (gather.addresses[OCTET * octet] + offset) as usize % REACH;
            bytemuck::from_bytes(&self.bytes[start..][..4 * OCTET])
        };
        let (octets, indexes) = (
            to[..N].as_chunks_mut().0.iter_mut().enumerate(),
            gather.indexes.as_chunks().0,
        );
        match gather.spread {
            Spread::Together => {
                octets.for_each(|(at, to)| *to = [u32::from_le_bytes(window(at)[0]); OCTET])
            }
            Spread::InARow => octets.for_each(|(at, to)| *to = bytemuck::cast(*window(at))),
            Spread::WithinEightDwords => {
                for (at, to) in octets {
                    *to = simd.pick_octet(window(at), indexes[at]);
                }
            }
            Spread::Anywhere => {
                for (word, address) in to[..N].iter_mut().zip(gather.addresses.iter()) {
                    *word = get(self.bytes, address + offset, 4)[0];
                }
            }
        }
    }

    /// Tells the watch of a load, or of a store of `from`.
    #[cold]
    fn report<const BYTES: usize>(&mut self, offsets: &Row, lanes: u64, from: Option<&[Row]>) {
        let Some(mut watch) = self.watch.take() else {
            return;
        };
        let reach = |lane: usize| (offsets[lane], self.in_range(offsets[lane], BYTES));
        match from {
            None => {
                each_lane(lanes).for_each(|lane| watch.note(TouchKind::Read, reach(lane), true))
            }
            Some(from) => scatter::<BYTES>(from, lanes, |lane, data| {
                let (offset, bytes) = reach(lane);
                let old = get(self.bytes, offset, bytes);
                let changes = bytes_of(&old)[..bytes] != bytes_of(&data)[..bytes];
                watch.note(TouchKind::Write, (offset, bytes), changes);
            }),
        }
        self.watch = Some(watch);
    }

    pub(super) fn load<const BYTES: usize>(
        &mut self,
        offsets: Offsets,
        lanes: u64,
        to: &mut [Row],
    ) {
        if self.watch.is_some() {
            self.report::<BYTES>(offsets.lanes, lanes, None);
        }
        if let Some(extent) = Extent::exactly(lanes)
            && self.in_range(offsets.highest, BYTES) == BYTES
        {
            let (storage, offsets) = (&*self.bytes, offsets.lanes);
            return gather_all::<BYTES>(self.simd, extent, to, move |lane| {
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
        if self.watch.is_some() {
            self.report::<BYTES>(offsets.lanes, lanes, Some(from));
        }
        if let Some(extent) = Extent::exactly(lanes)
            && self.in_range(offsets.highest, BYTES) == BYTES
        {
            let (storage, offsets) = (&mut *self.bytes, offsets.lanes);
            return scatter_all::<BYTES>(self.simd, extent, from, move |lane, data| {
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
        if let Some(watch) = &mut self.watch {
            watch.note(TouchKind::Atomic, (offset, bytes), true);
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
    bytes_of_mut(&mut data)[..bytes].copy_from_slice(&storage[offset as usize % REACH..][..bytes]);
    data
}

#[inline(always)]
fn put(storage: &mut [u8; STORAGE_BYTES], offset: u32, bytes: usize, data: Data) {
    storage[offset as usize % REACH..][..bytes].copy_from_slice(&bytes_of(&data)[..bytes]);
}
