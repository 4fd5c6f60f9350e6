//! The types that RCCL can reduce, and the ways to reduce them.

use half::{bf16, f16};
use hip::{Pod, Slice};
use rccl_sys::ncclDataType_t;

/// A type that RCCL can reduce. Operations that only move data take any [`Pod`].
#[doc(alias = "ncclDataType_t")]
pub trait Element: Pod + sealed::Typed {}

pub(crate) mod sealed {
    pub trait Typed {
        const TYPE: rccl_sys::ncclDataType_t;
    }
}

/// The bits of an 8-bit float with 4 exponent bits, in the GPU's [flavour](hip::Fp8Flavor).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Fp8E4M3(pub u8);

/// The bits of an 8-bit float with 5 exponent bits, in the GPU's [flavour](hip::Fp8Flavor).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Fp8E5M2(pub u8);

// SAFETY: a transparent byte.
unsafe impl bytemuck::Zeroable for Fp8E4M3 {}
// SAFETY: a transparent byte.
unsafe impl Pod for Fp8E4M3 {}
// SAFETY: a transparent byte.
unsafe impl bytemuck::Zeroable for Fp8E5M2 {}
// SAFETY: a transparent byte.
unsafe impl Pod for Fp8E5M2 {}

macro_rules! elements {
    ($($element:ty => $datatype:ident),* $(,)?) => {$(
        impl Element for $element {}
        impl sealed::Typed for $element {
            const TYPE: ncclDataType_t = ncclDataType_t::$datatype;
        }
    )*};
}

elements! {
    i8 => ncclInt8,
    u8 => ncclUint8,
    i32 => ncclInt32,
    u32 => ncclUint32,
    i64 => ncclInt64,
    u64 => ncclUint64,
    f16 => ncclFloat16,
    bf16 => ncclBfloat16,
    f32 => ncclFloat32,
    f64 => ncclFloat64,
    Fp8E4M3 => ncclFloat8e4m3,
    Fp8E5M2 => ncclFloat8e5m2,
}

/// How the ranks' elements are combined. Integers wrap around.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[doc(alias = "ncclRedOp_t")]
pub enum Reduction<'a, T: Element> {
    /// Their sum.
    Sum,
    /// Their product.
    Product,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// Their sum over the number of ranks. Integers are rounded towards zero.
    Average,
    /// Their sum, after each rank has multiplied its own by its own factor.
    #[doc(alias("ncclRedOpCreatePreMulSum", "ncclRedOpDestroy"))]
    ScaledSum(T),
    /// The same, with the factor in a slice of one element that is read when the work runs.
    ScaledSumBy(Slice<'a, T>),
}
