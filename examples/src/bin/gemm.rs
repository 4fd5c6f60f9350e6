//! Multiplies two matrices with rocBLAS: `gemm [M N K]`.

use rocblas::{Blas, View, ViewMut};
use rocm_examples::{check, first_device, product, random, sizes};

fn main() -> anyhow::Result<()> {
    let [m, n, k] = sizes("gemm [M N K]", [256, 256, 256])?;
    let stream = first_device()?.create_stream()?;
    println!(
        "problem: {m}x{k} times {k}x{n} in f32, with rocBLAS {}",
        rocblas::version()?
    );

    let mut c = stream.alloc::<f32>(m.saturating_mul(n))?;
    let (host_a, host_b) = (random(1, m, k)?, random(2, k, n)?);
    let (a, b) = (stream.upload(&host_a)?, stream.upload(&host_b)?);
    let blas = Blas::new(&stream)?;
    blas.gemm(
        1.0,
        a.row_major(m, k)?,
        b.row_major(k, n)?,
        0.0,
        c.row_major_mut(m, n)?,
    )?;

    // Rounding errors add up like a random walk along the sum.
    check(
        &c.to_vec()?,
        &product(&host_a, &host_b, [m, n, k]),
        f32::EPSILON * (32.0 + (k as f32).sqrt()),
    )
}
