//! Works out where each lane of a FLAT, GLOBAL, SCRATCH or MUBUF instruction lands.

use bytemuck::Zeroable;

use super::guest::Span;
use crate::bits::{Bits, join};
use crate::row::{Extent, LANES, Row, lanes_where};
use crate::wave::{Scalars, Uniform};
use crate::{FaultKind, LDS_APERTURE, PRIVATE_APERTURE, Simd};

/// The registers that make up an address. `address` is a vector register and `base` a scalar one.
pub(crate) enum Addressing {
    /// A 64-bit address, which may lie in an aperture.
    Flat {
        address: u16,
    },
    /// A 64-bit address, or a 64-bit base and a 32-bit offset.
    Global {
        address: u16,
        base: Option<u8>,
    },
    /// An offset into private memory: the sum of those that there are.
    Scratch {
        address: Option<u16>,
        base: Option<u8>,
    },
    Buffer(BufferAddressing),
}

pub(crate) struct BufferAddressing {
    /// The first of four scalar registers.
    pub(crate) descriptor: u8,
    pub(crate) index: Option<u16>,
    pub(crate) offset: Option<u16>,
    pub(crate) base_offset: Uniform,
}

/// A buffer descriptor.
pub(super) struct Descriptor {
    pub(super) base: u64,
    pub(super) stride: u32,
    /// The size: in bytes if the stride is 0, and otherwise in strides.
    pub(super) records: u32,
    swizzled: bool,
    adds_lane: bool,
    swizzles_whole_wave: bool,
    bounds: Option<Bounds>,
}

/// Which accesses lie outside a buffer. RDNA's descriptors say so, and on CDNA the instruction does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bounds {
    IndexAndOffset,
    Index,
    /// All, if the size is zero, and otherwise none.
    Emptiness,
    Bytes,
}

impl Descriptor {
    #[inline(always)]
    pub(super) fn read(scalars: &Scalars, first: u8) -> Self {
        let [base, high, records, format] = [0, 1, 2, 3].map(|index| scalars.get(first + index));
        let is_rdna = scalars.arch.is_rdna();
        let bounds = [
            Bounds::IndexAndOffset,
            Bounds::Index,
            Bounds::Emptiness,
            Bounds::Bytes,
        ];
        Self {
            bounds: is_rdna.then_some(bounds[format.field(28, 2) as usize]),
            base: join(base, high.field(0, 16)),
            stride: high.field(16, 14),
            records,
            swizzled: high.bit(31) || is_rdna && high.bit(30),
            adds_lane: format.bit(23),
            swizzles_whole_wave: format.field(21, 2) == 3,
        }
    }
}

/// The lanes that reach each space. An active lane that reaches none is outside its buffer, which
/// is no fault: it loads zero, and its store is dropped.
#[derive(Clone, Copy, Default, Zeroable)]
pub(super) struct Lanes {
    pub(super) global: u64,
    /// Global lanes of which only the first dwords are inside their buffer.
    pub(super) clipped: u64,
    pub(super) lds: u64,
    pub(super) private: u64,
}

#[derive(Zeroable)]
#[repr(C)] // Keeps the addresses aligned like the rows.
pub(super) struct Route {
    /// For global and clipped lanes.
    pub(super) addresses: [u64; LANES],
    /// For LDS and private lanes.
    pub(super) offsets: Row,
    /// For clipped lanes: the bytes from the address to the end of the buffer.
    pub(super) room: Row,
    pub(super) lanes: Lanes,
}

/// What an address is computed from.
pub(super) struct Request<'a> {
    pub(super) simd: Simd,
    pub(super) scalars: &'a Scalars,
    pub(super) rows: &'a [Row],
    /// The instruction's immediate offset.
    pub(super) offset: i32,
    pub(super) bytes: u32,
}

impl Request<'_> {
    fn row(&self, row: Option<u16>) -> &Row {
        row.map_or(&Row::ZERO, |row| &self.rows[usize::from(row)])
    }
}

