//! The kinds of number that both Rust and a kernel know.

use std::any::TypeId;

use num_complex::Complex;

macro_rules! scalars {
    ($($variant:ident = $name:literal $bytes:literal),*) => {
        /// A kind of number.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Scalar {
            $(#[doc = $name] $variant),*
        }

        impl Scalar {
            /// By their numbers, which bundles store. So new ones go last.
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            /// Rust's name for it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// Its size.
            pub fn bytes(self) -> usize {
                match self { $(Self::$variant => $bytes),* }
            }
        }
    };
}

scalars!(
    Bool = "bool" 1, Char = "i8" 1, I8 = "i8" 1, U8 = "u8" 1, I16 = "i16" 2, U16 = "u16" 2,
    I32 = "i32" 4, U32 = "u32" 4, I64 = "i64" 8, U64 = "u64" 8, Isize = "isize" 8, Usize = "usize" 8,
    F16 = "f16" 2, Bf16 = "bf16" 2, F32 = "f32" 4, F64 = "f64" 8,
    F8E4M3 = "F8E4M3" 1, F8E5M2 = "F8E5M2" 1, F8E4M3Fnuz = "F8E4M3Fnuz" 1, F8E5M2Fnuz = "F8E5M2Fnuz" 1
);

impl Scalar {
    /// What `T` is or is made of, if it is a number, a complex one or a short array. An optimised
    /// build knows that when it compiles.
    #[inline(always)]
    pub(crate) fn of<T: 'static>() -> Option<Self> {
        macro_rules! find {
            ($($variant:ident: $($type:ty),*;)*) => {$($(
                if TypeId::of::<T>() == const { TypeId::of::<$type>() } {
                    return Some(Self::$variant);
                }
            )*)*};
        }
        find! {
            F32: f32, Complex<f32>, [f32; 2], [f32; 3], [f32; 4];
            F64: f64, Complex<f64>, [f64; 2], [f64; 3], [f64; 4];
            I32: i32, [i32; 2], [i32; 3], [i32; 4];
            U32: u32, [u32; 2], [u32; 3], [u32; 4];
            Usize: usize; Isize: isize; I64: i64; U64: u64; I16: i16; U16: u16; I8: i8; U8: u8;
            Bool: bool;
            F8E4M3: crate::F8E4M3; F8E4M3Fnuz: crate::F8E4M3Fnuz;
            F8E5M2: crate::F8E5M2; F8E5M2Fnuz: crate::F8E5M2Fnuz;
        }
        #[cfg(feature = "f16")]
        find! { F16: half::f16; Bf16: half::bf16; }
        None
    }

    pub(crate) fn is_integer(self) -> bool {
        self as u8 <= Self::Usize as u8
    }

    /// Whether one may be passed for the other. Signs may differ, and the floats that not every
    /// program has a type for may go as their bits.
    pub(crate) fn passes_for(self, other: Self) -> bool {
        let integers = u8::from(self.is_integer()) + u8::from(other.is_integer());
        let needed = if self.bytes() <= 2 { 1 } else { 2 };
        self == other || self.bytes() == other.bytes() && integers >= needed
    }
}
