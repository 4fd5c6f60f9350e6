//! The 8-bit floats. The same bits mean half as much in the FNUZ flavour as in the OCP one, so each
//! flavour has types of its own.

use std::cmp::Ordering;
use std::fmt;

use bytemuck::{Pod, Zeroable};

use crate::Fp8Flavor;

/// One of the four 8-bit floats.
pub trait Fp8: Pod + Into<f32> + sealed::Sealed {
    /// Its flavour, which must be the [GPU's](crate::Capabilities::fp8) to compute with it.
    const FLAVOR: Fp8Flavor;

    /// The nearest value, ties to even. What is too large, infinity too, gives the largest.
    fn from_f32(value: f32) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

const SIGN: u8 = 0x80;

struct Format {
    flavor: Fp8Flavor,
    fraction_bits: u32,
    bias: i32,
    /// The bits of the largest finite value.
    max: u8,
    infinity: Option<u8>,
}

impl Format {
    fn decode(&self, bits: u8) -> f32 {
        let magnitude = bits & !SIGN;
        let value = match magnitude {
            0 if bits == SIGN && self.flavor == Fp8Flavor::Fnuz => f32::NAN,
            _ if Some(magnitude) == self.infinity => f32::INFINITY,
            _ if magnitude > self.max => f32::NAN,
            _ => {
                // Subnormal numbers have the steps of the first exponent.
                let exponent = (magnitude >> self.fraction_bits).max(1);
                let steps = magnitude - ((exponent - 1) << self.fraction_bits);
                f32::from(steps) * self.step(exponent.into())
            }
        };
        if bits & SIGN == 0 { value } else { -value }
    }

    fn encode(&self, value: f32) -> u8 {
        let is_fnuz = self.flavor == Fp8Flavor::Fnuz;
        if value.is_nan() {
            return if is_fnuz { SIGN } else { !SIGN };
        }
        let size = value.abs().min(self.decode(self.max));
        let exponent = ((size.to_bits() >> 23).cast_signed() - 127 + self.bias).max(1);
        let steps = (size / self.step(exponent)).round_ties_even() as u8;
        let magnitude = (((exponent - 1) as u8) << self.fraction_bits) + steps;
        let has_sign = value.is_sign_negative() && !(is_fnuz && magnitude == 0);
        if has_sign {
            magnitude | SIGN
        } else {
            magnitude
        }
    }

    /// The distance between neighbours that have this stored exponent.
    fn step(&self, exponent: i32) -> f32 {
        let power = exponent - self.bias - self.fraction_bits.cast_signed();
        f32::from_bits((power + 127).cast_unsigned() << 23)
    }
}

macro_rules! floats {
    ($($(#[$attribute:meta])* $name:ident = $format:expr;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name(u8);

        impl $name {
            const FORMAT: Format = $format;
            /// The largest finite value.
            pub const MAX: Self = Self(Self::FORMAT.max);

            /// The value with these bits.
            pub const fn from_bits(bits: u8) -> Self {
                Self(bits)
            }

            /// Its bits.
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// The nearest value, ties to even. What is too large, infinity too, gives the largest.
            pub fn from_f32(value: f32) -> Self {
                Self(Self::FORMAT.encode(value))
            }

            /// Its exact value.
            pub fn to_f32(self) -> f32 {
                Self::FORMAT.decode(self.0)
            }
        }

        impl Fp8 for $name {
            const FLAVOR: Fp8Flavor = Self::FORMAT.flavor;

            fn from_f32(value: f32) -> Self {
                Self::from_f32(value)
            }
        }

        impl sealed::Sealed for $name {}

        // SAFETY: a transparent byte.
        unsafe impl Zeroable for $name {}
        // SAFETY: a transparent byte, of which every value is valid.
        unsafe impl Pod for $name {}

        impl From<$name> for f32 {
            fn from(value: $name) -> Self {
                value.to_f32()
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.to_f32(), f)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.to_f32(), f)
            }
        }
    )*};
}

floats! {
    /// OCP's 8-bit float with 4 exponent bits. It reaches 448, and has no infinity.
    #[doc(alias("__hip_fp8_e4m3", "HIP_R_8F_E4M3"))]
    F8E4M3 = Format { flavor: Fp8Flavor::Ocp, fraction_bits: 3, bias: 7, max: 0x7e, infinity: None };
    /// OCP's 8-bit float with 5 exponent bits. It reaches 57344.
    #[doc(alias("__hip_fp8_e5m2", "HIP_R_8F_E5M2", "bf8"))]
    F8E5M2 = Format { flavor: Fp8Flavor::Ocp, fraction_bits: 2, bias: 15, max: 0x7b, infinity: Some(0x7c) };
    /// The MI300's 8-bit float with 4 exponent bits. It reaches 240, and has no infinity or -0.
    #[doc(alias("__hip_fp8_e4m3_fnuz", "HIP_R_8F_E4M3_FNUZ"))]
    F8E4M3Fnuz = Format { flavor: Fp8Flavor::Fnuz, fraction_bits: 3, bias: 8, max: 0x7f, infinity: None };
    /// The MI300's 8-bit float with 5 exponent bits. It reaches 57344, and has no infinity or -0.
    #[doc(alias("__hip_fp8_e5m2_fnuz", "HIP_R_8F_E5M2_FNUZ"))]
    F8E5M2Fnuz = Format { flavor: Fp8Flavor::Fnuz, fraction_bits: 2, bias: 16, max: 0x7f, infinity: None };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extremes_are_the_published_ones() {
        let limits = |format: Format| [format.decode(1), format.decode(format.max)];
        assert_eq!(limits(F8E4M3::FORMAT), [1.0 / 512.0, 448.0]);
        assert_eq!(limits(F8E5M2::FORMAT), [1.0 / 65536.0, 57344.0]);
        assert_eq!(limits(F8E4M3Fnuz::FORMAT), [1.0 / 1024.0, 240.0]);
        assert_eq!(limits(F8E5M2Fnuz::FORMAT), [1.0 / 131072.0, 57344.0]);
        assert_eq!(F8E4M3Fnuz::from_f32(-0.0).to_bits(), 0);
    }

    #[test]
    fn e5m2_is_the_upper_half_of_an_f16() {
        for bits in 0..=255 {
            let wanted = half::f16::from_bits(u16::from(bits) << 8).to_f32();
            assert_eq!(F8E5M2::from_bits(bits).to_string(), wanted.to_string());
        }
    }

    #[test]
    fn rounding_goes_to_the_nearest_and_ties_to_even() {
        for format in [
            F8E4M3::FORMAT,
            F8E5M2::FORMAT,
            F8E4M3Fnuz::FORMAT,
            F8E5M2Fnuz::FORMAT,
        ] {
            for bits in 0..format.max {
                let (low, high) = (format.decode(bits), format.decode(bits + 1));
                let tie = low.midpoint(high);
                let rounded = [low, tie.next_down(), tie, tie.next_up()].map(|x| format.encode(x));
                assert_eq!(rounded, [bits, bits, bits + bits % 2, bits + 1]);
                assert_eq!(format.encode(-high), SIGN | (bits + 1));
            }
            assert_eq!(format.encode(f32::INFINITY), format.max);
            assert!(format.decode(format.encode(f32::NAN)).is_nan());
        }
    }
}
