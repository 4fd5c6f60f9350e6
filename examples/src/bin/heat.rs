//! Steps the heat equation on a rod by Crank and Nicolson's method.
//!
//! A step is a sparse product and two triangular solves, replayed as one graph.

use std::f64::consts::PI;

use clap::Parser;
use ops::prelude::*;
use rocm_examples::{check, first_device};
use rocsparse::{Csr, Sparse};

/// Half of the time step, over the square of the distance between points.
const RATE: f64 = 20.0;

/// Steps the heat equation on a rod by Crank and Nicolson's method.
#[derive(Parser)]
#[command(name = "heat")]
struct Options {
    /// The number of points on the rod
    #[arg(default_value_t = 200)]
    n: usize,
    /// The number of time steps
    #[arg(default_value_t = 10)]
    steps: usize,
}

fn main() -> anyhow::Result<()> {
    let Options { n, steps } = Options::parse();
    let stream = first_device()?.create_stream()?;
    let sparse = Sparse::new(&stream)?;
    let version = sparse.version()?;
    println!("problem: {steps} steps on {n} points in f64, with rocSPARSE {version}");

    let mut between = stream.alloc::<f64>(n)?;
    let stencil = |rate: f64| {
        let diagonal = (0..n).map(|i| (i, i, 1.0 - 2.0 * rate));
        let neighbours = (1..n).flat_map(|i| [(i, i - 1, rate), (i - 1, i, rate)]);
        Csr::from_triplets(&stream, [n, n], diagonal.chain(neighbours))
    };
    // A tridiagonal matrix has no fill-in, so its incomplete factor is exact.
    let (explicit, implicit) = (stencil(RATE)?, sparse.ic0(&stencil(-RATE)?)??);

    let angle = PI / (n + 1) as f64;
    let mut heat = stream.alloc(n)?;
    heat.assign((angle * (arange(n) + 1).convert::<f64>()).sin())?;
    let (step, ()) = stream.capture(|| {
        sparse.spmv(1.0, &explicit, &heat, 0.0, &mut between)?;
        implicit.solve(&between, &mut heat)
    })?;
    for _ in 0..steps {
        step.launch()?;
    }

    // A sine keeps its shape, and shrinks by the same factor in each step.
    let loss = 4.0 * RATE * (angle / 2.0).sin().powi(2);
    let left = ((1.0 - loss) / (1.0 + loss)).powf(steps as f64);
    let expected: Vec<f64> = (1..=n).map(|i| (angle * i as f64).sin() * left).collect();
    check(&heat.to_vec()?, &expected, 1e-13 * (steps + 1) as f64)
}
