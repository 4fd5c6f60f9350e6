//! The element types that rocBLAS knows.

use half::{bf16, f16};
use hip::Pod;
use num_complex::{Complex32, Complex64};
use rocblas_sys::rocblas_datatype;

/// An element type of rocBLAS: `f32`, `f64`, [`Complex32`], [`Complex64`], [`f16`](struct@f16)
/// or [`bf16`]. It cannot be implemented outside this crate.
pub trait Scalar: Pod + Send + Sync + Sealed {
    /// The type in which sums of products are formed, and factors are given: `f32` for the 16-bit
    /// types, and otherwise the type itself.
    type Compute: Scalar;
}

/// What the crate knows of a scalar, and users need not.
pub trait Sealed {
    const DATATYPE: rocblas_datatype;
    const IS_COMPLEX: bool;
}

macro_rules! scalars {
    ($($scalar:ty: $datatype:ident, compute = $compute:ty, complex = $is_complex:literal;)*) => {$(
        impl Scalar for $scalar {
            type Compute = $compute;
        }

        impl Sealed for $scalar {
            const DATATYPE: rocblas_datatype = rocblas_datatype::$datatype;
            const IS_COMPLEX: bool = $is_complex;
        }
    )*};
}

scalars! {
    f16: rocblas_datatype_f16_r, compute = f32, complex = false;
    bf16: rocblas_datatype_bf16_r, compute = f32, complex = false;
    f32: rocblas_datatype_f32_r, compute = f32, complex = false;
    f64: rocblas_datatype_f64_r, compute = f64, complex = false;
    Complex32: rocblas_datatype_f32_c, compute = Complex32, complex = true;
    Complex64: rocblas_datatype_f64_c, compute = Complex64, complex = true;
}
