//! The element types that can meet in a product.

use hip::sys::hipDataType;
use hip::{F8E4M3, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, Fp8Flavor};
use hipblaslt_sys::hipblasComputeType_t;
#[cfg(feature = "f16")]
use rocblas::{bf16, f16};

/// An element type of hipBLASLt: `f32`, `f64`, `f16`, `bf16`, `i8`, `i32` or an
/// [8-bit float](hip::Fp8). No other crate can add one.
pub trait Element: rocblas::Element + Typed {}

/// The type of `A` in a product with `B` that is stored as `D`.
///
/// | `A` and `B` | `D` | sums and factors |
/// | --- | --- | --- |
/// | `f32`; `f64` | the same | the same |
/// | `f16`; `bf16` | the same, or `f32` | `f32` |
/// | `i8` | `i8` or `i32` | `i32` |
/// | two 8-bit floats of one flavour | `f32`, `f16`, `bf16`, or one of that flavour | `f32` |
///
/// Code that is generic over the types states it as its bound:
///
/// ```
/// # use hipblaslt::*;
/// fn product<A: MatmulInput<A, D>, D: Element>(
///     lt: &BlasLt,
///     [a, b]: [Matrix<A>; 2],
///     d: MatrixMut<D>,
/// ) -> Result<()> {
///     lt.matmul(a, b, d).alpha(2.into()).run()
/// }
/// ```
///
/// Flavours cannot be mixed:
///
/// ```compile_fail,E0277
/// # use hipblaslt::*;
/// fn mix(lt: &BlasLt, a: Matrix<F8E4M3>, b: Matrix<F8E4M3Fnuz>, d: MatrixMut<f32>) {
///     let _ = lt.matmul(a, b, d);
/// }
/// ```
pub trait MatmulInput<B: Element = Self, D: Element = Self>: Element + Triple<B, D> {
    /// The type in which sums are formed, and factors are given.
    type Compute: Element + From<u8> + Sum;
}

/// The type of a bias: `f32`, `f16` or `bf16`. hipBLASLt wants that of `D`, or `f32`.
pub trait BiasElement: Element {}

impl BiasElement for f32 {}
#[cfg(feature = "f16")]
impl BiasElement for f16 {}
#[cfg(feature = "f16")]
impl BiasElement for bf16 {}

/// A type that [`BlasLt::transform`](crate::BlasLt::transform) takes: `f32`, `f16`, `bf16`, `i8` or
/// an 8-bit float.
pub trait TransformElement: Element {}

impl<T: BiasElement> TransformElement for T {}
impl TransformElement for i8 {}
impl TransformElement for F8E4M3 {}
impl TransformElement for F8E5M2 {}
impl TransformElement for F8E4M3Fnuz {}
impl TransformElement for F8E5M2Fnuz {}

/// What the crate knows of an element, and users need not.
pub trait Typed {
    const TYPE: hipDataType;
    const FLAVOR: Option<Fp8Flavor> = None;
}

pub trait Sum: PartialEq + Into<f64> {
    const COMPUTE: hipblasComputeType_t;
}

/// Keeps other crates from adding a combination.
pub trait Triple<B, D> {}

macro_rules! typed {
    ($($element:ty: $type:ident $(in $flavor:ident)? $(, sums $compute:ident)?;)*) => {$(
        impl Element for $element {}

        impl Typed for $element {
            const TYPE: hipDataType = hipDataType::$type;
            $(const FLAVOR: Option<Fp8Flavor> = Some(Fp8Flavor::$flavor);)?
        }

        $(impl Sum for $element {
            const COMPUTE: hipblasComputeType_t = hipblasComputeType_t::$compute;
        })?
    )*};
}

typed! {
    f32: HIP_R_32F, sums HIPBLAS_COMPUTE_32F;
    f64: HIP_R_64F, sums HIPBLAS_COMPUTE_64F;
    i32: HIP_R_32I, sums HIPBLAS_COMPUTE_32I;
    i8: HIP_R_8I;
    F8E4M3: HIP_R_8F_E4M3 in Ocp;
    F8E5M2: HIP_R_8F_E5M2 in Ocp;
    F8E4M3Fnuz: HIP_R_8F_E4M3_FNUZ in Fnuz;
    F8E5M2Fnuz: HIP_R_8F_E5M2_FNUZ in Fnuz;
}

#[cfg(feature = "f16")]
typed! {
    f16: HIP_R_16F;
    bf16: HIP_R_16BF;
}

macro_rules! products {
    ($($a:ty, $b:ty => $($d:ty)|+, in $compute:ty;)*) => {$($(
        impl Triple<$b, $d> for $a {}
        impl MatmulInput<$b, $d> for $a {
            type Compute = $compute;
        }
    )+)*};
}

products! {
    f32, f32 => f32, in f32;
    f64, f64 => f64, in f64;
    i8, i8 => i8 | i32, in i32;
    F8E4M3, F8E4M3 => f32 | F8E4M3 | F8E5M2, in f32;
    F8E4M3, F8E5M2 => f32 | F8E4M3 | F8E5M2, in f32;
    F8E5M2, F8E4M3 => f32 | F8E4M3 | F8E5M2, in f32;
    F8E5M2, F8E5M2 => f32 | F8E4M3 | F8E5M2, in f32;
    F8E4M3Fnuz, F8E4M3Fnuz => f32 | F8E4M3Fnuz | F8E5M2Fnuz, in f32;
    F8E4M3Fnuz, F8E5M2Fnuz => f32 | F8E4M3Fnuz | F8E5M2Fnuz, in f32;
    F8E5M2Fnuz, F8E4M3Fnuz => f32 | F8E4M3Fnuz | F8E5M2Fnuz, in f32;
    F8E5M2Fnuz, F8E5M2Fnuz => f32 | F8E4M3Fnuz | F8E5M2Fnuz, in f32;
}

#[cfg(feature = "f16")]
products! {
    f16, f16 => f16 | f32, in f32;
    bf16, bf16 => bf16 | f32, in f32;
    F8E4M3, F8E4M3 => f16 | bf16, in f32;
    F8E4M3, F8E5M2 => f16 | bf16, in f32;
    F8E5M2, F8E4M3 => f16 | bf16, in f32;
    F8E5M2, F8E5M2 => f16 | bf16, in f32;
    F8E4M3Fnuz, F8E4M3Fnuz => f16 | bf16, in f32;
    F8E4M3Fnuz, F8E5M2Fnuz => f16 | bf16, in f32;
    F8E5M2Fnuz, F8E4M3Fnuz => f16 | bf16, in f32;
    F8E5M2Fnuz, F8E5M2Fnuz => f16 | bf16, in f32;
}

// hipBLASLt has no such products, but with an activation of ours it only sees `f16` into `f32`.
#[cfg(all(test, feature = "f16"))]
products! {
    f16, f16 => F8E4M3 | F8E5M2 | F8E4M3Fnuz | F8E5M2Fnuz, in f32;
}
