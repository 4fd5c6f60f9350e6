//! What one lane loads or stores, and how that lies in its registers.

use crate::Simd;
use crate::bits::Bits;
use crate::row::{ALL_LANES, LANES, Row, each_lane};

/// A lane's data, from the low end. What lies beyond the size of the access is zero or ignored.
pub(super) type Data = [u32; 4];

/// With SRAM ECC on, as on every gfx90a, a load into half of a register clears the other half.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    U8,
    I8,
    U16,
    I16,
    B32,
    B64,
    B96,
    B128,
    /// Sign-extended to the low half.
    I8Low,
    U8High,
    I8High,
    U16High,
}

impl Element {
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 | Self::I8Low | Self::U8High | Self::I8High => 1,
            Self::U16 | Self::I16 | Self::U16High => 2,
            Self::B32 => 4,
            Self::B64 => 8,
            Self::B96 => 12,
            Self::B128 => 16,
        }
    }

    /// Moves a zero-extended byte or half to its place in the given lanes.
    #[inline]
    pub(super) fn extend(self, simd: Simd, row: &mut Row, lanes: u64) {
        let (signed_width, shift, mask) = match self {
            Self::I8 => (8, 0, u32::MAX),
            Self::I16 => (16, 0, u32::MAX),
            Self::I8Low => (8, 0, 0xffff),
            Self::I8High => (8, 16, u32::MAX),
            Self::U8High | Self::U16High => (32, 16, u32::MAX),
            _ => return,
        };
        let mut extended = *row;
        extended.update(simd, move |_, word| {
            (word.signed_field(0, signed_width) as u32) << shift & mask
        });
        row.blend(simd, &extended, lanes);
    }

    /// The rows that hold what a store of `registers` writes, at their low end.
    pub(super) fn stored<'a>(
        self,
        simd: Simd,
        registers: &'a [Row],
        buffer: &'a mut [Row; 1],
    ) -> &'a [Row] {
        if !matches!(self, Self::U8High | Self::U16High) {
            return registers;
        }
        let register = &registers[0];
        buffer[0].update(simd, move |lane, _| register[lane] >> 16);
        buffer
    }
}

/// Calls a method whose constant parameter is the size of an element.
macro_rules! sized {
    ($element:expr, $space:ident.$method:ident $arguments:tt) => {
        match $element.bytes() {
            1 => $space.$method::<1> $arguments,
            2 => $space.$method::<2> $arguments,
            4 => $space.$method::<4> $arguments,
            8 => $space.$method::<8> $arguments,
            12 => $space.$method::<12> $arguments,
            _ => $space.$method::<16> $arguments,
        }
    };
}
pub(super) use sized;

/// Calls `visit` with each lane of `lanes`, and with no other.
#[inline(always)]
fn for_lanes(lanes: u64, mut visit: impl FnMut(usize)) {
    if lanes == ALL_LANES {
        (0..LANES).for_each(&mut visit);
    } else {
        each_lane(lanes).for_each(visit);
    }
}

/// Fills the given lanes of the registers with what `read` gives for each.
#[inline(always)]
pub(super) fn gather<const BYTES: usize>(
    to: &mut [Row],
    lanes: u64,
    mut read: impl FnMut(usize) -> Data,
) {
    let to = &mut to[..BYTES.div_ceil(4)];
    for_lanes(
        lanes,
        #[inline(always)]
        |lane| {
            let data = read(lane);
            for index in 0..BYTES.div_ceil(4) {
                to[index].0[lane] = data[index];
            }
        },
    );
}

/// Hands the given lanes of the registers to `write`, in ascending order.
#[inline(always)]
pub(super) fn scatter<const BYTES: usize>(
    from: &[Row],
    lanes: u64,
    mut write: impl FnMut(usize, Data),
) {
    let from = &from[..BYTES.div_ceil(4)];
    for_lanes(
        lanes,
        #[inline(always)]
        |lane| {
            let mut data = [0; 4];
            for index in 0..BYTES.div_ceil(4) {
                data[index] = from[index].0[lane];
            }
            write(lane, data);
        },
    );
}
