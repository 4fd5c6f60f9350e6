//! The types that RCCL can reduce, and the ways to reduce them.

use hip::{Device, F8E4M3, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, Fp8Flavor, Pod, Slice};
use rccl_sys::ncclDataType_t;

use crate::version::{ensure_recent, version};
use crate::{Error, ErrorKind, Result};

/// A type that RCCL can reduce. Operations that only move data take any [`Pod`].
///
/// 8-bit floats must be of the GPU's [flavour](hip::Capabilities::fp8), or OCP's if it has none.
#[doc(alias = "ncclDataType_t")]
pub trait Element: Pod + sealed::Typed {}

pub(crate) mod sealed {
    pub(crate) type Decode = fn(u8) -> f32;

    pub trait Typed {
        const TYPE: rccl_sys::ncclDataType_t;
        /// For an 8-bit float, its flavour and the value of each byte.
        const FP8: Option<(hip::Fp8Flavor, Decode)> = None;
        /// The type of our kernels that adds it. An unsigned one wraps around.
        const ADDED_AS: Option<&'static str> = None;
    }
}

/// RCCL has one name for both flavours of an 8-bit float, and takes the bits for the GPU's own.
pub(crate) fn ensure_flavor(
    operation: &'static str,
    given: Fp8Flavor,
    device: Device,
) -> Result<()> {
    let target = device.target()?;
    let native = target.capabilities().and_then(|known| known.fp8);
    // Before 2.27, what it computes with on other GPUs than the MI300 depends on its build.
    if native != Some(Fp8Flavor::Fnuz) || !version()?.is_at_least(2, 20) {
        ensure_recent(operation, "reducing 8-bit floats on this GPU")?;
    }
    let used = native.unwrap_or(Fp8Flavor::Ocp);
    if given == used {
        return Ok(());
    }
    let reason =
        format_args!("the 8-bit floats are {given:?}, but on {target} they must be {used:?}");
    Err(Error::refused(operation, ErrorKind::NotSupported, reason))
}

macro_rules! elements {
    ($($element:ty => $datatype:ident $(in $flavor:ident)? $(as $added:literal)?),* $(,)?) => {$(
        impl Element for $element {}
        impl sealed::Typed for $element {
            const TYPE: ncclDataType_t = ncclDataType_t::$datatype;
            $(const ADDED_AS: Option<&'static str> = Some($added);)?
            $(const FP8: Option<(Fp8Flavor, sealed::Decode)> =
                Some((Fp8Flavor::$flavor, |byte| Self::from_bits(byte).to_f32()));)?
        }
    )*};
}

#[cfg(feature = "f16")]
elements!(hip::f16 => ncclFloat16 as "f16", hip::bf16 => ncclBfloat16 as "bf16");

elements! {
    i8 => ncclInt8 as "unsigned char",
    u8 => ncclUint8 as "unsigned char",
    i32 => ncclInt32 as "unsigned",
    u32 => ncclUint32 as "unsigned",
    i64 => ncclInt64 as "unsigned long long",
    u64 => ncclUint64 as "unsigned long long",
    f32 => ncclFloat32 as "float",
    f64 => ncclFloat64 as "double",
    F8E4M3 => ncclFloat8e4m3 in Ocp,
    F8E5M2 => ncclFloat8e5m2 in Ocp,
    F8E4M3Fnuz => ncclFloat8e4m3 in Fnuz,
    F8E5M2Fnuz => ncclFloat8e5m2 in Fnuz,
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
