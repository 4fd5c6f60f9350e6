//! The formats of one, two or four equal channels.

use self::Number::*;
use crate::bits::Bits;
use crate::float::{from_half, to_half};

/// Four channels or components as registers hold them: integers, or the bits of `f32`.
pub(super) type Texel = [u32; 4];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    /// From 0 to 1.
    Fraction,
    /// From -1 to 1.
    SignedFraction,
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy)]
pub(super) struct Format {
    channels: u32,
    bits: u32,
    number: Number,
}

/// The channels, their bits, CDNA's number for that, and RDNA's for it with unsigned integers.
const LAYOUTS: [[u32; 4]; 9] = [
    [1, 8, 1, 5],
    [1, 16, 2, 11],
    [2, 8, 3, 18],
    [1, 32, 4, 20],
    [2, 16, 5, 27],
    [4, 8, 10, 46],
    [2, 32, 11, 48],
    [4, 16, 12, 55],
    [4, 32, 14, 61],
];

/// CDNA's number for each kind, and how far RDNA's is from that of unsigned integers.
const NUMBERS: [(Number, u32, i32); 5] = [
    (Fraction, 0, -4),
    (SignedFraction, 1, -3),
    (Unsigned, 4, 0),
    (Signed, 5, 1),
    (Float, 7, 2),
];

impl Format {
    /// Each format, with CDNA's two numbers for it and RDNA's one.
    fn all() -> impl Iterator<Item = (Self, [u32; 2], u32)> {
        let all = LAYOUTS
            .into_iter()
            .flat_map(|[channels, bits, layout, unsigned]| {
                NUMBERS.map(|(number, kind, step)| {
                    let format = Self {
                        channels,
                        bits,
                        number,
                    };
                    (format, [layout, kind], unsigned.wrapping_add_signed(step))
                })
            });
        all.filter(|(format, ..)| {
            !matches!(
                (format.number, format.bits),
                (Float, 8) | (Fraction | SignedFraction, 32)
            )
        })
    }

    pub(super) fn of_parts(layout: u32, kind: u32) -> Option<Self> {
        Self::all().find_map(|(format, parts, _)| (parts == [layout, kind]).then_some(format))
    }

    pub(super) fn numbered(wanted: u32) -> Option<Self> {
        Self::all().find_map(|(format, _, number)| (number == wanted).then_some(format))
    }

    pub(super) fn bytes(self) -> usize {
        (self.channels * self.bits / 8) as usize
    }

    pub(super) fn is_integer(self) -> bool {
        matches!(self.number, Unsigned | Signed)
    }

    pub(super) fn one(self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }

    fn largest(self) -> i64 {
        let is_signed = matches!(self.number, Signed | SignedFraction);
        (1 << (self.bits - u32::from(is_signed))) - 1
    }

    /// The word of each channel in memory, and its first bit there.
    fn places(self) -> impl Iterator<Item = (usize, u32)> {
        (0..self.channels).map(move |it| ((it * self.bits / 32) as usize, it * self.bits % 32))
    }

    pub(super) fn unpack(self, stored: [u32; 4]) -> Texel {
        let mut texel = Texel::default();
        for (channel, (word, low)) in texel.iter_mut().zip(self.places()) {
            let (unsigned, signed) = match self.bits {
                32 => (stored[word], stored[word] as i32),
                bits => (
                    stored[word].field(low, bits),
                    stored[word].signed_field(low, bits),
                ),
            };
            let largest = self.largest() as f32;
            *channel = match self.number {
                Fraction => (unsigned as f32 / largest).to_bits(),
                SignedFraction => (signed as f32 / largest).max(-1.0).to_bits(),
                Signed => signed as u32,
                Float if self.bits == 16 => from_half(unsigned).to_bits(),
                Unsigned | Float => unsigned,
            };
        }
        texel
    }

    /// Values that are too large saturate.
    pub(super) fn pack(self, texel: Texel) -> [u32; 4] {
        let (mut stored, largest) = ([0; 4], self.largest());
        for (channel, (word, low)) in texel.into_iter().zip(self.places()) {
            let real = f32::from_bits(channel);
            let scaled = |least| (real.clamp(least, 1.0) * largest as f32).round_ties_even() as i32;
            let bits = match self.number {
                Fraction => scaled(0.0) as u32,
                SignedFraction => scaled(-1.0) as u32,
                Unsigned => i64::from(channel).min(largest) as u32,
                Signed => i64::from(channel as i32).clamp(-largest - 1, largest) as u32,
                Float if self.bits == 16 => to_half(real),
                Float => channel,
            };
            stored[word] |= (bits & u32::MAX >> (32 - self.bits)) << low;
        }
        stored
    }
}
