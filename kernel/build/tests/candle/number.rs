//! candle's floats, and comparing them with `f64`.

use hip::{Buffer, F8E4M3, Pod, Slice, bf16, f16};

use crate::STREAM;

/// In place of dimensions and strides, it means that a tensor is contiguous.
pub(crate) const CONTIGUOUS: Option<Slice<'static, usize>> = None;

pub(crate) trait Number: Pod {
    const NAME: &str;
    const EPSILON: f64;

    fn of(x: f64) -> Self;
    fn wide(self) -> f64;
}

macro_rules! numbers {
    ($($type:ty = $name:literal, $bits:literal, $of:expr, $wide:expr;)*) => {$(
        impl Number for $type {
            const NAME: &str = $name;
            const EPSILON: f64 = 1.0 / (1u64 << $bits) as f64;

            fn of(x: f64) -> Self {
                $of(x)
            }

            fn wide(self) -> f64 {
                $wide(self).into()
            }
        }
    )*};
}

numbers! {
    f64 = "f64", 52, |x| x, |x| x;
    f32 = "f32", 23, |x| x as f32, |x| x;
    f16 = "f16", 10, f16::from_f64, f16::to_f64;
    bf16 = "bf16", 7, bf16::from_f64, bf16::to_f64;
    F8E4M3 = "f8_e4m3", 3, |x| F8E4M3::from_f32(x as f32), F8E4M3::to_f32;
}

/// Values from -2 to 2 in no order, as the GPU has them and as the CPU does.
pub(crate) fn sample<T: Number>(len: usize, seed: f64) -> (Buffer<T>, Vec<f64>) {
    let values = Vec::from_iter((0..len).map(|i| T::of(2.0 * (seed + 1.7 * i as f64).sin())));
    (
        STREAM.upload(&values).unwrap(),
        values.into_iter().map(T::wide).collect(),
    )
}

pub(crate) fn zeros<T: Pod>(len: usize) -> Buffer<T> {
    STREAM.zeros(len).unwrap()
}

/// Allows so many `roundings`, each of the size of the result or of 1.
#[track_caller]
pub(crate) fn assert_near<T: Number>(
    name: &str,
    found: &Buffer<T>,
    wanted: impl Iterator<Item = f64>,
    roundings: f64,
) {
    let (found, wanted) = (found.to_vec().unwrap(), Vec::from_iter(wanted));
    assert_eq!(found.len(), wanted.len());
    for (index, (found, wanted)) in found.into_iter().zip(wanted).enumerate() {
        let (found, wanted) = (found.wide(), T::of(wanted).wide());
        let is_near = (found - wanted).abs() <= roundings * T::EPSILON * wanted.abs().max(1.0);
        let is_same = found == wanted || found.is_nan() && wanted.is_nan();
        assert!(
            is_near || is_same,
            "{name} of {}: {found} and not {wanted} at {index}",
            T::NAME
        );
    }
}
