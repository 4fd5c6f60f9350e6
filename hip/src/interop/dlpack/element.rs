//! The element types that DLPack has a name for.

use num_complex::Complex;

use super::ffi::DLDataType;
use crate::Pod;

mod sealed {
    pub trait Sealed {}
}

/// An integer, a float (`f16` and `bf16` too, with the feature `f16`) or a complex number.
pub trait Element: Pod + sealed::Sealed {
    /// DLPack's name for it.
    const DATA_TYPE: DLDataType;
}

macro_rules! elements {
    ($($code:literal => $($type:ty),+;)*) => {$($(
        impl sealed::Sealed for $type {}
        impl Element for $type {
            const DATA_TYPE: DLDataType = DLDataType {
                code: $code,
                bits: 8 * size_of::<Self>() as u8,
                lanes: 1,
            };
        }
    )+)*};
}

elements! {
    0 => i8, i16, i32, i64;
    1 => u8, u16, u32, u64;
    2 => f32, f64;
    5 => Complex<f32>, Complex<f64>;
}

#[cfg(feature = "f16")]
elements! {
    2 => half::f16;
    4 => half::bf16;
    5 => Complex<half::f16>;
}
