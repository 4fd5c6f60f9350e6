//! The element types that rocRAND makes, and its function for each.

use std::convert::identity;

use hip::library::KernelType;
use hip::{Pod, SliceMut, Stream};
use rocrand_sys::rocrand_generator;

use crate::Result;

/// `u8`, `u16`, `u32` or `u64`.
pub trait Bits: Pod + RawBits {}

/// `f16`, `bf16`, `f32` or `f64`. rocRAND has no `bf16`, so those are its `f32`s, rounded.
pub trait Float: Pod + Into<f64> + Drawn {}

/// How a float comes from one that rocRAND makes.
pub trait Drawn: KernelType {
    type Raw: RawFloat + From<Self>;

    /// Fills `output` with what `draw` makes.
    fn fill(
        stream: &Stream,
        output: SliceMut<'_, Self>,
        draw: impl FnOnce(SliceMut<'_, Self::Raw>) -> Result<()>,
    ) -> Result<()>;
}

/// Each function needs a locked generator, and `len` writable elements that are ordered on its stream.
pub trait RawBits {
    unsafe fn bits(generator: rocrand_generator, at: *mut Self, len: usize) -> Result<()>;
}

/// See [`RawBits`].
pub trait RawFloat: KernelType {
    unsafe fn uniform(generator: rocrand_generator, at: *mut Self, len: usize) -> Result<()>;
    unsafe fn normal(
        generator: rocrand_generator,
        at: *mut Self,
        len: usize,
        moments: [Self; 2],
    ) -> Result<()>;
    unsafe fn log_normal(
        generator: rocrand_generator,
        at: *mut Self,
        len: usize,
        moments: [Self; 2],
    ) -> Result<()>;
}

macro_rules! bits {
    ($($type:ty: $function:ident;)*) => {$(
        impl Bits for $type {}

        impl RawBits for $type {
            unsafe fn bits(generator: rocrand_generator, at: *mut Self, len: usize) -> Result<()> {
                // SAFETY: the caller's promise.
                unsafe { call!($function(generator, at, len)) }
            }
        }
    )*};
}

bits! {
    u8: rocrand_generate_char;
    u16: rocrand_generate_short;
    u32: rocrand_generate;
    u64: rocrand_generate_long_long;
}

macro_rules! floats {
    ($($type:ty: $to_c:expr, $uniform:ident, $normal:ident, $log_normal:ident;)*) => {$(
        impl Float for $type {}

        impl Drawn for $type {
            type Raw = Self;

            fn fill(_: &Stream, output: SliceMut<'_, Self>, draw: impl FnOnce(SliceMut<'_, Self>) -> Result<()>) -> Result<()> {
                draw(output)
            }
        }

        impl RawFloat for $type {
            unsafe fn uniform(generator: rocrand_generator, at: *mut Self, len: usize) -> Result<()> {
                // SAFETY: the caller's promise.
                unsafe { call!($uniform(generator, at.cast(), len)) }
            }

            unsafe fn normal(generator: rocrand_generator, at: *mut Self, len: usize, moments: [Self; 2]) -> Result<()> {
                let [mean, deviation] = moments.map($to_c);
                // SAFETY: the caller's promise.
                unsafe { call!($normal(generator, at.cast(), len, mean, deviation)) }
            }

            unsafe fn log_normal(generator: rocrand_generator, at: *mut Self, len: usize, moments: [Self; 2]) -> Result<()> {
                let [mean, deviation] = moments.map($to_c);
                // SAFETY: the caller's promise.
                unsafe { call!($log_normal(generator, at.cast(), len, mean, deviation)) }
            }
        }
    )*};
}

#[cfg(feature = "f16")]
floats! {
    hip::f16: hip::f16::to_bits, rocrand_generate_uniform_half, rocrand_generate_normal_half, rocrand_generate_log_normal_half;
}

floats! {
    f32: identity, rocrand_generate_uniform, rocrand_generate_normal, rocrand_generate_log_normal;
    f64: identity, rocrand_generate_uniform_double, rocrand_generate_normal_double, rocrand_generate_log_normal_double;
}
