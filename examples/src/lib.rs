//! What the examples share: reading sizes, and reporting.

use std::env;

use anyhow::{Context, Result, ensure};
use hip::Device;

/// The sizes on the command line, or `defaults` if there are none.
pub fn sizes<const N: usize>(usage: &str, defaults: [usize; N]) -> Result<[usize; N]> {
    let words: Vec<_> = env::args_os().skip(1).collect();
    ensure!(words.is_empty() || words.len() == N, "usage: {usage}");
    let mut sizes = defaults;
    for (size, word) in sizes.iter_mut().zip(words) {
        let number = word.to_str().and_then(|word| word.parse().ok());
        *size = number.with_context(|| format!("{word:?} is not a size; usage: {usage}"))?;
    }
    Ok(sizes)
}

/// `rows * columns` seeded random numbers between -1 and 1.
pub fn random(seed: u64, rows: usize, columns: usize) -> Result<Vec<f32>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut numbers, len) = (Vec::new(), rows.saturating_mul(columns));
    numbers
        .try_reserve_exact(len)
        .with_context(|| format!("the host has no room for {rows} x {columns} numbers"))?;
    numbers.extend((0..len).map(|_| 2.0 * random.f32() - 1.0));
    Ok(numbers)
}

/// The CPU's product of a row-major `m` by `k` matrix and a `k` by `n` one.
pub fn product<T: Copy + Into<f64>>(a: &[T], b: &[T], [m, n, k]: [usize; 3]) -> Vec<f64> {
    let mut product = vec![0.0; m * n];
    for (i, row) in product.chunks_mut(n.max(1)).enumerate() {
        for (&a, b_row) in a[i * k..][..k].iter().zip(b.chunks(n)) {
            for (sum, &b) in row.iter_mut().zip(b_row) {
                *sum += a.into() * b.into();
            }
        }
    }
    product
}

/// Opens the first GPU, and prints what it is and which ROCm drives it.
pub fn first_device() -> Result<Device> {
    let device = Device::new(0)?;
    let kind = match device.is_simulated()? {
        true => "simulated on the CPU",
        false => "real hardware",
    };
    println!("device:  {} ({}), {kind}", device.name()?, device.target()?);
    println!("ROCm:    HIP {}", hip::runtime_version()?);
    Ok(device)
}

/// Prints how far `result` is from `reference`, relative to the reference's Euclidean length, and
/// fails past `tolerance`.
pub fn check(result: &[f32], reference: &[f64], tolerance: f32) -> Result<()> {
    ensure!(
        result.len() == reference.len(),
        "the result has the wrong length"
    );
    let (mut distance, mut length) = (0.0, f64::MIN_POSITIVE);
    for (&got, wanted) in result.iter().zip(reference) {
        distance += (f64::from(got) - wanted).powi(2);
        length += wanted.powi(2);
    }
    let error = (distance / length).sqrt();
    println!("error:   {error:.1e} relative to the CPU reference (tolerance {tolerance:.1e})");
    ensure!(error <= tolerance.into(), "the result is wrong");
    println!("ok");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_result_fails_the_check() {
        assert!(check(&[1.0, 2.0], &[1.0, 2.0], 1e-6).is_ok());
        for wrong in [&[1.0, 2.001][..], &[1.0, f32::NAN], &[1.0]] {
            assert!(check(wrong, &[1.0, 2.0], 1e-6).is_err(), "{wrong:?}");
        }
    }
}

/// Compiles the code in the README.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
