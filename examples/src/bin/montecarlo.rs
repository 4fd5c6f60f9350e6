//! Estimates π from random points in a square, drawn by rocRAND.

use anyhow::ensure;
use clap::Parser;
use ops::prelude::*;
use rocm_examples::{check, first_device};
use rocrand::{Algorithm, Generator};

/// Estimates π from random points in a square, drawn by rocRAND.
#[derive(Parser)]
#[command(name = "montecarlo")]
struct Options {
    /// The number of points
    #[arg(value_name = "POINTS", default_value_t = 100_000)]
    n: usize,
}

fn main() -> anyhow::Result<()> {
    let Options { n } = Options::parse();
    ensure!(n > 0, "an estimate needs at least one point");
    let stream = first_device()?.create_stream()?;
    println!("problem: the share of {n} points that lie in a circle");

    let generator = Generator::seeded(&stream, Algorithm::Philox4x32, 1)?;
    let (mut x, mut y) = (stream.alloc::<f32>(n)?, stream.alloc::<f32>(n)?);
    generator.uniform(&mut x)?;
    generator.uniform(&mut y)?;

    let inside = x.hypot(&y).less_equal(1.0).count().item()?;
    let estimate = 4.0 * inside as f64 / n as f64;
    println!("π:       {estimate:.4}");
    // About four standard deviations.
    check(
        &[estimate],
        &[std::f64::consts::PI],
        2.1 / (n as f64).sqrt(),
    )
}
