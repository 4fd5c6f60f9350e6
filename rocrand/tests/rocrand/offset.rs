//! A generator that is given another's offset goes on with the same numbers.

use hip::{Pod, SliceMut, bf16, f16};
use rocrand::{Algorithm, ErrorKind, Generator, Result};
use testing::assert_refused;

use crate::{bits, generator};

/// Draws an odd number of elements that start off any block.
fn draw<T: Pod>(from: &Generator, fill: impl FnOnce(SliceMut<'_, T>) -> Result<()>) {
    let mut buffer = from.stream().alloc(38).unwrap();
    fill(buffer.slice_mut(1..).unwrap()).unwrap();
}

const DRAWS: [fn(&Generator); 12] = [
    |it| draw::<u32>(it, |to| it.bits(to)),
    |it| draw::<f32>(it, |to| it.uniform(to)),
    |it| draw(it, |to| it.poisson(to, 3.0)),
    |it| draw::<u8>(it, |to| it.bits(to)),
    |it| draw::<u16>(it, |to| it.bits(to)),
    |it| draw::<f16>(it, |to| it.uniform(to)),
    |it| draw::<f64>(it, |to| it.uniform(to)),
    |it| draw(it, |to| it.normal(to, f16::ZERO, f16::ONE)),
    |it| draw(it, |to| it.normal(to, bf16::ZERO, bf16::ONE)),
    |it| draw(it, |to| it.normal(to, 0.0f32, 1.0)),
    |it| draw(it, |to| it.normal(to, 0.0f64, 1.0)),
    |it| draw(it, |to| it.log_normal(to, 0.0f64, 1.0)),
];

#[track_caller]
fn assert_resumes(first: &Generator, second: &Generator, what: usize) {
    second.set_offset(first.offset().unwrap()).unwrap();
    let algorithm = first.algorithm();
    assert_eq!(
        bits::<u32>(second, 10),
        bits::<u32>(first, 10),
        "{algorithm:?}, {what}"
    );
}

fn check_each_draw(algorithm: Algorithm) {
    let [first, second] = [algorithm; 2].map(generator);
    assert_eq!(first.offset().unwrap(), 0);
    first.set_offset(5).unwrap();
    for (index, draw) in DRAWS.into_iter().enumerate() {
        draw(&first);
        assert_resumes(&first, &second, index);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn philox_resumes_after_any_draw() {
    check_each_draw(Algorithm::Philox4x32);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn threefry_and_sobol_resume_after_any_draw() {
    use Algorithm::*;
    for algorithm in [
        Threefry2x32,
        Threefry2x64,
        Threefry4x32,
        Threefry4x64,
        Sobol32,
        Sobol64,
    ] {
        check_each_draw(algorithm);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test --full`"]
fn engines_on_the_gpu_resume_after_draws_of_one_word_each() {
    use Algorithm::*;
    for algorithm in [Xorwow, Mrg31k3p, Mrg32k3a, Lfsr113] {
        let [first, second] = [algorithm; 2].map(generator);
        DRAWS[..3].iter().for_each(|draw| draw(&first));
        assert_resumes(&first, &second, 3);
        DRAWS[9](&first);
        assert_refused(
            first.offset(),
            ErrorKind::InvalidState,
            "no offset is known",
        );
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_offset_that_is_not_known_is_an_error() {
    let twister = generator(Algorithm::Mt19937);
    assert_refused(
        twister.offset(),
        ErrorKind::NotSupported,
        "Mt19937 has no offset",
    );
    let philox = generator(Algorithm::Philox4x32);
    philox.with_raw(|_, _| Ok(())).unwrap();
    assert_refused(
        philox.offset(),
        ErrorKind::InvalidState,
        "no offset is known",
    );
    philox.set_offset(u64::MAX - 1).unwrap();
    assert_eq!(philox.offset().unwrap(), u64::MAX - 1);
    bits::<u32>(&philox, 4);
    assert_refused(
        philox.offset(),
        ErrorKind::InvalidState,
        "no offset is known",
    );
}
