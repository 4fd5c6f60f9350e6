//! The element types that rocFFT knows.

use hip::Pod;
use num_complex::Complex;
use rocfft_sys::rocfft_precision;

/// A precision of rocFFT: `f32` or `f64`. It cannot be implemented outside this crate.
pub trait Real: Pod + Send + Sync + Sealed {}

/// An element of a transform's input or output: a [`Real`], or a [`Complex`] of one.
pub trait Element: Pod + Send + Sync + Sealed {
    /// Its precision.
    type Real: Real;
}

/// What the crate knows of an element, and users need not.
pub trait Sealed {
    const PRECISION: rocfft_precision;
}

impl Sealed for f32 {
    const PRECISION: rocfft_precision = rocfft_precision::rocfft_precision_single;
}

impl Sealed for f64 {
    const PRECISION: rocfft_precision = rocfft_precision::rocfft_precision_double;
}

impl<T: Real> Sealed for Complex<T> {
    const PRECISION: rocfft_precision = T::PRECISION;
}

impl Real for f32 {}
impl Real for f64 {}

impl<T: Real> Element for T {
    type Real = T;
}

impl<T: Real> Element for Complex<T> {
    type Real = T;
}