impl Addressing {
    /// The addresses, if all are global, lie inside their buffer, and are offsets from one base.
    #[inline(always)]
    pub(super) fn span<'a>(
        &self,
        request: &Request,
        extent: Extent,
        buffer: &'a mut Row,
    ) -> Option<Span<'a>> {
        let (simd, scalars) = (request.simd, request.scalars);
        match self {
            &Self::Global {
                address,
                base: Some(base),
            } => {
                let base = scalars
                    .pair(base)
                    .wrapping_add_signed(request.offset.into());
                Some(Span::new(
                    simd,
                    extent,
                    base,
                    request.row(Some(address)),
                    buffer,
                ))
            }
            &Self::Global {
                address,
                base: None,
            } => {
                let (low, high) = (request.row(Some(address)), request.row(Some(address + 1)));
                let differences = simd.run(
                    &mut (),
                    #[inline(always)]
                    |()| {
                        (high[..extent.lanes()].iter()).fold(0, |bits, word| bits | word ^ high[0])
                    },
                );
                let base = join(0, high[0]).wrapping_add_signed(request.offset.into());
                (differences == 0).then(|| Span::new(simd, extent, base, low, buffer))
            }
            Self::Buffer(addressing @ BufferAddressing { index: None, .. }) => {
                let descriptor = Descriptor::read(scalars, addressing.descriptor);
                let counts_bytes = descriptor.bounds.is_none_or(|it| it == Bounds::Bytes);
                if descriptor.swizzled || descriptor.adds_lane || !counts_bytes {
                    return None;
                }
                let start = u64::from(scalars.read(addressing.base_offset) as u32)
                    + u64::from(request.offset as u32);
                let span = Span::new(
                    simd,
                    extent,
                    descriptor.base + start,
                    request.row(addressing.offset),
                    buffer,
                );
                let end = start + u64::from(span.highest_offset()) + u64::from(request.bytes);
                (end <= descriptor.records.into()).then_some(span)
            }
            _ => None,
        }
    }
}

impl Route {
    pub(super) fn find(
        &mut self,
        addressing: &Addressing,
        request: &Request,
    ) -> Result<(), FaultKind> {
        let (simd, scalars, offset) = (request.simd, request.scalars, request.offset);
        self.lanes = Lanes {
            global: scalars.exec(),
            ..Lanes::default()
        };
        match *addressing {
            Addressing::Global {
                address,
                base: Some(base),
            } => {
                let base = scalars.pair(base).wrapping_add_signed(offset.into());
                self.set_addresses(simd, base, request.row(Some(address)), &Row::ZERO);
            }
            Addressing::Global {
                address,
                base: None,
            }
            | Addressing::Flat { address } => {
                let (low, high) = (request.row(Some(address)), request.row(Some(address + 1)));
                self.set_addresses(simd, i64::from(offset) as u64, low, high);
                if matches!(addressing, Addressing::Flat { .. }) {
                    self.divert_apertures(request, low, high)?;
                }
            }
            Addressing::Scratch { address, base } => {
                let uniform = base
                    .map_or(0, |base| scalars.get(base))
                    .wrapping_add_signed(offset);
                let offsets = request.row(address);
                self.set_private(request, scalars.scratch_base(), uniform, offsets)?;
            }
            Addressing::Buffer(ref buffer) => self.find_in_buffer(buffer, request)?,
        }
        Ok(())
    }

    fn set_addresses(&mut self, simd: Simd, base: u64, low: &Row, high: &Row) {
        simd.run(
            &mut self.addresses,
            #[inline(always)]
            move |addresses| {
                for lane in 0..LANES {
                    addresses[lane] = base.wrapping_add(join(low[lane], high[lane]));
                }
            },
        );
    }

    /// Sends every lane to private memory.
    fn set_private(
        &mut self,
        request: &Request,
        wave_base: u64,
        uniform: u32,
        offsets: &Row,
    ) -> Result<(), FaultKind> {
        let start = lane_offset(wave_base)?.wrapping_add(uniform);
        self.offsets.update(request.simd, move |lane, _| {
            start.wrapping_add(offsets[lane])
        });
        self.lanes = Lanes {
            private: request.scalars.exec(),
            ..Lanes::default()
        };
        Ok(())
    }

