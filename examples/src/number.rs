//! Element types that an example can be generic over.

use rocblas::{Complex32, Complex64, Scalar, bf16, f16};

/// An element that the CPU reference holds as a complex double.
pub trait Number: Scalar {
    /// The spacing of its values near one, or zero if it is exact.
    const EPSILON: f64;
    /// One.
    const ONE: Self;

    /// Its nearest value. An integer type spreads -1 to 1 over its range.
    fn narrow(value: Complex64) -> Self;

    /// Its exact value.
    fn widen(self) -> Complex64;
}

macro_rules! numbers {
    ($($type:ty: $epsilon:expr, $one:expr, $narrow:expr, $widen:expr;)*) => {$(
        impl Number for $type {
            const EPSILON: f64 = $epsilon;
            const ONE: Self = $one;

            fn narrow(value: Complex64) -> Self {
                $narrow(value)
            }

            fn widen(self) -> Complex64 {
                $widen(self).into()
            }
        }
    )*};
}

numbers! {
    f64: f64::EPSILON, 1.0, |z: Complex64| z.re, f64::from;
    f32: f32::EPSILON as f64, 1.0, |z: Complex64| z.re as f32, f64::from;
    f16: f16::EPSILON.to_f64_const(), f16::ONE, |z: Complex64| f16::from_f64(z.re), f64::from;
    bf16: bf16::EPSILON.to_f64_const(), bf16::ONE, |z: Complex64| bf16::from_f64(z.re), f64::from;
    i8: 0.0, 1, |z: Complex64| (z.re * 127.0) as i8, f64::from;
    i32: 0.0, 1, |z: Complex64| (z.re * f64::from(i32::MAX)) as i32, f64::from;
    Complex64: f64::EPSILON, Complex64::ONE, Complex64::from, Complex64::from;
    Complex32: f32::EPSILON as f64, Complex32::ONE,
        |z: Complex64| Complex32::new(z.re as f32, z.im as f32),
        |z: Complex32| Complex64::new(z.re.into(), z.im.into());
}
