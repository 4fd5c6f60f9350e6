//! Conversions between the element types and the reference's.

use rocblas::{Complex32, Complex64, Scalar, bf16, f16};

pub(crate) trait Number: Scalar + std::fmt::Debug {
    /// The spacing of its values near one.
    const EPSILON: f64;
    /// The same for the type in which it is summed.
    const SUM_EPSILON: f64;
    fn narrow(value: Complex64) -> Self;
    fn widen(self) -> Complex64;

    fn is_complex() -> bool {
        Self::narrow(Complex64::I).widen() == Complex64::I
    }
}

macro_rules! numbers {
    ($($type:ty: $epsilon:expr, $sum_epsilon:expr, $narrow:expr, $widen:expr;)*) => {$(
        impl Number for $type {
            const EPSILON: f64 = $epsilon;
            const SUM_EPSILON: f64 = $sum_epsilon;
            fn narrow(value: Complex64) -> Self {
                $narrow(value)
            }
            fn widen(self) -> Complex64 {
                $widen(self).into()
            }
        }
    )*};
}

const SINGLE: f64 = f32::EPSILON as f64;

numbers! {
    f16: 1.0 / 1024.0, SINGLE, |z: Complex64| f16::from_f64(z.re), f64::from;
    bf16: 1.0 / 128.0, SINGLE, |z: Complex64| bf16::from_f64(z.re), f64::from;
    f32: SINGLE, SINGLE, |z: Complex64| z.re as f32, f64::from;
    f64: f64::EPSILON, f64::EPSILON, |z: Complex64| z.re, f64::from;
    Complex32: SINGLE, SINGLE,
        |z: Complex64| Complex32::new(z.re as f32, z.im as f32),
        |z: Complex32| Complex64::new(z.re.into(), z.im.into());
    Complex64: f64::EPSILON, f64::EPSILON, Complex64::from, Complex64::from;
    // Scaled, so that random numbers near one use the type's range.
    i8: 0.0, 0.0, |z: Complex64| (z.re * 100.0) as i8, f64::from;
    i32: 0.0, 0.0, |z: Complex64| (z.re * 10.0) as i32, f64::from;
}
