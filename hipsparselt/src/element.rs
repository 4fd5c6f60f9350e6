//! The element types that can meet in a product.

use hip::sys::hipDataType;
use hip::{F8E4M3, F8E5M2};
#[cfg(feature = "f16")]
use rocblas::{bf16, f16};

/// An element type of hipSPARSELt: an [`Input`], or `f32`. No other crate can add one.
pub trait Element: rocblas::Element + Typed {}

/// What a sparse matrix holds: `f16`, `bf16`, `i8`, or on the MI350 [`F8E4M3`] or [`F8E5M2`].
pub trait Input: Element + Encoded {
    /// The type of a bias: a 16-bit float itself, and `f32` for the others.
    type Bias: Element;
}

/// The type of both matrices of a product that is stored as `D`.
///
/// | `A` and `B` | `D` | sums |
/// | --- | --- | --- |
/// | `f16`; `bf16` | the same | `f32` |
/// | `i8` | `i8`, which saturates, `f16` or `bf16` | `i32` |
/// | [`F8E4M3`]; [`F8E5M2`] | `f32` | `f32` |
pub trait MatmulInput<D: Element = Self>: Input + Pair<D> {}

/// What the crate knows of an element, and users need not.
pub trait Typed {
    const TYPE: hipDataType;
}

pub trait Encoded {
    /// Its twin in our kernels, which see only bits.
    const CODE: &'static str;
}

/// Keeps other crates from adding a combination.
pub trait Pair<D> {}

impl<T: Input + Pair<D>, D: Element> MatmulInput<D> for T {}

macro_rules! elements {
    ($($element:ty: $type:ident $(, $code:literal, bias $bias:ty => $($d:ty)|+)?;)*) => {$(
        impl Element for $element {}

        impl Typed for $element {
            const TYPE: hipDataType = hipDataType::$type;
        }

        elements!(@input $element $(, $code, $bias => $($d)|+)?);
    )*};
    (@input $element:ty) => {};
    (@input $element:ty, $code:literal, $bias:ty => $($d:ty)|+) => {
        impl Input for $element {
            type Bias = $bias;
        }

        impl Encoded for $element {
            const CODE: &'static str = $code;
        }

        $(impl Pair<$d> for $element {})+
    };
}

elements! {
    f32: HIP_R_32F;
    i8: HIP_R_8I, "Integer", bias f32 => i8;
    F8E4M3: HIP_R_8F_E4M3, "Float<unsigned char, 0x7e>", bias f32 => f32;
    F8E5M2: HIP_R_8F_E5M2, "Float<unsigned char, 0x7b>", bias f32 => f32;
}

#[cfg(feature = "f16")]
elements! {
    f16: HIP_R_16F, "Float<unsigned short, 0x7bff>", bias f16 => f16;
    bf16: HIP_R_16BF, "Float<unsigned short, 0x7f7f>", bias bf16 => bf16;
}

#[cfg(feature = "f16")]
impl Pair<f16> for i8 {}
#[cfg(feature = "f16")]
impl Pair<bf16> for i8 {}