    /// The aperture is chosen before the immediate offset is added.
    fn divert_apertures(
        &mut self,
        request: &Request,
        low: &Row,
        high: &Row,
    ) -> Result<(), FaultKind> {
        let [lds, private] = [LDS_APERTURE, PRIVATE_APERTURE].map(|aperture| {
            self.lanes.global
                & lanes_where(request.simd, move |lane| {
                    high[lane] == (aperture >> 32) as u32
                })
        });
        if lds | private == 0 {
            return Ok(());
        }
        let private_start = match private {
            0 => 0,
            _ => lane_offset(request.scalars.scratch_base())?,
        };
        let offset = request.offset;
        self.offsets.update(request.simd, move |lane, _| {
            let start = if high[lane] == (PRIVATE_APERTURE >> 32) as u32 {
                private_start
            } else {
                0
            };
            low[lane].wrapping_add(start).wrapping_add_signed(offset)
        });
        self.lanes = Lanes {
            global: self.lanes.global & !(lds | private),
            clipped: 0,
            lds,
            private,
        };
        Ok(())
    }

    fn find_in_buffer(
        &mut self,
        buffer: &BufferAddressing,
        request: &Request,
    ) -> Result<(), FaultKind> {
        let (simd, bytes, immediate) = (request.simd, request.bytes, request.offset as u32);
        let descriptor = Descriptor::read(request.scalars, buffer.descriptor);
        let base_offset = request.scalars.read(buffer.base_offset) as u32;
        let base = descriptor.base + u64::from(base_offset);
        let offsets = request.row(buffer.offset);

        if descriptor.swizzled {
            if !descriptor.adds_lane || !descriptor.swizzles_whole_wave || buffer.index.is_some() {
                return Err(FaultKind::Unsupported(
                    "a swizzled buffer other than private memory",
                ));
            }
            return self.set_private(request, base, immediate, offsets);
        }

        self.set_addresses(simd, base + u64::from(immediate), offsets, &Row::ZERO);
        let structured = buffer.index.is_some() || descriptor.adds_lane;
        let has_records = structured && descriptor.stride != 0;
        let indexes = || {
            let indexes = request.row(buffer.index).iter().zip(0..);
            indexes.map(|(index, lane)| index.wrapping_add(lane * u32::from(descriptor.adds_lane)))
        };
        if has_records {
            for (address, index) in self.addresses.iter_mut().zip(indexes()) {
                *address += u64::from(index) * u64::from(descriptor.stride);
            }
        }
        let implied = if has_records {
            Bounds::Index
        } else {
            Bounds::Bytes
        };
        match descriptor.bounds.unwrap_or(implied) {
            Bounds::Bytes => {
                let size =
                    descriptor
                        .records
                        .saturating_sub(if structured { 0 } else { base_offset });
                let end = size.saturating_sub(immediate);
                self.room
                    .update(simd, move |lane, _| end.saturating_sub(offsets[lane]));
            }
            Bounds::Emptiness => self
                .room
                .splat(simd, bytes * u32::from(descriptor.records != 0)),
            bounds => {
                let end = descriptor.stride.saturating_sub(immediate);
                for (lane, index) in indexes().enumerate() {
                    self.room[lane] = match bounds {
                        _ if index >= descriptor.records => 0,
                        Bounds::Index => bytes,
                        _ => end.saturating_sub(offsets[lane]),
                    };
                }
            }
        }

        let (room, active) = (&self.room, self.lanes.global);
        let with_room = |bytes: u32| active & lanes_where(simd, move |lane| room[lane] >= bytes);
        self.lanes.global = with_room(bytes);
        if self.lanes.global != active && bytes > 4 {
            self.lanes.clipped = with_room(4) & !self.lanes.global;
        }
        Ok(())
    }
}

/// A wave's base counts the bytes of all 64 lanes, where an offset counts those of one.
fn lane_offset(wave_base: u64) -> Result<u32, FaultKind> {
    u32::try_from(wave_base / LANES as u64)
        .ok()
        .filter(|_| wave_base.is_multiple_of(size_of::<Row>() as u64))
        .ok_or(FaultKind::Unsupported(
            "private memory at a base that the launch did not give",
        ))
}
