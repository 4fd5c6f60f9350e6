//! The functions of floats and of complex numbers.

use ops::prelude::*;
use ops::{Complex, Complex64};
use testing::{exact_stream, hard};

use crate::support::{is_close, stacked};

type Reference = fn(f64, f64) -> f64;

fn or_nan(x: f64, y: f64, value: f64) -> f64 {
    if x.is_nan() || y.is_nan() {
        f64::NAN
    } else {
        value
    }
}

macro_rules! real_functions {
    ($type:ty) => {{
        let stream = exact_stream();
        let values = [
            1e-9, 0.3, -0.5, 0.999, 1.0, -1.0, 1.5, 2.5, -2.5, 7.25, 8.0, -40.0, 80.0, 1e6,
        ];
        let values = Vec::from_iter(values.into_iter().chain(hard::SPECIALS).map(|x| x as $type));
        let xs = Vec::from_iter(values.iter().flat_map(|&x| vec![x; values.len()]));
        let ys = values.repeat(values.len());
        let (x, y) = (&stream.upload(&xs).unwrap(), &stream.upload(&ys).unwrap());
        macro_rules! check {
            ($gpu:expr, $references:expr) => {
                let (got, references): (Vec<$type>, &[Reference]) =
                    ($gpu.to_host().unwrap(), &$references);
                assert_eq!(got.len(), references.len() * xs.len());
                for (row, (got, reference)) in got.chunks(xs.len()).zip(references).enumerate() {
                    for ((&got, &x), &y) in got.iter().zip(&xs).zip(&ys) {
                        let wanted = f64::from(reference(x.into(), y.into()) as $type);
                        let is_tiny = [got.into(), wanted]
                            .iter()
                            .all(|it: &f64| it.abs() < <$type>::MIN_POSITIVE.into());
                        let is_right = is_tiny
                            || is_close(got.into(), wanted, 8.0 * f64::from(<$type>::EPSILON));
                        assert!(
                            is_right,
                            "row {row} of {x} and {y}: {got:e} is not {wanted:e}"
                        );
                    }
                }
            };
        }
        check!(
            stacked![
                x.exp(),
                x.exp2(),
                x.exp_m1(),
                x.ln(),
                x.log2(),
                x.log10(),
                x.ln_1p(),
                x.sqrt(),
                x.rsqrt(),
                x.cbrt(),
                x.sin(),
                x.cos(),
                x.tan(),
                x.asin(),
                x.acos(),
                x.atan(),
                x.sinh(),
                x.cosh(),
                x.tanh(),
                x.asinh(),
                x.acosh(),
                x.atanh(),
                x.erf(),
                x.erfc(),
                x.ln_gamma(),
                x.sigmoid(),
                x.floor(),
                x.ceil(),
                x.trunc(),
                x.round(),
                x.round_ties_even(),
                -x.abs(),
                x.sign(),
                x.arg(),
                x.powf(y),
                x.hypot(y),
                x.atan2(y),
                x.copysign(y),
                x % y,
                x.minimum(y),
                x.maximum(y),
                x.mul_add(y, x),
                x.is_nan().convert::<$type>(),
                x.is_finite().convert::<$type>(),
                x.is_infinite().convert::<$type>(),
                x.less_equal(y).convert::<$type>(),
            ],
            [
                |x, _| x.exp(),
                |x, _| x.exp2(),
                |x, _| x.exp_m1(),
                |x, _| x.ln(),
                |x, _| x.log2(),
                |x, _| x.log10(),
                |x, _| x.ln_1p(),
                |x, _| x.sqrt(),
                |x, _| x.sqrt().recip(),
                |x, _| x.cbrt(),
                |x, _| x.sin(),
                |x, _| x.cos(),
                |x, _| x.tan(),
                |x, _| x.asin(),
                |x, _| x.acos(),
                |x, _| x.atan(),
                |x, _| x.sinh(),
                |x, _| x.cosh(),
                |x, _| x.tanh(),
                |x, _| libm::asinh(x),
                |x, _| if x < 1.0 { f64::NAN } else { libm::acosh(x) },
                |x, _| libm::atanh(x),
                |x, _| libm::erf(x),
                |x, _| libm::erfc(x),
                |x, _| libm::lgamma(x),
                |x, _| 1.0 / (1.0 + (-x).exp()),
                |x, _| x.floor(),
                |x, _| x.ceil(),
                |x, _| x.trunc(),
                |x, _| x.round(),
                |x, _| x.round_ties_even(),
                |x, _| -x.abs(),
                |x, _| if x == 0.0 { 0.0 } else { x.signum() },
                |x, _| 0f64.atan2(x),
                f64::powf,
                f64::hypot,
                f64::atan2,
                f64::copysign,
                |x, y| x % y,
                |x, y| or_nan(x, y, x.min(y)),
                |x, y| or_nan(x, y, x.max(y)),
                |x, y| x.mul_add(y, x),
                |x, _| x.is_nan().into(),
                |x, _| x.is_finite().into(),
                |x, _| x.is_infinite().into(),
                |x, y| (x <= y).into(),
            ]
        );
    }};
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn of_f32() {
    real_functions!(f32);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
#[allow(
    clippy::useless_conversion,
    clippy::unnecessary_cast,
    reason = "for the other type"
)]
fn of_f64() {
    real_functions!(f64);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn of_complex_numbers() {
    let stream = exact_stream();
    let parts = [-3.0f32, -0.6, 0.0, 1e-3, 0.8, 1.0, 5.0];
    let zs = Vec::from_iter(
        parts
            .iter()
            .flat_map(|&re| parts.map(|im| Complex::new(re, im + 1e-4))),
    );
    let ws = Vec::from_iter(zs.iter().rev().map(|z| z.conj() * 0.3));
    let (z, w) = (&stream.upload(&zs).unwrap(), &stream.upload(&ws).unwrap());
    // The squares of these pass the range of an f32.
    let [huge, tiny] = [1e30, 1e-30].map(Complex::<f32>::from);
    let got = stacked![
        z * w - z,
        z / w,
        (z * huge) / (w * huge),
        z.exp(),
        z.ln(),
        z.sqrt(),
        (z * tiny).sqrt(),
        z.powf(w),
        z.sin(),
        z.cos(),
        -z.conj(),
        (z * huge).abs().with_im(z.arg() * 1e30),
        z.im().with_im(z.re()),
    ];
    let references: [fn(Complex64, Complex64) -> Complex64; _] = [
        |z, w| z * w - z,
        |z, w| z / w,
        |z, w| z / w,
        |z, _| z.exp(),
        |z, _| z.ln(),
        |z, _| z.sqrt(),
        |z, _| z.sqrt() * 1e-15,
        Complex::powc,
        |z, _| z.sin(),
        |z, _| z.cos(),
        |z, _| -z.conj(),
        |z, _| Complex::new(z.norm(), z.arg()) * 1e30,
        |z, _| Complex::new(z.im, z.re),
    ];
    let widen = |z: &Complex<f32>| Complex64::new(z.re.into(), z.im.into());
    for (row, (got, reference)) in got
        .to_host()
        .unwrap()
        .chunks(zs.len())
        .zip(references)
        .enumerate()
    {
        for ((got, z), w) in got.iter().zip(&zs).zip(&ws) {
            let wanted = reference(widen(z), widen(w));
            assert!(
                (widen(got) - wanted).norm() <= 3e-6 * wanted.norm(),
                "row {row} of {z} and {w}: {got} is not {wanted}"
            );
        }
    }
}
