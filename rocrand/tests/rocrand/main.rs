//! rocRAND's own kernels against published vectors, CPU references and statistical tests.

mod exact;
mod generator;
mod offset;
mod rounded;
mod statistics;
mod sweep;

use hip::{Buffer, Pod};
use rocrand::{Algorithm, Generator, Result};
use testing::exact_stream as stream;

fn generator(algorithm: Algorithm) -> Generator {
    let generator = Generator::new(&stream(), algorithm).unwrap();
    if !algorithm.is_quasi_random() {
        generator.set_seed(2024).unwrap();
    }
    generator
}

#[track_caller]
fn draw<T: Pod>(
    generator: &Generator,
    len: usize,
    fill: impl FnOnce(&mut Buffer<T>) -> Result<()>,
) -> Vec<T> {
    let mut buffer = generator.stream().zeros(len).unwrap();
    fill(&mut buffer).unwrap();
    buffer.to_vec().unwrap()
}

#[track_caller]
fn bits<T: rocrand::Bits>(generator: &Generator, len: usize) -> Vec<T> {
    draw(generator, len, |buffer| generator.bits(buffer))
}
