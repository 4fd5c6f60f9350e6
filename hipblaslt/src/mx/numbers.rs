//! The two number types that only the MX formats have.

use std::fmt;

use bytemuck::{Pod, Zeroable};

/// The scale of a block: a power of two from 2⁻¹²⁷ to 2¹²⁷, or NaN.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
#[doc(alias = "HIP_R_8F_UE8M0")]
pub struct E8M0(u8);

impl E8M0 {
    /// The value with these bits: its exponent plus 127, or 255 for NaN.
    pub const fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    /// Its bits.
    pub const fn to_bits(self) -> u8 {
        self.0
    }

    /// Two to this power, or to the nearest that there is.
    pub fn from_exponent(exponent: i32) -> Self {
        Self((exponent.clamp(-127, 127) + 127) as u8)
    }

    /// Its value, exactly.
    pub fn to_f32(self) -> f32 {
        match self.0 {
            0 => f32::MIN_POSITIVE / 2.0,
            255 => f32::NAN,
            bits => f32::from_bits(u32::from(bits) << 23),
        }
    }
}

/// Two 4-bit floats in a byte, the first in its low half. Their sizes are 0, 0.5, 1, 1.5, 2, 3, 4 and 6.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
#[doc(alias("HIP_R_4F_E2M1", "fp4"))]
pub struct F4E2M1x2(u8);

const SIZES: [f32; 8] = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0];

impl F4E2M1x2 {
    /// The pair with these bits.
    pub const fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    /// Its bits.
    pub const fn to_bits(self) -> u8 {
        self.0
    }

    /// The nearest values, ties to even. What is too large gives the largest. There is no NaN, so
    /// that gives zero: mark its block with a [scale](E8M0) that is NaN.
    pub fn from_f32(values: [f32; 2]) -> Self {
        let [low, high] = values.map(|value| {
            let is_past = |below: &usize| {
                let middle = (SIZES[*below] + SIZES[below + 1]) / 2.0;
                value.abs() > middle || (value.abs() == middle && below % 2 == 1)
            };
            (0..7).filter(is_past).count() as u8 | u8::from(value.is_sign_negative()) << 3
        });
        Self(low | high << 4)
    }

    /// Its values, exactly.
    pub fn to_f32(self) -> [f32; 2] {
        [self.0, self.0 >> 4].map(|bits| {
            let size = SIZES[usize::from(bits & 7)];
            if bits & 8 == 0 { size } else { -size }
        })
    }
}

macro_rules! bytes {
    ($($type:ty),*) => {$(
        // SAFETY: it is a byte, and any is valid.
        unsafe impl Zeroable for $type {}
        // SAFETY: the same.
        unsafe impl Pod for $type {}

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.to_f32().fmt(f)
            }
        }
    )*};
}

bytes!(E8M0, F4E2M1x2);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn four_bits_round_to_the_nearest_even() {
        for pair in (0..=255).map(F4E2M1x2::from_bits) {
            assert_eq!(F4E2M1x2::from_f32(pair.to_f32()), pair);
        }
        let round = |value| F4E2M1x2::from_f32([value, 0.0]).to_f32()[0];
        let given = [
            0.25,
            0.26,
            0.75,
            1.25,
            1.75,
            2.5,
            3.5,
            5.0,
            -5.1,
            f32::INFINITY,
            f32::NAN,
        ];
        assert_eq!(
            given.map(round),
            [0.0, 0.5, 1.0, 1.0, 2.0, 2.0, 4.0, 4.0, -6.0, 6.0, 0.0]
        );
        assert_eq!(F4E2M1x2::from_f32([1.0, -6.0]).to_bits(), 0xf2);
    }

    #[test]
    fn scales_are_powers_of_two() {
        for exponent in -127..=127 {
            assert_eq!(
                f64::from(E8M0::from_exponent(exponent).to_f32()),
                2f64.powi(exponent)
            );
        }
        assert_eq!(E8M0::from_exponent(i32::MAX).to_bits(), 254);
        assert!(E8M0::from_bits(255).to_f32().is_nan());
    }
}
