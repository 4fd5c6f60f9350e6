//! Fits a linear model by least squares with rocSOLVER: `lstsq [SAMPLES FEATURES]`.

use anyhow::ensure;
use rocm_examples::{check, first_device, product, random, sizes};
use rocsolver::{Solver, ViewMut};

fn main() -> anyhow::Result<()> {
    let [m, n] = sizes("lstsq [SAMPLES FEATURES]", [200, 12])?;
    ensure!(m >= n, "{m} samples cannot determine {n} weights");
    let stream = first_device()?.create_stream()?;
    println!("problem: {n} weights from {m} samples in f64");

    let (samples, weights) = (random::<f64>(1, m, n)?, random::<f64>(2, n, 1)?);
    let targets = Vec::from_iter(product(&samples, &weights, [m, 1, n]).iter().map(|y| y.re));
    let (mut a, mut b) = (stream.upload(&samples)?, stream.upload(&targets)?);

    let solver = Solver::new(&stream)?;
    let fitted = solver.gels(a.row_major_mut(m, n)?, b.row_major_mut(m, 1)?)?;
    fitted.check()?;
    check(&b.slice(..n)?.to_vec()?, &weights, 1e-9)
}
