//! The element types that rocBLAS knows, and which routines take which.

use hip::Pod;
use hip::library::KernelType;
use num_complex::{Complex32, Complex64};
use rocblas_sys::rocblas_datatype;

/// What a view can hold: a [`Scalar`], or an [8-bit float](hip::Fp8) for hipBLASLt.
pub trait Element: Pod + Send + Sync + Domain {}

/// An element type of rocBLAS: a [`Float`], `i8` or `i32`. No other crate can add one.
pub trait Scalar: Element + Sealed {
    /// The type in which sums of products are formed, and factors are given: `f32` for the 16-bit
    /// floats, `i32` for `i8`, and otherwise the type itself.
    type Compute: Scalar;
}

/// A floating-point element: a [`Field`] or a [`HalfFloat`].
pub trait Float: Scalar {
    /// The type of its magnitude: `f32` for [`Complex32`], and a real type itself.
    type Real: Float;
}

/// One of the four types that every routine takes: `f32`, `f64`, [`Complex32`] or [`Complex64`].
pub trait Field: Float<Compute = Self> {}

/// `f32` or `f64`.
pub trait Real: Field + Float<Real = Self> {}

/// `f16` or `bf16`, with the feature `f16`.
pub trait HalfFloat: Float<Compute = f32> {}

/// An element type whose products rocBLAS can store as `Output`.
///
/// Every [`Float`] can be stored as itself, the 16-bit ones as `f32` too, and `i8` as `i32`. Any
/// other pair does not compile:
///
/// ```compile_fail,E0308
/// # use rocblas::*;
/// fn product(blas: &Blas, a: Matrix<f32>, c: MatrixMut<f16>) -> Result<()> {
///     blas.gemm(1.0, a, a, 0.0, c)
/// }
/// ```
pub trait GemmInput<Output: Scalar = Self>: Scalar + Pairing<Output> {}

/// A type in which rocBLAS can sum products of `Input` that are stored as `Output`.
///
/// That is [`Input::Compute`](Scalar::Compute), or `f16` if both are `f16`. There is no other:
///
/// ```compile_fail,E0277
/// # use rocblas::*;
/// fn product(blas: &Blas, a: Matrix<bf16>, c: MatrixMut<bf16>) -> Result<()> {
///     blas.gemm_summing_in::<bf16, _, _>(bf16::ONE, a, a, bf16::ZERO, c)
/// }
/// ```
pub trait Accumulator<Input: Scalar, Output: Scalar = Input>:
    Scalar + Summing<Input, Output>
{
}

/// Keeps other crates from adding an accumulator.
pub trait Summing<Input, Output> {}

impl<S: Scalar + Summing<T, O>, T: Scalar, O: Scalar> Accumulator<T, O> for S {}
impl<T: Field> Summing<T, T> for T {}
impl Summing<i8, i32> for i32 {}

/// The letter that an element type has in the names of BLAS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Letter {
    S,
    D,
    C,
    Z,
    /// f16.
    H,
    /// bf16.
    T,
    I,
}

/// What the crate knows of a scalar, and users need not.
pub trait Sealed {
    const LETTER: Letter;
    const DATATYPE: rocblas_datatype;
    /// Its name in our kernels.
    const KERNEL_TYPE: &'static str;
}

/// Keeps other crates from adding an element.
pub trait Domain {
    const IS_COMPLEX: bool = false;
}

impl<T: Pod + Send + Sync + Domain> Element for T {}
impl Domain for hip::F8E4M3 {}
impl Domain for hip::F8E5M2 {}
impl Domain for hip::F8E4M3Fnuz {}
impl Domain for hip::F8E5M2Fnuz {}

/// Keeps other crates from adding a pair.
pub trait Pairing<Output> {}

impl<T: Scalar + Pairing<O>, O: Scalar> GemmInput<O> for T {}
impl<T: Float> Pairing<T> for T {}
impl Pairing<i32> for i8 {}

macro_rules! scalars {
    ($($scalar:ty: $letter:ident, $datatype:ident, compute = $compute:ty $(, real = $real:ty)?;)*) => {$(
        impl Sealed for $scalar {
            const LETTER: Letter = Letter::$letter;
            const DATATYPE: rocblas_datatype = rocblas_datatype::$datatype;
            const KERNEL_TYPE: &'static str = <Self as KernelType>::NAME;
        }

        impl Domain for $scalar {
            const IS_COMPLEX: bool = matches!(Self::LETTER, Letter::C | Letter::Z);
        }

        impl Scalar for $scalar {
            type Compute = $compute;
        }

        $(impl Float for $scalar {
            type Real = $real;
        })?
    )*};
}

scalars! {
    f32: S, rocblas_datatype_f32_r, compute = f32, real = f32;
    f64: D, rocblas_datatype_f64_r, compute = f64, real = f64;
    Complex32: C, rocblas_datatype_f32_c, compute = Complex32, real = f32;
    Complex64: Z, rocblas_datatype_f64_c, compute = Complex64, real = f64;
    i8: I, rocblas_datatype_i8_r, compute = i32;
    i32: I, rocblas_datatype_i32_r, compute = i32;
}

impl Field for f32 {}
impl Field for f64 {}
impl Field for Complex32 {}
impl Field for Complex64 {}

impl Real for f32 {}
impl Real for f64 {}

#[cfg(feature = "f16")]
mod halves {
    use half::{bf16, f16};

    use super::*;

    scalars! {
        f16: H, rocblas_datatype_f16_r, compute = f32, real = f16;
        bf16: T, rocblas_datatype_bf16_r, compute = f32, real = bf16;
    }

    impl HalfFloat for f16 {}
    impl HalfFloat for bf16 {}
    impl Pairing<f32> for f16 {}
    impl Pairing<f32> for bf16 {}
    impl Summing<f16, f16> for f16 {}
    impl Summing<f16, f16> for f32 {}
    impl Summing<f16, f32> for f32 {}
    impl Summing<bf16, bf16> for f32 {}
    impl Summing<bf16, f32> for f32 {}
}
