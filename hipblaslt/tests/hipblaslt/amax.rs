//! The greatest magnitude of a tensor.

use hipblaslt::{BiasElement, BlasLt, ErrorKind, Result, bf16, f16};
use testing::hard;

use crate::case::{Number, handle};

fn check<T: Number + BiasElement>(lt: &BlasLt) -> Result<()> {
    let mut amax = lt.stream().filled(1, f32::INFINITY)?;
    let mut amax_of = |values: &[f64]| -> Result<f64> {
        let x = lt
            .stream()
            .upload(&Vec::from_iter(values.iter().map(|&it| T::narrow(it))))?;
        lt.amax(&x, &mut amax)?;
        Ok(amax.to_vec()?[0].into())
    };
    for len in hard::SIZES.into_iter().chain([9001]) {
        for at in [0, len - 1] {
            let mut values = Vec::from_iter((0..len).map(|i| [1.5, f64::NAN, -2.0][i % 3]));
            values[at] = -3.0;
            assert_eq!(amax_of(&values)?, 3.0, "at {at} of {len}");
        }
    }
    assert_eq!(amax_of(&[1.0, f64::NEG_INFINITY])?, f64::INFINITY);
    assert_eq!(amax_of(&[f64::NAN, -0.0])?.to_bits(), 0);
    assert_eq!(amax_of(&[])?, 0.0);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_amax_is_of_the_elements_that_are_numbers() -> Result<()> {
    let lt = handle();
    let (x, mut two) = (lt.stream().zeros::<f32>(3)?, lt.stream().zeros(2)?);
    testing::assert_refused(
        lt.amax(&x, &mut two),
        ErrorKind::InvalidArgument,
        "the result has 2",
    );
    check::<f32>(&lt)?;
    check::<f16>(&lt)?;
    check::<bf16>(&lt)
}
