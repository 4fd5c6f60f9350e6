//! The types that an array can hold.

use std::fmt::Debug;

use hip::Pod;
use hip::expression::{Arithmetic, Bitwise, Remainder, Shifts, Signed, Value};
use hip::library::KernelType;
use num_complex::{Complex32, Complex64};

use crate::name::{Name, name};

/// An element type, for the code that exists once for all of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    /// In the kernels' source.
    pub(crate) name: &'static Name,
    pub(crate) bytes: usize,
}

pub trait Sealed: Sized {
    const TYPE: Type;
}

/// What an array can hold: a [`Number`] or `bool`.
pub trait Element: Value + Debug + Send + Sync + 'static + Sealed {
    /// What its memory holds: `u8` for `bool`, and a number itself.
    type Stored: Pod;

    /// The element that memory holds. Every byte but zero is `true`.
    fn from_stored(stored: Self::Stored) -> Self;

    /// What memory holds for it.
    fn to_stored(self) -> Self::Stored;
}

/// An integer of 8 to 64 bits, a float of 16 to 64, or a complex number of `f32` or `f64`.
pub trait Number: Element<Stored = Self> + Pod + Arithmetic {
    /// The type of its magnitude: that of a complex number's parts, and a real type itself.
    type Real: Real;
    /// The type of a sum or a product of many: `i64` or `u64` for an integer, as in NumPy.
    type Total: Number;
    /// The type of a mean: `f64` for an integer, and otherwise itself.
    type Mean: Inexact;
}

/// A number that is not complex, and so has an order.
pub trait Real: Number<Real = Self> + Remainder {}

/// `i8` to `i64`, and `u8` to `u64`.
pub trait Integer: Real + Bitwise + Shifts {}

/// A [`Float`] or a complex number.
pub trait Inexact: Number<Total = Self, Mean = Self> + Signed {}

/// `f32`, `f64`, and with the feature `f16` also `f16` and `bf16`.
pub trait Float: Inexact + Real {}

impl Sealed for bool {
    const TYPE: Type = Type {
        name: name!("Bool"),
        bytes: 1,
    };
}

impl Element for bool {
    type Stored = u8;

    fn from_stored(stored: u8) -> Self {
        stored != 0
    }

    fn to_stored(self) -> u8 {
        self.into()
    }
}

macro_rules! numbers {
    (@classes $type:ty, [$($class:ident),*]) => { $(impl $class for $type {})* };
    ($classes:tt $($type:ty: $real:ty, $total:ty, $mean:ty;)*) => {$(
        impl Sealed for $type {
            const TYPE: Type = Type { name: name!(<$type>::NAME), bytes: size_of::<$type>() };
        }

        impl Element for $type {
            type Stored = Self;

            #[inline]
            fn from_stored(stored: Self) -> Self {
                stored
            }

            #[inline]
            fn to_stored(self) -> Self {
                self
            }
        }

        impl Number for $type {
            type Real = $real;
            type Total = $total;
            type Mean = $mean;
        }

        numbers!(@classes $type, $classes);
    )*};
}

numbers! {
    [Real, Integer]
    i8: Self, i64, f64;
    i16: Self, i64, f64;
    i32: Self, i64, f64;
    i64: Self, i64, f64;
    u8: Self, u64, f64;
    u16: Self, u64, f64;
    u32: Self, u64, f64;
    u64: Self, u64, f64;
}

numbers! {
    [Real, Inexact, Float]
    f32: Self, Self, Self;
    f64: Self, Self, Self;
}

#[cfg(feature = "f16")]
numbers! {
    [Real, Inexact, Float]
    hip::f16: Self, Self, Self;
    hip::bf16: Self, Self, Self;
}

numbers! {
    [Inexact]
    Complex32: f32, Self, Self;
    Complex64: f64, Self, Self;
}
