//! Solves Poisson's equation on a periodic square by FFT, and draws the solution.

use std::f64::consts::TAU;
use std::fs::File;
use std::io::Write;
use std::iter;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use ops::Complex64;
use ops::prelude::*;
use rocm_examples::{check, first_device};

/// The solution is a sum of smooth, periodic hills, each with a place, a sharpness and a height.
const HILLS: [([f64; 2], f64, f64); 4] = [
    ([0.30, 0.35], 2.0, 1.0),
    ([0.62, 0.55], 3.0, -1.0),
    ([0.78, 0.20], 9.0, 0.6),
    ([0.25, 0.80], 6.0, -0.6),
];

/// The exact solution at a point, and its Laplacian.
fn exact(point: [f64; 2]) -> (f64, f64) {
    let (mut value, mut laplacian) = (0.0, 0.0);
    for (centre, sharpness, height) in HILLS {
        let (mut hill, mut curvature) = (height, 0.0);
        for (position, centre) in iter::zip(point, centre) {
            let (sin, cos) = (TAU * (position - centre)).sin_cos();
            hill *= (sharpness * (cos - 1.0)).exp();
            curvature += TAU * TAU * sharpness * (sharpness * sin * sin - cos);
        }
        value += hill;
        laplacian += hill * curvature;
    }
    (value, laplacian)
}

/// A PNG in bands of colour: red above zero, and blue below.
fn draw(values: &[f32], n: u32) -> Result<Vec<u8>> {
    let largest = values.iter().fold(0f32, |most, x| most.max(x.abs()));
    let colour = |value: &f32| {
        let level = (value / largest * 12.0).round() / 12.0;
        let full = match level > 0.0 {
            true => [178.0, 24.0, 43.0],
            false => [33.0, 82.0, 162.0],
        };
        full.map(|channel| (250.0 + (channel - 250.0) * level.abs()) as u8)
    };
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, n, n);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&Vec::from_iter(values.iter().flat_map(colour)))?;
    writer.finish()?;
    Ok(file)
}

/// Writes a new file, in the temporary folder unless there is a path.
fn save(picture: &[u8], path: Option<PathBuf>) -> Result<PathBuf> {
    let (mut file, path) = match path {
        Some(path) => {
            let file = File::create_new(&path);
            (
                file.with_context(|| format!("cannot create {path:?}"))?,
                path,
            )
        }
        None => (tempfile::Builder::new()
            .prefix("poisson-")
            .suffix(".png")
            .tempfile()?)
        .keep()?,
    };
    (file.write_all(picture)).with_context(|| format!("cannot write {path:?}"))?;
    Ok(path)
}

/// Solves Poisson's equation on a periodic square by FFT, and draws the solution.
#[derive(Parser)]
#[command(name = "poisson")]
struct Options {
    /// The points along each side, from 64 to 8192
    // A coarser grid cannot resolve the hills.
    #[arg(default_value_t = 256, value_parser = clap::value_parser!(u16).range(64..=8192))]
    n: u16,
    /// A new PNG file, by default in the temporary folder
    picture: Option<PathBuf>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let (n, path) = (usize::from(options.n), options.picture);
    if let Some(path) = &path {
        ensure!(!path.exists(), "{path:?} exists, and is not overwritten");
    }

    let device = first_device()?;
    let stream = device.create_stream()?;
    println!("problem: Poisson's equation on a periodic {n} x {n} grid in f64");
    let points = (0..n * n).map(|i| [i % n, i / n].map(|index| index as f64 / n as f64));
    let (mut wanted, laplacian): (Vec<_>, Vec<_>) = points.map(exact).unzip();

    // In the spectrum the Laplacian is a product, so a division undoes it. The mean becomes zero.
    let (mut spectrum, shape) = (
        rocfft::rfftn(&stream.upload(&laplacian)?, &[n, n])?,
        [n, n / 2 + 1],
    );
    let [row, column] = indices(shape);
    let waves = row.minimum(n as i64 - row).square() + column.square();
    let factor = waves
        .equal(0)
        .select(0.0, -1.0 / (TAU * TAU * waves.convert::<f64>()));
    spectrum
        .shaped_mut(shape)?
        .update(|it| it * factor.convert::<Complex64>())?;
    let solution = rocfft::irfftn(&spectrum, &[n, n])?.to_vec()?;

    let solution = Vec::from_iter(solution.into_iter().map(|value| value as f32));
    let path = save(&draw(&solution, n as u32)?, path)?;
    println!("picture: {}", path.display());

    // The equation leaves a constant open.
    let mean = wanted.iter().sum::<f64>() / wanted.len() as f64;
    wanted.iter_mut().for_each(|value| *value -= mean);
    check(&solution, &wanted, f32::EPSILON)
}
