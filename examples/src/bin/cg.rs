//! Solves a linear system by conjugate gradients.
//!
//! Every scalar stays on the GPU, so an iteration never waits for the host, and is one graph.

use clap::Parser;
use ops::prelude::*;
use rocblas::{Blas, Triangle, View};
use rocm_examples::{check, first_device, product, random};

/// Solves a linear system by conjugate gradients.
#[derive(Parser)]
#[command(name = "cg")]
struct Options {
    /// The number of equations
    #[arg(default_value_t = 300)]
    n: usize,
}

fn main() -> anyhow::Result<()> {
    let Options { n } = Options::parse();
    let stream = first_device()?.create_stream()?;
    let blas = Blas::new(&stream)?;

    // A heavy diagonal makes it positive definite.
    let (mut matrix, solution) = (random::<f64>(1, n, n)?, random::<f64>(2, n, 1)?);
    for (i, j) in (0..n).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        matrix[i * n + j] = if i == j {
            2.0 * (n as f64).sqrt()
        } else {
            matrix[j * n + i]
        };
    }
    let b: Vec<f64> = product(&matrix, &solution, [n, 1, n])
        .iter()
        .map(|z| z.re)
        .collect();

    let a = stream.upload(&matrix)?.freeze()?;
    let a = a.row_major(n, n)?.symmetric(Triangle::Upper)?;
    let (mut x, mut residual, mut direction) =
        (stream.zeros(n)?, stream.upload(&b)?, stream.upload(&b)?);

    let mut squared = residual.square().sum().eval()?;
    let (iteration, ()) = stream.capture(|| {
        let mut image = stream.alloc(n)?;
        blas.symv(1.0, a, &direction, 0.0, &mut image)?;
        let curvature = (&direction * &image).sum().eval()?;
        let step = &squared / &curvature;
        x.update(|x| x + step * &direction)?;
        residual.update(|residual| residual - step * &image)?;
        let next = residual.square().sum().eval()?;
        direction.update(|direction| &residual + &next / &squared * direction)?;
        anyhow::Ok(squared.assign(&next)?)
    })?;

    let (small, mut iterations) = (squared.to_vec()?[0] * 1e-26, 0);
    while squared.to_vec()?[0] > small && iterations < 200 {
        iteration.launch()?;
        iterations += 1;
    }
    println!("problem: {n} equations in f64, solved in {iterations} iterations");
    check(&x.to_vec()?, &solution, 2e-12)
}
